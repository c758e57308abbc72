"""The RDF view of the journal: caught up on each use, and rebuilt whenever it cannot be trusted."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from kg.graph import ontology, position, projection
from kg.graph.asking import LOCK_SECONDS
from kg.graph.database import DAMAGE, GraphDatabase
from kg.graph.position import Position
from kg.graph.projection import Projection, snapshot
from kg.graph.repository import iris_of
from kg.graph.terms import Iris
from kg.model.errors import StoreError, unwritable
from kg.model.record_types import RECORD_TYPES
from kg.store import extension, journal
from kg.store.changed_rows import ChangedRows
from kg.store.locks import locked
from kg.store.state import State
from kg.store.workspace import Workspace

_ALWAYS_CATCH_UP = 500  # rows
_REBUILD_SHARE = 0.15  # changing a row costs about six times as much as loading it
_FACTS_IN_A_SECOND = 8_000


def keep_up(workspace: Workspace) -> None:
    """Catch up a graph that exists. A first one that would be slow to make waits until it is needed."""
    if is_at_hand(workspace):
        update(workspace)


def is_at_hand(workspace: Workspace) -> bool:
    """Whether the graph is there, or would be quick to make."""
    return bool(position.read_copy(workspace.folder)) or _is_small(workspace.store)


def _is_small(state: State) -> bool:
    return sum(state.tally().values()) <= _FACTS_IN_A_SECOND


def update(workspace: Workspace) -> None:
    """Bring the graph up to the journal's head. When it is there already, nothing is opened."""
    wanted = head(workspace, workspace.store)
    if position.read_copy(workspace.folder) != wanted:
        with opened(workspace):
            pass


@contextmanager
def opened(workspace: Workspace, wait: float = LOCK_SECONDS) -> Iterator[GraphDatabase]:
    """The caught-up graph, under its lock. Read results whole, and keep nothing of it past the block."""
    with locked_graph(workspace, wait) as graph:
        wanted = head(workspace, workspace.store)
        try:
            current = _catch_up(workspace.store, graph, wanted)
        except DAMAGE:
            current = False
        if not current:
            if not os.path.isdir(graph.path) and not _is_small(workspace.store):
                workspace.warn("Making the RDF graph, on its first use. Later uses only catch it up.")
            _rebuild(workspace.store, graph, wanted)
        yield graph


def rebuild(workspace: Workspace) -> None:
    with locked_graph(workspace) as graph:
        _rebuild(workspace.store, graph, head(workspace, workspace.store))


def check(workspace: Workspace) -> str:
    """What is wrong with the graph, or "". Being behind, or not yet whole, is not wrong."""
    with locked_graph(workspace) as graph:
        if not position.read_copy(graph.folder):  # it is written last, so an update was cut short
            graph.discard()
            return ""
        try:
            if graph.position() is None:
                return "The graph does not say where in the journal it stands."
            with snapshot(workspace.store) as state:
                wanted = head(workspace, state)
                if not _catch_up(state, graph, wanted):
                    _rebuild(state, graph, wanted)
                return graph.difference(Projection(state, Iris(wanted.repository)).text())
        except DAMAGE as error:
            if graph.is_unwritable(error):
                raise
            return f"The graph cannot be read: {error}"


@contextmanager
def locked_graph(workspace: Workspace, wait: float = LOCK_SECONDS) -> Iterator[GraphDatabase]:
    """The graph as it is. `opened` also catches it up."""
    with locked(workspace.store.folder, "graph", wait):
        graph = GraphDatabase(workspace.folder)
        try:
            yield graph
        except DAMAGE as error:
            with suppress(OSError):
                graph.discard()  # the next use rebuilds it
            if graph.is_unwritable(error):
                raise unwritable(graph.path, error) from None
            advice = "Nothing is lost. Check the disk's free space and permissions, and try again."
            raise StoreError(
                "store_damaged", f"The graph in {graph.path} failed: {error}. {advice}"
            ) from None
        finally:
            graph.close()


def head(workspace: Workspace, state: State) -> Position:
    types = [(type_.kind, type_.rdf_class, type_.fields, type_.is_claim) for type_ in RECORD_TYPES.values()]
    meaning = f"{types}{ontology.turtle()}{state.setting(extension.SETTING)}"
    version = f"{projection.VERSION}.{zlib.crc32(meaning.encode()):08x}"
    last = journal.head(state)
    return Position(last.seq, last.hash, iris_of(workspace).repository, version)


def _catch_up(state: State, graph: GraphDatabase, wanted: Position) -> bool:
    """False if the graph has to be rebuilt, or that would be quicker."""
    if not os.path.isdir(graph.path):
        return False
    reached = graph.position()
    if reached != wanted:
        if (
            not reached
            or not reached.seq
            or (reached.repository, reached.version) != (wanted.repository, wanted.version)
        ):
            return False
        if not journal.holds(state, reached.seq, reached.hash):
            return False
        changed = ChangedRows(state, reached.seq).count_claims()
        if changed > max(_ALWAYS_CATCH_UP, _REBUILD_SHARE * sum(state.tally().values())):
            return False
        position.remove_copy(graph.folder)
        graph.replace(Projection(state, Iris(wanted.repository), reached.seq).pages(), state.verbs(), wanted)
    if position.read_copy(graph.folder) != wanted:
        position.write_copy(graph.folder, wanted)
    return True


def _rebuild(state: State, graph: GraphDatabase, wanted: Position) -> None:
    """Rows that change meanwhile lie after the position, so the next use describes them again."""
    graph.replace_all(Projection(state, Iris(wanted.repository)).text(), wanted)
    position.write_copy(graph.folder, wanted)
