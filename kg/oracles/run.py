"""The one record of a run, in the tree's own names: every runner and every report is read into it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from kg.oracles.probe.wire import WRITTEN
from kg.oracles.report import FAILED, FLAKY, PASSED, Lines, add_lines, combined
from kg.scan import registry
from kg.scan.tree import is_run_product


# Tests share these two, and sets compare them by identity: make each once, as `functools.cache` does.
@dataclass(frozen=True, eq=False)
class Function:
    """A function that was entered, by the line on which it starts. Its path is "" outside the tree."""

    path: str
    line: int  # 0 for a class that was instantiated, whose name is then qualified
    name: str = ""  # where given, it tells the function from one that is nested in it


_function_at = cache(Function)


@dataclass(frozen=True, eq=False)
class Call:
    path: str
    line: int
    callee: Function
    how: str = WRITTEN  # or IMPLIED or INDIRECT, which prove a scanned call and add none


class Step(NamedTuple):
    """The code from this place up to the next step ran so many times."""

    line: int
    column: int  # from 0, in the runner's own unit
    times: int


class Entry(NamedTuple):
    """A function, or a block of one, that starts on this line was entered so many times."""

    line: int
    times: int
    column: int = 0


class Counts(NamedTuple):
    path: str
    steps: tuple[Step, ...]
    entries: tuple[Entry, ...]


@dataclass
class Trace:
    """What a test, or an import, ran. A runner gives `calls` if it can see them, else `counts` or `lines`."""

    lines: Lines = field(default_factory=dict)
    entered: set[Function] = field(default_factory=set)
    calls: set[Call] = field(default_factory=set)
    opened: set[str] = field(default_factory=set)  # the files that it read
    counts: list[Counts] = field(default_factory=list)
    loaded: set[str] = field(default_factory=set)  # by a test file, perhaps in ways that no scan sees

    def count(self, counts: Counts) -> None:
        self.counts.append(counts)
        self.entered.update(_function_at(counts.path, entry.line) for entry in counts.entries)

    def add(self, other: "Trace") -> None:
        add_lines(self.lines, other.lines)
        self.entered |= other.entered
        self.calls |= other.calls
        self.opened |= other.opened
        self.counts = [*self.counts, *other.counts]
        self.loaded |= other.loaded

    @property
    def paths(self) -> set[str]:
        return {*self.lines, *self.opened, *(function.path for function in self.entered)}


@dataclass
class Test:
    id: str  # `path::Class::name[parameters]`, or the report's own words if its file was not found
    verdict: str
    file: str = ""
    defined: str = ""  # the symbol that holds its text, where the id does not name it
    trace: Trace | None = None  # None if it was not measured
    spawns: bool = False  # it may have run the project's code unmeasured, as in another process

    @property
    def is_red(self) -> bool:
        return self.verdict in (FAILED, FLAKY)


@dataclass
class Run:
    runner: str
    tests: dict[str, Test] = field(default_factory=dict)
    pooled: Lines = field(default_factory=dict)  # coverage with no per-test detail
    at_import: dict[str, Trace] = field(default_factory=dict)  # by the file imported; "" if not known
    first_lines: Lines = field(default_factory=dict)  # of the functions that a report says were called
    collected: set[str] = field(default_factory=set)  # the tests that the runner found, run or not
    imports_apart: bool = False  # no test's trace holds what an import ran
    whole_tree: bool = False  # every Python file was measured, so one with no trace was never loaded
    exited_green: bool | None = None
    excuses_status: bool = False  # the command may have failed for its coverage threshold alone
    outdated: set[str] = field(default_factory=set)  # files that are no longer as they were when they ran
    emptied: bool = False  # the function that was to be emptied was, and was loaded so
    problems: list[str] = field(default_factory=list)  # what kept it from measuring, each to follow "since"
    notes: list[str] = field(default_factory=list)
    ci: str = ""

    def add_tests(self, tests: Iterable[Test]) -> None:
        """A test that is reported twice has one verdict, and all that it ran."""
        for test in tests:
            known = self.tests.setdefault(test.id, test)
            if known is not test:
                known.verdict = combined(known.verdict, test.verdict)
                known.spawns |= test.spawns
                if known.trace and test.trace:
                    known.trace.add(test.trace)
                known.trace = known.trace or test.trace

    def speaks_of_today(self, test: Test) -> bool:
        """Whether all the code that a test may have run is still as it was."""
        if not self.outdated:
            return True
        return test.trace is not None and self.outdated.isdisjoint([test.file, *test.trace.paths])

    @property
    def has_red(self) -> bool:
        return any(test.is_red for test in self.tests.values())

    @property
    def is_green(self) -> bool:
        if self.exited_green is False or self.has_red:
            return False
        return bool(self.exited_green) or any(test.verdict == PASSED for test in self.tests.values())

    @property
    def failed_unseen(self) -> bool:
        """The command failed, and no test owns the failure: any of those that seem to pass may."""
        return self.exited_green is False and not self.has_red


def is_source(path: str) -> bool:
    return registry.is_code(path) and not is_run_product(path)


def without_parameters(test_id: str) -> str:
    path, joint, name = test_id.partition("::")
    return path + joint + (name.partition("[")[0].partition("@")[0] if path.endswith(".py") else name)
