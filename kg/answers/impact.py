"""What a change touches: the files and symbols that depend on it, nearest first."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from kg.answers import affected_tests
from kg.answers.affected_tests import AffectedTest
from kg.answers.dependencies import Edges, FileGraph, SymbolGraph, files_within
from kg.ledgers.commits import asking as commits
from kg.ledgers.commits.mining import mine
from kg.model import describe, names
from kg.model.claims import Fact
from kg.model.confidence import CONTRADICTED, UNVERIFIED
from kg.model.errors import Refused
from kg.model.words import counted, one_line
from kg.oracles.runners import is_test_file
from kg.rules.traversal import reach
from kg.scan.build import refresh
from kg.scan.cache import CacheDamaged, ScanCache
from kg.scan.reader import Unresolved
from kg.store import lookup
from kg.store.database import LIST, listed
from kg.store.state import State
from kg.store.workspace import Workspace

TEXT_BYTES = 4_000
_MOST_INDIRECT = 8


class Dependent(NamedTuple):
    name: str
    distance: int
    status: str  # of the fact that ties it to `via`
    via: str
    location: str = ""  # given for direct dependents


class Changed(NamedTuple):
    files: Sequence[str] = ()  # changed as a whole
    symbols: Sequence[str] = ()  # outside names and packages too


class Impact(NamedTuple):
    changed: Changed
    files: Sequence[Dependent]
    symbols: Sequence[Dependent]
    tests: Sequence[AffectedTest]
    referenced_by: Sequence[str]  # config, build and script files that name a changed file
    unresolved: int  # references that got no edge and may hide more dependents
    co_edits: Sequence[commits.CoEdit] = ()
    fixes: Sequence[commits.Change] = ()

    def to_json(self, limit: int | None = None) -> dict[str, Any]:
        lists = {name: getattr(self, name) for name in ("files", "symbols", "tests", "co_edits", "fixes")}
        return {
            "changed": [*self.changed.files, *self.changed.symbols],
            **{name: [item._asdict() for item in items[:limit]] for name, items in lists.items()},
            "referenced_by": list(self.referenced_by),
            "unresolved": self.unresolved,
            "omitted": sum(len(items) - len(items[:limit]) for items in lists.values()),
        }

    def lines(self, limit: int | None = None) -> Iterator[str]:
        changed = [*self.changed.files, *self.changed.symbols]
        if not changed:
            yield "Nothing has changed."
            return
        direct = sum(file.distance == 1 for file in self.files)
        what = changed[0][-200:] + (f" and {len(changed) - 1:,} more" if len(changed) > 1 else "")
        verb = "reach" if len(changed) > 1 else "reaches"
        others = f"{counted(len(self.files), 'file')}, {direct:,} directly" if self.files else "no other file"
        yield f"{what} {verb} {others}."
        sections = [
            ("Files", [_dependent_line(file) for file in self.files], _worth_listing(self.files), 4),
            ("Symbols", [_dependent_line(item) for item in self.symbols], _worth_listing(self.symbols), 3),
            ("Tests to run", [f"{test.name}  ({test.basis})" for test in self.tests], None, 2),
            ("Widened", affected_tests.reasons(self.tests), None, 1),
            ("Often changed with it", [one.line() for one in self.co_edits], 5, 1),
            ("Past fixes", [fix.fix_line() for fix in self.fixes], 3, 1),
            ("Named by", list(self.referenced_by), None, 1),
        ]
        shares = sum(share for _, lines, _, share in sections if lines)
        for title, lines, most, share in sections:
            if lines:
                yield f"{title} ({len(lines):,}):"
                yield from _fitted(
                    lines, most if limit is None else limit, (TEXT_BYTES - 800) * share // shares
                )
        if not self.tests:
            yield "No test is known to reach it, which does not show that none does."
        if self.unresolved:
            yield f"{counted(self.unresolved, 'unresolved reference')} by a changed name may hide more."
        if self.files or self.symbols:
            yield "✓ validated, ? unverified, ✗ contradicted. --json lists all."


def _dependent_line(dependent: Dependent) -> str:
    mark = describe.GLYPHS[dependent.status]
    if dependent.distance > 1:
        return f"{mark} {dependent.name}  ({dependent.distance} steps)"
    path, _, qualified = dependent.name.partition("::")
    return f"{mark} {dependent.location or path}  {qualified}".rstrip()


def _worth_listing(dependents: Sequence[Dependent]) -> int:
    return sum(dependent.distance == 1 for dependent in dependents) + _MOST_INDIRECT


def _fitted(lines: Sequence[str], most: int | None, budget: int) -> Iterator[str]:
    for shown, line in enumerate(lines):
        budget -= len(one_line(line).encode()) + 3
        if budget < 0 or shown == most:
            yield f"  {describe.omitted(len(lines) - shown)[0]}"
            return
        yield f"  {line}"


def impact(workspace: Workspace, typed: Sequence[str] = (), *, diff: str | None = None) -> Impact:
    """A file reaches all that imports it, directly or not. A symbol reaches what calls or extends it."""
    if bool(typed) == (diff is not None):
        raise Refused("bad_usage", "Name files or symbols, or give --diff REF; one of the two.")
    refresh(workspace)
    state = workspace.store
    if any(lookup.is_root(workspace, text) for text in typed):
        return _of_everything(workspace)
    changed = _named(workspace, typed) if diff is None else _diffed(workspace, diff)
    file_graph = FileGraph(state)
    removed = {
        entity.name
        for entity in state.entities(f"name IN {LIST} AND gone", listed([*changed[0], *changed[1]]))
    }
    for fact in state.facts(f"object IN {LIST} AND predicate IN ('imports', 'includes')", listed(removed)):
        file_graph.backward.setdefault(fact.object, {})[fact.subject] = fact  # its importers are now broken
    symbols = _reach_symbols(state, changed, removed)
    files = _reach_files(state, changed, file_graph, symbols)
    changed_files = list(dict.fromkeys([*changed.files, *map(names.file_of, changed.symbols)]))
    importers = reach([*changed_files, *(file.name for file in files)], file_graph.dependents).distance
    referenced_by = state.column(
        f"SELECT DISTINCT subject FROM claim WHERE object IN {LIST} "
        "AND predicate = 'references' AND observed > 0",
        listed(changed_files),
    )
    mine(workspace)
    history = commits.changes_to(state, changed_files)
    return Impact(
        changed,
        files,
        [symbol for symbol in symbols if "::" in symbol.name],
        affected_tests.choose(
            workspace, file_graph, changed.files, changed.symbols, importers, is_diff=diff is not None
        ),
        sorted(referenced_by),
        _unresolved(workspace, changed, importers),
        commits.co_edits(workspace, history, changed_files),
        commits.fixes(history),
    )


def _of_everything(workspace: Workspace) -> Impact:
    """Nothing lies beyond the whole tree, so there is nothing to walk, and every test is affected."""
    files = workspace.store.column("SELECT name FROM entity WHERE kind = 'file' AND NOT gone ORDER BY name")
    own = list(filter(is_test_file, files))
    tests = affected_tests.choose(workspace, FileGraph(workspace.store), own, (), files, is_diff=False)
    return Impact(Changed(files), (), (), tests, (), 0)


def _named(workspace: Workspace, typed: Sequence[str]) -> Changed:
    files, symbols = [], []
    for name in dict.fromkeys(lookup.resolve_scope(workspace, text) for text in typed):
        entity = workspace.store.entity(name)
        if name.endswith("/"):
            files += files_within(workspace.store, name)
        elif entity is None or entity.kind == names.FILE:
            files.append(name)
        else:
            symbols += [
                name,
                *(member.name for member in workspace.store.symbols_in(name) if member.name != name),
            ]
    return Changed(files, symbols)


def _diffed(workspace: Workspace, ref: str) -> Changed:
    from kg.scan.diff import changed_since

    diffs = changed_since(workspace, ref)
    return Changed(
        [diff.path for diff in diffs if diff.beyond_symbols], [s for diff in diffs for s in diff.symbols]
    )


def _walk(state: State, starts: Iterable[str], dependents: Callable[[str], Edges]) -> list[Dependent]:
    edges: dict[str, Edges] = {}
    found = reach(starts, lambda name: edges.setdefault(name, dependents(name)))
    ties = {name: edges[via][name] for name, via in found.parent.items()}
    direct: list[Fact] = [fact for name, fact in ties.items() if fact and found.distance[name] == 1]
    locations = {fact.subject: fact.location for fact in state.with_evidence(direct)}
    return [
        Dependent(
            name,
            found.distance[name],
            _status(fact),
            found.parent[name],
            locations.get(fact.subject, "") if fact else "",
        )
        for name, fact in ties.items()
    ]


def _status(fact: Fact | None) -> str:
    return fact.status if fact and fact.observed else UNVERIFIED


def _reach_symbols(state: State, changed: Changed, removed: set[str]) -> list[Dependent]:
    graph = SymbolGraph(state)
    starts = [*changed.symbols, *(symbol.name for path in changed.files for symbol in state.symbols_in(path))]
    found = _walk(state, starts, lambda name: graph.dependents(name, removed=name in removed))
    return _ranked(state, found, lambda name: 0)


def _reach_files(
    state: State, changed: Changed, graph: FileGraph, symbols: Sequence[Dependent]
) -> list[Dependent]:
    found = {file.name: file for file in _walk(state, changed.files, graph.dependents)}
    own = {*changed.files, *map(names.file_of, changed.symbols)}
    reached = set(changed.symbols)
    others = list(_package_importers(state, changed))
    for symbol in symbols:  # nearest first, so each `via` comes before those found from it
        if symbol.via in reached:
            reached.add(symbol.name)
            others.append(symbol._replace(name=names.file_of(symbol.name)))
    for file in others:
        if file.name not in own and (file.name not in found or file.distance < found[file.name].distance):
            found[file.name] = file
    return _ranked(state, found.values(), lambda path: len(graph.dependents(path)))


def _package_importers(state: State, changed: Changed) -> Iterator[Dependent]:
    where = f"object IN {LIST} AND predicate = 'depends_on' AND observed > 0"
    for fact in state.with_evidence(state.facts(where, listed(changed.symbols))):
        yield Dependent(fact.subject, 1, fact.status, fact.object, fact.location)


def _ranked(state: State, found: Iterable[Dependent], weight: Callable[[str], int]) -> list[Dependent]:
    """Nearest first; then the contradicted, the project's own code, and the most depended on."""
    marked = state.marked_files()
    return sorted(
        found,
        key=lambda d: (
            d.distance,
            d.status != CONTRADICTED,
            names.file_of(d.name) in marked,
            -weight(d.name),
            d.name,
        ),
    )


def _unresolved(workspace: Workspace, changed: Changed, importers: Iterable[str]) -> int:
    """References that got no edge, in files that can see the change, and that end in a changed name."""
    symbols = [
        *changed.symbols,
        *(s.name for path in changed.files for s in workspace.store.symbols_in(path)),
    ]
    wanted = {names.last_part(names.Ref(names.SYMBOL, name)) for name in symbols}
    try:
        by_file = _unresolved_in(workspace, importers)
    except CacheDamaged:
        refresh(workspace)
        by_file = _unresolved_in(workspace, importers)
    return sum(item.text.rpartition(".")[2] in wanted for items in by_file.values() for item in items)


def _unresolved_in(workspace: Workspace, paths: Iterable[str]) -> dict[str, list[Unresolved]]:
    with closing(ScanCache(workspace.folder)) as cache:
        return cache.unresolved_in(paths)
