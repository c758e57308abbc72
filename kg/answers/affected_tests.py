"""Which tests to run after a change: by coverage, else by the graph, and wider where neither can tell."""

import glob
import os
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from kg.answers.pytest_plugins import Plugins
from kg.code_graph import entities, facts
from kg.code_graph.graph import CodeGraph
from kg.code_graph.traversal import Reach
from kg.model import names
from kg.model.test_names import RUST_TEST, is_go_test, outermost_tests
from kg.model.words import counted
from kg.oracles.footprints import Known, has_footprints, reading_footprints
from kg.oracles.run import is_source, without_parameters
from kg.oracles.runners import is_conftest, is_test_file
from kg.oracles.whole_run import PYTEST_SETTINGS, pytest_folders
from kg.scan.tree import is_run_product
from kg.store.state import past_prefix
from kg.store.workspace import Workspace

COVERAGE, GRAPH, WIDENED = BASES = ("coverage", "graph", "widened")
_PROSE = r"(?i)\.(md|rst|adoc)$|(^|/)(licen[cs]e(\.txt)?|\.git(ignore|attributes)|codeowners|kg\.toml)$"
_OUTDATED = "they ran other code that has changed since"
_PYTEST_FILES = (".py", ".txt", ".rst", ".md")
_AMONG_TESTS = r"(^|/)(tests?|testdata|fixtures|__tests__|spec)/"


class AffectedTest(NamedTuple):
    name: str  # a test's id, or a whole file
    basis: str
    reason: str = ""  # given where more is chosen than what ran the change or imports it


class _Coverage:
    """The footprints of the tests that still exist."""

    def __init__(self, workspace: Workspace, hashes: dict[str, str]) -> None:
        self.tests: list[Known] = []
        self.imports: dict[str, int] = {}
        self.versions: dict[str, int] = {}  # by name: the numbers of all of its versions
        self.blurred: dict[str, int] = {}  # by path: the number that stands for a file edited as it ran
        self.differing = 0
        self.files: set[str] = set()  # those that hold a test that was ever measured
        self.partly_measured: set[str] = set()  # parametrised tests with a case that never was
        if has_footprints(workspace.folder):
            with reading_footprints(workspace) as footprints:
                known = footprints.tests().values()
                self.tests = [test for test in known if test.ran and test.holder in hashes]
                self.files = {names.file_of(test.holder) for test in known if test.ran}
                self.partly_measured = {without_parameters(test.id) for test in known if not test.ran}
                self.imports = footprints.imports()
                self.differing = footprints.differing_from(hashes)
                for (name, hash_), number in footprints.numbers.items():
                    self.versions[name] = self.versions.get(name, 0) | 1 << number
                    if not hash_:
                        self.blurred[name] = 1 << number

    def of(self, entity_names: Iterable[str]) -> int:
        bits = 0
        for name in entity_names:
            bits |= self.versions.get(name, 0)
        return bits

    @cached_property
    def _in_order(self) -> list[str]:
        return sorted(self.versions)

    def within(self, prefix: str) -> int:
        first, last = (bisect_left(self._in_order, end) for end in (prefix, past_prefix(prefix)))
        return self.of(self._in_order[first:last])


def choose(
    workspace: Workspace,
    graph: CodeGraph,
    files: Sequence[str],
    symbols: Sequence[str],
    importers: Iterable[str],
    *,
    is_diff: bool,
    reached: Iterable[str] = (),
    settled: Collection[str] = (),
) -> list[AffectedTest]:
    """`files` changed as a whole. `importers` holds all the files that can see the change, nearest first.

    `reached` holds the symbols that depend on the change. The tests in `settled` passed on today's code,
    and are chosen only for what their proof cannot see, such as a new conftest.py.
    """
    chooser, importers = _Chooser(workspace, graph, settled), list(importers)
    chooser.add_inline_tests({*symbols, *reached}, set(importers) if files else set())
    for name in symbols:
        chooser.symbol_changed(name, is_diff)
    for path in files:
        chooser.file_changed(path)
    if symbols or any(map(is_source, files)):
        chooser.add_what_coverage_missed(importers, {*files, *symbols})
    return chooser.chosen()


