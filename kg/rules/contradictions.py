"""Opening, closing and listing contradictions."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from kg.model import changes, limits, names
from kg.model.errors import Refused
from kg.model.events import Change
from kg.model.records import Record
from kg.model.words import counted
from kg.rules import axes, book, memo
from kg.rules.findings import Finding, findings_in, findings_of, ranked
from kg.rules.inputs import Model
from kg.rules.kinds import kind_named
from kg.rules.patterns import path_test
from kg.rules.rule import Rule
from kg.rules.tables import BUILT_IN_CHECKS, checked_table
from kg.store import journal
from kg.store.database import LIST, listed
from kg.store.state import State, within
from kg.store.workspace import Workspace

RESOLUTIONS = FIXED, RETRACT, SUPERSEDE, ACCEPT, DEFER = (
    "fixed_code",
    "retract",
    "supersede",
    "accept_both",
    "defer",
)
_WITHDRAWN = "rule_withdrawn"
_OPEN = "json_extract(data, '$.open')"
# An accepted contradiction is closed, yet the code still has it.
_STANDING = f"kind = 'contradiction' AND ({_OPEN} OR json_extract(data, '$.resolution') = '{ACCEPT}')"
_PER_TRANSACTION = 200
_MOST_LINES = 10


class Consolidation(NamedTuple):
    opened: Sequence[Finding]
    closed: Sequence[Finding]
    still_open: int
    failures: Sequence[str]  # a mistake in kg.toml, and each rule that could not be judged
    new_violations: Sequence[Finding]  # those of `opened` that an edit made against a validated rule

    def to_json(self) -> dict[str, Any]:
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
    """Bring the contradictions in line with the store. It does not scan; `current` does."""
    store, failures = workspace.store, []
    try:
        book.sync_config_rules(workspace)
    except Refused as error:  # the rules that were last read stay in force
        failures.append(error.detail)
    head = journal.head(store)
    seq, hash_, judged_before = memo.recall(store.folder, "consolidated") or (0, "", [])
    after = seq if journal.holds(store, seq, hash_) else 0
    records = {record.id: record for record in book.live_rules(store)}
    settled = set(judged_before) if after else set()
    findings, judged, failed = _judge(workspace, list(records.values()), settled, after, failures)
    if head.seq > after:
        findings += [(found, None) for found in axes.disagreements(store, after)]
    proposed = list(_differences(store, findings, judged, records, after))
    for start in range(0, len(proposed), _PER_TRANSACTION):
        with store.write(workspace.actor) as writer:
            undisturbed = journal.head(store) == head
            for change in proposed[start : start + _PER_TRANSACTION]:
                writer.append(change)
            head = journal.head(store) if undisturbed else head  # our own events need no second look
    if (position := [head.seq, head.hash, sorted(records.keys() - failed)]) != [seq, hash_, judged_before]:
        memo.keep(store.folder, "consolidated", position)
    return _outcome(store, proposed, records, failures)


def current(workspace: Workspace) -> Consolidation:
    """Scan, with pruning, and consolidate."""
    from kg.scan.build import refresh

    refresh(workspace)
    return consolidate(workspace)


def _judge(
    workspace: Workspace, records: Sequence[Record], settled: set[str], after: int, failures: list[str]
) -> tuple[list[tuple[Finding, Record | None]], set[str], set[str]]:
    """What the rules find whose facts have changed; the ids of those judged, and of those that failed."""
    findings: list[tuple[Finding, Record | None]] = []
    judged: set[str] = set()
    failed: set[str] = set()
    if not records:
        return findings, judged, failed
    store, model = workspace.store, Model(workspace, scanned_only=False)
    is_path, anything = path_test(store), journal.head(store).seq > after
    touched = _touched(store, after) if settled else set()
    recent = Model(workspace, scanned_only=False, after=after) if _has_same_files(store, after) else None
    for record in records:
        try:
            rule = Rule(
                checked_table(book.table_of(record), store.verbs()),
                is_path,
                validated=book.is_validated(record),
            )
            kind = kind_named(rule.kind)
            is_touched = not touched.isdisjoint([record.id, *kind.predicates(rule.table)])
            if is_touched and recent and record.id not in touched and kind.is_per_edge(rule.table):
                is_touched = any(kind.judge(rule, recent))  # or each edit would read every edge of the verb
            if record.id not in settled or is_touched or (kind.reads_more and anything):
                findings += [(found, record) for found in findings_of(store, kind.judge(rule, model))]
                judged.add(record.id)
        except Refused as error:
            failures.append(f"rule {record.data['name']!r}: {error.detail}")
            failed.add(record.id)
    return findings, judged, failed


def _has_same_files(state: State, after: int) -> bool:
    """What a pattern covers depends on which paths exist. A file's first scan is no `file_change`."""
    return bool(after) and not state.row(
        "SELECT 1 FROM entity INDEXED BY entity_by_seq WHERE seq > ?1 AND kind = 'file' "
        "AND (gone OR (form != '' AND name NOT IN (SELECT file FROM file_change WHERE seq > ?1))) LIMIT 1",
        after,
    )


