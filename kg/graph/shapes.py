"""Checking the graph, or a file, against the shapes."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from pyoxigraph import RdfFormat

from kg.graph import document, ontology, terms, view, vocabulary
from kg.graph.document import Document, plain
from kg.graph.screen import Screen
from kg.graph.shape_text import shapes_for
from kg.graph.terms import SHAPES, TYPE, WM
from kg.model.events import Json
from kg.model.names import Ref
from kg.model.ontology import Extension, Ontology
from kg.model.vocabulary import Verb
from kg.model.words import counted
from kg.store.workspace import Workspace

_BATCH = 500  # suspects; once a batch has failed, the rest are only counted
_SHOWN = 20


class Violation(NamedTuple):
    focus: str
    path: str
    value: str
    constraint: str
    message: str

    def __str__(self) -> str:
        return " ".join(filter(None, (self.focus, self.path, self.value[:120]))) + f": {self.message[:300]}"


class Report(NamedTuple):
    results: list[Violation]
    unjudged: int = 0  # more nodes that look wrong

    @property
    def conforms(self) -> bool:
        return not self.results

    def to_json(self) -> Json:
        results = [result._asdict() for result in self.results]
        return {"conforms": self.conforms, "results": results, "unjudged": self.unjudged}

    def lines(self, most: int = _SHOWN) -> list[str]:
        if self.conforms:
            return ["Conforms to the shapes."]
        lines = [f"Does not conform: {counted(len(self.results), 'violation')}."]
        lines += [f"  {result}" for result in self.results[:most]]
        if len(self.results) > most:
            lines.append(f"  and {len(self.results) - most:,} more")
        if self.unjudged:
            lines.append(f"  {counted(self.unjudged, 'more node')} may be wrong; mend these first.")
        return lines


def validate(workspace: Workspace, file: str | None = None) -> Report:
    """Check the graph, or a file, which may declare verbs of its own."""
    in_force = vocabulary.in_force(workspace)
    if file is not None:
        data = document.from_file(file)
        return check_foreign(data, in_force, vocabulary.declared_in(data, in_force.verbs))
    with view.opened(workspace) as graph:
        data = Document(graph.quads())
    return check(data, in_force.verbs, in_force.extension)


def check_foreign(data: Document, in_force: Ontology, declared: Mapping[str, Verb]) -> Report:
    """Check a document from elsewhere, with the verbs that it declares.

    A class's members are those that its patterns cover here, whatever the document says.
    """
    kinds = {f"<{class_}>": kind for kind, class_ in terms.CLASSES.items()}
    subclasses = data.subjects_by_object(f"<{terms.RDFS}subClassOf>")
    added = {node: kind for term, kind in kinds.items() for node in subclasses.get(term, ())}
    added |= {ontology.class_term(name): class_.kind for name, class_ in in_force.classes.items()}
    for namesakes in data.subjects_by_object(f"<{WM}name>").values() if added else ():
        for entity in namesakes:
            types = [ontology.class_term(added[t]) if t in added else t for t in data.values(entity, TYPE)]
            refs = [Ref(kinds[t], data.plain(entity, f"<{WM}name>")) for t in types if t in kinds]
            types += [ontology.class_term(name) for ref in refs for name in in_force.classes_of(ref)]
            data.replace(entity, TYPE, types)
    return check(data, {**in_force.verbs, **declared}, in_force.extension)


def check(data: Document, verbs: Mapping[str, Verb], extension: Extension | None = None) -> Report:
    in_force = Ontology(verbs, extension)
    shapes = document.from_pages([shapes_for(in_force)], RdfFormat.TURTLE)
    suspects = Screen(shapes, data).suspects()
    results: list[Violation] = []
    while not results and (batch := list(islice(suspects, _BATCH))):
        from kg.graph import judge

        found = judge.results(shapes, data, batch)
        results = sorted({_violation(data, in_force, **result) for result in found})
    reported = {term for result in results for term in (result.path, result.value)}
    unknown = [result for result in _unknown_terms(data, in_force) if result.value not in reported]
    return Report(results + unknown, len({node for _, node in suspects}))


def _unknown_terms(data: Document, in_force: Ontology) -> Iterator[Violation]:
    """A closed shape sees only its own targets, so a misspelt class would slip past them all."""
    known = {
        *document.from_pages([ontology.turtle()], RdfFormat.TURTLE).nodes,
        *(f"<{WM}{v}>" for v in (*in_force.verbs, *in_force.classes)),
    }
    for node, properties in data.nodes.items():
        for term in (*properties, *properties.get(TYPE, ())):
            if term not in known and term.startswith(f"<{WM}"):
                known.add(term)
                yield Violation(
                    _shown(data, node), "", _shown(data, term), "Vocabulary", "The ontology has no such term."
                )


def _shown(data: Document, term: str) -> str:
    """An entity by its name, and an ontology term by its prefix."""
    if not term.startswith(("<", "_")):
        return plain(term)
    return data.plain(term, f"<{WM}name>") or terms.compact(plain(term))


def _violation(
    data: Document, in_force: Ontology, *, constraint: str, message: str, **found: str
) -> Violation:
    focus, path, value = (found.get(key, "") for key in ("focus", "path", "value"))
    path = path if path.startswith("<") else ""
    broken = plain(found["node"]) or plain(found["shape"])
    name, _, side = broken.removeprefix(SHAPES).partition("-")
    if name in in_force.verbs and side in ("domain", "range"):
        domain, range_ = in_force.sides(name)
        role, allowed = ("subject", domain) if side == "domain" else ("object", range_)
        message = f"The {role} of `{name}` must be a {' or '.join(allowed)}."
        focus, value = value, ""
    elif constraint == "ClosedConstraintComponent":
        message = "The vocabulary does not allow this property here."
    return Violation(
        _shown(data, focus),
        _shown(data, path),
        _shown(data, value) if value != focus else "",
        constraint.removesuffix("ConstraintComponent"),
        message,
    )
