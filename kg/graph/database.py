"""The Oxigraph database on disk. Whoever uses it holds the graph lock."""

from __future__ import annotations

import os
import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from kg.graph import position, terms
from kg.graph.position import GRAPH_IRI, Position
from kg.graph.projection import Description, triples_of
from kg.graph.terms import PREFIXES, WM
from kg.model.errors import is_lack_of_room
from kg.model.words import counted, one_line

if TYPE_CHECKING:
    from pyoxigraph import Quad, Store

DAMAGE = (OSError, RuntimeError)  # how Oxigraph reports a file that it cannot use
_CHUNK_CHARS = 9_000_000
_LOADERS = 3
_FORGET_POSITION = f"DROP SILENT GRAPH <{GRAPH_IRI}>"


class GraphDatabase:
    """The stored RDF graph: querying it, and replacing all or part of it.

    Oxigraph closes when its last reference goes, so this keeps the only one and hands out no cursor.
    """

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.path = os.path.join(folder, position.FOLDER)
        self._store: Store | None = None

    @property
    def store(self) -> Store:
        if self._store is None:
            from pyoxigraph import Store

            if os.path.islink(self.path):  # a repository could ship one, to have us write elsewhere
                os.unlink(self.path)
            try:
                self._store = Store(self.path)
            except DAMAGE as error:
                if not self.is_unwritable(error):
                    raise
                self._store = Store.read_only(self.path)  # safe only because the lock keeps writers out
        return self._store

    def is_unwritable(self, error: Exception) -> bool:
        folders = filter(os.path.isdir, (self.folder, self.path))
        return is_lack_of_room(error) or not all(os.access(folder, os.W_OK) for folder in folders)

    def close(self) -> None:
        self._store = None
        with suppress(OSError):
            for name in os.listdir(self.path):
                if name.startswith("LOG.old."):
                    os.unlink(os.path.join(self.path, name))

    def discard(self) -> None:
        self.close()
        position.remove_copy(self.folder)
        if os.path.isdir(self.path) and not os.path.islink(self.path):
            shutil.rmtree(self.path)
        elif os.path.lexists(self.path):
            os.unlink(self.path)

    def query(self, query: str, **options: Any) -> Any:
        """Oxigraph's own result, which must be read to its end before `close`. Only for kg's own queries."""
        if "GRAPH" in query.upper():
            options["named_graphs"] = []  # the position is no part of the model
        return self.store.query(query, prefixes=PREFIXES, **options)

    def rows(self, query: str, **options: Any) -> list[tuple[str | None, ...]]:
        """A SELECT's rows as plain text. Users' queries go through `kg.graph.sparql`, which limits them."""
        return [
            tuple(None if term is None else term.value for term in row)
            for row in self.query(query, **options)
        ]

    def position(self) -> Position | None:
        from pyoxigraph import NamedNode

        stored = [
            quad.object for quad in self.store.quads_for_pattern(None, None, None, NamedNode(GRAPH_IRI))
        ]
        return position.from_text(getattr(stored[0], "value", "")) if len(stored) == 1 else None

    def quads(self, about: str = "") -> Iterator[Quad]:
        """The model's, or those of one subject, which is given in angle brackets."""
        from pyoxigraph import DefaultGraph, NamedNode

        return self.store.quads_for_pattern(
            NamedNode(about[1:-1]) if about else None, None, None, DefaultGraph()
        )

    def difference(self, pages: Iterable[str]) -> str:
        """How the graph differs from these triples. Oxigraph normalises literals, so each is looked up."""
        expected, missing, example = 0, 0, ""
        for quad in (quad for page in pages for quad in _parsed(page)):
            expected += 1
            if quad not in self.store:
                missing += 1
                example = example or one_line(str(quad))[:300]
        if missing:
            return f"The graph lacks {counted(missing, 'triple')}, such as {example}"
        extra = sum(1 for _ in self.quads()) - expected
        return f"The graph has {counted(extra, 'triple')} that the journal does not give." if extra else ""

    def replace_all(self, pages: Iterable[str], reached: Position) -> None:
        """Start afresh. Chunks load on other threads while this one writes the next."""
        from concurrent.futures import Future, ThreadPoolExecutor  # with `logging`, too slow for a hook

        from pyoxigraph import RdfFormat

        self.discard()
        with ThreadPoolExecutor(_LOADERS) as pool:
            loading: deque[Future[None]] = deque()
            for chunk in _chunks(pages):
                if len(loading) == _LOADERS:
                    loading.popleft().result()
                loading.append(pool.submit(self.store.bulk_load, chunk, RdfFormat.N_TRIPLES, lenient=True))
            for load in loading:
                load.result()
        self._stand_at(reached)

    def replace(self, pages: Iterable[list[Description]], verbs: Iterable[str], reached: Position) -> None:
        """A transaction for each page. Until the last, the graph has no position, so a crash rebuilds it."""
        edges = {WM + name for name in verbs}
        self.store.update(_FORGET_POSITION)
        for page in pages:
            old = {quad for description in page for quad in self._stated(description, edges)}
            new = set(_parsed(triples_of(page)))
            self.store.update(
                f"DELETE DATA {{ {_listed(old - new)} }} ; INSERT DATA {{ {_listed(new - old)} }}"
            )
        self._stand_at(reached)

    def _stand_at(self, reached: Position) -> None:
        node = f"<{GRAPH_IRI}>"
        self.store.update(
            f"INSERT DATA {{ GRAPH {node} {{ {node} {node} {terms.text(reached.to_text())} }} }}"
        )
        self.store.flush()

    def _stated(self, description: Description, edges: set[str]) -> Iterator[Quad]:
        """What the graph now says for a row. An entity's edges belong to their facts, a scan to its file."""
        for quad in list(self.quads(description.node)):
            if quad.predicate.value not in edges:
                yield quad
            if quad.predicate.value == f"{WM}evidence" and str(quad.object).partition("#")[2].startswith(
                "evidence/"
            ):
                yield from self.quads(str(quad.object))
        if description.scan:
            yield from self.quads(description.scan)
        yield from filter(self.store.__contains__, _parsed(description.edge))


def _parsed(triples: str) -> Iterator[Quad]:
    from pyoxigraph import RdfFormat, parse

    return parse(triples, RdfFormat.N_TRIPLES, lenient=True)


def _listed(quads: Iterable[Quad]) -> str:
    return "".join(f"{quad} .\n" for quad in quads)


def _chunks(pages: Iterable[str]) -> Iterator[bytes]:
    parts: list[bytes] = []
    size = 0
    for page in pages:
        parts.append(page.encode())
        size += len(page)
        if size >= _CHUNK_CHARS:
            chunk, parts, size = b"".join(parts), [], 0
            yield chunk
    yield b"".join(parts)
