"""pyshacl's verdict on shapes from a repository, which is not trusted. It runs as a worker process."""

import json
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import pyoxigraph
import pyshacl
import rdflib.plugins.sparql
from pyshacl.errors import ReportableRuntimeError
from rdflib import OWL, SH, BNode, Graph, Literal, URIRef
from rdflib.store import Store
from rdflib.term import Node

from kg.graph import document, judge, query_text, worker
from kg.graph.asking import Request, Result
from kg.graph.database import GraphDatabase
from kg.graph.terms import PREFIXES, WM
from kg.model.errors import Refused
from kg.model.events import Json

_NOT_RUN = {
    OWL.imports: "owl:imports. Put all the shapes in the one file",
    **dict.fromkeys((SH.js, SH.jsLibrary, SH.jsFunctionName), "SHACL-JS"),
    **dict.fromkeys((SH.target, SH.rule), "SHACL's advanced features. Try a `sparql` rule"),
}
_TARGETS = (SH.targetClass, SH.targetNode, SH.targetSubjectsOf, SH.targetObjectsOf)
_PARTS = {"focus": "focusNode", "path": "resultPath", "value": "value"}


class _GraphStore(Store):
    """Lets pyshacl read the graph where it lies, so that it pays only for the focus nodes."""

    context_aware = graph_aware = True

    def __init__(self, store: pyoxigraph.Store, paths: Mapping[str, str]) -> None:
        super().__init__()
        self._store = store
        self._paths = {pyoxigraph.NamedNode(WM + term): path for term, path in paths.items()}

    def triples(self, triple_pattern: Any, context: Any = None) -> Iterator[Any]:
        try:
            pattern = [None if node is None else _term(node) for node in triple_pattern]
            quads = self._store.quads_for_pattern(*pattern[:3], pyoxigraph.DefaultGraph())  # type: ignore
        except (TypeError, ValueError):  # a literal as a subject, or an IRI that no graph could hold
            return
        for triple in self._entailed(*pattern) if pattern[1] in self._paths else (q.triple for q in quads):
            yield tuple(judge.node_of(str(term)) for term in triple), iter(())

    def _entailed(self, subject: Any, predicate: Any, object_: Any) -> Iterator[tuple[Any, Any, Any]]:
        """The graph holds no edge of an inverse or a group, so the path that it stands for is followed."""
        if isinstance(subject, pyoxigraph.BlankNode) or isinstance(object_, pyoxigraph.BlankNode):
            return
        pattern = f"{subject or '?s'} {self._paths[predicate]} {object_ or '?o'}"
        rows: Any = self._store.query(f"SELECT DISTINCT ?s ?o {{ {pattern} }}")
        yield from ((subject or start, predicate, object_ or end) for start, end in rows)

    def __len__(self, context: Any = None) -> int:
        """pyshacl only asks whether the graph is empty, and it always holds the ontology."""
        return 1

    def add_graph(self, graph: Graph) -> None:
        """There is one graph, and it is there already."""


def _term(node: Node) -> Any:
    if isinstance(node, Literal):
        datatype = pyoxigraph.NamedNode(node.datatype) if node.datatype else None
        return pyoxigraph.Literal(str(node), language=node.language, datatype=datatype)
    return pyoxigraph.BlankNode(str(node)) if isinstance(node, BNode) else pyoxigraph.NamedNode(str(node))


def _shapes_in(name: str, text: str) -> Graph:
    shapes = Graph()
    for prefix, iri in PREFIXES.items():
        shapes.bind(prefix, iri)
    for subject, properties in document.from_text(name, text).nodes.items():
        for predicate, values in properties.items():
            for value in values:
                shapes.add((judge.node_of(subject), judge.node_of(predicate), judge.node_of(value)))
    for term, what in _NOT_RUN.items():
        if (None, term, None) in shapes:
            raise Refused("bad_rule", f"{name} uses what kg never runs: {what}.")
    for query in (query for term in (SH.select, SH.ask) for query in shapes.objects(None, term)):
        if {"SERVICE", "FROM"} & {token.text.upper() for token in query_text.tokens(str(query))}:
            raise Refused("bad_rule", f"{name} has SERVICE or FROM in a query. Shapes read this graph alone.")
    for node in (node for triple in shapes for node in triple if isinstance(node, URIRef)):
        if node.startswith(str(SH)) and node != URIRef(str(SH)) and node not in SH:
            raise Refused(
                "bad_rule", f"{name} has sh:{node.removeprefix(str(SH))}, which is no term of SHACL."
            )
    is_class = (None, rdflib.RDF.type, rdflib.RDFS.Class) in shapes  # such a shape is its own target
    targets = [node for target in _TARGETS for node in shapes.objects(None, target)]
    if not is_class and not targets:
        raise Refused("bad_rule", f"No shape in {name} has a target, so none could be broken.")
    if not is_class and not any(_may_be_in_graph(target, shapes) for target in targets):
        advice = f"Targets are IRIs, and kg's terms start with <{WM}>."
        raise Refused("bad_rule", f"The target {targets[0].n3()[:200]} of {name} matches nothing. {advice}")
    return shapes


def _may_be_in_graph(target: Node, shapes: Graph) -> bool:
    """A node's IRI may be any, but a class or a property is of one of the graph's vocabularies."""
    is_node = (None, SH.targetNode, target) in shapes
    return isinstance(target, URIRef) and (is_node or str(target).startswith(tuple(PREFIXES.values())))


def _stay_local(event: str, arguments: object) -> None:
    """pyshacl pastes a query together from several values, so no look at one of them can be the guard."""
    if event.startswith(("socket.", "urllib.", "subprocess.")):
        raise Refused("bad_rule", "The shapes tried to reach beyond this graph.")


def _results(graph: GraphDatabase, request: Request) -> Result:
    """Each has a `message` and a `constraint`; its `focus`, `path` and `value` are as in SPARQL's JSON."""
    name, data = request.shapes_file, Graph(_GraphStore(graph.store, request.paths))
    shapes = _shapes_in(name, request.text)
    rdflib.plugins.sparql.SPARQL_LOAD_GRAPHS = False
    sys.addaudithook(_stay_local)
    try:
        _, report, _ = pyshacl.validate(data, shacl_graph=shapes, inplace=True)
        if isinstance(report, ReportableRuntimeError):
            raise report
    except Exception as error:  # ill-formed shapes fail in the parsers of SPARQL and of regexes too
        raise Refused("bad_rule", f"{name} cannot be used: {' '.join(str(error).split())[:300]}") from None
    found = []
    for result in report.objects(None, SH.result):
        nodes = {key: report.value(result, SH[part]) for key, part in _PARTS.items()}
        found.append(
            {key: _as_json(node) for key, node in nodes.items() if isinstance(node, URIRef | Literal)}
            | {"message": min(map(str, report.objects(result, SH.resultMessage)), default="breaks a shape")}
            | {"constraint": str(report.value(result, SH.sourceConstraintComponent)).rpartition("#")[2]}
        )
    return Result("application/json", json.dumps([one for one in found if "focus" in one]).encode())


def _as_json(node: URIRef | Literal) -> Json:
    return {"type": "uri" if isinstance(node, URIRef) else "literal", "value": str(node)}


def main() -> None:
    worker.main(_results)
