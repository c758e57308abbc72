"""The shape of some code: a file's or class's symbols, or a folder's parts and the files that matter most."""

import math
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from kg.answers.digest import OVERVIEW_FILE
from kg.answers.entrances import EntryPoint, commands_to_test, entry_points
from kg.answers.listings import is_aside
from kg.answers.naming import scope_meant
from kg.answers.sources import symbols_of, text_of
from kg.code_graph import entities, standing
from kg.model import describe, names
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.words import clipped, counted, one_line, some_of
from kg.scan import signatures
from kg.scan.cache import ScanCache, has_cache
from kg.scan.unread import not_scanned
from kg.store import lookup
from kg.store.side_files import read_side_file, write_side_file
from kg.store.workspace import Workspace

_CENTRAL = 8
_MOST_PARTS = 30
_MOST_ENTRY_POINTS = 8
_DAMPING = 0.5
_KEPT_BACK = 4  # or a file that uses one other would hand it all its rank
_DOC_CHARS = 90
_GO_MEMBERS = re.compile(r"^(\w+(?:\[.*?\])? struct) \{ .*")  # each field has a line of its own


class Described(NamedTuple):
    name: str
    form: str
    signature: str
    doc: str
    line: int
    end_line: int

    def text(self, depth: int) -> str:
        lines = str(self.line) if self.line == self.end_line else f"{self.line}-{self.end_line}"
        doc = f"  # {clipped(self.doc, _DOC_CHARS)}" if self.doc else ""
        signature = _GO_MEMBERS.sub(r"\1", self.signature) or self.name.partition("::")[2]
        return one_line(f"{'  ' * depth}{lines} {signature}{doc}")


class Symbols(NamedTuple):
    name: str
    symbols: Sequence[Described]
    omitted: int
    unread: str = ""  # why the file was not scanned, if it was not

    def shortened(self) -> "Symbols":
        """A whole file's outline does without the fields that its methods set."""
        methods = [one for one in self.symbols if one.form == "method" and "::" not in self.name]
        inside = {line for one in methods for line in range(one.line + 1, one.end_line + 1)}
        kept = [one for one in self.symbols if one.form != "field" or one.line not in inside]
        return self._replace(symbols=kept, omitted=self.omitted + len(self.symbols) - len(kept))

    def to_json(self) -> Json:
        unread = {"unread": self.unread} if self.unread else {}
        return {"symbols": [one._asdict() for one in self.symbols], "omitted": self.omitted, **unread}

    def lines(self) -> Iterator[str]:
        lack = f"was not scanned: {self.unread}" if self.unread else "has no symbols"
        yield one_line(self.name if self.symbols or self.omitted else f"{self.name} {lack}.")
        around: list[Described] = []
        for symbol in (shown := self.shortened()).symbols:
            around = [outer for outer in around if symbol.end_line <= outer.end_line > outer.line]
            yield symbol.text(len(around))
            around.append(symbol)
        yield from describe.omitted(shown.omitted, "name a class, or raise --limit")


class Part(NamedTuple):
    name: str
    files: int


class Central(NamedTuple):
    name: str
    users: int  # the other files of the project's own code that use it
    symbols: Sequence[str]  # those that most of them use


class Layout(NamedTuple):
    folders: Sequence[Part]
    files: Sequence[str]  # directly in the folder
    central: Sequence[Central]
    entry_points: Sequence[EntryPoint]
    test_commands: Sequence[str]

    def to_json(self) -> Json:
        return self._asdict() | {
            "folders": [one._asdict() for one in self.folders],
            "central": [one._asdict() for one in self.central],
            "entry_points": [one._asdict() for one in self.entry_points],
        }

    def _rows(self, parts: int, central: Sequence[str], entries: int) -> Iterator[str]:
        rows = {
            "Parts (files)": some_of((f"{name} {count:,}" for name, count in self.folders), parts),
            "Central": ", ".join(central),
            "Entry points": some_of((f"{name} ({why})" for name, why in self.entry_points), entries),
            "Tests": ", ".join(f"`{command}`" for command in self.test_commands),
        }
        return (one_line(f"{title}: {text}") for title, text in rows.items() if text)

    def overview(self) -> Iterator[str]:
        return self._rows(6, [one.name for one in self.central[:4]], 3)

    def lines(self) -> Iterator[str]:
        yield from self._rows(_MOST_PARTS, [], _MOST_ENTRY_POINTS)
        if self.files:
            yield one_line(f"Files here: {some_of(map(posixpath.basename, self.files), _MOST_PARTS)}")
        if self.central:
            yield "Central:"
        for name, users, symbols in self.central:
            used = f": {', '.join(symbols)}" if symbols else ""
            yield one_line(f"- {name}, used by {counted(users, 'file')}{used}")
        if not (self.files or self.folders):
            yield "No file here is in a language that kg reads."


