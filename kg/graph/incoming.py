"""A conforming document read back as entities, evidence and records, with what an import may not keep."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from kg.checkout.formats import load_json
from kg.checkout.text import Unreadable
from kg.graph import terms
from kg.graph.document import Document, plain
from kg.graph.learned import IMPORTED
from kg.graph.projection import SIGHTING_DETAIL
from kg.graph.terms import ACTOR, CLASSES, PROV, RDF, TYPE, WM
from kg.model import changes, events, names
from kg.model.actors import parse_actor
from kg.model.claims import Triple
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.evidence import EVIDENCE_KINDS, REFUTES
from kg.model.names import Ref
from kg.model.payloads import EvidenceItem
from kg.model.record_types import RECORD_TYPES
from kg.model.records import LINKING_TYPES, Field, RecordType

_SET_HERE = ("given_as", "shared_as")


class IncomingRecord(NamedTuple):
    node: str
    type: RecordType
    id: str
    data: Json  # linking fields hold nodes, always in a list
    actor: str
    at: str
    changed_at: str
    task: str  # the node of the task that it was made under


def _is_true(text: str) -> bool:
    return text in ("true", "1")


def _bad(node: str, problem: str) -> Refused:
    return Refused("bad_rdf", f"{plain(node)}: {problem} Nothing was imported.")


def _json(node: str, text: str) -> object:
    try:
        value = load_json(text)
        events.canonical(value)
    except (Unreadable, ValueError) as error:
        raise _bad(node, f"a value that must be JSON is not ({error}).") from None
    return value


class Incoming:
    def __init__(self, data: Document, origin: str) -> None:
        self.data = data
        self.origin = origin
        self._now = events.timestamp()
        self.entities = {
            node: Ref(kind, self._text(node, "name"))
            for kind, class_ in CLASSES.items()
            for node in data.instances(f"<{class_}>")
        }

    def _text(self, node: str, term: str) -> str:
        return self.data.plain(node, f"<{WM}{term}>")

    def is_stub(self, node: str) -> bool:
        """What has left the other tree is no more than a name here."""
        return _is_true(self._text(node, "stub")) or _is_true(self._text(node, "gone"))

    def entity(self, node: str) -> Ref:
        if node not in self.entities:
            raise _bad(node, "an entity must be a wm:File, wm:Symbol, wm:Module or wm:Referent.")
        return self.entities[node]

    def statements(self, verbs: Iterable[str]) -> Iterator[tuple[str, Triple]]:
        """Each fact with its node; the node is "" for a bare triple that no statement describes."""
        described = set()
        for predicate, nodes in self.data.subjects_by_object(f"<{RDF}predicate>").items():
            for node in nodes:
                subject, object_ = (self.data.value(node, f"<{RDF}{side}>") for side in ("subject", "object"))
                described.add((subject, predicate, object_))
                yield (
                    node,
                    Triple(self.entity(subject), plain(predicate).removeprefix(WM), self.entity(object_)),
                )
        predicates = {f"<{WM}{verb}>": verb for verb in verbs}
        for subject in self.entities:
            for predicate, objects in self.data.nodes[subject].items():
                for object_ in objects if predicate in predicates else ():
                    if (subject, predicate, object_) not in described:
                        yield "", Triple(self.entity(subject), predicates[predicate], self.entity(object_))

    def evidence(self, node: str, about: Triple | str, *, of_rule: bool = False) -> list[EvidenceItem]:
        """Items for `add_evidence`. A claim that comes with none has been asserted, and no more."""
        items = [self._item(node, item, about) for item in self.data.values(node, f"<{WM}evidence>")]
        if not items:
            bare = changes.evidence(about, "agent_assert", detail={"origin": self.origin})
            bare["id"] = names.digest("imported", bare["claim"])
            return [bare]
        if of_rule:  # an import cannot refute a rule, so one that was lifted there comes in withdrawn
            lifted = any(item["polarity"] == REFUTES and not item.get("withdrawn") for item in items)
            items = [item | {"withdrawn": True} if lifted else item for item in items]
            items = [item for item in items if item["polarity"] != REFUTES]
        return [self._demoted(item, of_rule) for item in items]

    def _item(self, claim: str, node: str, about: Triple | str) -> EvidenceItem:
        kind, ref, polarity = (self._text(node, term) for term in ("evidenceKind", "ref", "polarity"))
        pin, detail = (_json(node, self._text(node, term) or "{}") for term in ("pin", "detail"))
        if not (isinstance(pin, dict) and all(isinstance(value, str) for value in pin.values())):
            raise _bad(node, "wm:pin must be a JSON object from names to hashes.")
        if not isinstance(detail, dict):
            raise _bad(node, "wm:detail must be a JSON object.")
        if f"<{WM}Scan>" in self.data.values(node, TYPE):
            detail = self._sighting(claim, ref)
            ref = f"{ref}:{detail['lines'][0]}"
        detail = {key: value for key, value in detail.items() if key not in _SET_HERE} | {
            "origin": self.origin
        }
        weight = float(self._text(node, "weight"))
        item = changes.evidence(about, kind, ref, polarity=polarity, weight=weight, pin=pin, detail=detail)
        item["id"] = self._text(node, "id") or names.digest(kind, ref, polarity, events.canonical(pin))
        names.check(item["id"])
        item["task"] = self._task(node)
        if actor := self._actor(node):
            item["actor"] = actor
        if at := self._time(node, f"<{PROV}generatedAtTime>"):
            item["at"] = at
        if _is_true(self._text(node, "withdrawn")):
            item["withdrawn"] = True
        return item

    def _task(self, node: str) -> str:
        return next(iter(self.data.values(node, f"<{WM}duringTask>")), "")

    def _sighting(self, fact: str, path: str) -> Json:
        detail: Json = {"file": path, "lines": [int(self._text(fact, "line") or 1)]}
        for key, (term, literal) in SIGHTING_DETAIL.items():
            if value := self._text(fact, term):
                detail[key] = _is_true(value) if literal is terms.boolean else value
        return detail

    def _demoted(self, item: EvidenceItem, of_rule: bool) -> EvidenceItem:
        """An import has the agent's authority: no person's word, no proof of a rule, no extra weight."""
        if not EVIDENCE_KINDS[item["kind"]].normative:
            return item
        given = {"kind": item["kind"], "ref": item["ref"], "weight": item["weight"]}
        if of_rule or item["kind"] == "human":
            item["ref"] = f"{self.origin}: {item['kind']} {item['ref']}".strip()
            item["kind"] = "agent_assert" if of_rule else "doc"
        item["weight"] = min(item["weight"], EVIDENCE_KINDS[item["kind"]].weight)
        if not given.items() <= item.items():
            item["detail"]["given_as"] = given
        return item

    def _actor(self, node: str) -> str:
        name = terms.unescaped(self.data.plain(node, f"<{PROV}wasAttributedTo>").removeprefix(ACTOR))
        if name:
            names.check(name)
        return IMPORTED + name if parse_actor(name).may_settle_rules else name

    def _time(self, node: str, predicate: str) -> str:
        """A stated time, but no later than now: a future verdict would outrank all that come after it."""
        if not (text := self.data.plain(node, predicate)):
            return ""
        try:
            moment = datetime.fromisoformat(text)
            moment = moment.astimezone(UTC) if moment.tzinfo else moment
        except (ValueError, OverflowError):
            raise _bad(node, f"{text!r} is not a time.") from None
        return min(moment.replace(tzinfo=None).isoformat(timespec="milliseconds") + "Z", self._now)

    def records(self) -> list[IncomingRecord]:
        """The document's records, oldest first."""
        found = [
            IncomingRecord(
                node,
                type_,
                self._text(node, "id"),
                self._fields(node, type_),
                self._actor(node),
                self._time(node, f"<{PROV}generatedAtTime>"),
                self._time(node, f"<{WM}changedAt>"),
                self._task(node),
            )
            for type_ in RECORD_TYPES.values()
            if type_.rdf_class
            for node in self.data.instances(f"<{WM}{type_.rdf_class}>")
        ]
        return sorted(found, key=lambda record: (record.at, len(record.id), record.id))

    def _fields(self, node: str, type_: RecordType) -> Json:
        fields = {}
        for field in type_.fields:
            found = self.data.values(node, f"<{WM}{terms.property_of(field)}>")
            values = [self._value(node, field, term) for term in found]
            if values or (field.many and field.required):
                fields[field.name] = values if field.many or field.holds in LINKING_TYPES else values[0]
        return fields

    def _value(self, node: str, field: Field, term: str) -> object:
        text = plain(term)
        if field.holds in LINKING_TYPES:
            return term
        if field.holds == "json":
            return _json(node, text)
        if field.holds == "boolean":
            return _is_true(text)
        if field.holds in ("integer", "number"):
            return _json(node, repr(float(text))) if "." in text else int(text)
        return text
