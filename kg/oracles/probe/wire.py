"""What kg and the probe tell each other, as JSON."""

from __future__ import annotations

from typing import NamedTuple, TypedDict

MODULE = "_kg_probe"
WHEEL = "kg_probe-0-py3-none-any.whl"
PLAN = "plan.json"
RESULTS = "results"
RUNNING = ".running"  # the suffix of a result that is still to be written

# The parts of a file besides its functions.
WHOLE, REST = "*", ""

# How a step came about.
WRITTEN = "written"  # by a call that is written as one
IMPLIED = "implied"  # by an operator, a property, a loop or `await`, or from outside the checkout
INDIRECT = "indirect"  # through wrappers or outside code
OPENED = "opened"  # the target is a file, opened while the function that starts at `line` was running
NO_PATH = ""  # stands for all that is outside the checkout


class Step(NamedTuple):
    """One thing that ran: a line reached a function. A class that was instantiated has line 0."""

    path: str
    line: int
    target_path: str
    target_line: int
    target_name: str
    how: str


class WatchedFile(TypedDict):
    """A file on which settled tests rest, as it was when the plan was made."""

    digest: str
    parts: dict[str, str]  # as `parts_of` gives them
    texts: dict[str, list[int]]  # by part: the numbers of the premises that lie in it


class Plan(TypedDict):
    """What kg asks for. A plan for the agent's shell outlives edits, so it also says what they unsettle."""

    root: str
    traces: bool
    has_lapsed: bool
    settled: dict[str, str]  # tests that need no tracing, with their premises as deflated bits in base 64
    files: dict[str, WatchedFile]
    only: list[str] | None  # the tests and files to run, if not all
    leave_out: list[str]  # tests that `only` does not bring in with their file
    emptied: list[str] | None  # the path and qualified name of a function that is to do nothing


class TestResult(TypedDict, total=False):
    outcomes: list[str]  # such as "call passed"
    contexts: list[str]  # what it ran is in these; missing if it was not traced
    defined: str
    escapes: bool


class Measured(TypedDict):
    """What one process saw. A context is `test ID`, `fixture NUMBER` or `import PATH`."""

    steps: list[Step]
    contexts: dict[str, list[int]]
    tests: dict[str, TestResult]
    collected: list[str]
    emptied: bool
    problem: str


class Result(TypedDict):
    started: float
    status: int | None  # pytest's, unless only a coverage threshold failed it
    digests: dict[str, str]  # of the files that ran or were opened; "" for one written meanwhile
    processes: list[Measured]  # the first is pytest's own, and the rest are xdist's workers
