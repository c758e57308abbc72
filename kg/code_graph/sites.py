"""Every line at which the scanner sees a fact. An edge itself holds only the first."""

from collections.abc import Iterable

from kg.code_graph.edges import Edge
from kg.code_graph.paging import batches
from kg.store.database import LIST
from kg.store.state import State, line_numbers


def at_each_site(state: State, edges: Iterable[Edge]) -> list[Edge]:
    """One edge for each line. An edge that no scan sees stays as it is."""
    edges = list(edges)
    query = f"SELECT claim, file, lines FROM sighting WHERE live AND claim IN {LIST}"
    rows = (row for batch in batches({edge.id for edge in edges}) for row in state.rows(query, batch))
    lines = {(claim, file): line_numbers(numbers) for claim, file, numbers in rows}
    return [
        edge._replace(line=line) for edge in edges for line in lines.get((edge.id, edge.file), [edge.line])
    ]
