"""All that the model says of one entity, fact or record, as data for the explorer and the vault."""

from collections.abc import Iterable, Sequence
from typing import Any

from kg.answers.architecture import paged
from kg.answers.history import Step
from kg.ledgers.tasks.trail import files_of
from kg.model import confidence, names
from kg.model.claims import Entity, Fact
from kg.model.confidence import LIVE_STATUSES
from kg.model.errors import Refused
from kg.model.evidence import EVIDENCE_KINDS, Evidence
from kg.model.record_types import RECORD_TYPES
from kg.model.records import Record, values_of
from kg.model.words import clipped
from kg.rules import book
from kg.rules.contradictions import count_open, list_contradictions
from kg.rules.findings import findings_in
from kg.store import journal
from kg.store.database import LIST, listed
from kg.store.state import State

Page = dict[str, Any]

_TITLE_CHARS = 300
_PER_READ = 200
_URGENCY = (confidence.CONTRADICTED, confidence.VALIDATED, confidence.UNVERIFIED, confidence.STALE)
_TITLE_FIELDS = ("title", "summary", "name", "text", "attempted_change")


def summary(state: State) -> Page:
    """The model's totals. A record counts unless it was withdrawn, and a contradiction while it is open."""
    head, tally = journal.head(state), state.tally()
    standing = "FROM record LEFT JOIN claim USING (id) WHERE status IS NOT 'stale'"
    counts = state.rows(f"SELECT kind, count(*) {standing} GROUP BY 1")
    records = {kind: number for kind, number in counts if RECORD_TYPES[kind].rdf_class}
    return {
        "events": head.seq,
        "at": head.at,
        **{status: tally[status] for status in LIVE_STATUSES},
        "records": records | {"contradiction": count_open(state)},
    }


def title_of(record: Record) -> str:
    fields = [field for field in RECORD_TYPES[record.kind].fields if field.holds == "text"]
    wanted = [*_TITLE_FIELDS, *(field.name for field in fields if field.searched or field.required)]
    title = next((record.data[name] for name in wanted if isinstance(record.data.get(name), str)), "")
    return clipped(title, _TITLE_CHARS) or record.id


def headline(record: Record) -> Page:
    """A record as one item of a list. `status` is a claim's; `state` is a ledger's own."""
    own = record.data.get("state") or record.data.get("status") or record.data.get("type", "")
    if record.kind == "contradiction":
        own = "open" if record.data["open"] else "closed"
    shown = {"id": record.id, "kind": record.kind, "title": title_of(record), "at": record.changed_at}
    return shown | {"status": record.status, "state": own, "outcome": record.data.get("observed_outcome", "")}


def _records(state: State, ids: Sequence[str]) -> list[Record]:
    return [
        record
        for start in range(0, len(ids), _PER_READ)
        for record in state.records_where(f"id IN {LIST}", listed(ids[start : start + _PER_READ]))
    ]


def records_of(state: State, kind: str) -> list[Record]:
    if kind not in RECORD_TYPES:
        raise Refused("unknown_kind", f"A record's kind is one of: {', '.join(RECORD_TYPES)}.")
    return _records(state, state.column("SELECT id FROM record WHERE kind = ? ORDER BY number", kind))


def all_records(state: State) -> list[Record]:
    """Those that the graph holds too; the rest is bookkeeping."""
    kinds = [kind for kind, type_ in RECORD_TYPES.items() if type_.rdf_class]
    return [record for kind in kinds for record in records_of(state, kind)]


def _linking_to(state: State, target: str, others: Sequence[str] = ()) -> list[Page]:
    ids = state.column("SELECT DISTINCT record FROM link WHERE target = ?", target)
    ids = list(dict.fromkeys([*ids, *others]))
    return [headline(record) for record in _records(state, ids) if RECORD_TYPES[record.kind].rdf_class]


def names_index(state: State) -> Page:
    """What can be found by name: present entities, and standing records."""
    present = paged(state, "entity", "number", "name, kind", "NOT gone AND merged_into IS NULL")
    records = [record for record in all_records(state) if record.status != confidence.STALE]
    return {"entities": [row[1:] for row in present], "records": list(map(headline, records))}


