"""What a rule is judged against: the whole stored model, or the part of a tree that an edit touches."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from kg.rules.edges import Edge, asserted_edges, scanned_edges, with_modules_opened
from kg.rules.patterns import Test
from kg.rules.rule import Rule
from kg.rules.traversal import reach
from kg.rules.violations import Violation
from kg.store.database import LIST, listed
from kg.store.workspace import Workspace


class Model:
    """The store's facts. With `scanned_only`, those that every machine would find in this tree.

    With `after`, scanned facts that have not changed since that event are left out.
    """

    def __init__(self, workspace: Workspace, *, scanned_only: bool, after: int = 0) -> None:
        self._since = f" AND claim.seq > {after:d}" if after else ""
        self.workspace = workspace
        self.scanned_only = scanned_only
        self._edges: dict[str, list[Edge]] = {}
        self._by_subject: dict[tuple[str, ...], dict[str, list[Edge]]] = {}

    def load(self, predicates: Iterable[str]) -> None:
        """Read the edges of several verbs in one pass."""
        store = self.workspace.store
        found: dict[str, list[Edge]] = {name: [] for name in predicates if name not in self._edges}
        if not found:
            return
        for edge in scanned_edges(store, f"predicate IN {LIST}{self._since}", listed(found)):
            found[edge.predicate].append(edge)
        for predicate, edges in found.items():
            self._edges[predicate] = edges if self.scanned_only else edges + asserted_edges(store, predicate)

    def edges(self, predicates: Sequence[str]) -> list[Edge]:
        self.load(predicates)
        return [edge for predicate in predicates for edge in self._edges[predicate]]

    def by_subject(self, predicates: Sequence[str]) -> dict[str, list[Edge]]:
        if (key := tuple(predicates)) not in self._by_subject:
            table = self._by_subject[key] = {}
            for edge in with_modules_opened(self.edges(predicates)):
                table.setdefault(edge.subject, []).append(edge)
        return self._by_subject[key]

    def leaving(self, name: str, predicates: Sequence[str]) -> list[Edge]:
        return self.by_subject(predicates).get(name, [])

    def names(self, kind: str) -> list[str]:
        """The entities of a kind that are there now."""
        real = "AND NOT stub" if self.scanned_only else ""
        query = f"SELECT name FROM entity WHERE kind = ? AND NOT gone AND merged_into IS NULL {real}"
        return self.workspace.store.column(query, kind)

    def files(self) -> list[tuple[str, str, str]]:
        """The path, reader and hash of each scanned file."""
        return self.workspace.store.rows(
            "SELECT name, form, hash FROM entity WHERE kind = 'file' AND NOT gone AND form != '' "
            "ORDER BY name"
        )


class Graph(Protocol):
    def leaving(self, name: str, predicates: Sequence[str]) -> list[Edge]:
        """An entity's own edges; for a module, those to its files."""


class Tree(Graph, Protocol):
    """The working tree as it is, or as an edit would leave it. Only what is asked for is read."""

    def edges_in(self, path: str, predicates: Sequence[str]) -> list[Edge]:
        """What one file shows."""

    def files_under(self, root: str) -> list[str]:
        """The scanned files in a folder and below it."""

    def content(self, path: str) -> bytes | None: ...


Judgement = Callable[[Tree], Iterable[Violation]]


class Edit(Protocol):
    @property
    def paths(self) -> Sequence[str]: ...

    @property
    def after(self) -> Tree: ...

    def added(self, predicates: Sequence[str], within: Test) -> list[Edge]:
        """The edges that files within a scope would have after the edit, and do not have now."""


def edges_ahead(
    rule: Rule, tree: Graph, first: Sequence[Edge], predicates: Sequence[str], passable: Callable[[str], bool]
) -> list[Edge]:
    """`first`, and every counted edge that can be reached from them through passable entities."""
    edges = dict.fromkeys(first)

    def onward(name: str) -> list[str]:
        leaving = rule.counted(tree.leaving(name, predicates)) if passable(name) else []
        edges.update(dict.fromkeys(leaving))
        return [edge.object for edge in leaving]

    reach((edge.object for edge in first), onward)
    return list(edges)
