"""The process behind `follower`: it loads facts into a new graph as the scan commits them."""

import gc
import os
from collections.abc import Iterable, Iterator

from kg.graph import position, view
from kg.graph.follower import DONE
from kg.graph.projection import PAGE, Description, Projection, triples_of
from kg.graph.terms import Iris
from kg.model.actors import SCANNER
from kg.model.errors import StoreError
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
            changed = list(self._changed_again.values())
            pages = (changed[start : start + PAGE] for start in range(0, len(changed), PAGE))
            graph.replace(pages, self._state.verbs(), self._end)
            position.write_copy(graph.folder, self._end)

    def _text(self, commits: Iterable[object]) -> Iterator[str]:
        reached = 0
        for _ in commits:
            self._move_end()
            yield from map(triples_of, self._facts(reached, self._end.seq))
            reached = self._end.seq
        self._move_end()
        yield from Projection(self._state, self._iris).text(facts=self._facts(reached, None))

    def _move_end(self) -> None:
        """The IRIs stay those that were loaded, even if the repository has been named anew."""
        head = journal.head(self._state)
        if not journal.holds(self._state, self._end.seq, self._end.hash):
            raise StoreError("store_busy", "A backup was restored while the graph was being made.")
        self._end = self._end._replace(seq=head.seq, hash=head.hash)

    def _facts(self, after: int, until: int | None) -> Iterator[list[Description]]:
        for page in Projection(self._state, self._iris, after, until).facts():
            self._changed_again.update((fact.node, fact) for fact in page if hash(fact.node) in self._loaded)
            self._loaded.update([hash(fact.node) for fact in page])
            yield [fact for fact in page if fact.node not in self._changed_again]


def _commits() -> Iterator[None]:
    """Several that came meanwhile count as one."""
    while not (told := os.read(0, 65_536)).endswith(DONE):
        if not told:
            os._exit(1)  # the scan was killed
        yield


def main(root: str, folder: str) -> None:
    gc.set_threshold(100_000)
    if hasattr(os, "nice"):
        os.nice(5)  # it can only load what the scan has recorded, so the scan goes first
    with Workspace(root, SCANNER, folder) as workspace:
        Growing(workspace).rebuild(_commits())
    os._exit(0)  # all is closed, and the build is waiting
