"""The state as N-Triples. The view, its check and every export are made from this alone."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from kg.graph import ontology, terms
from kg.graph.terms import CLASSES, PROV, RDF, TRUE, TYPE, WM, Iris
from kg.model.confidence import STALE
from kg.model.events import canonical
from kg.model.evidence import EVIDENCE_KINDS, SUPPORTS, Evidence
from kg.model.record_types import RECORD_TYPES
from kg.model.records import Field, Record, values_of
from kg.store.database import LIST, listed
from kg.store.state import State, loaded

VERSION = 1  # raise it when the same state would give other triples
PAGE = 1_000

# A reader's detail, and the property and form that it takes on the fact.
SIGHTING_DETAIL: dict[str, tuple[str, Callable[[Any], str]]] = {
    "type_only": ("typeOnly", terms.boolean),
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


def detail_triples(node: str, detail: Mapping[str, Any]) -> str:
    return describe(
        node,
        [
            (f"<{WM}{term}>", form(detail[key]))
            for key, (term, form) in SIGHTING_DETAIL.items()
            if detail.get(key)
        ],
    )


def triples_of(page: Iterable[Description]) -> str:
    return "".join([description.triples for description in page])


class Projection:
    """Describes the rows that changed after one event and up to another; by default, the whole state."""

    def __init__(self, state: State, iris: Iris, after: int = 0, until: int | None = None) -> None:
        self.state = state
        self.iris = iris
        self.after = after
        self._in_time = "" if until is None else f"seq <= {until:d} AND"
        self._entity = lru_cache(maxsize=16_384)(iris.entity)
        self._scan = lru_cache(maxsize=256)(iris.scan)

    def pages(self, facts: Iterable[list[Description]] | None = None) -> Iterator[list[Description]]:
        """What is named comes after what names it, so a write in between leaves nothing dangling.

        `facts` stands in for the pages of facts.
        """
        yield from self._changes()
        yield from self._records()
        yield from self.facts() if facts is None else facts
        yield from self._entities()
        changed = set(self.state.column("SELECT name FROM verb WHERE seq > ?", self.after))
        verbs = [verb for verb in self.state.verbs().values() if verb.name in changed]
        yield [Description(f"<{WM}{verb.name}>", ontology.verb_triples(verb)) for verb in verbs]

    def text(self, facts: Iterable[list[Description]] | None = None) -> Iterator[str]:
        """The whole graph, the ontology included, a page at a time."""
        yield ontology.triples()
        yield from map(triples_of, self.pages(facts))

    def _paged(self, table: str, key: str, columns: str, where: str = "1") -> Iterator[list[Any]]:
        """Rows that begin with their key. No cursor stays open between pages."""
        select = f"SELECT {key}, {columns} FROM {table} WHERE ({where}) AND {self._in_time}"
        if self.after:
            keys = self.state.column(f"SELECT {key} FROM {table} WHERE seq > ?", self.after)
            for start in range(0, len(keys), PAGE):
                if rows := self.state.rows(f"{select} {key} IN {LIST}", listed(keys[start : start + PAGE])):
                    yield rows
            return
        last: object = -1  # SQLite sorts every number before all text
        while rows := self.state.rows(f"{select} {key} > ? ORDER BY {key} LIMIT {PAGE}", last):
            yield rows
            last = rows[-1][0]

    def _entities(self) -> Iterator[list[Description]]:
        scanned = "kind = 'file' AND EXISTS (SELECT 1 FROM sighting WHERE file = name AND live)"
        columns = f"name, kind, merged_into, iif({scanned}, seq, 0), form, mark, line, stub, gone"
        for rows in self._paged("entity", "number", columns):
            yield [self._describe_entity(*row[1:]) for row in rows]

    def _describe_entity(
        self, name: str, kind: str, merged_into: str | None, scanned_in: int, *traits: Any
    ) -> Description:
        node = self._entity(name)
        if merged_into:
            return Description(node, f"{node} <{WM}mergedInto> {self._entity(merged_into)} .\n")
        form, mark, line, stub, gone = traits
        triples = entity_triples(node, kind, name)
        if form:
            triples += f"{node} <{WM}form> {terms.text(form)} .\n"
        if mark:
            triples += f"{node} <{WM}mark> {terms.text(mark)} .\n"
        if line:
            triples += f"{node} <{WM}line> {terms.integer(line)} .\n"
        if stub:
            triples += f"{node} <{WM}stub> {TRUE} .\n"
        if gone:
            triples += f"{node} <{WM}gone> {TRUE} .\n"
        if kind != "file":
            return Description(node, triples)
        scan = self._scan(name)
        if scanned_in:
            actor, at = self.state.row("SELECT actor, at FROM event WHERE seq = ?", scanned_in)
            weight = EVIDENCE_KINDS["static"].weight
            shared = Evidence(f"scan:{name}", "static", name, SUPPORTS, weight, actor, at, True, True)
            triples += describe(scan, [(TYPE, f"<{WM}Scan>"), *self._evidence_pairs(shared)])
        return Description(node, triples, scan=scan)

    def facts(self) -> Iterator[list[Description]]:
        # Most facts have one live sighting and nothing else, and need no second query.
        columns = (
            "subject, predicate, object, status, observed, normative, merged_into, "
            "(SELECT iif(count(*) = 1 AND live, CAST(lines AS INTEGER) || char(10) || detail || "
            "char(10) || file, NULL) FROM sighting WHERE sighting.claim = claim.id "
            "AND NOT EXISTS (SELECT 1 FROM evidence WHERE evidence.claim = claim.id))"
        )
        for rows in self._paged("claim", "id", columns, "predicate IS NOT NULL"):
            evidence = self.state.evidence_for(row[0] for row in rows if not row[-1])
            yield [self._describe_fact(row, evidence) for row in rows]

    def _describe_fact(self, row: Sequence[Any], evidence: Mapping[str, list[Evidence]]) -> Description:
        id_, subject, predicate, object_, status, observed, normative, merged_into, only_sighting = row
        node, subject, object_ = self.iris.fact(id_), self._entity(subject), self._entity(object_)
        edge = f"{subject} <{WM}{predicate}> {object_} .\n"
        if merged_into:
            successor = self.iris.fact(merged_into)
            return Description(node, f"{node} <{WM}mergedInto> {successor} .\n", edge)
        if only_sighting:
            line, detail, path = only_sighting.split("\n", 2)
            grounds = self._sighting(node, path, int(line), loaded(detail))
        else:
            grounds = self._all_evidence(node, id_, evidence.get(id_, []))
        statement = statement_triples(node, subject, predicate, object_)
        belief = belief_triples(node, status, observed, normative)
        stated = edge if observed and status != STALE else ""
        return Description(node, f"{statement}{belief}{stated}{grounds}", edge)

    def _sighting(self, node: str, path: str, line: int, detail: Mapping[str, Any]) -> str:
        triples = f"{node} <{WM}evidence> {self._scan(path)} .\n{node} <{WM}line> {terms.integer(line)} .\n"
        return triples + detail_triples(node, detail) if detail else triples

    def _all_evidence(self, node: str, claim: str, evidence: Sequence[Evidence]) -> str:
        """Only one sighting shares its file's node, so that `wm:line` is a line of that file."""
        seen = [item for item in evidence if item.kind == "static" and item.witnessed and item.live]
        shared = next((item for item in seen if item.id == f"scan:{item.detail.get('file')}"), None)
        triples, ids = "", set()
        if shared:
            detail = {**shared.detail, "type_only": all(item.detail.get("type_only") for item in seen)}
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

    def _records(self) -> Iterator[list[Description]]:
        ids = self.state.column(
            "SELECT id FROM record WHERE seq > ?1 "
            "UNION SELECT id FROM claim WHERE seq > ?1 AND predicate IS NULL",
            self.after,
        )
        for start in range(0, len(ids), PAGE):
            records = self.state.records_where(f"id IN {LIST}", listed(ids[start : start + PAGE]))
            yield [self.describe_record(record) for record in records if RECORD_TYPES[record.kind].rdf_class]

    def describe_record(self, record: Record) -> Description:
        record_type, node = RECORD_TYPES[record.kind], self.iris.record(record.id)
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
        if field.holds == "claim" and not self.state.row("SELECT 1 FROM record WHERE id = ?", value):
            return self.iris.fact(value)
        return _LITERALS.get(field.holds, self.iris.record)(value)

    def _changes(self) -> Iterator[list[Description]]:
        query = f"SELECT id, file, at, task FROM file_change WHERE {self._in_time} seq > ?"
        page = []
        for id_, path, at, task in self.state.rows(query, self.after):
            node = self.iris.change(id_)
            pairs = [(TYPE, f"<{WM}FileChange>"), (f"<{WM}changedFile>", self._entity(path))]
            page.append(Description(node, describe(node, pairs + self._provenance("", at, task))))
        yield page
