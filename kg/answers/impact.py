"""What a change touches: the files and symbols that depend on it, nearest first."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from kg.answers import affected_tests
from kg.answers.affected_tests import AffectedTest
from kg.answers.naming import scope_meant
from kg.code_graph import entities, facts
from kg.code_graph.edges import Edge
from kg.code_graph.graph import CodeGraph, Ties
from kg.code_graph.stored import StoredEdges
from kg.code_graph.traversal import reach
from kg.ledgers.commits import asking as commits
from kg.ledgers.commits.mining import mine
from kg.model import describe, names
from kg.model.confidence import CONTRADICTED, UNVERIFIED, VALIDATED
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.words import counted, one_line, some_of
from kg.oracles.runners import is_test_file
from kg.scan.build import read_cache
from kg.scan.diff import Difference, WithLostEdges, commit_for, difference, lost_edges
from kg.scan.report import Skipped
from kg.scan.unread import unread_for, unread_lines
from kg.store import lookup
from kg.store.extension import ontology_of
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
    claimed: bool = False  # validated, with no witness and no person behind it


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
    without_uses: Sequence[str] = ()  # changed symbols for which their file's importers stand in
    unread: Sequence[Skipped] = ()

    def to_json(self, limit: int | None = None) -> Json:
        lists = {name: getattr(self, name) for name in ("files", "symbols", "tests", "co_edits", "fixes")}
        return {
            "changed": [*self.changed.files, *self.changed.symbols],
            **{name: [item._asdict() for item in items[:limit]] for name, items in lists.items()},
            "referenced_by": list(self.referenced_by),
            "unresolved": self.unresolved,
            "without_uses": list(self.without_uses),
            "unread": [item._asdict() for item in self.unread],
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
        if self.without_uses:
            unused = some_of((name.partition("::")[2][-80:] for name in self.without_uses), 3)
            yield f"No use of {unused} is known, so the file's importers stand in."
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
        yield from unread_lines(self.unread)
        if self.files or self.symbols:
            yield "✓ validated, ? unverified, ✗ contradicted. --json lists all."


def _dependent_line(dependent: Dependent) -> str:
    mark = describe.GLYPHS[dependent.status]
    claimed = "  (claimed)" if dependent.claimed else ""
    if dependent.distance > 1:
        return f"{mark} {dependent.name}  ({dependent.distance} steps){claimed}"
    path, _, qualified = dependent.name.partition("::")
    return f"{mark} {dependent.location or path}  {qualified}".rstrip() + claimed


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
    if any(lookup.is_root(workspace, text) for text in typed):
        return _of_everything(workspace)
    if diff is None:
        return _of(workspace, _named(workspace, typed), {}, is_diff=False)
    return of_difference(workspace, difference(workspace, commit_for(workspace.root, diff)))


def of_difference(workspace: Workspace, found: Difference, settled: Collection[str] = ()) -> Impact:
    """`settled` holds tests that need not run again, having passed on the code as it is."""
    files = [diff.path for diff in found.files if diff.beyond_symbols]
    changed = Changed(files, [symbol for diff in found.files for symbol in diff.symbols])
    return _of(workspace, changed, lost_edges(workspace, found), is_diff=True, settled=settled)


def _of(
    workspace: Workspace,
    changed: Changed,
    lost: Mapping[str, list[Edge]],
    *,
    is_diff: bool,
    settled: Collection[str] = (),
) -> Impact:
    state = workspace.store
    removed = entities.removed_among(state, [*changed.files, *changed.symbols])
    graph = CodeGraph(WithLostEdges(state, removed, lost), ontology_of(state))
    symbols = _reach_symbols(state, changed, graph)
    unused = _without_uses(changed, graph)
    whole = list(dict.fromkeys([*changed.files, *map(names.file_of, unused)]))
    files = _reach_files(state, changed._replace(files=whole), graph, symbols)
    # By an added verb, a queue or a table may depend on code too. It is no file.
    kinds = state.kinds_of({one.name for one in (*symbols, *files) if "::" not in one.name})
    referents = {name for name, kind in kinds.items() if kind == names.REFERENT}
    files = [file for file in files if file.name not in referents]
    changed_files = list(dict.fromkeys([*changed.files, *map(names.file_of, changed.symbols)]))
    importers = reach([*changed_files, *(file.name for file in files)], graph.file_dependents).distance
    intact = CodeGraph(StoredEdges(state))
    referenced_by = {edge.subject for path in changed_files for edge in intact.entering(path, ["references"])}
    mine(workspace)
    history = commits.changes_to(state, changed_files)
    return Impact(
        changed,
        files,
        [symbol for symbol in symbols if "::" in symbol.name or symbol.name in referents],
        affected_tests.choose(
            workspace,
            graph,
            changed.files,
            changed.symbols,
            importers,
            is_diff=is_diff,
            reached=[symbol.name for symbol in symbols],
            settled=settled,
        ),
        sorted(referenced_by),
        _unresolved(workspace, changed, importers),
        commits.co_edits(workspace, history, changed_files),
        commits.fixes(history),
        unused,
        unread_for(workspace, [*changed.files, *_outermost(changed.symbols)], is_typed=not is_diff),
    )


def _of_everything(workspace: Workspace) -> Impact:
    """Nothing lies beyond the whole tree, so there is nothing to walk, and every test is affected."""
    files = entities.files_within(workspace.store, "")
    own = list(filter(is_test_file, files))
    tests = affected_tests.choose(
        workspace, CodeGraph(StoredEdges(workspace.store)), own, (), files, is_diff=False
    )
    return Impact(Changed(files), (), (), tests, (), 0)


def _named(workspace: Workspace, typed: Sequence[str]) -> Changed:
    files, symbols = [], []
    for name in dict.fromkeys(scope_meant(workspace, text) for text in typed):
        entity = workspace.store.entity(name)
        if name.endswith("/"):
            files += entities.files_within(workspace.store, name)
        elif entity is None or entity.kind == names.FILE:
            files.append(name)
        else:
            symbols += [
                name,
                *(member.name for member in workspace.store.symbols_in(name) if member.name != name),
            ]
    return Changed(files, symbols)


def _outermost(symbols: Sequence[str]) -> dict[str, list[str]]:
    """Each symbol that is no member of another one here, with itself and its members."""
    groups: dict[str, list[str]] = {}
    for name in sorted(symbols):
        owner = name
        while "::" in owner and owner not in groups:
            owner = owner.rpartition(".")[0]
        groups.setdefault(owner if "::" in owner else name, []).append(name)
    return groups


def _without_uses(changed: Changed, graph: CodeGraph) -> list[str]:
    """kg's silence about these does not show that nothing uses them. Nothing is meant to use a test."""
    return [
        name
        for name, group in _outermost(changed.symbols).items()
        if "::" in name
        and (path := names.file_of(name)) not in changed.files
        and not is_test_file(path)
        and {user for one in group for user in graph.dependents(one)} <= set(group)
        and graph.file_dependents(path)
    ]


