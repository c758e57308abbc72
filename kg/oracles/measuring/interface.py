"""What kg asks of a test runner, and what it must provide to be measured."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from kg.model.claims import Entity
from kg.oracles.code import Code
from kg.oracles.run import Run


@dataclass(frozen=True)
class Request:
    """One run of the user's command. Tests are named as in `Test.id`."""

    root: str
    cwd: str
    folder: str  # empty, and the runner's own until its results are read
    argv: Sequence[str]
    traces: bool = True  # if not, only verdicts are wanted
    settled: Collection[str] = ()  # tests whose proof stands, and which need not be traced
    has_lapsed: bool = True  # if not, what imports run is known too
    only: Collection[str] | None = None  # the tests and whole files to run, if not all
    leave_out: Collection[str] = ()  # tests that need not run although their file is in `only`
    emptied: Entity | None = None  # a function that is to do nothing, in memory only


class Launch(NamedTuple):
    argv: Sequence[str]
    env: Mapping[str, str]  # added to kg's own environment


class Runner(Protocol):
    name: str  # the subject of its `executes` facts
    needs: str  # what measuring takes, said when a run left no results

    def claims(self, folder: str, argv: Sequence[str]) -> bool:
        """Whether the command, given in this folder, starts this runner."""

    def launch(self, request: Request) -> Launch:
        """The command that does what is asked. Files may be written only to the request's folder."""

    def read(self, request: Request) -> Run | None:
        """What the command's processes left, or None. kg adds its status, and what changed meanwhile."""

    def tests_in(self, root: str, code: Code) -> Iterable[str]:
        """The symbols, or else the files, that the scan takes for this runner's tests."""

    def can_empty(self, function: Entity) -> bool:
        """Whether `Request.emptied` may be this function."""
