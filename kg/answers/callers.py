"""Who calls a symbol."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kg.answers.uses import Doubts, own_name, rank_of, uses_of
from kg.code_graph import facts
from kg.code_graph.edges import Edge
from kg.code_graph.graph import CodeGraph
from kg.code_graph.stored import StoredEdges
from kg.code_graph.verbs import CALL_VERBS
from kg.model import describe, names
from kg.model.events import Json
from kg.model.words import counted, some_of
from kg.store.workspace import Workspace

_MOST_LINES = 8  # of one caller, in text


class Caller(NamedTuple):
    name: str
    sites: Sequence[Edge]  # the first is a direct call, if there is one
    status: str
    is_claimed: bool
    via: str  # the base method, interface method or class that it calls, if not the name itself

    @property
    def locations(self) -> list[str]:
        return list(dict.fromkeys(edge.location for edge in self.sites if edge.file))

    def to_json(self) -> Json:
        told: Json = {"name": self.name, "location": self.sites[0].location, "status": self.status}
        told["sites"] = self.locations
        return told | {
            key: value for key, value in (("via", self.via), ("claimed", self.is_claimed)) if value
        }

    def line(self) -> str:
        first, *others = self.locations or [""]
        is_at_home = first.startswith(names.file_of(self.name))
        parts = [first, own_name(self.name) if is_at_home else self.name]
        if others:
            lines = (location.removeprefix(f"{self.sites[0].file}:") for location in others)
            parts.append(f"(also {some_of(lines, _MOST_LINES)})")
        if self.via:
            parts.append(f"(via {self.via.rpartition('::')[2]})")
        if self.is_claimed:
            parts.append("(claimed)")
        return f"{describe.GLYPHS[self.status]} " + "  ".join(filter(None, parts))


class Callers(NamedTuple):
    name: str
    callers: Sequence[Caller]
    omitted: int
    doubts: Doubts
    limit: int | None
    mentioned_by: int  # users that name it without a call: they may pass it on to one

    def to_json(self) -> Json:
        callers = [caller.to_json() for caller in self.callers]
        told = {"name": self.name, "callers": callers, "omitted": self.omitted}
        return told | {"mentioned_by": self.mentioned_by} | self.doubts.to_json(self.limit)

    def lines(self) -> Iterator[str]:
        yield f"{self.name} has {counted(len(self.callers) + self.omitted, 'known caller')}."
        yield from (caller.line() for caller in self.callers)
        yield from describe.omitted(self.omitted, "raise --limit")
        yield from self.doubts.lines(self.limit)
        if self.mentioned_by:
            yield f"`kg refs` also lists {counted(self.mentioned_by, 'user')} naming it without a call."


def callers(workspace: Workspace, name: str, limit: int | None = None) -> Callers:
    """For an outside name or a package, its users."""
    store, found = workspace.store, uses_of(workspace, name, CALL_VERBS)
    sites: dict[str, list[Edge]] = {}
    for edge in sorted(found.sites, key=lambda edge: edge.object not in found.asked):
        sites.setdefault(edge.subject, []).append(edge)
    marked = store.marked_files()
    ranks = {path: rank_of(path, marked) for path in set(map(names.file_of, sites))}
    ranked = sorted(
        sites, key=lambda one: (ranks[names.file_of(one)], sites[one][0].object not in found.asked, one)
    )
    firsts = [sites[caller][0] for caller in ranked[:limit]]
    behind = facts.by_id(store, (edge.id for edge in firsts), evidence=False)
    claimed = facts.claimed_among(store, behind)
    shown = [
        Caller(
            edge.subject,
            sites[edge.subject],
            behind[edge.id].status,
            edge.id in claimed,
            "" if edge.object in found.asked else edge.object,
        )
        for edge in firsts
    ]
    mentioning = CodeGraph(StoredEdges(store)).dependents(found.target.name, ["mentions"])
    return Callers(found.target.name, shown, len(ranked) - len(shown), found.doubts, limit, len(mentioning))
