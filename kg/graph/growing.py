"""The process behind `follower`: it loads facts into a new graph as the scan commits them."""

import gc
import os
import sys
from collections.abc import Iterable, Iterator

from kg.graph import position, view
from kg.graph.follower import DONE
from kg.graph.projection import Description, Projection
from kg.graph.terms import Iris
from kg.model.actors import SCANNER
from kg.store import journal
from kg.store.workspace import Workspace


class Growing:
    """A bulk load can only add, so a fact that changes after it was loaded is replaced at the end."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._state = workspace, workspace.store
        self._end = view.head(workspace, self._state)
        self._iris = Iris(self._end.repository)
        self._loaded: set[int] = set()  # hashes of nodes; a collision only replaces a fact for nothing
        self._changed_again: dict[str, Description] = {}

    def rebuild(self, commits: Iterable[object]) -> None:
        with view.locked_graph(self._workspace, 0) as graph:
            graph.load(self._text(commits))
            graph.replace([list(self._changed_again.values())], self._state.verbs(), self._end)
            position.write_copy(graph.folder, self._end)

    def _text(self, commits: Iterable[object]) -> Iterator[str]:
        reached = 0
        for _ in commits:
            head = journal.head(self._state).seq
            yield from self._facts(reached, head)
            reached = head
        self._end = view.head(self._workspace, self._state)
        yield from Projection(self._state, self._iris).text(facts=self._facts(reached, None))

    def _facts(self, after: int, until: int | None) -> Iterator[str]:
        for page in Projection(self._state, self._iris, after, until).facts():
            self._changed_again.update((fact.node, fact) for fact in page if hash(fact.node) in self._loaded)
            self._loaded.update([hash(fact.node) for fact in page])
            yield "".join([fact.triples for fact in page if fact.node not in self._changed_again])


def _commits() -> Iterator[None]:
    """Several that came meanwhile count as one."""
    while not (told := os.read(0, 65_536)).endswith(DONE):
        if not told:
            os._exit(1)  # the scan was killed
        yield


def _main(root: str, folder: str) -> None:
    gc.set_threshold(100_000)
    if hasattr(os, "nice"):
        os.nice(5)  # it can only load what the scan has recorded, so the scan goes first
    with Workspace(root, SCANNER, folder) as workspace:
        Growing(workspace).rebuild(_commits())
    os._exit(0)  # all is closed, and the build is waiting


if __name__ == "__main__":
    _main(*sys.argv[1:])
