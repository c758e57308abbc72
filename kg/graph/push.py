"""Sending the model to an outside store: load a staging graph, count it, and only then swap it in."""

from __future__ import annotations

import hashlib
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain
from typing import IO, TYPE_CHECKING, NamedTuple

from kg.graph import export
from kg.graph.connection import Connection, checked_url, not_an_endpoint
from kg.graph.repository import iris_of
from kg.graph.terms import OWL
from kg.model.errors import KgError, Refused, StoreError
from kg.store.workspace import Workspace

if TYPE_CHECKING:
    from httpx2 import URL

# Each pushed graph says of its repository which model it holds, so the stamp is swapped in with the data.
STAMP = f"<{OWL}versionInfo>"
STAMP_PREFIX = "kg:"
CHUNK_BYTES = 4_000_000
_STAGING = "urn:world-model:staging:"
_ABANDONED_SECONDS = 86_400
_REQUEST_SECONDS = 1_800.0
# How a store's Graph Store path ends, and how its query and update paths then end.
_LAYOUTS = (
    ("/store", "/query", "/update"),  # Oxigraph
    ("/sparql-graph-crud-auth", "/sparql-auth", "/sparql-auth"),  # Virtuoso
    ("/sparql-graph-crud", "/sparql", "/sparql"),
    ("/data", "/query", "/update"),  # Fuseki
    ("/rdf-graphs/service", "", "/statements"),  # RDF4J and GraphDB
)


class Addresses(NamedTuple):
    store: URL
    query: URL
    updates: list[URL]  # the likeliest first


class Pushed(NamedTuple):
    graph: str
    triples: int
    sent: bool  # False if the store held this very model already


def addresses(store: str, query: str | None = None, update: str | None = None) -> Addresses:
    """A store's three URLs. Those not given follow from a known layout, or are the one before."""
    url = checked_url(store)
    path = url.raw_path.decode().partition("?")[0].rstrip("/")
    usual = [checked_url(query or store)] * 2
    for ending, *others in _LAYOUTS:
        if path.endswith(ending):
            usual = [url.copy_with(path=path.removesuffix(ending) + other) for other in others]
    query_url = checked_url(query) if query else usual[0]
    updates = [checked_url(update)] if update else [usual[1], query_url] if query else [usual[1]]
    return Addresses(url, query_url, list(dict.fromkeys(updates)))


def push(
    workspace: Workspace,
    to: Addresses,
    progress: Callable[[int, int], None] = lambda sent, total: None,
    joining: Iterable[str] = (),
) -> Pushed:
    """Replace the repository's graph in an outside store, unless it is current.

    `joining` is more N-Triples, by which this graph meets those of other repositories.
    """
    graph = iris_of(workspace).repository
    workspace.adopt_config_verbs()
    workspace.store  # noqa: B018 (a missing store is refused before anything is sent)
    with (
        closing(Connection(workspace.warn, _REQUEST_SECONDS)) as connection,
        tempfile.TemporaryFile() as model,
    ):
        target = _Target(connection, to, graph)
        held = target.stamps()
        stamp, triples = _write_model(chain(export.pages(workspace), joining), model)
        triples += 1
        if held == [stamp] and target.count(graph) == triples:
            return Pushed(graph, triples, sent=False)
        staging = f"{target.staging_prefix}{int(time.time())}-{os.urandom(6).hex()}"
        target.find_update_address(staging)
        target.drop_abandoned()
        try:
            # Small, and first: a login is settled before any large upload, and the graph can be found again.
            target.create(staging, f'<{graph}> {STAMP} "{stamp}" .\n'.encode())
            sent = 1
            for chunk in _chunks(model):
                target.add(staging, chunk)
                sent += chunk.count(b"\n")
                progress(sent, triples)
            if (stored := target.count(staging)) != triples:
                raise StoreError(
                    "push_incomplete", f"The store kept {stored:,} of the {triples:,} triples sent."
                )
        except BaseException as error:
            with suppress(KgError):
                target.drop(staging)
            if isinstance(error, KgError):
                raise type(error)(error.code, f"{error.detail} The graph there is as it was.") from None
            raise
        target.swap(staging, stamp, triples)
    return Pushed(graph, triples, sent=True)