def entity_page(state: State, entity: Entity) -> Page:
    """Each fact is `[id, verb, the other end, status, place]`."""
    page: Page = {name: getattr(entity, name) for name in ("name", "kind", "form", "mark", "line")}
    page["form"] = entity.form or entity.reader
    page |= {"stub": bool(entity.stub), "gone": bool(entity.gone)}
    place = (
        "SELECT file || ':' || CAST(lines AS INTEGER) FROM sighting "
        "WHERE sighting.claim = claim.id ORDER BY live DESC LIMIT 1"
    )
    for key, near, far in (("out", "subject", "object"), ("in", "object", "subject")):
        ids = state.column(f"SELECT id FROM claim WHERE {near} = ?", entity.name)
        rows = [
            row
            for start in range(0, len(ids), _PER_READ)
            for row in state.rows(
                f"SELECT id, predicate, {far}, status, ifnull(({place}), '') FROM claim "
                f"WHERE id IN {LIST} AND merged_into IS NULL",
                listed(ids[start : start + _PER_READ]),
            )
        ]
        page[key] = sorted(rows, key=lambda row: (row[1], _URGENCY.index(row[3]), row[2]))
    inside = state.symbols_in(entity.name) if entity.kind == names.SYMBOL else []
    members = [member.name for member in sorted(inside, key=lambda member: member.line) if member != entity]
    return page | {"members": members, "records": _linking_to(state, entity.name)}


def _evidence(items: Iterable[Evidence]) -> list[Page]:
    return [item.to_json() | {"normative": EVIDENCE_KINDS[item.kind].normative} for item in items]


def fact_page(state: State, fact: Fact, history: Sequence[Step]) -> Page:
    return fact.to_json() | {
        "evidence": _evidence(fact.evidence),
        "history": history,
        "records": _linking_to(state, fact.id),
    }


def fact_brief(fact: Fact) -> Page:
    return {
        name: getattr(fact, name) for name in ("id", "subject", "predicate", "object", "status", "location")
    }


def record_page(state: State, record: Record) -> Page:
    fields = [
        {"name": field.name, "form": field.holds, "searched": field.searched}
        | {"values": [_value(state, field.holds, value) for value in values]}
        for field in RECORD_TYPES[record.kind].fields
        if (values := values_of(field, record.data))
    ]
    page = headline(record) | {"actor": record.actor, "made": record.at, "fields": fields}
    page |= {"records": _linking_to(state, record.id), "task": _value(state, "record", record.task)}
    if record.status:
        page |= {"observed": record.observed, "normative": record.normative}
        page["evidence"] = _evidence(record.evidence)
    if record.kind == "task":
        during = state.column("SELECT id FROM record WHERE task = ?1 AND id != ?1", record.id)
        page["records"] = _linking_to(state, record.id, during)
        page["changed"] = files_of(state, record)
    if record.kind == "rule":
        page["meaning"] = book.meaning_of(book.table_of(record))
    if record.kind == "contradiction":
        page["finding"] = findings_in(state, [record])[0].to_json()
    return page


def _value(state: State, form: str, value: Any) -> Any:
    """A link to a record or a fact comes with enough to show it."""
    if form in ("record", "claim") and value:
        if record := state.record(value):
            return headline(record)
        if fact := state.fact(value):
            return fact_brief(fact)
    return value


def contradictions_page(state: State) -> Page:
    notes = [note for note in records_of(state, "note") if note.data.get("contradicts")]
    return {
        "contradictions": [
            found.to_json()
            | {"members": [fact_brief(fact) | {"location": found.place_of(fact)} for fact in found.members]}
            for found in list_contradictions(state)
        ],
        "notes": [headline(note) for note in notes if note.status != confidence.STALE],
    }


def rules_page(state: State) -> Page:
    broken = dict(
        state.rows(
            "SELECT json_extract(data, '$.rule_id'), count(*) FROM record "
            "WHERE kind = 'contradiction' AND json_extract(data, '$.open') GROUP BY 1"
        )
    )
    return {
        "rules": [
            headline(rule)
            | {"meaning": book.meaning_of(book.table_of(rule)), "origin": book.origin_of(rule)}
            | {"message": rule.data.get("message", ""), "severity": rule.data["severity"]}
            | {"open": broken.get(rule.id, 0)}
            for rule in book.live_rules(state)
        ]
    }
