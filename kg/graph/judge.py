"""pyshacl's verdict on chosen nodes of a document. It is slow to import, so only suspects come here."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import pyshacl
from rdflib import SH, BNode, Graph, Literal, URIRef
from rdflib.store import Store
from rdflib.term import Node

from kg.graph import terms
from kg.graph.document import Document, plain
from kg.graph.screen import TARGETS, sh

# rdflib logs a traceback for each ill-formed literal. The shapes report those.
logging.getLogger("rdflib.term").setLevel(logging.CRITICAL)


def node_of(term: str) -> Node:
    if term[0] != '"':
        return URIRef(term[1:-1]) if term[0] == "<" else BNode(term[2:])
    suffix = term[term.rindex('"') + 1 :]
    if suffix.startswith("@"):
        return Literal(plain(term), lang=suffix[1:].partition("--")[0])
    return Literal(plain(term), datatype=suffix[3:-1] or None)


def _term(node: Node) -> str:
    if isinstance(node, Literal):
        return terms.text(node) + (f"^^<{node.datatype}>" if node.datatype else "")
    return f"_:{node}" if isinstance(node, BNode) else f"<{node}>"


class _DocumentStore(Store):
    """Lets pyshacl read a whole document, where copying it into rdflib would take longer than the check."""

    context_aware = graph_aware = True

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document

    def triples(self, triple_pattern: Any, context: Any = None) -> Iterator[Any]:
        subject, predicate, object_ = (None if node is None else _term(node) for node in triple_pattern)
        if subject:
            subjects: Iterable[str] = [subject]
        elif predicate and object_:
            subjects = self._document.subjects_by_object(predicate).get(object_, [])
        else:
            subjects = self._document.nodes
        for node in subjects:
            for property_, values in self._document.nodes.get(node, {}).items():
                for value in values if predicate in (None, property_) else ():
                    if object_ in (None, value):
                        yield (node_of(node), node_of(property_), node_of(value)), iter(())

    def __len__(self, context: Any = None) -> int:
        """pyshacl only asks whether the graph is empty, and asks often."""
        return len(self._document.nodes)

    def add_graph(self, graph: Graph) -> None:
        """There is one graph, and it is there already."""


def results(shapes: Document, data: Document, suspects: Iterable[tuple[str, str]]) -> list[dict[str, str]]:
    """Each violation of a shape at its suspect: `focus`, `path` and `value` as terms, and the message."""
    targets = set(map(sh, TARGETS))
    aimed = Graph()
    aimed.bind("wm", terms.WM)
    aimed.bind("shape", terms.SHAPES)
    for shape, properties in shapes.nodes.items():
        for predicate in properties.keys() - targets:
            for value in properties[predicate]:
                aimed.add((node_of(shape), node_of(predicate), node_of(value)))
    for shape, node in suspects:
        aimed.add((node_of(shape), SH.targetNode, node_of(node)))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        _, report, _ = pyshacl.validate(Graph(_DocumentStore(data)), shacl_graph=aimed, inplace=True)
    parts = {"focus": SH.focusNode, "path": SH.resultPath, "value": SH.value, "shape": SH.sourceShape}
    return [
        {key: _term(node) for key, part in parts.items() if (node := report.value(result, part)) is not None}
        | {"message": str(report.value(result, SH.resultMessage) or "")}
        | {"constraint": report.value(result, SH.sourceConstraintComponent).removeprefix(str(SH))}
        | {"node": _term(aimed.value(report.value(result, SH.sourceShape), SH.node) or Literal(""))}
        for result in report.objects(None, SH.result)
    ]