def outline(workspace: Workspace, typed: str, limit: int | None) -> Symbols | Layout:
    if not typed or lookup.is_root(workspace, typed):
        return layout_of(workspace, "")
    name = scope_meant(workspace, typed)
    if name.endswith("/"):
        return layout_of(workspace, name.removeprefix("./"))
    if (entity := workspace.store.entity(name)) and entity.kind == names.REFERENT:
        raise Refused("bad_name", f"{name} is outside this repository. Name a file, a class or a folder.")
    if unread := not_scanned(workspace, [name]):
        return Symbols(name, [], 0, unread[0].reason)
    found = described(workspace, name)
    # Where not all fit, values give way to code, and members to what holds them.
    kept = sorted(found, key=lambda one: (one.form in names.VALUE_FORMS, one.name.count(".")))[:limit]
    return Symbols(name, sorted(kept, key=lambda one: (one.line, -one.end_line)), len(found) - len(kept))


def described(workspace: Workspace, name: str) -> list[Described]:
    """A file's symbols, or a symbol and its members."""
    path, _, qualified = name.partition("::")
    inside = [
        s for s in symbols_of(workspace, path) if not qualified or f"{s.name}.".startswith(f"{qualified}.")
    ]
    text = text_of(workspace, path).split("\n") if inside else []
    return [
        Described(f"{path}::{one.name}", one.form, *signatures.describe(one, text), one.line, one.end_line)
        for one in inside
    ]


def layout_of(workspace: Workspace, folder: str) -> Layout:
    """`folder` ends in a slash, or is empty for the whole tree."""
    state, listed = workspace.store, _listed(workspace)
    paths, marked = entities.scanned_under(state, folder[:-1]), state.marked_files()

    def is_code(path: str) -> bool:
        return path.startswith(folder) and path not in marked and not is_aside(path.removeprefix(folder))

    return Layout(
        _parts(folder, paths),
        [path for path in paths if "/" not in path.removeprefix(folder)],
        _central(workspace, set(filter(is_code, paths)), marked),
        entry_points(workspace, listed, is_code),
        commands_to_test(workspace, folder, listed),
    )


def _listed(workspace: Workspace) -> dict[str, str]:
    """The hash of every file, whether or not a reader takes it."""
    if not has_cache(workspace.folder):
        return {}
    with closing(ScanCache(workspace.folder)) as cache:
        return cache.hashes()


def _parts(folder: str, paths: Sequence[str]) -> list[Part]:
    """The largest first. A part that holds most of the code is opened, if most of it is in folders too."""
    held: dict[str, list[str]] = {}
    for path in paths:
        top, slash, _ = path.removeprefix(folder).partition("/")
        if slash and not top.startswith("."):
            held.setdefault(top, []).append(path)
    code_count, found = sum(not is_aside(path) for path in paths), []
    for inside in held.values():
        part = Part(f"{posixpath.commonpath(list(map(posixpath.dirname, inside)))}/", len(inside))
        is_most = sum(not is_aside(path) for path in inside) > max(code_count / 2, _MOST_PARTS)
        inner = _parts(part.name, inside) if is_most else []
        found += inner if sum(one.files for one in inner) > 0.75 * part.files else [part]
    return sorted(found, key=lambda part: (is_aside(part.name), -part.files, part.name))


def _central(workspace: Workspace, among: set[str], marked: set[str]) -> list[Central]:
    """By PageRank over which file uses which. Katz's centrality is that, given each file's shares."""
    import networkx

    used: dict[str, Counter[str]] = {}
    by_symbol: dict[str, Counter[str]] = {path: Counter() for path in among}
    for user, target in standing.uses_by_file(workspace.store):
        path, _, symbol = target.partition("::")
        if path in among and user != path and user not in marked and (user in among or not is_aside(user)):
            used.setdefault(user, Counter())[path] += 1
            by_symbol[path].update(filter(None, [symbol.partition(".")[0]]))
    graph: networkx.DiGraph[str] = networkx.DiGraph()
    for user, counts in sorted(used.items()):
        total = sum(map(math.sqrt, counts.values())) + _KEPT_BACK
        graph.add_weighted_edges_from((user, path, math.sqrt(n) / total) for path, n in counts.items())
    rank = networkx.katz_centrality(graph, alpha=_DAMPING, tol=1e-4, weight="weight")
    users = {path: graph.in_degree(path) for path in rank}
    # A small helper that everyone calls tells a newcomer less than a file that also ties others together.
    rank = {path: value * math.log(3 + graph.out_degree(path)) for path, value in rank.items()}
    best = sorted(filter(users.get, rank), key=lambda path: (-round(rank[path], 6), path))[:_CENTRAL]
    return [Central(path, users[path], [name for name, _ in by_symbol[path].most_common(3)]) for path in best]


def keep_overview(workspace: Workspace) -> None:
    """Write the digest's few lines on the layout, if a file has come or gone, or one at the top changed."""
    listed, path = _listed(workspace), os.path.join(workspace.folder, OVERVIEW_FILE)
    key = names.digest(*(name if "/" in name else name + listed[name] for name in sorted(listed)))
    if listed and not read_side_file(path).startswith(key.encode()):
        with suppress(OSError):  # a read-only store can still be asked
            write_side_file(path, "\n".join([key, *layout_of(workspace, "").overview(), ""]).encode())
