"""What rdflib's parser makes of a query. It is slow to load, so it is asked only where structure matters."""

import sys
import threading
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from kg.graph import query_text

_STAND_IN = "urn:world-model:stand-in:"
_DEEPEST = 20_000  # the parser recurses some tens of times for each triple and each bracket
_PARSING = threading.Lock()  # the limit is the whole process's, and other readers rely on the usual one

Tree = Any  # rdflib's `CompValue`s, lists and terms


class NotParsed(ValueError):
    """The text is not SPARQL 1.1."""


class Neighbour(NamedTuple):
    """A variable at one end of a triple pattern, and the IRI of the step next to it."""

    variable: str
    predicate: str
    is_subject: bool


def parsed(query: str) -> Tree:
    from pyparsing import ParseBaseException
    from rdflib.plugins.sparql.parser import parseQuery

    with _PARSING:
        usual = sys.getrecursionlimit()
        sys.setrecursionlimit(max(usual, _DEEPEST))
        try:
            return parseQuery(query)[1]
        except (ParseBaseException, RecursionError, ValueError) as error:
            raise NotParsed(str(error)) from None
        finally:
            sys.setrecursionlimit(usual)


def _name(node: Tree) -> str:
    return node.name if isinstance(node, dict) else ""  # type: ignore[attr-defined]


def nodes(tree: Tree, stop_at: Collection[str] = ()) -> Iterator[Tree]:
    """Every node in the order of the text, but none below those with a name in `stop_at`."""
    waiting = [tree]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, str) or not hasattr(node, "__iter__") or _name(node) in stop_at:
            continue
        waiting += reversed(list(node.values() if isinstance(node, dict) else node))


def named(tree: Tree, *wanted: str) -> list[Tree]:
    return [node for node in nodes(tree) if _name(node) in wanted]


def with_paths(query: str, paths: Mapping[str, str]) -> str:
    """Put a path in place of each of these terms, wherever a path may stand."""
    found = {
        str(i): (token, term) for i, (token, term) in enumerate(query_text.terms_in(query)) if term in paths
    }
    marked = query_text.replaced(query, {token: f"<{_STAND_IN}{key}>" for key, (token, _) in found.items()})
    steps = (str(step.part) for step in named(parsed(marked), "PathElt"))
    keys = [step.removeprefix(_STAND_IN) for step in steps if step.startswith(_STAND_IN)]
    return query_text.replaced(query, {found[key][0]: paths[found[key][1]] for key in keys})


def neighbours(query: str) -> Iterator[Neighbour]:
    """In the order of the text."""
    from rdflib import URIRef, Variable

    prefixes = query_text.prefixes_in(query)

    def steps(path: Tree) -> Iterator[tuple[str, bool]]:
        inverted = {id(node) for step in named(path, "PathEltOrInverse") for node in nodes(step)}
        for node in nodes(path, stop_at=["pname"]):
            if _name(node) == "pname":
                yield prefixes.get(node.prefix or "", "") + (node.localname or ""), id(node) in inverted
            elif isinstance(node, URIRef):
                yield str(node), id(node) in inverted

    for block in named(parsed(query), "TriplesBlock"):
        flat = [term for triples in block.triples or () for term in triples]
        for subject, path, object_ in zip(flat[::3], flat[1::3], flat[2::3], strict=True):
            if found := list(steps(path)):
                if isinstance(subject, Variable):
                    yield Neighbour(str(subject), found[0][0], not found[0][1])
                if isinstance(object_, Variable):
                    yield Neighbour(str(object_), found[-1][0], found[-1][1])


def ungrouped(tree: Tree) -> Iterator[str]:
    """The variables that a SELECT with an aggregate or a GROUP BY gives as they are, and may not."""
    for select in named(tree, "SelectQuery", "SubSelect"):
        own = nodes([select.projection, select.having, select.orderby])
        if select.groupby or any(_name(node).startswith("Aggregate_") for node in own):
            grouped = {str(node) for node in nodes(select.groupby) if isinstance(node, str)}
            given = (str(item.var) for item in select.projection or () if item.var is not None)
            yield from (variable for variable in given if variable not in grouped)
