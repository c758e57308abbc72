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
    verbs = vocabulary.verbs_of(workspace)
    if file is not None:
        data = document.from_file(file)
        return check(data, verbs | vocabulary.declared_in(data, verbs))
    with view.opened(workspace) as graph:
        data = Document(graph.quads())
    return check(data, verbs)


def check(data: Document, verbs: Mapping[str, Verb]) -> Report:
    shapes = document.from_pages([shapes_for(verbs)], RdfFormat.TURTLE)
    suspects = Screen(shapes, data).suspects()
    results: list[Violation] = []
    while not results and (batch := list(islice(suspects, _BATCH))):
        from kg.graph import judge

        results = sorted({_violation(data, verbs, **result) for result in judge.results(shapes, data, batch)})
    reported = {term for result in results for term in (result.path, result.value)}
    unknown = [result for result in _unknown_terms(data, verbs) if result.value not in reported]
    return Report(results + unknown, len({node for _, node in suspects}))


def _unknown_terms(data: Document, verbs: Mapping[str, Verb]) -> Iterator[Violation]:
    """A closed shape sees only its own targets, so a misspelt class would slip past them all."""
    known = {
        *document.from_pages([ontology.turtle()], RdfFormat.TURTLE).nodes,
        *(f"<{WM}{v}>" for v in verbs),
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
    data: Document, verbs: Mapping[str, Verb], *, constraint: str, message: str, **found: str
) -> Violation:
    focus, path, value = (found.get(key, "") for key in ("focus", "path", "value"))
    path = path if path.startswith("<") else ""
    broken = plain(found["node"]) or plain(found["shape"])
    name, _, side = broken.removeprefix(SHAPES).partition("-")
    if name in verbs and side in ("domain", "range"):
        role = "subject" if side == "domain" else "object"
        message = f"The {role} of `{name}` must be a {' or '.join(getattr(verbs[name], side))}."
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
