"""Opening, closing and listing contradictions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kg.code_graph import records as stored
from kg.code_graph import timeline
from kg.model import changes, limits, names
from kg.model.errors import Refused
from kg.model.events import Change, Json
from kg.model.records import Record
from kg.model.words import counted
from kg.rules import book, in_force, memo
from kg.rules.breaks import edit_behind
from kg.rules.findings import Finding, findings_in, ranked
from kg.rules.rejudging import Judged, judge_changes
from kg.rules.tables import BUILT_IN_CHECKS
from kg.store import journal
from kg.store.state import State
from kg.store.workspace import Workspace

RESOLUTIONS = FIXED, RETRACT, SUPERSEDE, ACCEPT, DEFER = (
    "fixed_code",
    "retract",
    "supersede",
    "accept_both",
    "defer",
)
_WITHDRAWN = "rule_withdrawn"
_PER_TRANSACTION = 200
_MOST_LINES = 10


class Consolidation(NamedTuple):
    opened: Sequence[Finding]
    closed: Sequence[Finding]
    still_open: int
    failures: Sequence[str]  # a mistake in kg.toml, and each rule that could not be judged
    new_violations: Sequence[Finding]  # those of `opened` that an edit made against a validated rule

    def to_json(self) -> Json:
        return {
            "opened": [found.to_json() for found in self.opened],
            "closed": [found.to_json() for found in self.closed],
            "open": self.still_open,
            "failures": list(self.failures),
        }

    def lines(self) -> Iterator[str]:
        opened = counted(len(self.opened), "contradiction")
        yield f"Opened {opened} and closed {len(self.closed):,}; {self.still_open:,} open."
        yield from (f"{found.id} {found.headline()}" for found in self.opened[:_MOST_LINES])
        if len(self.opened) > _MOST_LINES:
            yield f"… and {len(self.opened) - _MOST_LINES:,} more; `kg contradictions --open` lists them."
        yield from (f"Not judged: {failure}" for failure in self.failures)


def consolidate(workspace: Workspace) -> Consolidation:
    """Bring the contradictions in line with the store. It does not scan."""
    store, failures = workspace.store, []
    try:
        book.sync_config_rules(workspace)
    except Refused as error:  # the rules that were last read stay in force
        failures.append(error.detail)
    head = journal.head(store)
    seq, hash_, settled = memo.recall(store.folder, "judged") or (0, "", {})
    after = seq if journal.holds(store, seq, hash_) else 0
    records = {record.id: record for record in in_force.live_rules(store)}
    judged = judge_changes(workspace, records.values(), settled if after else {}, after)
    failures += judged.failures
    proposed = list(_differences(store, judged, records, after))
    for start in range(0, len(proposed), _PER_TRANSACTION):
        with store.write(workspace.actor) as writer:
            undisturbed = journal.head(store) == head
            for change in proposed[start : start + _PER_TRANSACTION]:
                writer.append(change)
            head = journal.head(store) if undisturbed else head  # our own events need no second look
    if (position := [head.seq, head.hash, judged.settled]) != [seq, hash_, settled]:
        memo.keep(store.folder, "judged", position)
    return _outcome(store, proposed, records, failures)


def _differences(state: State, judged: Judged, rules: dict[str, Record], after: int) -> Iterator[Change]:
    ids, files = (found.id for found, _ in judged.findings), set[str]().union(*judged.in_part.values())
    unsettled = stored.unsettled_contradictions(state, ids, files, rules.keys() - judged.whole)
    standing = {record.id: record.data for record in unsettled}
    seen = set()
    for found, rule in judged.findings:
        if found.id in seen:  # two rules of one name
            continue
        seen.add(found.id)
        fields = _fields(state, found, rule)
        if found.id not in standing:
            fields |= {"open": True, "resolution": None, "edits": _edits(state, found, rule)}
            yield changes.put_record("contradiction", "opened", found.id, fields)
        elif any(standing[found.id].get(key) != value for key, value in fields.items()):
            yield changes.put_record("contradiction", "changed", found.id, fields)
    for id_, data in standing.items():
        if id_ in seen:
            continue
        if data["rule"] in BUILT_IN_CHECKS:
            resolution = FIXED if timeline.any_changed(state, data.get("members", ()), after) else ""
        elif data.get("rule_id") not in rules:
            resolution = _WITHDRAWN
        else:
            resolution = FIXED if judged.covers(data["rule_id"], *data.get("about", ())) else ""
        if resolution:
            yield changes.put_record(
                "contradiction", "closed", id_, {"open": False, "resolution": resolution}
            )


def _fields(state: State, found: Finding, rule: Record | None) -> Json:
    subject = names.file_of(found.subject)
    return {
        "rule": found.rule,
        "rule_id": rule.id if rule else None,
        "severity": found.severity,
        "summary": found.summary[: limits.NOTE_CHARS],
        "about": [subject] if state.entity(subject) else None,
        "members": [fact.id for fact in found.members],
        "location": found.location,
        "chain": list(found.chain),
        "fix": found.fix[: limits.NOTE_CHARS],
    }


def _edits(state: State, found: Finding, rule: Record | None) -> list[int] | None:
    """The scans that found it newly broken, this time and before."""
    earlier = state.record(found.id)
    edits = earlier.data.get("edits", []) if earlier else []
    return sorted({*edits, *edit_behind(state, found, rule.id)} if rule else edits) or None


def _outcome(
    state: State, made: Sequence[Change], rules: dict[str, Record], failures: Sequence[str]
) -> Consolidation:
    def findings(action: str) -> list[Finding]:
        ids = [change.payload["id"] for change in made if change.type == f"contradiction.{action}"]
        return ranked(findings_in(state, stored.by_id(state, ids))) if ids else []

    by_edit = {
        change.payload["id"]
        for change in made
        if (fields := change.payload["fields"]).get("edits")
        and in_force.is_validated(rules[fields["rule_id"]])
    }
    opened = findings("opened")
    grave = [found for found in opened if found.id in by_edit and found.severity == "violation"]
    return Consolidation(opened, findings("closed"), stored.count_open(state), failures, grave)


def list_contradictions(state: State, *, open_only: bool = False, touching: str = "") -> list[Finding]:
    """Ranked. `touching` is a full name, or a folder ending in `/`."""
    return ranked(findings_in(state, stored.contradictions(state, open_only=open_only, touching=touching)))
