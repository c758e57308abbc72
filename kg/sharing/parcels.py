"""What a stretch of the journal has taught, in a form that stands without the store that it came from."""

from collections.abc import Iterable
from typing import TypedDict

from kg.model import names
from kg.model.actors import FROM_TREE, Actor, parse_actor
from kg.model.events import Event, Json, canonical
from kg.model.evidence import Evidence
from kg.model.payloads import EvidenceItem, payload_of
from kg.model.record_types import RECORD_TYPES
from kg.model.record_types.runs import OF_RUNS
from kg.model.records import Record, values_of
from kg.store import journal
from kg.store.database import LIST, listed
from kg.store.state import State

FROM_KEPT = Actor("import", "kept")
TAKERS = (str(FROM_KEPT), str(FROM_TREE))  # what they bring is not given out again
_MACHINES = ("hook", "config", "scanner")
_NUMBERED = ("task", "thought", "dead_end")  # two stores may give one id to different records


class RecordCopy(TypedDict):
    kind: str
    id: str
    fields: Json
    actor: str
    at: str
    changed_at: str
    task: str


class Parcel(TypedDict):
    records: list[RecordCopy]
    evidence: list[EvidenceItem]  # each with its id, and its triple if it is about a fact
    verbs: list[Json]
    moves: list[dict[str, str]]  # renames: new names by old
    # What those lean on. A store takes it only where it has none.
    background: list[RecordCopy]
    facts: list[list[str]]
    kinds: dict[str, str]  # of each entity
    stubs: list[str]


def copy_of(record: Record) -> RecordCopy:
    return RecordCopy(
        kind=record.kind,
        id=record.id,
        fields=dict(record.data),
        actor=record.actor,
        at=record.at,
        changed_at=record.changed_at,
        task=record.task,
    )


def item_of(claim: str, evidence: Evidence) -> EvidenceItem:
    item = EvidenceItem(
        claim=claim, kind=evidence.kind, ref=evidence.ref, polarity=evidence.polarity, weight=evidence.weight
    )
    item.update({"id": evidence.id, "actor": evidence.actor, "at": evidence.at, "task": evidence.task})
    item.update({"pin": dict(evidence.pin), "witnessed": evidence.witnessed, "withdrawn": evidence.withdrawn})
    if evidence.detail:
        item["detail"] = dict(evidence.detail)
    return item


def id_here(state: State, record: RecordCopy) -> str:
    """The record's id in this store: its own, or with a suffix if another record has that."""
    if record["kind"] not in _NUMBERED:
        return record["id"]
    suffix = names.id_suffix(record["kind"], record["at"])
    first = record["id"].removesuffix(suffix)
    if state.record(first + suffix):
        return first + suffix
    stored = state.record(first)
    return (
        first if not stored or (stored.kind, stored.at) == (record["kind"], record["at"]) else first + suffix
    )


def is_empty(parcel: Parcel) -> bool:
    return not (parcel["records"] or parcel["evidence"] or parcel["verbs"] or parcel["moves"])


def gather(state: State, after: int, until: int) -> tuple[Parcel, Parcel]:
    """What people and agents said in these events, and what hooks, test runs and `kg.toml` gave."""
    said, measured = Packer(state), Packer(state)
    for event in journal.unscanned_events(state, after, until):
        if event.actor in TAKERS:
            continue
        kind = event.type.partition(".")[0]
        is_measured = parse_actor(event.actor).channel in _MACHINES or kind in OF_RUNS
        if kind in RECORD_TYPES and RECORD_TYPES[kind].learned:
            (measured if is_measured else said).record_ids[payload_of(event)["id"]] = None
        elif kind == "evidence":
            for item in _items(state, event):
                (measured if is_measured or item.get("witnessed") else said).evidence.append(item)
        elif kind == "verb":
            said.verbs.append(payload_of(event))
        elif event.type == "entities.renamed":
            said.moves.append(payload_of(event)["names"])
    return said.parcel(), measured.parcel()


def _items(state: State, event: Event) -> list[EvidenceItem]:
    payload = payload_of(event)
    if event.type == "evidence.withdrawn":
        ids = set(map(tuple, payload["items"]))
        stored = state.evidence_for({claim for claim, _ in ids})
        return [
            item_of(claim, one._replace(withdrawn=True))
            for claim, evidence in stored.items()
            for one in evidence
            if (claim, one.id) in ids
        ]
    items: list[EvidenceItem] = payload["items"]
    ids_given = {(item["claim"], item.setdefault("id", _id_given(event, item))): item for item in items}
    stored = state.evidence_for({item["claim"] for item in items})
    return [
        item_of(claim, one._replace(withdrawn=ids_given[claim, one.id].get("withdrawn", False)))
        for claim, evidence in stored.items()
        for one in evidence
        if (claim, one.id) in ids_given
    ]


def _id_given(event: Event, item: EvidenceItem) -> str:
    return names.digest(event.hash, canonical(item))


class Packer:
    """Collects records and evidence, and adds all that they name."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.record_ids: dict[str, None] = {}
        self.evidence: list[EvidenceItem] = []
        self.verbs: list[Json] = []
        self.moves: list[dict[str, str]] = []

    def _records(self, ids: Iterable[str]) -> list[Record]:
        return self._state.records_where(f"id IN {LIST}", listed(ids))

    def parcel(self) -> Parcel:
        state, records = self._state, self._records(self.record_ids)
        linked = _linked(records, "record", "claim")
        leaned_on = {*linked, *(record.task for record in records)}
        leaned_on.update(id_ for item in self.evidence for id_ in (item["claim"], item.get("task", "")))
        background = self._records(leaned_on - self.record_ids.keys())
        linked |= _linked(background, "claim")
        triples = state.triples(leaned_on | linked)
        named = _linked([*records, *background], "entity")
        named.update(name for subject, _, object_ in triples.values() for name in (subject, object_))
        named.update(name for item in self.evidence for name in item.get("pin", ()))
        named.update(name for moved in self.moves for name in moved.values())
        kinds = state.kinds_of(named)
        rows = {id_: [kinds[s], s, verb, kinds[o], o] for id_, (s, verb, o) in triples.items()}
        for item in self.evidence:
            if item["claim"] in rows:
                item["triple"] = rows[item["claim"]]
        return Parcel(
            records=list(map(copy_of, records)),
            evidence=self.evidence,
            verbs=self.verbs,
            moves=self.moves,
            background=list(map(copy_of, background)),
            facts=[rows[id_] for id_ in sorted(linked & rows.keys())],
            kinds=kinds,
            stubs=[one.name for one in state.entities(f"stub AND name IN {LIST}", listed(kinds))],
        )


def _linked(records: Iterable[Record], *holding: str) -> set[str]:
    return {
        value
        for record in records
        for field in RECORD_TYPES[record.kind].fields
        if field.holds in holding
        for value in values_of(field, record.data)
    }
