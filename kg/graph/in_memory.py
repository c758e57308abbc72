"""The part of the graph that one rule's query reads, in memory, in the terms of an export.

Oxigraph follows a path many times faster there than on disk, and no lock is needed.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from kg.graph import terms
from kg.graph.projection import detail_triples, entity_triples, package_triples, statement_triples
from kg.graph.terms import WM, Iris
from kg.model.names import Ref

_IRIS = Iris("urn:kg")


class Statement(NamedTuple):
    subject: str
    predicate: str
    object: str
    type_only: bool
    lazy: bool


def triples(statements: Iterable[Statement], scanned: Iterable[Ref]) -> str:
    """The statements and the scanned entities, in the terms of an export.

    As N-Triples. Only a statement with something to say about it is also a `wm:Fact`.
    """
    lines = []

    @cache
    def node(name: str) -> str:
        iri = _IRIS.entity(name)
        lines.append(f"{iri} <{WM}name> {terms.text(name)} .\n")
        return iri

    for number, statement in enumerate(statements):
        subject, verb, object_ = node(statement.subject), statement.predicate, node(statement.object)
        lines.append(f"{subject} <{WM}{verb}> {object_} .\n")
        if statement.type_only or statement.lazy:
            fact = _IRIS.fact(str(number))
            lines += (
                statement_triples(fact, subject, verb, object_),
                detail_triples(fact, statement._asdict()),
            )
    for kind, name in scanned:
        iri = _IRIS.entity(name)
        lines += entity_triples(iri, kind, name), f'{iri} <{WM}form> "" .\n', package_triples(_IRIS, name)
    return "".join(lines)


def pairs(text: str, query: str) -> set[tuple[str, str]]:
    """The rows of one of kg's own queries on so few edges that it cannot run long."""
    from pyoxigraph import RdfFormat, Store

    graph = Store()
    graph.load(text, RdfFormat.N_TRIPLES)
    rows: Any = graph.query(query)
    return {(subject.value, object_.value if object_ else "") for subject, object_ in rows}