def _touched(state: State, after: int) -> set[str]:
    """The verbs that gained or lost a fact, and the rules whose standing or whose members changed.

    A fact that only moved to another line matters to the contradictions that hold it, and to no other.
    """
    verbs_and_rules = state.column(
        "SELECT DISTINCT ifnull(predicate, id) FROM claim WHERE seq > ?1 AND ("
        "NOT EXISTS (SELECT 1 FROM sighting WHERE sighting.claim = claim.id AND live AND sighting.seq <= ?1) "
        "OR EXISTS (SELECT 1 FROM sighting WHERE sighting.claim = claim.id "
        "AND (sighting.seq > ?1 OR NOT live)))",
        after,
    )
    by_member = state.column(
        "SELECT DISTINCT json_extract(data, '$.rule_id') FROM claim CROSS JOIN link ON target = claim.id "
        "JOIN record ON record.id = link.record WHERE claim.seq > ? AND link.kind = 'contradiction'",
        after,
    )
    return {*verbs_and_rules, *by_member}


def _differences(
    state: State,
    findings: Sequence[tuple[Finding, Record | None]],
    judged: set[str],
    rules: dict[str, Record],
    after: int,
) -> Iterator[Change]:
    standing = {record.id: record.data for record in state.records_where(_STANDING)}
    seen = set()
    for found, rule in findings:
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
            query = f"SELECT 1 FROM claim WHERE id IN {LIST} AND seq > ?"
            resolution = FIXED if state.row(query, listed(data.get("members", ())), after) else ""
        else:
            rule_id = data.get("rule_id")
            resolution = FIXED if rule_id in judged else "" if rule_id in rules else _WITHDRAWN
        if resolution:
            yield changes.put_record(
                "contradiction", "closed", id_, {"open": False, "resolution": resolution}
            )


def _fields(state: State, found: Finding, rule: Record | None) -> dict[str, Any]:
    subject = names.file_of(found.subject)
    return {
        "rule": found.rule,
        "rule_id": rule.id if rule else None,
        "severity": found.severity,
        "summary": found.summary[: limits.NOTE_CHARS],
        "about": [subject] if state.row("SELECT 1 FROM entity WHERE name = ?", subject) else None,
        "members": [fact.id for fact in found.members],
        "location": found.location,
        "chain": list(found.chain),
        "fix": found.fix[: limits.NOTE_CHARS],
    }


def _edits(state: State, found: Finding, rule: Record | None) -> list[int] | None:
    """The scans that found it newly broken, this time and before."""
    from kg.rules.breaks import edit_behind

    earlier = state.record(found.id)
    edits = earlier.data.get("edits", []) if earlier else []
    return sorted({*edits, *edit_behind(state, found, rule.id)} if rule else edits) or None


def _outcome(
    state: State, made: Sequence[Change], rules: dict[str, Record], failures: Sequence[str]
) -> Consolidation:
    def findings(action: str) -> list[Finding]:
        ids = [change.payload["id"] for change in made if change.type == f"contradiction.{action}"]
        return ranked(findings_in(state, state.records_where(f"id IN {LIST}", listed(ids)))) if ids else []

    by_edit = {
        change.payload["id"]
        for change in made
        if (fields := change.payload["fields"]).get("edits") and book.is_validated(rules[fields["rule_id"]])
    }
    opened = findings("opened")
    grave = [found for found in opened if found.id in by_edit and found.severity == "violation"]
    return Consolidation(opened, findings("closed"), count_open(state), failures, grave)


def count_open(state: State) -> int:
    return int(state.value(f"SELECT count(*) FROM record WHERE kind = 'contradiction' AND {_OPEN}"))


def list_contradictions(state: State, *, open_only: bool = False, touching: str = "") -> list[Finding]:
    """Ranked. `touching` is a full name, or a folder ending in `/`."""
    where, parameters = "kind = 'contradiction'" + f" AND {_OPEN}" * open_only, []
    if touching:
        (named, a), (subject, b), (object_, c) = (
            within(side, touching) for side in ("target", "subject", "object")
        )
        members = f"SELECT id FROM claim WHERE {subject} UNION ALL SELECT id FROM claim WHERE {object_}"
        where += f" AND id IN (SELECT record FROM link WHERE {named} OR target IN ({members}))"
        parameters = [*a, *b, *c]
    return ranked(findings_in(state, state.records_where(where, *parameters)))
