"""Who calls a symbol."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kg.code_graph import facts
from kg.code_graph.graph import CodeGraph
from kg.code_graph.stored import StoredEdges
from kg.model import describe, names
from kg.model.events import Json
from kg.model.words import counted
from kg.store import lookup
from kg.store.workspace import Workspace

UNSEEN = "Calls on a value of unknown type are not seen."


class Caller(NamedTuple):
    name: str
    location: str
    status: str
    via: str  # the base method, interface method or class that it calls, if not the name itself

    def to_json(self) -> Json:
        told = {"name": self.name, "location": self.location, "status": self.status}
        return told | {"via": self.via} if self.via else told

    def line(self) -> str:
        path, _, qualified = self.name.partition("::")
        shown = (qualified or "(top level)") if self.location.startswith(path) else self.name
        via = f"(via {self.via.rpartition('::')[2]})" if self.via else ""
        return f"{describe.GLYPHS[self.status]} " + "  ".join(filter(None, (self.location, shown, via)))


class Callers(NamedTuple):
    name: str
    callers: Sequence[Caller]
    omitted: int
    is_method: bool

    def to_json(self) -> Json:
        return {
            "name": self.name,
            "callers": [caller.to_json() for caller in self.callers],
            "omitted": self.omitted,
        }

    def lines(self) -> Iterator[str]:
        yield f"{self.name} has {counted(len(self.callers) + self.omitted, 'known caller')}."
        yield from (caller.line() for caller in self.callers)
        yield from describe.omitted(self.omitted, "raise --limit")
        if self.is_method:
            yield UNSEEN


def callers(workspace: Workspace, name: str, limit: int | None = None) -> Callers:
    """The project's own code comes first. For an outside name or a package, its users."""
    store = workspace.store
    target = lookup.resolve(workspace, name, (names.SYMBOL,))
    graph = CodeGraph(StoredEdges(store))
    called = {target.name, *graph.symbols_in(target.name)} if target.kind == names.FILE else {target.name}
    found = {caller: edge for one in sorted(called) for caller, edge in graph.callers(one).items()}
    marked = store.marked_files()
    ranked = sorted(
        (caller for caller in found if target.kind != names.FILE or names.file_of(caller) != target.name),
        key=lambda caller: (names.file_of(caller) in marked, found[caller].object not in called, caller),
    )
    edges = [found[caller] for caller in ranked[:limit]]
    behind = facts.by_id(store, (edge.id for edge in edges), evidence=False)
    shown = [
        Caller(
            edge.subject, edge.location, behind[edge.id].status, "" if edge.object in called else edge.object
        )
        for edge in edges
    ]
    entity = store.entity(target.name)
    return Callers(
        target.name, shown, len(ranked) - len(shown), entity is not None and entity.form == "method"
    )
