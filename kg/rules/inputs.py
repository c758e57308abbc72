"""What a rule is judged against: the whole stored model, or a tree before and after an edit."""

from collections.abc import Callable, Collection, Iterable, Sequence
from copy import copy
from typing import Protocol

from kg.code_graph.edges import Edge, Verbs
from kg.code_graph.graph import CodeGraph
from kg.code_graph.stored import StoredEdges
from kg.code_graph.traversal import reach
from kg.rules.patterns import Test
from kg.rules.rule import Rule
from kg.rules.violations import Violation
from kg.store.workspace import Workspace


class Model:
    """The store, for `check` and for contradictions. `scanned_only` leaves out what one machine knows."""

    def __init__(self, workspace: Workspace, *, scanned_only: bool) -> None:
        self.workspace, self.scanned_only = workspace, scanned_only
        self._stored = StoredEdges(workspace.store, scanned_only=scanned_only)
        self.graph = CodeGraph(self._stored)
        self.files: Collection[str] | None = None  # those whose subjects are to be judged; None is all

    def narrowed_to(self, files: Collection[str] | None) -> "Model":
        narrow = copy(self)
        narrow.files = files
        return narrow

    def edges(self, verbs: Verbs, roots: tuple[str, ...] = ("",)) -> list[Edge]:
        """The edges of the subjects that are to be judged, and whose names start with one of `roots`."""
        if self.files is not None:
            parts = [self._stored.leaving_from_within(path, verbs) for path in sorted(self.files)]
        elif "" in roots or self.graph.has_read(verbs):
            return [edge for edge in self.graph.edges(verbs) if edge.subject.startswith(roots)]
        else:
            parts = [self._stored.leaving_from_prefix(root, verbs) for root in roots]
        return list(dict.fromkeys(edge for part in parts for edge in part if edge.subject.startswith(roots)))


class Tree(Protocol):
    """The working tree as it is, or as an edit would leave it."""

    @property
    def graph(self) -> CodeGraph: ...

    def content(self, path: str) -> bytes | None: ...


Judgement = Callable[[Tree], Iterable[Violation]]


class Edit(Protocol):
    """A proposed change, from which a kind of rule works out what it must judge."""

    @property
    def paths(self) -> Sequence[str]: ...

    @property
    def after(self) -> Tree: ...

    def added(self, predicates: Verbs, within: Test) -> list[Edge]:
        """The edges that files within a scope would have after the edit, and do not have now."""


def edges_ahead(
    rule: Rule, graph: CodeGraph, first: Sequence[Edge], verbs: Verbs, passable: Test
) -> list[Edge]:
    """`first`, and every counted edge that can be reached from them through passable entities."""
    edges = dict.fromkeys(first)

    def onward(name: str) -> list[str]:
        leaving = rule.counted(graph.leaving(name, verbs)) if passable(name) else []
        edges.update(dict.fromkeys(leaving))
        return [edge.object for edge in leaving]

    reach((edge.object for edge in first), onward)
    return list(edges)
