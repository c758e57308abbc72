"""Opening, closing, listing and resolving contradictions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from kg.model import changes, limits, names
from kg.model.errors import Refused
from kg.model.events import Change
from kg.model.records import Record
from kg.model.words import counted
from kg.rules import axes, book, memo
from kg.rules.findings import Finding, entrenchment, findings_in, findings_of, ranked
from kg.rules.kinds import kind_named
from kg.rules.patterns import path_test
from kg.rules.rule import Rule
from kg.rules.scenes import Model
from kg.rules.tables import BUILT_IN_CHECKS, checked_table
from kg.store import journal
from kg.store.database import LIST, listed
from kg.store.state import State, within
from kg.store.workspace import Workspace

if TYPE_CHECKING:
    from kg.model.claims import Fact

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


def _find(state: State, id_: str) -> Finding:
    """An id may be typed without `con-`, or cut short while it stays unique."""
    start = id_ if id_.startswith("con-") else f"con-{id_}"
    where = "kind = 'contradiction' AND substr(id, 1, ?) = ?"
    records = (
        state.records_where(where, len(start), start) if names.is_storable(id_) and len(start) > 7 else []
    )
    if len(records) != 1:
        raise Refused(
            "unknown_contradiction",
            f"No one contradiction has the id {id_!r}. `kg contradictions` lists them.",
        )
    return findings_in(state, records)[0]


def resolve(workspace: Workspace, id_: str, resolution: str) -> Finding:
    """Settle a contradiction. None of the ways lets the same code past the gate or `check`."""
    if resolution not in RESOLUTIONS:
        raise Refused("bad_usage", f"{resolution!r} is not one of: {', '.join(RESOLUTIONS)}.")
    store = workspace.store
    failures = current(workspace).failures
    found = _find(store, id_)
    if not found.open and found.resolution != ACCEPT:
        if resolution in (FIXED, found.resolution):
            return found
        raise Refused("already_closed", f"{found.id} is closed already, as {found.resolution}.")
    if resolution == FIXED:
        raise Refused(
            "still_broken", f"It is still there: {found.headline()}. {found.fix} {' '.join(failures)}".strip()
        )
    if resolution in (RETRACT, SUPERSEDE):
        (_retract if resolution == RETRACT else _supersede)(workspace, found)
        consolidate(workspace)
        if (now := _find(store, found.id)).open or now.resolution == ACCEPT:
            workspace.warn(f"{found.id} still stands: {now.summary}.")
            return now
    fields = {"open": resolution == DEFER, "resolution": resolution}
    store.submit(workspace.actor, changes.put_record("contradiction", "resolved", found.id, fields))
    return _find(store, found.id)


def _retract(workspace: Workspace, found: Finding) -> None:
    from kg.claims.facts import retract_fact

    if not found.members:
        raise Refused("still_observed", f"{found.id} has no fact to retract. {found.fix}")
    retract_fact(workspace, min(found.members, key=entrenchment))


def _supersede(workspace: Workspace, found: Finding) -> None:
    """The newest member wins: over the older ones or, if it stands alone, over the rule or the oracle."""
    from kg.claims.facts import retract_fact

    store = workspace.store
    if found.rule in BUILT_IN_CHECKS:
        fact = found.members[0]
        verdicts = [(fact.id, item.id) for item in fact.evidence if not item.is_sighting]
        store.submit(workspace.actor, changes.withdraw_evidence(verdicts, "superseded"))
    elif len(found.members) > 1:

        def last_said(fact: Fact) -> int:
            said = " UNION ALL ".join(
                f"SELECT seq FROM {table} WHERE claim = ?1 AND live" for table in ("evidence", "sighting")
            )
            return int(store.value(f"SELECT ifnull(max(seq), 0) FROM ({said})", fact.id))

        with store.write(workspace.actor):
            for fact in sorted(found.members, key=last_said)[:-1]:
                retract_fact(workspace, fact)
    else:
        book.withdraw_rule(workspace, found.rule)
