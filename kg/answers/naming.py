"""What a question means by a name that no entity has: a place that an answer gave, or an inherited member."""

import re
from collections.abc import Callable
from typing import TypeVar

from kg.code_graph.graph import CodeGraph
from kg.code_graph.stored import StoredEdges
from kg.model import names
from kg.model.errors import Refused
from kg.model.words import some_of
from kg.store import lookup
from kg.store.workspace import Workspace

_Found = TypeVar("_Found")


def entity_meant(workspace: Workspace, typed: str) -> names.Ref:
    """A symbol, where the name could also be something else."""
    return _meant(workspace, typed, lambda name: lookup.resolve(workspace, name, (names.SYMBOL,)))


def scope_meant(workspace: Workspace, typed: str) -> str:
    """An entity's name, or a folder's with its final `/`."""
    return _meant(workspace, typed, lambda name: lookup.resolve_scope(workspace, name))


def _meant(workspace: Workspace, typed: str, resolve: Callable[[str], _Found]) -> _Found:
    try:
        return resolve(typed)
    except Refused as error:
        if error.code != "unknown_name":
            raise
        if name := _around_line(workspace, typed) or _inherited(workspace, typed):
            return resolve(name)
        raise


def _around_line(workspace: Workspace, typed: str) -> str:
    """For `FILE:LINE`, the innermost symbol there. A field that a method sets gives way to the method."""
    place = re.fullmatch(r"(.*[^:]):([0-9]{1,9})", typed)
    file = lookup.find(workspace, place[1], (names.FILE,)) if place else None
    if not place or not file or file.kind != names.FILE:
        return ""
    around = [
        one for one in workspace.store.symbols_in(file.name) if one.line <= int(place[2]) <= one.end_line
    ]
    if not around:
        raise Refused("unknown_name", f"No symbol lies at {typed}. `kg outline {file.name}` lists them.")
    functions = [one for one in around if one.form in ("function", "method")]
    return min(functions or around, key=lambda one: (one.end_line - one.line, -len(one.name))).name


def _inherited(workspace: Workspace, typed: str) -> str:
    """For `Heir.member`, that member of the base which no nearer base overrides."""
    state, graph = workspace.store, CodeGraph(StoredEdges(workspace.store))
    owner, _, member = typed.removesuffix("()").rpartition(".")
    heirs = lookup.matches(state, owner) if owner else []
    holders = {
        base
        for heir in heirs
        for base in graph.bases(heir.name)
        if (entity := state.entity(f"{base}.{member}")) and entity.kind == names.SYMBOL and not entity.gone
    }
    overridden = {base for holder in holders for base in graph.bases(holder)}
    found = [f"{holder}.{member}" for holder in sorted(holders - overridden)]
    if len(found) > 1:
        raise Refused("ambiguous_name", f"{typed!r} is inherited, and could be {some_of(found)}. Name one.")
    return "".join(found)
