"""The map: facts summed up by folder, file and symbol, one level at a time."""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from kg.model import names
from kg.model.confidence import CONTRADICTED, LIVE_STATUSES
from kg.model.errors import Refused
from kg.store.state import State, past_prefix

Counts = list[int]  # in the order of LIVE_STATUSES

_COLUMN = {status: column for column, status in enumerate(LIVE_STATUSES)}
_PAGE = 500
_MOST_OUTSIDE = 12
# These say nothing of what needs what, unless a rule objects.
_NO_ARROW = ("provides", "tests", "owned_by")


def paged(state: State, table: str, key: str, columns: str, where: str) -> Iterator[list[Any]]:
    """Rows that begin with their key. Each page is one short step, so that no writer waits for the rest."""
    page = f"SELECT {key}, {columns} FROM {table} WHERE ({where}) AND {key} > ? ORDER BY {key} LIMIT {_PAGE}"
    query = f"SELECT max({key}), json_group_array(json_array({key}, {columns})) FROM ({page})"
    last, rows = state.row(query, -1)  # SQLite sorts every number before all text
    while last is not None:
        yield from json.loads(rows)
        last, rows = state.row(query, last)


def _counter() -> defaultdict[Any, Counts]:
    return defaultdict(lambda: [0, 0, 0])


def _add(total: Counts, more: Counts) -> None:
    for column, number in enumerate(more):
        total[column] += number


def _named(counts: Counts) -> dict[str, int]:
    return dict(zip(LIVE_STATUSES, counts, strict=True))


def _seen_from(folder: str, path: str) -> str:
    """A path outside a folder, cut off just below the folder that the two share."""
    parts, own = path.split("/"), folder.split("/")
    depth = next((n for n, (a, b) in enumerate(zip(parts, own, strict=False)) if a != b), len(parts) - 1)
    return "/".join(parts[: depth + 1]) + "/" * (depth + 1 < len(parts))


class Architecture:
    """Reads every live fact once. A fact counts for the place where its subject lies."""

    def __init__(self, state: State) -> None:
        present = "kind IN ('file', 'module') AND NOT gone AND merged_into IS NULL"
        self._paths = sorted(row[1] for row in paged(state, "entity", "number", "name", present))
        self._known = set(self._paths)
        self._counts = _counter()
        self._out: defaultdict[str, defaultdict[str, Counts]] = defaultdict(_counter)
        self._in: defaultdict[str, dict[str, Counts]] = defaultdict(dict)
        live = "predicate IS NOT NULL AND status != 'stale'"
        for _, subject, predicate, object_, status in paged(
            state, "claim", "id", "subject, predicate, object, status", live
        ):
            source, column = subject.partition("::")[0], _COLUMN[status]
            self._counts[source][column] += 1
            if predicate not in _NO_ARROW or status == CONTRADICTED:
                self._out[source][object_.partition("::")[0]][column] += 1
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

    def level(self, state: State, place: str) -> dict[str, Any]:
        """What lies directly in a folder or a file, what needs what there, and its ties to the outside."""
        is_file = place in self._known and not place.endswith("/")
        folder = place if is_file or not place or place.endswith("/") else f"{place}/"
        paths = [place] if is_file else self._within(folder)
        if place and not paths:
            raise Refused("unknown_name", f"The model has no folder or file {place!r}.")
        nodes, edges = self._symbols(state, place) if is_file else self._children(folder, paths)
        total = [0, 0, 0]
        for path in paths:
            _add(total, self._counts.get(path, []))
        return {
            "place": folder,
            "files": sum(not path.endswith("/") for path in paths),
            **_named(total),
            "nodes": nodes,
            "edges": [
                {"source": source, "target": target, **_named(counts)}
                for (source, target), counts in sorted(edges.items())
                if source != target
            ],
            "needs": self._outside(folder, paths, self._out),
            "needed_by": self._outside(folder, paths, self._in),
        }

    def _within(self, folder: str) -> list[str]:
        end = bisect_left(self._paths, past_prefix(folder)) if folder else None
        return self._paths[bisect_left(self._paths, folder) : end]

    def _children(self, folder: str, paths: list[str]) -> tuple[list[dict[str, Any]], dict[Any, Counts]]:
        members: dict[str, list[str]] = {}
        for path in paths:
            if path != folder:
                members.setdefault("".join(path[len(folder) :].partition("/")[:2]), []).append(path)
        nodes, owner = [], {}
        for part, held in members.items():
            name = _deepest_folder(held) if part.endswith("/") else held[0]
            counts = [0, 0, 0]
            for path in held:
                owner[path] = name
                _add(counts, self._counts.get(path, []))
            kind = "folder" if part.endswith("/") else names.FILE
            files = sum(not path.endswith("/") for path in held)
            nodes.append(
                {"name": name, "label": name[len(folder) :], "kind": kind, "files": files, **_named(counts)}
            )
        edges = _counter()
        for path, source in owner.items():
            for target, counts in self._out.get(path, {}).items():
                if target in owner:
                    _add(edges[source, owner[target]], counts)
        return nodes, edges

    def _symbols(self, state: State, path: str) -> tuple[list[dict[str, Any]], dict[Any, Counts]]:
        """Members count for their class, unless the file holds nothing else."""
        symbols = {symbol.name: symbol for symbol in state.symbols_in(path)}
        owner: dict[str, str] = {}
        for name in sorted(symbols, key=len):
            owner[name] = owner.get(name.rpartition(".")[0], name)
        if len(set(owner.values())) == 1:
            owner = {name: name for name in symbols}
        counts, edges = _counter(), _counter()
        inside = f"{path}::"
        for fact in state.facts(
            "subject > ? AND subject < ? AND status != 'stale'", inside, past_prefix(inside)
        ):
            if source := owner.get(fact.subject):
                counts[source][_COLUMN[fact.status]] += 1
                if fact.object in owner:
                    edges[source, owner[fact.object]][_COLUMN[fact.status]] += 1
        nodes = [
            {"name": name, "label": name[len(path) + 2 :], "kind": names.SYMBOL, "form": symbols[name].form}
            | _named(counts[name])
            for name in sorted(set(owner.values()), key=lambda name: (symbols[name].line, name))
        ]
        return nodes, edges

    def _outside(
        self, place: str, paths: list[str], ties: Mapping[str, Mapping[str, Counts]]
    ) -> dict[str, Any]:
        """Other code and packages. An outside symbol is left to its package, unless a rule objects to it."""
        inside, found = set(paths), _counter()
        for path in paths:
            for other, counts in ties.get(path, {}).items():
                if other in inside:
                    continue
                if other in self._known:
                    _add(found[_seen_from(place, other), True], counts)
                elif names.is_package(other) or counts[_COLUMN[CONTRADICTED]]:
                    _add(found[other, False], counts)
        ranked = sorted(found.items(), key=lambda item: (-item[1][-1], -sum(item[1]), item[0]))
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