def _walk(state: State, starts: Iterable[str], dependents: Callable[[str], Ties]) -> list[Dependent]:
    ties_of = cache(dependents)
    found = reach(starts, ties_of)
    ids = {name: ties_of(via)[name].id for name, via in found.parent.items()}
    behind = facts.by_id(state, ids.values(), evidence=False)
    direct = [behind[id_] for name, id_ in ids.items() if id_ in behind and found.distance[name] == 1]
    locations = {fact.id: fact.location for fact in state.with_evidence(direct)}
    statuses = {fact.id: fact.status for fact in behind.values() if fact.observed}
    claimed = facts.claimed_among(state, (id_ for id_ in statuses if statuses[id_] == VALIDATED))
    return [
        Dependent(
            name,
            found.distance[name],
            statuses.get(id_, UNVERIFIED),
            found.parent[name],
            locations.get(id_, ""),
            id_ in claimed,
        )
        for name, id_ in ids.items()
    ]


def _reach_symbols(state: State, changed: Changed, graph: CodeGraph) -> list[Dependent]:
    starts = [*changed.symbols, *(symbol for path in changed.files for symbol in graph.symbols_in(path))]
    return _ranked(state, _walk(state, starts, graph.dependents), lambda name: 0)


def _reach_files(
    state: State, changed: Changed, graph: CodeGraph, symbols: Sequence[Dependent]
) -> list[Dependent]:
    def on_import(name: str) -> Ties:
        """Top-level code may hand a value on, as in `B = A * 2`, so its file's importers are reached."""
        if "::" not in name:
            return graph.file_dependents(name)
        return {user: edge for user, edge in graph.dependents(name).items() if "::" not in user}

    found = {file.name: file for file in _walk(state, changed.files, graph.file_dependents)}
    own = {*changed.files, *map(names.file_of, changed.symbols)}
    reached = set(changed.symbols)
    others = _walk(state, changed.symbols, lambda name: _importers(graph, name))
    values = [one for one in changed.symbols if (e := state.entity(one)) and e.form in names.VALUE_FORMS]
    others += _walk(state, values, on_import)
    for symbol in symbols:  # nearest first, so each `via` comes before those found from it
        if symbol.via in reached:
            reached.add(symbol.name)
            others.append(symbol._replace(name=names.file_of(symbol.name)))
    for file in others:
        if file.name not in own and (file.name not in found or file.distance < found[file.name].distance):
            found[file.name] = file
    return _ranked(state, found.values(), lambda path: len(graph.file_dependents(path)))


def _importers(graph: CodeGraph, package: str) -> Ties:
    return {edge.subject: edge for edge in sorted(graph.entering(package, ["depends_on"]), reverse=True)}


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
    by_file = read_cache(workspace, lambda cache: cache.unresolved_in(importers))
    return sum(item.text.rpartition(".")[2] in wanted for items in by_file.values() for item in items)
