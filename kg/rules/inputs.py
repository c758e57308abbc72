"""What a rule is judged against: the stored model, or some files of a tree before and after an edit."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from copy import copy
from typing import Protocol, Self, TypeVar

from kg.checkout.text import Unreadable, read_bytes
from kg.code_graph import entities
from kg.code_graph.edges import Edge, Verbs
from kg.code_graph.graph import CodeGraph
from kg.code_graph.stored import StoredEdges
from kg.code_graph.traversal import reach
from kg.model import limits, names
from kg.model.patterns import Test
from kg.rules import memo
from kg.rules.rule import Rule
from kg.rules.violations import Violation
from kg.scan import registry
from kg.store.workspace import Workspace

T = TypeVar("T")
Reading = Callable[[str, str, bytes], T]  # of a file's path, its reader's name and its content


class Code:
    """The subjects that a rule is to judge, and the graph in which their chains run."""

    is_finished = True  # False for an edit, which is not blamed for what is still missing

    def __init__(self, graph: CodeGraph) -> None:
        self.graph = graph

    def edges(self, verbs: Verbs, roots: tuple[str, ...] = ("",)) -> list[Edge]:
        """The subjects' edges. Those of subjects that start with none of `roots` may be left out."""
        return self.graph.edges(verbs)

    def read(self, rule: Rule, reading: Reading[T]) -> dict[str, T]:
        """What `reading` makes of each file in the rule's scope. A graph alone has no text."""
        return {}


class Model(Code):
    """The store, for `check` and for contradictions. `scanned_only` leaves out what one machine knows."""

    def __init__(self, workspace: Workspace, *, scanned_only: bool) -> None:
        self.workspace, self.scanned_only = workspace, scanned_only
        self._stored = StoredEdges(workspace.store, scanned_only=scanned_only)
        super().__init__(CodeGraph(self._stored))
        self.files: Collection[str] | None = None  # those whose subjects are to be judged; None is all

    def narrowed_to(self, files: Collection[str] | None) -> Self:
        narrow = copy(self)
        narrow.files = files
        return narrow

    def edges(self, verbs: Verbs, roots: tuple[str, ...] = ("",)) -> list[Edge]:
        if self.files is not None:
            parts = [self._stored.leaving_from_within(path, verbs) for path in sorted(self.files)]
        elif "" in roots or self.graph.has_read(verbs):
            return [edge for edge in self.graph.edges(verbs) if edge.subject.startswith(roots)]
        else:
            parts = [self._stored.leaving_from_prefix(root, verbs) for root in roots]
        return list(dict.fromkeys(edge for part in parts for edge in part if edge.subject.startswith(roots)))

    def read(self, rule: Rule, reading: Reading[T]) -> dict[str, T]:
        """The results must be JSON: those of a whole pass are kept, until their file changes."""
        folder, is_whole = self.workspace.folder, self.files is None
        known = (is_whole and memo.recall(folder, rule.id)) or {}
        found = {}
        for file in entities.scanned_files(self.workspace.store, self.files):
            if file.name in known and known[file.name][0] == file.hash:
                found[file.name] = known[file.name]
            elif rule.scope.covers(file.name):
                content = read_bytes(self.workspace.path_of(file.name), limits.SOURCE_BYTES)
                found[file.name] = [names.text_hash(content), reading(file.name, file.reader, content)]
        if is_whole and found != known:
            memo.keep(folder, rule.id, found)
        return {path: result for path, (_, result) in found.items() if rule.scope.covers(path)}


class Tree(Protocol):
    """The working tree as it is, or as an edit would leave it."""

    @property
    def graph(self) -> CodeGraph: ...

    def content(self, path: str) -> bytes | None: ...


class FilesOfTree(Code):
    """The files that an edit puts at risk, on one side of the edit."""

    is_finished = False

    def __init__(self, tree: Tree, paths: Iterable[str]) -> None:
        super().__init__(tree.graph)
        self._tree, self._paths = tree, sorted(paths)

    def edges(self, verbs: Verbs, roots: tuple[str, ...] = ("",)) -> list[Edge]:
        return [edge for path in self._paths for edge in self.graph.edges_in(path, verbs)]

    def read(self, rule: Rule, reading: Reading[T]) -> dict[str, T]:
        found = {}
        for path in filter(rule.scope.covers, self._paths):
            content = self._tree.content(path) or b""
            if content and (reader := registry.reader_for(path, content[:200].partition(b"\n")[0])):
                with suppress(Unreadable):  # a scan would skip it too
                    found[path] = reading(path, reader, content)
        return found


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
