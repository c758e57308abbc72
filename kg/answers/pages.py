"""All that the model says of one entity, fact or record, as data for the explorer and the vault."""

from collections.abc import Iterable, Sequence

from kg.answers.history import Step
from kg.code_graph import entities, facts, records
from kg.ledgers.tasks.trail import files_of
from kg.model import confidence, names
from kg.model.claims import Entity, Fact
from kg.model.confidence import LIVE_STATUSES
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.evidence import EVIDENCE_KINDS, REFUTES, Evidence
from kg.model.record_types import RECORD_TYPES
from kg.model.records import Record, values_of
from kg.model.words import clipped
from kg.oracles import assurance
from kg.rules import book, in_force
from kg.rules.contradictions import list_contradictions
from kg.rules.findings import findings_in
from kg.store import journal
from kg.store.state import State

Page = Json

_TITLE_CHARS = 300
_URGENCY = (confidence.CONTRADICTED, confidence.VALIDATED, confidence.UNVERIFIED, confidence.STALE)
_TITLE_FIELDS = ("title", "summary", "name", "text", "attempted_change", "fix")


def summary(state: State) -> Page:
    """The model's totals. A record counts unless it was withdrawn, and a contradiction while it is open."""
    head, tally = journal.head(state), state.tally()
    counts = {kind: n for kind, n in records.count_by_kind(state).items() if RECORD_TYPES[kind].is_shown}
    return {
        "events": head.seq,
        "at": head.at,
        **{status: tally[status] for status in LIVE_STATUSES},
        "refuted": len(facts.refuted_ids(state)) if tally[confidence.CONTRADICTED] else 0,
        "has_routes": bool(entities.routes(state)),
        "records": counts | {"contradiction": records.count_open(state)},
    }


def title_of(record: Record) -> str:
    fields = [field for field in RECORD_TYPES[record.kind].fields if field.holds == "text"]
    wanted = [*_TITLE_FIELDS, *(field.name for field in fields if field.searched or field.required)]
    if record.kind == "suspect":
        return str(record.data["about"])
    if record.kind == "mutation":
        return (
            f"{record.data['about']}: {assurance.CHECKED if record.data['noticed'] else assurance.UNCHECKED}"
        )
    title = next((record.data[name] for name in wanted if isinstance(record.data.get(name), str)), "")
    return clipped(title, _TITLE_CHARS) or record.id


def headline(record: Record) -> Page:
    """A record as one item of a list. `status` is a claim's; `state` is a ledger's own."""
    own = record.data.get("state") or record.data.get("status") or record.data.get("type", "")
    if record.kind == "contradiction":
        own = "open" if record.data["open"] else "closed"
    shown = {"id": record.id, "kind": record.kind, "title": title_of(record), "at": record.changed_at}
    return shown | {"status": record.status, "state": own, "outcome": record.data.get("observed_outcome", "")}


def records_of(state: State, kind: str) -> list[Record]:
    if kind not in RECORD_TYPES:
        raise Refused("unknown_kind", f"A record's kind is one of: {', '.join(RECORD_TYPES)}.")
    return [record for record in records.of_kind(state, kind) if not record.is_withheld]


def all_records(state: State) -> list[Record]:
    """Those that are not mere bookkeeping."""
    kinds = [kind for kind, type_ in RECORD_TYPES.items() if type_.is_shown]
    return [record for kind in kinds for record in records_of(state, kind)]


def _linking_to(state: State, target: str, others: Sequence[str] = ()) -> list[Page]:
    ids = dict.fromkeys([*records.ids_linking_to(state, target), *others])
    linking = records.by_id(state, ids)
    return [headline(one) for one in linking if RECORD_TYPES[one.kind].is_shown and not one.is_withheld]


def names_index(state: State) -> Page:
    """What can be found by name: present entities, and standing records."""
    present = [[ref.name, ref.kind] for ref in entities.present(state, *names.KINDS)]
    standing = [record for record in all_records(state) if record.status != confidence.STALE]
    return {"entities": present, "records": list(map(headline, standing))}


