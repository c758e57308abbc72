"""A small graph in memory, made from a list of edges, for judging an edit before it is made."""

from collections.abc import Iterable, Mapping
from typing import Any

from pyoxigraph import RdfFormat, Store

from kg.graph import projection, terms
from kg.graph.terms import WM, Iris
from kg.model import confidence, names
from kg.model.evidence import EVIDENCE_KINDS, SUPPORTS
from kg.model.names import Ref

Edge = tuple[Ref, str, Ref, int, Mapping[str, Any] | None]  # as a scan's `Sighting`, with line and detail

_UNNAMED = Iris("urn:world-model:repository:proposed")
_SEEN = confidence.believe([("static", "", SUPPORTS, EVIDENCE_KINDS["static"].weight)])


def graph_of(edges: Iterable[Edge], iris: Iris = _UNNAMED) -> Store:
    """Each edge as the view would show it once scanned, without evidence or the ontology."""
    parts = []
    for subject, predicate, object_, line, detail in edges:
        start, end = iris.entity(subject.name), iris.entity(object_.name)
        fact = iris.fact(names.fact_id(subject.name, predicate, object_.name))
        parts += [
            projection.entity_triples(start, *subject),
            projection.entity_triples(end, *object_),
            f"{start} <{WM}{predicate}> {end} .\n{fact} <{WM}line> {terms.integer(line)} .\n",
            projection.statement_triples(fact, start, predicate, end),
            projection.belief_triples(fact, _SEEN.status, _SEEN.observed, _SEEN.normative),
            projection.detail_triples(fact, detail or {}),
        ]
    graph = Store()
    graph.load("".join(parts), RdfFormat.N_TRIPLES)
    return graph