def _write_model(pages: Iterable[str], output: IO[bytes]) -> tuple[str, int]:
    digest, triples = hashlib.sha256(), 0
    for page in pages:
        content = page.encode()
        digest.update(content)
        output.write(content)
        triples += content.count(b"\n")
    return STAMP_PREFIX + digest.hexdigest(), triples


def _chunks(model: IO[bytes]) -> Iterator[bytes]:
    """The graph has no blank node, so it can be cut at any line, and a chunk sent twice does no harm."""
    model.seek(0)
    while chunk := model.read(CHUNK_BYTES):
        yield chunk + model.readline()


class _Target:
    """One repository's graphs in an outside store."""

    def __init__(self, connection: Connection, to: Addresses, graph: str) -> None:
        self.connection, self.to, self.graph = connection, to, graph
        self.update_url = to.updates[0]
        self.staging_prefix = f"{_STAGING}{hashlib.sha256(graph.encode()).hexdigest()[:16]}:"

    def _column(self, query: str) -> list[str]:
        return [row.get("value", "") for row in self.connection.select(self.to.query, query)]

    def stamps(self) -> list[str]:
        return self._column(f"SELECT ?value {{ GRAPH <{self.graph}> {{ <{self.graph}> {STAMP} ?value }} }}")

    def count(self, graph: str) -> int:
        match self._column(f"SELECT (COUNT(*) AS ?value) {{ GRAPH <{graph}> {{ ?s ?p ?o }} }}"):
            case []:
                return 0
            case [number] if number.isdecimal():
                return int(number)
        raise not_an_endpoint(self.to.query)

    def create(self, graph: str, triples: bytes) -> None:
        """The protocol lets a store answer 404 to a POST to a graph that it lacks."""
        self._upload("PUT", graph, triples)

    def add(self, graph: str, triples: bytes) -> None:
        self._upload("POST", graph, triples)

    def _upload(self, method: str, graph: str, triples: bytes) -> None:
        # N-Triples is Turtle, which is the one type that every store must take.
        url = self.to.store.copy_set_param("graph", graph)
        self.connection.send(method, url, content=triples, headers={"Content-Type": "text/turtle"})

    def find_update_address(self, unused_graph: str) -> None:
        """Find the URL that takes updates, so that a refusal comes before the upload."""
        refusals = []
        for url in self.to.updates:
            self.update_url = url
            try:
                return self.drop(unused_graph, retry=True)
            except Refused as refusal:
                if refusal.code != "remote_refused":
                    raise
                refusals.append(refusal.detail)
        raise Refused("remote_refused", f"{refusals[0]} Give the store's update URL as --update.")

    def drop(self, graph: str, *, retry: bool = False) -> None:
        self.connection.update(self.update_url, f"DROP SILENT GRAPH <{graph}>", retry=retry)

    def drop_abandoned(self) -> None:
        """A recent staging graph may belong to a push that is still running."""
        for graph in self._column(f"SELECT ?value {{ GRAPH ?value {{ <{self.graph}> {STAMP} ?stamp }} }}"):
            started, _, nonce = graph.removeprefix(self.staging_prefix).partition("-")
            is_ours = graph.startswith(self.staging_prefix) and started.isdecimal() and nonce.isalnum()
            if is_ours and int(started) < time.time() - _ABANDONED_SECONDS:
                self.drop(graph)

    def swap(self, staging: str, stamp: str, triples: int) -> None:
        """Move the staging graph in, once: a second MOVE would empty the target."""
        failure = ""
        try:
            self.connection.update(self.update_url, f"MOVE <{staging}> TO <{self.graph}>", retry=False)
        except KgError as error:
            failure = f"{error.detail} "
        if self.stamps() != [stamp] or self.count(self.graph) != triples:
            raise StoreError(
                "push_incomplete",
                f"{failure}The store did not swap <{staging}> in. Check --update, and push again.",
            )
