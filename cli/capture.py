"""`kg decision` and `kg correction`."""

from argparse import Namespace

from kg.checkout.text import read_text
from kg.ledgers.capture import reports
from kg.model import describe, limits
from kg.model.record_types.capture import DECISION_TYPES
from kg.model.words import quoted
from kg.store.workspace import Workspace

from .common import FILE, LIMIT, Group, Reply, argument, command, limit_of

_ABOUT = argument("--file", default="", metavar="FILE", help="the file concerned")
_WHY = argument("--why", default="", metavar="TEXT", help="the reason")


def _listing(workspace: Workspace, options: Namespace, kind: str) -> Reply:
    found = reports.reported(workspace, kind, options.file)
    shown, lines = found[: limit_of(options)], []
    for record in shown:
        data = record.data
        what = data.get("decision_type") or " → ".join(
            quoted(data.get(k, ""), 60) for k in ("incorrect", "correct")
        )
        parts = (
            record.at[:10],
            record.id,
            data.get("file_path"),
            what,
            data.get("reasoning") and quoted(data["reasoning"]),
        )
        lines.append(" ".join(filter(None, parts)))
    lines += describe.omitted(len(found) - len(shown), "raise --limit")
    listed = {f"{kind}s": [record.to_json() for record in shown], "omitted": len(found) - len(shown)}
    return Reply(listed, lines or [f"No {kind} is recorded."])


@command(argument("type", choices=DECISION_TYPES, help="the verdict"), _ABOUT, _WHY)
def _record_decision(workspace: Workspace, options: Namespace) -> Reply:
    """Record that a proposal was approved, rejected or corrected."""
    record = reports.record_decision(workspace, options.type, file=options.file, reasoning=options.why)
    return Reply(record.to_json(), [f"Recorded {record.id}."])


@command(_ABOUT, LIMIT)
def _list_decisions(workspace: Workspace, options: Namespace) -> Reply:
    """List decisions, newest first."""
    return _listing(workspace, options, "decision")


@command(
    FILE,
    argument("--before", required=True, metavar="FILE", help="holds the text that was wrong"),
    argument("--after", metavar="FILE", help="holds the corrected text (default: the file itself)"),
    _WHY,
)
def _record_correction(workspace: Workspace, options: Namespace) -> Reply:
    """Learn a rule from the difference between two versions of a file."""
    from kg.answers.beliefs import text_of
    from kg.answers.corrections import record_correction

    corrected = options.after or workspace.path_of(reports.file_name(workspace, options.file))
    before, after = (read_text(path, limits.SOURCE_BYTES) for path in (options.before, corrected))
    learned = record_correction(workspace, options.file, before, after, reasoning=options.why)
    said = f"{learned.rule_name or learned.lesson.id}: {text_of(learned.lesson)}"
    return Reply(learned.to_json(), [said, learned.next_step()])


@command(_ABOUT, LIMIT)
def _list_corrections(workspace: Workspace, options: Namespace) -> Reply:
    """List corrections, newest first."""
    return _listing(workspace, options, "correction")


decision = Group(
    "Record and list verdicts on proposals.", {"record": _record_decision, "list": _list_decisions}
)
correction = Group(
    "Learn rules from corrections, and list them.", {"record": _record_correction, "list": _list_corrections}
)