class _Chooser:
    def __init__(self, workspace: Workspace, graph: CodeGraph, settled: Collection[str]) -> None:
        self._state, self._graph, self._settled = workspace.store, graph, settled
        self._hashes = entities.text_hashes(self._state)
        self._coverage = _Coverage(workspace, self._hashes)
        self._by_file: dict[str, list[Known]] = {}
        for test in self._coverage.tests:
            self._by_file.setdefault(test.file, []).append(test)
        named_so = (
            name for name in self._hashes if "::" not in name and is_test_file(name) and is_source(name)
        )
        self._test_files = {*named_so, *self._by_file}
        self._plugins = Plugins(workspace.root, graph, self._hashes, self._test_files)
        self._holders = {test.holder for test in self._coverage.tests}
        self._chosen: dict[str, AffectedTest] = {}
        self._ran: dict[tuple[str, str], int] = {}  # by basis and reason: code whose tests are chosen
        self._widened: set[str] = set()
        self._walked = Reach()  # shared by all changed files, since a test keeps its first reason
        self._has_every_test = False

    def _add(self, name: str, basis: str, reason: str = "") -> None:
        old = self._chosen.get(name)
        if old is None or (basis == COVERAGE and not reason):
            self._chosen[name] = AffectedTest(name, basis, reason)

    def _add_those_that_ran(self, code: int, basis: str = COVERAGE, reason: str = "") -> None:
        if code:
            self._ran[basis, reason] = self._ran.get((basis, reason), 0) | code

    def _test_files_among(self, reached: Iterable[str], *, on_import: bool = False) -> Iterator[str]:
        """pytest loads a conftest.py for every test below it, and a plugin for all."""
        for path in reached:
            if is_conftest(path):
                folder = path.removesuffix("conftest.py")
                yield from sorted(f for f in self._test_files if f.startswith(folder) and f.endswith(".py"))
            elif path in self._test_files:
                yield path
            else:
                yield from self._plugins.served_by(path, is_loading_affected=on_import)

    def _add_importers(self, path: str, reason: str) -> None:
        """For a change that takes effect on import, which coverage cannot tie to a test."""
        if path in self._widened:
            return
        self._widened.add(path)
        is_measured = path in self._coverage.versions
        dependents = self._graph.file_dependents
        if path in self._coverage.imports and not any(
            self._test_files_among(Reach().walk([path], dependents))
        ):
            for file in sorted(self._by_file):
                self._add(file, WIDENED, f"{path} was imported in a way that no scan sees")
        for file in self._test_files_among(self._walked.walk([path], dependents), on_import=True):
            is_wider = is_conftest(path) or (is_measured and file in self._by_file and file != path)
            self._add(file, *((WIDENED, reason) if is_wider else (GRAPH, "")))
        self._add_those_that_ran(
            self._coverage.within(f"{path}::") | self._coverage.of([path]), WIDENED, reason
        )

    def add_inline_tests(self, symbols: set[str], files: set[str]) -> None:
        """Rust's tests stand among the code that they test."""
        for edge in sorted(self._graph.entering(RUST_TEST, ["uses"])):
            if edge.file in files:
                self._add(edge.file, GRAPH)
            elif edge.subject in symbols:
                self._add(edge.subject, GRAPH)

    def file_changed(self, path: str) -> None:
        if is_source(path):
            self._add_those_that_ran(self._coverage.within(f"{path}::") | self._coverage.of([path]))
            reason = f"coverage cannot tell which tests need the top-level code of {path}"
            self._add_importers(
                path, f"{path} applies to every test below it" if is_conftest(path) else reason
            )
        elif path in self._by_file:  # a page of doctests
            self._add(path, GRAPH)
        elif self._is_opened(path):
            self._add_readers(path)
        elif not is_run_product(path) and self._may_be_data(path):
            for file in () if self._has_every_test else sorted(self._test_files):
                self._add(file, WIDENED, f"{path} is not code, and any test may read it")
            self._has_every_test = True

    def _may_be_data(self, path: str) -> bool:
        """Prose is not, unless it was opened, or lies among tests or in a package that is unmeasured."""
        if not re.search(_PROSE, path) or re.search(_AMONG_TESTS, path) or path in self._coverage.versions:
            return True
        packages = (f"{folder}/__init__.py" for folder in PurePosixPath(path).parents)
        return not self._coverage.tests and any(file in self._hashes for file in packages)

    def _is_opened(self, path: str) -> bool:
        """Whether measured tests are known to read a file. A manifest or a setting has other readers too."""
        entity, coverage = self._state.entity(path), self._coverage
        if (entity and entity.reader) or path.rpartition("/")[2] in PYTEST_SETTINGS:
            return False
        opened = coverage.of([path]) & ~coverage.imports.get("", 0)
        return any(
            ran & opened for ran in (*(test.ran for test in coverage.tests), *coverage.imports.values())
        )

    def _add_readers(self, path: str) -> None:
        coverage, opened = self._coverage, self._coverage.of([path])
        self._add_those_that_ran(opened)
        for importer, ran in coverage.imports.items():
            if ran & opened:
                self._add_importers(importer, f"{path} is read when {importer} is imported")
        self._add_those_that_ran(coverage.differing & ~opened, WIDENED, _OUTDATED)
        for file in sorted(self._test_files):
            for name in self._unmeasured_in(file) if file in self._by_file else [file]:
                self._add(name, WIDENED, f"they were never measured, and may read {path}")
        self._add_those_that_may_run_anything()

    def symbol_changed(self, name: str, is_diff: bool) -> None:
        coverage, path, entity = self._coverage, names.file_of(name), self._state.entity(name)
        if is_conftest(path):
            self.file_changed(path)
        if entity is None or entity.kind != names.SYMBOL or path not in coverage.versions:
            return  # the graph's choice
        ran_it = coverage.of([name]) | coverage.blurred.get(path, 0)
        self._add_those_that_ran(ran_it)
        if entity.gone or entity.form not in ("function", "method"):
            members = coverage.within(f"{name}.")
            if entity.form == "field":  # it is at work wherever its class is, or it is read
                members = coverage.within(f"{name.rpartition('.')[0]}.") | coverage.of(
                    self._graph.dependents(name)
                )
            self._add_those_that_ran(members)
            if is_diff or entity.gone or not members:  # to name a class is to ask about its methods
                self._add_importers(path, f"{name} {'is gone' if entity.gone else 'is defined on import'}")
        elif name not in coverage.versions and path in self._test_files:
            self._add(path, GRAPH)
        elif name not in coverage.versions and entity.form == "method":
            self._add_for_new_method(name)
        for importer, ran in coverage.imports.items():
            if ran & ran_it:
                self._add_importers(importer or path, f"{name} runs when {importer or 'a file'} is imported")

    def _add_for_new_method(self, name: str) -> None:
        """It may override one, or be called by the language itself."""
        owner = name.rpartition(".")[0]
        for class_ in (owner, *self._graph.bases(owner)):
            self._add_those_that_ran(self._coverage.within(f"{class_}."), WIDENED, f"{name} is a new method")

    def add_what_coverage_missed(self, importers: Iterable[str], changed: set[str]) -> None:
        coverage = self._coverage
        paths = {names.file_of(name) for name in changed}
        is_measured = all(
            path in coverage.versions for path in paths if is_source(path) or self._is_outside(path)
        )
        outdated = coverage.differing & ~coverage.of(changed | paths)
        testing = facts.matching(self._state, None, ["tests"], paths, stale=True)
        once_ran_it = sorted(fact.subject for fact in testing)  # perhaps by an import that no scan sees
        for file in dict.fromkeys(self._test_files_among([*importers, *once_ran_it])):
            if file not in self._by_file or not is_measured:
                self._add(file, GRAPH)
                continue
            for test in self._by_file[file]:
                if test.ran & outdated:
                    self._add(without_parameters(test.id), WIDENED, _OUTDATED)
            for name in self._unmeasured_in(file):
                self._add(name, GRAPH)
        if paths - self._test_files:
            self._add_those_that_may_run_anything()

    def _add_those_that_may_run_anything(self) -> None:
        for test in self._coverage.tests:
            if test.spawns and test.id not in self._settled:
                self._add(
                    without_parameters(test.id),
                    WIDENED,
                    "coverage cannot follow all that they run, as in a subprocess",
                )
        if self._test_files.intersection(facts.once_measured_files(self._state)) - self._coverage.files:
            files, reason = self._test_files, "their coverage was lost; `kg run --coverage` measures it again"
        else:
            files = self._test_files.intersection(map(names.file_of, facts.spawners(self._state)))
            reason = "they were never measured, and may start a subprocess"
        for file in sorted(files):
            for name in self._unmeasured_in(file) if file in self._by_file else [file]:
                self._add(name, WIDENED, reason)

    def _is_outside(self, name: str) -> bool:
        entity = self._state.entity(name)
        return entity is not None and entity.kind == names.REFERENT

    def _unmeasured_in(self, file: str) -> Iterator[str]:
        """Tests that are new or were left out. The whole file stands for one whose id is not certain."""
        measured = {without_parameters(test.id) for test in self._by_file[file]}
        yield from sorted(measured & self._coverage.partly_measured)
        if not file.endswith(".py"):
            symbols = {symbol.name for symbol in self._state.symbols_in(file)}
            yield from sorted(set(filter(is_go_test, symbols)) - self._holders)
            yield from [file] if set(outermost_tests(symbols)) - self._holders else []
            return
        for symbol in self._state.symbols_in(file):
            *classes, last = symbol.name.partition("::")[2].split(".")
            if symbol.form == "class" and last.startswith("Test"):
                start = "::".join([file, *classes, last, ""])
                if any(start + name not in measured for name in self._inherited_tests(symbol.name)):
                    yield file
            if (
                symbol.form in ("class", *names.VALUE_FORMS)
                or not last.startswith("test")
                or symbol.name in self._holders
            ):
                continue
            if not self._state.fact(names.fact_id(symbol.name, "uses", "pytest.fixture")):
                is_plain = all(class_.startswith("Test") for class_ in classes)
                yield "::".join([file, *classes, last]) if is_plain else file

    def _inherited_tests(self, class_: str) -> Iterator[str]:
        for holder in (
            holder for base in self._graph.bases(class_) for holder in self._state.symbols_in(base)
        ):
            if holder.name in self._holders and holder.form == "method":
                yield holder.name.rpartition(".")[2]

    def chosen(self) -> list[AffectedTest]:
        """By basis. A whole file is left out if its tests are all chosen by coverage, one by one."""
        for (basis, reason), code in self._ran.items():
            for known in self._coverage.tests:
                if known.ran & code and not (basis == COVERAGE and known.id in self._settled):
                    self._add(without_parameters(known.id), basis, reason)

        def is_redundant(test: AffectedTest) -> bool:
            file = names.file_of(test.name)
            if file != test.name:
                return test.basis != COVERAGE and file in self._chosen
            ids = [without_parameters(known.id) for known in self._by_file.get(file, ())]
            ran = all(id_ in self._chosen and self._chosen[id_].basis == COVERAGE for id_ in ids)
            return bool(ids) and ran and not any(self._unmeasured_in(file))

        tests = [test for test in self._chosen.values() if not is_redundant(test)]
        return sorted(tests, key=lambda test: BASES.index(test.basis))


