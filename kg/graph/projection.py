"""The state as N-Triples. The view, its check and every export are made from this alone."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from kg.graph import ontology, terms
from kg.graph.terms import CLASSES, PROV, RDF, TRUE, TYPE, WM, Iris
from kg.model import names
from kg.model.confidence import STALE
from kg.model.events import Payload, canonical
from kg.model.evidence import Evidence, sighting
from kg.model.record_types import RECORD_TYPES
from kg.model.records import Field, Record, values_of
from kg.store.changed_rows import ChangedRows, EntityRow, FactRow, FileChange
from kg.store.extension import ontology_of
from kg.store.state import State, loaded

VERSION = 2  # raise it when the same state would give other triples

# A reader's detail, and the property and the kind of literal that it has on the fact.
SIGHTING_DETAIL: dict[str, tuple[str, Callable[[object], str]]] = {
    "type_only": ("typeOnly", terms.boolean),
    "lazy": ("lazyImport", terms.boolean),
    "declared": ("declared", terms.boolean),
    "version": ("version", lambda value: terms.text(str(value))),
    "scope": ("scope", lambda value: terms.text(str(value))),
}
_LITERALS: dict[str, Callable[[Any], str]] = {
    "text": terms.text,
    "time": terms.time,
    "integer": terms.integer,
    "number": terms.decimal,
    "boolean": terms.boolean,
    "json": lambda value: terms.text(canonical(value)),
}
_WHO, _WHEN = f"<{PROV}wasAttributedTo>", f"<{PROV}generatedAtTime>"

Pairs = list[tuple[str, str]]


class Description(NamedTuple):
    """All the triples that one row of the state gives, and what they replace."""

    node: str
    triples: str
    edge: str = ""  # a fact's direct triple, whether or not it is stated now
    scan: str = ""  # a file's shared evidence node, whether or not it is there now


@contextmanager
def snapshot(state: State) -> Iterator[State]:
    """A private copy in a temporary file, so that a long read sees one moment and holds up no writer."""
    with closing(State("")) as copy:
        state.copy_into(copy)
        yield copy


def describe(node: str, pairs: Iterable[tuple[str, str]]) -> str:
    return "".join([f"{node} {property_} {value} .\n" for property_, value in pairs])


def entity_triples(node: str, kind: str, name: str) -> str:
    return f"{node} {TYPE} <{CLASSES[kind]}> .\n{node} <{WM}name> {terms.text(name)} .\n"


def package_triples(iris: Iris, path: str) -> str:
    """They let a path run from an import of a Go package on to its files."""
    if not (package := names.package_of(path)):
        return ""
    ties = ["inPackage", "comesWith"] if names.comes_with_package(path) else ["inPackage"]
    return describe(iris.entity(path), [(f"<{WM}{term}>", iris.entity(package)) for term in ties])


def statement_triples(
    node: str, subject: str, predicate: str, object_: str, class_: str = f"{WM}Fact"
) -> str:
    return (
        f"{node} {TYPE} <{class_}> .\n{node} <{RDF}subject> {subject} .\n"
        f"{node} <{RDF}predicate> <{WM}{predicate}> .\n{node} <{RDF}object> {object_} .\n"
    )


@lru_cache(maxsize=256)
def _belief(status: str, observed: float, normative: float) -> tuple[str, ...]:
    """Joined by a claim's node, these parts are its triples. Most facts share one belief."""
    return (
        "",
        f" <{WM}observedConfidence> {terms.decimal(observed)} .\n",
        f" <{WM}normativeConfidence> {terms.decimal(normative)} .\n",
        f" <{WM}status> <{WM}{status}> .\n",
    )


def belief_triples(node: str, status: str, observed: float, normative: float) -> str:
    return node.join(_belief(status, observed, normative))


def detail_triples(node: str, detail: Payload) -> str:
    return describe(
        node,
        [
            (f"<{WM}{term}>", literal(detail[key]))
            for key, (term, literal) in SIGHTING_DETAIL.items()
            if detail.get(key)
        ],
    )


