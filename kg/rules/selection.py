"""Running a query of `queries/rules/` on a small graph in memory.

The graph holds only the edges in question, and says of each entity what the rule's patterns make of it:
`rule:inScope` if `from` covers it, and `rule:place` with the number of its pattern, layer or group.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from kg.code_graph.edges import Edge
from kg.graph import ontology, terms
from kg.graph.edges import UNNAMED, graph_of

_RULE = "urn:world-model:rule#"


class Role(NamedTuple):
    """What a rule makes of an entity."""

    in_scope: bool
    part: int | None = None


@cache
def _query_text(name: str) -> str:
    paths = {os.path.basename(path): path for path in ontology.shipped("queries.rules", ".rq")}
    return ontology.read(paths[f"{name}.rq"])


def select(
    query: str, edges: Iterable[Edge], roles: Mapping[str, Role], **constants: str | int
) -> set[tuple[str, ...]]:
    """The rows, as names. A constant is a verb's name or a number."""
    more = []
    for name, (in_scope, part) in roles.items():
        if in_scope:
            more.append(f"{UNNAMED.entity(name)} <{_RULE}inScope> {terms.TRUE} .\n")
        if part is not None:
            more.append(f"{UNNAMED.entity(name)} <{_RULE}place> {terms.integer(part)} .\n")
    values = {
        f"?{variable}": str(value) if isinstance(value, int) else f"<{terms.WM}{value}>"
        for variable, value in constants.items()
    }
    text = re.sub(r"\?\w+", lambda variable: values.get(variable[0], variable[0]), _query_text(query))
    rows: Any = graph_of((edge[:3] for edge in edges), more="".join(more)).query(text)
    return {tuple(terms.name_in(term.value) for term in row) for row in rows}


def select_edges(query: str, edges: Iterable[Edge], role_of: Callable[[str], Role]) -> list[Edge]:
    """For a query that asks only about the roles of an edge's ends, so that one edge answers for its like."""
    alike: dict[tuple[Role, Role], list[Edge]] = {}
    for edge in edges:
        alike.setdefault((role_of(edge.subject), role_of(edge.object)), []).append(edge)
    if not alike:
        return []
    samples: Sequence[Edge] = [group[0] for group in alike.values()]
    roles = {name: role_of(name) for edge in samples for name in (edge.subject, edge.object)}
    rows = select(query, samples, roles)
    return [edge for group in alike.values() if (group[0].subject, group[0].object) in rows for edge in group]
