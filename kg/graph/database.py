"""The Oxigraph database on disk. Whoever uses it holds the graph lock."""

import os
import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pyoxigraph import DefaultGraph, NamedNode, Quad, RdfFormat, Store, parse

from kg.graph import position, terms
from kg.graph.position import GRAPH_IRI, Position
from kg.graph.terms import PREFIXES, WM
from kg.model.errors import is_lack_of_room

if TYPE_CHECKING:
    from concurrent.futures import Future

    from kg.graph.projection import Description

DAMAGE = (OSError, RuntimeError)  # how Oxigraph reports a file that it cannot use
_CHUNK_CHARS = 9_000_000
_LOADERS = 3
_EVIDENCE = NamedNode(f"{WM}evidence")
_FORGET_POSITION = f"DROP SILENT GRAPH <{GRAPH_IRI}>"


class GraphDatabase:
    """Oxigraph closes when its last reference goes, so this keeps the only one and hands out no cursor."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.path = os.path.join(folder, position.FOLDER)
        self._store: Store | None = None

    @property
    def store(self) -> Store:
        if self._store is None:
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
        places = filter(os.path.isdir, (self.folder, self.path))
        return is_lack_of_room(error) or not all(os.access(place, os.W_OK) for place in places)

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
        stored = [
            quad.object for quad in self.store.quads_for_pattern(None, None, None, NamedNode(GRAPH_IRI))
        ]
        return position.from_text(getattr(stored[0], "value", "")) if len(stored) == 1 else None

    def quads(self) -> Iterator[Quad]:
        return self.store.quads_for_pattern(None, None, None, DefaultGraph())

    def replace_all(self, pages: Iterable[str], reached: Position) -> None:
        self.load(pages)
        self.store.update(_remember(reached))
        self.store.flush()

    def load(self, pages: Iterable[str]) -> None:
        """Start afresh, with no position. Chunks load on other threads while this one writes the next."""
        from concurrent.futures import ThreadPoolExecutor

        self.discard()
        with ThreadPoolExecutor(_LOADERS) as pool:
            loading: deque[Future[None]] = deque()
            for chunk in _chunks(pages):
                if len(loading) == _LOADERS:
                    loading.popleft().result()
                loading.append(pool.submit(self.store.bulk_load, chunk, RdfFormat.N_TRIPLES, lenient=True))
            for load in loading:
                load.result()

    def replace(self, pages: Iterable[list["Description"]], verbs: Iterable[str], reached: Position) -> None:
        """A transaction for each page. Until the last, the graph has no position, so a crash rebuilds it."""
        edges = {NamedNode(WM + name) for name in verbs}
        self.store.update(_FORGET_POSITION)
        for page in pages:
            old = {quad for description in page for quad in self._stated(description, edges)}
            new = set(parse("".join(item.triples for item in page), RdfFormat.N_TRIPLES, lenient=True))
            self.store.update(
                f"DELETE DATA {{ {_listed(old - new)} }} ; INSERT DATA {{ {_listed(new - old)} }}"
            )
        self.store.update(_remember(reached))
        self.store.flush()

    def _stated(self, description: "Description", edges: set[NamedNode]) -> Iterator[Quad]:
        """What the graph now says for a row. An entity's edges belong to their facts, a scan to its file."""
        for quad in self._about(NamedNode(description.node[1:-1])):
            if quad.predicate not in edges:
                yield quad
            if quad.predicate == _EVIDENCE and quad.object.value.partition("#")[2].startswith("evidence/"):
                yield from self._about(quad.object)
        if description.scan:
            yield from self._about(NamedNode(description.scan[1:-1]))
        if description.edge:
            yield from filter(self.store.__contains__, parse(description.edge, RdfFormat.N_TRIPLES))

    def _about(self, node: NamedNode) -> list[Any]:
        return list(self.store.quads_for_pattern(node, None, None, DefaultGraph()))


def _remember(reached: Position) -> str:
    node = f"<{GRAPH_IRI}>"
    return f"INSERT DATA {{ GRAPH {node} {{ {node} {node} {terms.text(reached.to_text())} }} }}"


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
