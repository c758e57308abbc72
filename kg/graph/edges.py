"""A small graph in memory, made from a list of edges, on which rules are judged."""

from collections.abc import Iterable

from pyoxigraph import RdfFormat, Store

from kg.graph.terms import WM, Iris

UNNAMED = Iris("urn:world-model:repository:proposed")


def graph_of(edges: Iterable[tuple[str, str, str]], iris: Iris = UNNAMED, more: str = "") -> Store:
    """Each edge's direct triple, as the view has it, and `more` N-Triples."""
    triples = [
        f"{iris.entity(subject)} <{WM}{verb}> {iris.entity(object_)} .\n" for subject, verb, object_ in edges
    ]
    graph = Store()
    graph.load("".join(triples) + more, RdfFormat.N_TRIPLES)
    return graph
