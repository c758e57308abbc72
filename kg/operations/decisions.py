"""`kg decision` and `kg correction`: what people said of an agent's proposals."""

from typing import Annotated

from kg.answers import corrections
from kg.answers.beliefs import text_of
from kg.checkout.text import read_text
from kg.ledgers.capture import reports
from kg.model import limits
from kg.model.record_types.capture import DECISION_TYPES
from kg.model.records import Record
from kg.model.words import quoted
from kg.operations.freshness import scanned
from kg.operations.operation import File, Group, Help, Limit, Reply, listing, operation
from kg.store.workspace import Workspace

About = Annotated[str, Help("the file concerned", "FILE")]
Why = Annotated[str, Help("the reason", "TEXT")]


def _line(record: Record) -> str:
    data = record.data
    texts = (quoted(data.get(key, ""), 60) for key in ("incorrect", "correct"))
    what = data.get("decision_type") or " → ".join(texts)
    why = data.get("reasoning") and quoted(data["reasoning"])
    return " ".join(filter(None, (record.at[:10], record.id, data.get("file_path"), what, why)))


def _listing(workspace: Workspace, kind: str, file: str, limit: int | None) -> Reply:
    found = reports.reported(workspace, kind, file)
    shown = found[:limit]
    data = {f"{kind}s": [record.to_json() for record in shown], "omitted": len(found) - len(shown)}
    return listing(data, map(_line, shown), f"No {kind} is recorded.")


@operation(name="record", writes=True)
def record_decision(
    workspace: Workspace,
    type: Annotated[str, Help("the verdict", choices=DECISION_TYPES)],
    *,
    file: About = "",
    why: Why = "",
) -> Reply:
    """Record that a proposal was approved, rejected or corrected."""
    record = reports.record_decision(workspace, type, file=file, reasoning=why)
    return Reply(record.to_json(), [f"Recorded {record.id}."])


@operation(name="list")
def list_decisions(workspace: Workspace, *, file: About = "", limit: Limit = None) -> Reply:
    """List decisions, newest first."""
    return _listing(workspace, "decision", file, limit)


@operation(name="record", needs=scanned, writes=True)
def record_correction(
    workspace: Workspace,
    file: File,
    *,
    before: Annotated[str, Help("holds the text that was wrong", "FILE")],
    after: Annotated[str, Help("holds the corrected text (default: the file itself)", "FILE")] = "",
    why: Why = "",
) -> Reply:
    """Learn a rule from the difference between two versions of a file."""
    corrected = after or workspace.path_of(reports.file_name(workspace, file))
    wrong, right = (read_text(path, limits.SOURCE_BYTES) for path in (before, corrected))
    learned = corrections.record_correction(workspace, file, wrong, right, reasoning=why)
    said = f"{learned.rule_name or learned.lesson.id}: {text_of(learned.lesson)}"
    return Reply(learned.to_json(), [said, learned.next_step()])


@operation(name="list")
def list_corrections(workspace: Workspace, *, file: About = "", limit: Limit = None) -> Reply:
    """List corrections, newest first."""
    return _listing(workspace, "correction", file, limit)


DECISION = Group("decision", "Record and list verdicts on proposals.", (record_decision, list_decisions))
CORRECTION = Group(
    "correction", "Learn rules from corrections, and list them.", (record_correction, list_corrections)
)