def triples_of(page: Iterable[Description]) -> str:
    return "".join([description.triples for description in page])


class Projection:
    """Describes the rows that changed after an event; by default, the whole state."""

    def __init__(self, state: State, iris: Iris, after: int = 0) -> None:
        self.state = state
        self.iris = iris
        self._changed = ChangedRows(state, after)
        self._ontology = ontology_of(state)
        self._entity = lru_cache(maxsize=16_384)(iris.entity)
        self._scan = lru_cache(maxsize=256)(iris.scan)

    def pages(self) -> Iterator[list[Description]]:
        """What is named comes after what names it, so a write in between leaves nothing dangling."""
        for changes in self._changed.file_changes():
            yield list(map(self._describe_change, changes))
        for records in self._changed.records():
            yield [self.describe_record(record) for record in records if RECORD_TYPES[record.kind].rdf_class]
        for facts in self._changed.facts():
            evidence = self.state.evidence_for(fact.id for fact in facts if not fact.only_sighting)
            yield [self._describe_fact(fact, evidence) for fact in facts]
        for entities in self._changed.entities():
            yield list(map(self._describe_entity, entities))
        changed = self._changed.verb_names()
        verbs = [verb for verb in self.state.verbs().values() if verb.name in changed]
        yield [Description(f"<{WM}{verb.name}>", ontology.verb_triples(verb)) for verb in verbs]

    def text(self) -> Iterator[str]:
        """The whole graph, the ontology included, a page at a time."""
        yield ontology.triples() + ontology.extension_triples(self._ontology)
        yield from map(triples_of, self.pages())

    def _describe_change(self, change: FileChange) -> Description:
        node = self.iris.change(change.id)
        pairs = [(TYPE, f"<{WM}FileChange>"), (f"<{WM}changedFile>", self._entity(change.file))]
        return Description(node, describe(node, pairs + self._provenance("", change.at, change.task)))

    def _describe_entity(self, entity: EntityRow) -> Description:
        node = self._entity(entity.name)
        if entity.merged_into:
            return Description(node, f"{node} <{WM}mergedInto> {self._entity(entity.merged_into)} .\n")
        traits = {
            "form": entity.form_or_reader and terms.text(entity.form_or_reader),
            "mark": entity.mark and terms.text(entity.mark),
            "line": entity.line and terms.integer(entity.line),
            "stub": entity.stub and TRUE,
            "gone": entity.gone and TRUE,
        }
        triples = entity_triples(node, entity.kind, entity.name)
        triples += "".join([f"{node} <{WM}{term}> {value} .\n" for term, value in traits.items() if value])
        for name in self._ontology.classes_of(names.Ref(entity.kind, entity.name)):
            triples += f"{node} {TYPE} <{WM}{name}> .\n"
        if entity.kind != "file":
            return Description(node, triples)
        triples += "" if entity.gone else package_triples(self.iris, entity.name)
        scan = self._scan(entity.name)
        if entity.scanned_in:
            shared = sighting(entity.name, entity.name, *self.state.who_and_when(entity.scanned_in))
            triples += describe(scan, [(TYPE, f"<{WM}Scan>"), *self._evidence_pairs(shared)])
        return Description(node, triples, scan=scan)

    def _describe_fact(self, fact: FactRow, evidence: Mapping[str, list[Evidence]]) -> Description:
        node, subject, object_ = (
            self.iris.fact(fact.id),
            self._entity(fact.subject),
            self._entity(fact.object),
        )
        edge = f"{subject} <{WM}{fact.predicate}> {object_} .\n"
        if fact.merged_into:
            return Description(node, f"{node} <{WM}mergedInto> {self.iris.fact(fact.merged_into)} .\n", edge)
        if fact.only_sighting:
            line, detail, path = fact.only_sighting.split("\n", 2)
            grounds = self._sighting(node, path, int(line), loaded(detail))
        else:
            grounds = self._all_evidence(node, fact.id, evidence.get(fact.id, []))
        statement = statement_triples(node, subject, fact.predicate, object_)
        belief = belief_triples(node, fact.status, fact.observed, fact.normative)
        stated = edge if fact.observed and fact.status != STALE else ""
        return Description(node, f"{statement}{belief}{stated}{grounds}", edge)

    def _sighting(self, node: str, path: str, line: int, detail: Payload) -> str:
        triples = f"{node} <{WM}evidence> {self._scan(path)} .\n{node} <{WM}line> {terms.integer(line)} .\n"
        return triples + detail_triples(node, detail) if detail else triples

    def _all_evidence(self, node: str, claim: str, evidence: Sequence[Evidence]) -> str:
        """Only one sighting shares its file's node, so that `wm:line` is a line of that file."""
        seen = [item for item in evidence if item.is_sighting and item.live]
        shared = next((item for item in seen if item.id == f"scan:{item.detail.get('file')}"), None)
        triples, ids = "", set()
        if shared:
            weakened = {key: all(item.detail.get(key) for item in seen) for key in ("type_only", "lazy")}
            detail = {**shared.detail, **weakened}
            triples = self._sighting(node, detail["file"], detail["lines"][0], detail)
        for item in sorted(evidence, key=lambda item: not item.live):
            # An imported sighting has the id of our own sighting in the same file.
            if item is not shared and item.id not in ids:
                triples += self.evidence_triples(node, claim, item)
            ids.add(item.id)
        return triples

    def evidence_triples(self, claim_node: str, claim: str, item: Evidence) -> str:
        node = self.iris.evidence(claim, item.id)
        return f"{claim_node} <{WM}evidence> {node} .\n" + describe(node, self._evidence_pairs(item))

    def _evidence_pairs(self, item: Evidence) -> Pairs:
        pairs = [
            (TYPE, f"<{WM}Evidence>"),
            (f"<{WM}id>", terms.text(item.id)),
            (f"<{WM}evidenceKind>", terms.text(item.kind)),
            (f"<{WM}ref>", terms.text(item.ref)),
            (f"<{WM}polarity>", terms.text(item.polarity)),
            (f"<{WM}weight>", terms.decimal(item.weight)),
            (f"<{WM}live>", terms.boolean(item.live)),
            (f"<{WM}witnessed>", terms.boolean(item.witnessed)),
            *self._provenance(item.actor, item.at, item.task),
        ]
        if item.withdrawn:
            pairs.append((f"<{WM}withdrawn>", TRUE))
        for term, value in (("pin", item.pin), ("detail", item.detail)):
            if value:
                pairs.append((f"<{WM}{term}>", terms.text(canonical(value))))
        return pairs

    def _provenance(self, actor: str, at: str, task: str) -> Pairs:
        pairs = [(_WHO, terms.actor(actor))] if actor else []
        pairs.append((_WHEN, terms.time(at)))
        return [*pairs, (f"<{WM}duringTask>", self.iris.record(task))] if task else pairs

    def describe_record(self, record: Record) -> Description:
        record_type, node = RECORD_TYPES[record.kind], self.iris.record(record.id)
        if record.is_withheld:
            return Description(node, "")
        pairs = [
            (TYPE, f"<{WM}{record_type.rdf_class}>"),
            (f"<{WM}id>", terms.text(record.id)),
            (f"<{WM}changedAt>", terms.time(record.changed_at)),
            *self._provenance(record.actor, record.at, record.task),
        ]
        for field in record_type.fields:
            values = dict.fromkeys(self._value(field, value) for value in values_of(field, record.data))
            pairs += [(f"<{WM}{terms.property_of(field)}>", value) for value in values]
        triples = describe(node, pairs)
        if record_type.is_claim:
            triples += belief_triples(node, record.status, record.observed, record.normative)
            triples += self._all_evidence(node, record.id, record.evidence)
        return Description(node, triples)

    def _value(self, field: Field, value: Any) -> str:
        if field.holds == "entity":
            return self._entity(value)
        if field.holds == "claim" and not self.state.existing("record", [value]):
            return self.iris.fact(value)
        return _LITERALS.get(field.holds, self.iris.record)(value)
