"""The model as RDF, streamed from the state. It takes no lock on the graph."""

import os
from collections.abc import Iterable, Iterator
from typing import IO, Any

from pyoxigraph import Quad, RdfFormat, Store, parse, serialize

from kg.graph import learned, ontology
from kg.graph.projection import Projection, snapshot
from kg.graph.repository import iris_of
from kg.graph.terms import PREFIXES, WM
from kg.model.ontology import Ontology
from kg.store.extension import ontology_of
from kg.store.workspace import Workspace

FORMATS = {
    "turtle": RdfFormat.TURTLE,
    "ntriples": RdfFormat.N_TRIPLES,
    "nquads": RdfFormat.N_QUADS,
    "trig": RdfFormat.TRIG,
    "jsonld": RdfFormat.JSON_LD,
}


def format_for(path: str) -> str:
    """The format that a file's name suggests."""
    suggested = RdfFormat.from_extension(os.path.splitext(path)[1][1:].lower())
    return next((name for name, format_ in FORMATS.items() if format_ == suggested), "turtle")


def pages(workspace: Workspace) -> Iterator[str]:
    """The whole graph at one moment as N-Triples, in pages of whole lines, with no triple repeated."""
    with snapshot(workspace.store) as state:
        yield from Projection(state, iris_of(workspace)).text()


def _with_inferred(stated: Iterable[str], known: Ontology) -> Iterator[str]:
    """The pages, and then the edges that groups, parents, inverses and transitive verbs entail."""
    edges, verbs = Store(), {WM + verb for verb in known.verbs}
    for page in stated:
        quads = parse(page, RdfFormat.N_TRIPLES, lenient=True)
        edges.extend(quad for quad in quads if quad.predicate.value in verbs)
        yield page
    for term, path in ontology.all_paths(known).items():
        edge = f"?s <{WM}{term}> ?o"
        new = f"SELECT DISTINCT ?s ?o {{ ?s {path} ?o FILTER NOT EXISTS {{ {edge} }} }}"
        found: Any = edges.query(f"CONSTRUCT {{ {edge} }} {{ {new} }}")
        yield found.serialize(format=RdfFormat.N_TRIPLES).decode()


def write(workspace: Workspace, output: IO[bytes], format_: str = "turtle", *, inferred: bool = False) -> int:
    """Write the graph and count its triples. N-Quads and TriG name it for the repository."""
    count = 0
    graph = f" <{iris_of(workspace).repository}>" if format_ in ("nquads", "trig") else ""

    def quads() -> Iterator[Quad]:
        nonlocal count
        stated = pages(workspace)
        for page in _with_inferred(stated, ontology_of(workspace.store)) if inferred else stated:
            count += page.count("\n")
            yield from parse(page.replace(" .\n", f"{graph} .\n"), RdfFormat.N_QUADS, lenient=True)

    workspace.adopt_config_verbs()
    workspace.store  # noqa: B018 (a missing store is refused before a byte is written)
    serialize(quads(), output, FORMATS[format_], prefixes=PREFIXES)
    return count


def write_learned(workspace: Workspace, output: IO[bytes]) -> int:
    iris = iris_of(workspace)
    with snapshot(workspace.store) as state:
        triples = learned.triples(state, iris)
    output.write(learned.as_turtle(triples, iris).encode())
    return len(triples)
