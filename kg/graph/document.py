"""RDF held in memory for checking and importing. Every term is its N-Triples text."""

import json
import os
from collections.abc import Iterable
from sys import intern

from pyoxigraph import Quad, RdfFormat, Triple, parse

from kg.checkout import text
from kg.checkout.formats import load_json
from kg.graph.terms import TYPE
from kg.model import limits
from kg.model.errors import Refused

_UNNAMED_BASE = "https://import.invalid/"  # names come from `wm:name`, so relative IRIs need only be distinct


class Document:
    """All graphs of a dataset as one. Values keep the order in which they were read."""

    def __init__(self, quads: Iterable[Quad] = ()) -> None:
        self.nodes: dict[str, dict[str, list[str]]] = {}
        self._inverses: dict[str, dict[str, list[str]]] = {}
        for subject, predicate, object_, _ in quads:
            if isinstance(object_, Triple):
                raise SyntaxError("RDF 1.2 triple terms are not supported; use rdf:Statement")
            properties = self.nodes.setdefault(intern(str(subject)), {})
            properties.setdefault(intern(str(predicate)), []).append(intern(str(object_)))
        for properties in self.nodes.values():
            for values in properties.values():
                if len(values) > 1:
                    values[:] = dict.fromkeys(values)

    def values(self, node: str, predicate: str) -> list[str]:
        return self.nodes.get(node, {}).get(predicate, [])

    def replace(self, node: str, predicate: str, values: Iterable[str]) -> None:
        self.nodes[node][predicate] = list(dict.fromkeys(values))
        self._inverses.pop(predicate, None)

    def value(self, node: str, predicate: str) -> str:
        return next(iter(self.values(node, predicate)), "")

    def plain(self, node: str, predicate: str) -> str:
        return plain(self.value(node, predicate))

    def subjects_by_object(self, predicate: str) -> dict[str, list[str]]:
        if predicate not in self._inverses:
            inverse = self._inverses[predicate] = {}
            for node, properties in self.nodes.items():
                for value in properties.get(predicate, ()):
                    inverse.setdefault(value, []).append(node)
        return self._inverses[predicate]

    def instances(self, class_: str) -> list[str]:
        return self.subjects_by_object(TYPE).get(class_, [])


def plain(term: str) -> str:
    """A literal's text, or an IRI without its brackets."""
    if not term.startswith('"'):
        return term.strip("<>")
    quoted = term[: term.rindex('"') + 1]
    return str(json.loads(quoted, strict=False)) if "\\" in quoted else quoted[1:-1]


def from_pages(pages: Iterable[str], syntax: RdfFormat = RdfFormat.N_TRIPLES) -> Document:
    return Document(quad for page in pages for quad in parse(page, syntax))


def from_file(path: str) -> Document:
    """Read an RDF file.

    Turtle, TriG, N-Triples, N-Quads or JSON-LD, whatever the file is called. Nothing is ever fetched.
    """
    return from_text(path, text.read_text(path, limits.RDF_BYTES))


def from_text(path: str, content: str) -> Document:
    named = RdfFormat.from_extension(os.path.splitext(path)[1][1:].lower())
    syntaxes = [RdfFormat.TRIG, RdfFormat.N_QUADS]  # TriG includes Turtle and N-Triples
    if content[:1000].lstrip().startswith(("{", "[")):
        syntaxes.insert(0, RdfFormat.JSON_LD)
    errors = []
    for syntax in sorted(syntaxes, key=lambda syntax: syntax != named):
        try:
            # Reading JSON first limits its nesting, and drops comments.
            source = json.dumps(load_json(content)) if syntax == RdfFormat.JSON_LD else content
            return Document(parse(source, syntax, base_iri=_UNNAMED_BASE))
        except (SyntaxError, MemoryError, text.Unreadable) as error:
            errors.append(str(getattr(error, "msg", error))[:300])
    if "LoadDocumentCallback" in errors[0]:
        raise Refused("bad_rdf", f"{path} names a remote JSON-LD context, which kg never fetches. Inline it.")
    raise Refused("bad_rdf", f"{path} is not Turtle, TriG, N-Triples, N-Quads or JSON-LD: {errors[0]}")