def reasons(tests: Sequence[AffectedTest]) -> list[str]:
    """Why the choice is wider than coverage or the graph would make it."""
    by_reason: dict[str, list[str]] = {}
    for test in tests:
        if test.reason:
            by_reason.setdefault(test.reason, []).append(test.name)
    return [
        f"{counted(len(chosen), 'test' if '::' in chosen[0] else 'test file')}: {reason}"
        for reason, chosen in sorted(by_reason.items(), key=lambda pair: -len(pair[1]))
    ]


def pytest_ids(workspace: Workspace, tests: Sequence[AffectedTest]) -> list[str]:
    """Each test once, since pytest would run one again that is named beside its file."""
    chosen = {test.name for test in tests if names.file_of(test.name).endswith(_PYTEST_FILES)}
    ids = {name for name in chosen if "::" not in name or names.file_of(name) not in chosen}
    if foreign := _outside_the_suite(workspace, {name for name in ids if "::" not in name}):
        count = counted(len(foreign), "test file")
        workspace.warn(f"Left out, as outside pytest's testpaths: {count}, such as {min(foreign)}.")
    return sorted(ids - foreign)


def _outside_the_suite(workspace: Workspace, files: set[str]) -> set[str]:
    """An example's tests may need other packages, and one file that cannot load stops the whole run."""
    root = workspace.root
    found = [
        path.replace(os.sep, "/")
        for folder in pytest_folders(root)
        for path in (glob.glob(folder, root_dir=root, recursive=True) if folder else [""])
    ]
    if not found or "" in found:
        return set()
    inside = tuple(f"{path.rstrip('/')}/" for path in found)
    ever_run = {fact.subject for fact in facts.matching(workspace.store, verbs=["tests"], stale=True)}
    return {file for file in files if not f"{file}/".startswith(inside)} - ever_run
