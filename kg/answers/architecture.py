"""The map: facts summed up by folder, file and symbol, one level at a time."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import TypeVar

from kg.code_graph import entities, facts
from kg.model import names
from kg.model.confidence import CONTRADICTED, LIVE_STATUSES, STALE
from kg.model.errors import Refused
from kg.model.events import Json
from kg.store.state import State, past_prefix

Counts = Counter[str]  # of facts, by status
Arrows = dict[tuple[str, str], Counts]
_Key = TypeVar("_Key")

_MOST_OUTSIDE = 12
# These say nothing of what needs what, unless a rule objects.
_NO_ARROW = ("provides", "tests", "owned_by")


def _counter() -> defaultdict[_Key, Counts]:
    return defaultdict(Counter)


def _named(counts: Counts) -> dict[str, int]:
    return {status: counts[status] for status in LIVE_STATUSES}


def _seen_from(folder: str, path: str) -> str:
    """A path outside a folder, cut off just below the folder that the two share."""
    parts, own = path.split("/"), folder.split("/")
    depth = next((n for n, (a, b) in enumerate(zip(parts, own, strict=False)) if a != b), len(parts) - 1)
    return "/".join(parts[: depth + 1]) + ("/" if depth + 1 < len(parts) else "")


class Architecture:
    """The map of one store. A fact counts for the file where its subject lies, or else its object."""

    def __init__(self, state: State) -> None:
        self._paths = sorted(ref.name for ref in entities.present(state, names.FILE, names.MODULE))
        self._known = set(self._paths)
        self._counts: defaultdict[str, Counts] = _counter()
        self._out: defaultdict[str, defaultdict[str, Counts]] = defaultdict(_counter)
        self._in: defaultdict[str, dict[str, Counts]] = defaultdict(dict)
        for fact in facts.every_standing(state):
            source, target = names.file_of(fact.subject), names.file_of(fact.object)
            self._counts[source if source in self._known else target][fact.status] += 1
            if fact.predicate not in _NO_ARROW or fact.status == CONTRADICTED:
                self._out[source][target][fact.status] += 1
        for source, targets in self._out.items():
            for target, counts in targets.items():
                self._in[target][source] = counts

    def places(self) -> list[str]:
        """Every folder and file that `level` can open; "" is the root."""
        folders = {path[: at + 1] for path in self._paths for at, char in enumerate(path) if char == "/"}
        return sorted({"", *folders, *self._paths})

    def top(self) -> str:
        """The deepest folder that holds everything, since a map of one box shows nothing."""
        return _deepest_folder(self._paths) if self._paths else ""

    def level(self, state: State, opened: str) -> Json:
        """What lies directly in a folder or a file, what needs what there, and its ties to the outside."""
        is_file = opened in self._known and not opened.endswith("/")
        folder = opened if is_file or not opened or opened.endswith("/") else f"{opened}/"
        paths = [opened] if is_file else self._within(folder)
        if opened and not paths:
            raise Refused("unknown_name", f"The model has no folder or file {opened!r}.")
        nodes, edges = self._symbols(state, opened) if is_file else self._children(folder, paths)
        return {
            "place": folder,
            **self._totals(paths),
            "nodes": nodes,
            "edges": [
                {"source": source, "target": target, **_named(counts)}
                for (source, target), counts in sorted(edges.items())
                if source != target
            ],
            "needs": self._outside(folder, paths, self._out),
            "needed_by": self._outside(folder, paths, self._in),
        }

    def _totals(self, paths: list[str]) -> dict[str, int]:
        total: Counts = Counter()
        for path in paths:
            total.update(self._counts.get(path, ()))
        return {"files": sum(not path.endswith("/") for path in paths), **_named(total)}

    def _within(self, folder: str) -> list[str]:
        end = bisect_left(self._paths, past_prefix(folder)) if folder else None
        return self._paths[bisect_left(self._paths, folder) : end]

    def _children(self, folder: str, paths: list[str]) -> tuple[list[Json], Arrows]:
        members: dict[str, list[str]] = {}
        for path in paths:
            if path != folder:
                members.setdefault("".join(path[len(folder) :].partition("/")[:2]), []).append(path)
        nodes: list[Json] = []
        owner: dict[str, str] = {}
        for part, held in members.items():
            name = _deepest_folder(held) if part.endswith("/") else held[0]
            owner |= dict.fromkeys(held, name)
            kind = "folder" if part.endswith("/") else names.FILE
            nodes.append({"name": name, "label": name[len(folder) :], "kind": kind, **self._totals(held)})
        edges: Arrows = _counter()
        for path, source in owner.items():
            for target, counts in self._out.get(path, {}).items():
                if target in owner:
                    edges[source, owner[target]].update(counts)
        return nodes, edges

    def _symbols(self, state: State, path: str) -> tuple[list[Json], Arrows]:
        """Members count for their class, unless the file holds nothing else."""
        symbols = {symbol.name: symbol for symbol in state.symbols_in(path)}
        owner: dict[str, str] = {}
        for name in sorted(symbols, key=len):
            owner[name] = owner.get(name.rpartition(".")[0], name)
        if len(set(owner.values())) == 1:
            owner = {name: name for name in symbols}
        counts: dict[str, Counts] = _counter()
        edges: Arrows = _counter()
        for fact in facts.matching(state, owner, stale=True):
            counts[owner[fact.subject]][fact.status] += 1
            if fact.object in owner and fact.status != STALE:
                edges[owner[fact.subject], owner[fact.object]][fact.status] += 1
        nodes = [
            {"name": name, "label": name[len(path) + 2 :], "kind": names.SYMBOL, "form": symbols[name].form}
            | _named(counts[name])
            for name in sorted(set(owner.values()), key=lambda name: (symbols[name].line, name))
        ]
        return nodes, edges

    def _outside(self, opened: str, paths: list[str], ties: Mapping[str, Mapping[str, Counts]]) -> Json:
        """Other code and packages. An outside symbol is left to its package, unless a rule objects to it."""
        inside = set(paths)
        found: dict[tuple[str, bool], Counts] = _counter()
        for path in paths:
            for other, counts in ties.get(path, {}).items():
                if other in inside:
                    continue
                if other in self._known:
                    found[_seen_from(opened, other), True].update(counts)
                elif names.is_package(other) or counts[CONTRADICTED]:
                    found[other, False].update(counts)
        ranked = sorted(found.items(), key=lambda item: (-item[1][CONTRADICTED], -item[1].total(), item[0]))
        return {
            "shown": [
                {"name": name, "on_map": on_map, **_named(counts)}
                for (name, on_map), counts in ranked[:_MOST_OUTSIDE]
            ],
            "omitted": max(len(ranked) - _MOST_OUTSIDE, 0),
        }


def _deepest_folder(paths: list[str]) -> str:
    """Of sorted paths. It spares the reader a click for each part of `src/main/java/`."""
    first, last = paths[0].split("/")[:-1], paths[-1].split("/")[:-1]
    depth = min(len(first), len(last))
    depth = next((n for n in range(depth) if first[n] != last[n]), depth)
    return "".join(f"{part}/" for part in first[:depth])
