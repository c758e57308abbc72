"""The store as a source of edges."""

from collections.abc import Container

from kg.code_graph import entities
from kg.code_graph.edges import Edge, Verbs, split_location
from kg.code_graph.facts import LIVE_EDGE
from kg.store.database import LIST, listed
from kg.store.state import State, past_prefix, within

_COLUMNS = (
    "subject, predicate, object, file, CAST(lines AS INTEGER), "
    "json_extract(nullif(detail, ''), '$.type_only') IS 1, "
    "json_extract(nullif(detail, ''), '$.in_tests') IS 1, "
    "json_extract(nullif(detail, ''), '$.lazy') IS 1"
)
_ASSERTED_AT = (
    "SELECT ifnull(max(ref), '') FROM evidence WHERE claim = claim.id AND kind = 'file_loc' AND live"
)


class StoredEdges:
    """An `EdgeSource` of the facts that someone has observed: the scanner, an agent or a run.

    `scanned_only` keeps those that every machine would find in this tree. Edges into the `removed` entities
    count although they are stale, since they are now broken.
    """

    def __init__(self, state: State, *, scanned_only: bool = False, removed: Container[str] = ()) -> None:
        self._state, self._scanned_only, self._removed = state, scanned_only, removed

    def _select(self, verbs: Verbs, where: str, *parameters: str, scanned: bool = False) -> list[Edge]:
        join = "JOIN" if scanned or self._scanned_only else "LEFT JOIN"
        rows = self._state.rows(
            f"SELECT iif(file IS NULL, ({_ASSERTED_AT}), NULL), {_COLUMNS} FROM claim "
            f"{join} sighting ON sighting.claim = claim.id AND live WHERE {where} AND predicate IN {LIST}",
            *parameters,
            listed(verbs),
        )
        return [
            Edge._make(row[1:]) if row[0] is None else Edge(row[1], row[2], row[3], *split_location(row[0]))
            for row in rows
        ]

    def edges(self, verbs: Verbs) -> list[Edge]:
        return self._select(verbs, LIVE_EDGE)

    def leaving(self, name: str, verbs: Verbs) -> list[Edge]:
        return self._select(verbs, f"subject = ? AND {LIVE_EDGE}", name)

    def leaving_from_within(self, name: str, verbs: Verbs) -> list[Edge]:
        """The edges of a file and of its symbols, wherever they were seen."""
        own, parameters = within("subject", name)
        return self._select(verbs, f"{own} AND {LIVE_EDGE}", *parameters)

    def leaving_from_prefix(self, prefix: str, verbs: Verbs) -> list[Edge]:
        return self._select(
            verbs, f"subject >= ? AND subject < ? AND {LIVE_EDGE}", prefix, past_prefix(prefix)
        )

    def entering(self, name: str, verbs: Verbs) -> list[Edge]:
        live = "merged_into IS NULL" if name in self._removed else LIVE_EDGE
        return self._select(verbs, f"object = ? AND {live}", name)

    def edges_in(self, path: str, verbs: Verbs) -> list[Edge]:
        return self._select(verbs, f"file = ? AND {LIVE_EDGE}", path, scanned=True)

    def files_under(self, root: str) -> list[str]:
        return entities.scanned_under(self._state, root)

    def symbols_in(self, name: str) -> list[str]:
        return [symbol.name for symbol in self._state.symbols_in(name)]