def entity_page(state: State, entity: Entity) -> Page:
    """Each fact is `[id, verb, the other end, status, place, "claimed" or ""]`."""
    page: Page = {name: getattr(entity, name) for name in ("name", "kind", "form", "mark", "line")}
    page["form"] = entity.form or entity.reader
    page |= {"stub": bool(entity.stub), "gone": bool(entity.gone)}
    touching = facts.naming(state, [entity.name], ())
    touching.sort(key=lambda fact: (fact.predicate, _URGENCY.index(fact.status), fact.subject, fact.object))
    places = facts.first_seen_at(state, (fact.id for fact in touching))
    claimed = facts.claimed_among(
        state, (fact.id for fact in touching if fact.status == confidence.VALIDATED)
    )

    def row(fact: Fact, other_end: str) -> tuple[str, ...]:
        remark = "claimed" if fact.id in claimed else ""
        return fact.id, fact.predicate, other_end, fact.status, places.get(fact.id, ""), remark

    page["out"] = [row(fact, fact.object) for fact in touching if fact.subject == entity.name]
    page["in"] = [row(fact, fact.subject) for fact in touching if fact.object == entity.name]
    inside = state.symbols_in(entity.name) if entity.kind == names.SYMBOL else []
    members = [member.name for member in sorted(inside, key=lambda member: member.line) if member != entity]
    return page | {"members": members, "records": _linking_to(state, entity.name)}


def _evidence(items: Iterable[Evidence]) -> list[Page]:
    return [item.to_json() | {"normative": EVIDENCE_KINDS[item.kind].normative} for item in items]


def fact_page(state: State, fact: Fact, history: Sequence[Step]) -> Page:
    return fact.to_json() | {
        "evidence": _evidence(fact.evidence),
        "history": history,
        "unchecked": assurance.lines_about(
            state, [end for end in (fact.subject, fact.object) if "::" in end]
        ),
        "records": _linking_to(state, fact.id),
    }


def fact_brief(fact: Fact) -> Page:
    shown = ("id", "subject", "predicate", "object", "status", "location")
    return {name: getattr(fact, name) for name in shown} | {"claimed": bool(fact.evidence) and fact.claimed}


def record_page(state: State, record: Record) -> Page:
    fields: list[Page] = [
        {"name": field.name, "form": field.holds, "searched": field.searched}
        | {"values": [_value(state, field.holds, value) for value in values]}
        for field in RECORD_TYPES[record.kind].fields
        if (values := values_of(field, record.data))
    ]
    page = headline(record) | {"actor": record.actor, "made": record.at, "fields": fields}
    named = [value for field in fields if field["form"] == "entity" for value in field["values"]]
    page["removed"] = sorted(entities.removed_among(state, map(str, named)))
    page |= {"records": _linking_to(state, record.id), "task": _value(state, "record", record.task)}
    if record.status:
        page |= {"observed": record.observed, "normative": record.normative}
        page["evidence"] = _evidence(record.evidence)
    if record.kind == "task":
        during = records.ids_made_during(state, record.id)
        page["records"] = _linking_to(state, record.id, during)
        page["changed"] = files_of(state, record)
    if record.kind == "rule":
        page["meaning"] = book.meaning_of(in_force.table_of(record))
    if record.kind == "contradiction":
        page["finding"] = findings_in(state, [record])[0].to_json()
    return page


def _value(state: State, holds: str, value: object) -> object:
    """A link to a record or a fact comes with enough to show it."""
    if holds in ("record", "claim") and isinstance(value, str) and value:
        if record := state.record(value):
            return headline(record)
        if fact := state.fact(value):
            return fact_brief(fact)
    return value


def _refuters(fact: Fact) -> list[str]:
    return [f"{item.kind} {item.ref}" for item in fact.evidence if item.live and item.polarity == REFUTES]


def contradictions_page(state: State) -> Page:
    notes = [note for note in records_of(state, "note") if note.data.get("contradicts")]
    refuted = facts.by_id(state, ids := facts.refuted_ids(state))
    return {
        "refuted": [fact_brief(refuted[id_]) | {"by": _refuters(refuted[id_])} for id_ in ids],
        "contradictions": [
            found.to_json()
            | {"members": [fact_brief(fact) | {"location": found.place_of(fact)} for fact in found.members]}
            for found in list_contradictions(state)
        ],
        "notes": [headline(note) for note in notes if note.status != confidence.STALE],
    }


def rules_page(state: State) -> Page:
    broken = records.count_open_by_rule(state)
    return {
        "rules": [
            headline(rule)
            | {"meaning": book.meaning_of(in_force.table_of(rule)), "origin": book.origin_of(rule)}
            | {"message": rule.data.get("message", ""), "severity": rule.data["severity"]}
            | {"open": broken.get(rule.id, 0)}
            for rule in in_force.live_rules(state)
        ]
    }
