"""A run in the tree's own names: what `kg run` and `kg results` both hand over to be recorded."""

from dataclasses import dataclass, field

from kg.oracles.report import FAILED, FLAKY, PASSED, Lines
from kg.scan import registry
from kg.scan.tree import is_run_product


@dataclass
class Test:
    id: str  # `path::Class::name[parameters]`, or the report's own words if its file was not found
    verdict: str
    file: str = ""
    defined: str = ""  # the symbol that holds its text, where the id does not name it
    lines: Lines = field(default_factory=dict)
    spawns: bool = False  # it may have run the project's code unmeasured, as in another process

    @property
    def is_red(self) -> bool:
        return self.verdict in (FAILED, FLAKY)


@dataclass
class Run:
    runner: str
    tests: dict[str, Test] = field(default_factory=dict)
    pooled: Lines = field(default_factory=dict)  # coverage with no per-test detail
    at_import: dict[str, Lines] = field(default_factory=dict)  # by the file imported; "" if not known
    entered: Lines = field(default_factory=dict)
    collected: set[str] = field(default_factory=set)  # each parametrised test's cases, run or not
    imports_apart: bool = False  # no test's lines hold what an import ran
    whole_tree: bool = False  # every Python file was measured, so one with no lines was never loaded
    exited_green: bool | None = None
    outdated: set[str] = field(default_factory=set)  # files that are no longer as they were when they ran
    ci: str = ""

    def speaks_of_today(self, test: Test) -> bool:
        """Whether all the code that a test may have run is still as it was."""
        return self.outdated.isdisjoint([test.file, *test.lines]) if test.lines else not self.outdated

    @property
    def is_green(self) -> bool:
        if self.exited_green is False or any(test.is_red for test in self.tests.values()):
            return False
        return bool(self.exited_green) or any(test.verdict == PASSED for test in self.tests.values())


def is_source(path: str) -> bool:
    return registry.is_language(registry.reader_for(path)) and not is_run_product(path)


def without_parameters(test_id: str) -> str:
    path, joint, name = test_id.partition("::")
    return path + joint + (name.partition("[")[0].partition("@")[0] if path.endswith(".py") else name)
