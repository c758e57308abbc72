"""What any report says, whatever its format: verdicts, and the lines that ran."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from kg.checkout.text import Unreadable
from kg.model import limits

PASSED = "passed"
FAILED = "failed"
SKIPPED = "skipped"  # also a test that is expected to fail
FLAKY = "flaky"
VERDICTS = (PASSED, FAILED, FLAKY, SKIPPED)

# By path, a set of line numbers as the bits of an integer: a suite has millions of them.
Lines = dict[str, int]


class Case(NamedTuple):
    """A test as its report names it."""

    name: str
    verdict: str
    group: str = ""  # a dotted class, a Go package or a suite's title
    file: str = ""


class Report(NamedTuple):
    runner: str = ""
    cases: Sequence[Case] = ()
    contexts: Mapping[str, Lines] = {}  # the lines that ran, by the report's label for what ran them
    statements: Mapping[str, int] = {}  # where statements start, if only those lines are reported
    entered: Mapping[str, int] = {}  # the first lines of the functions that were called
    roots: Sequence[str] = ()  # folders that relative paths may start from
    made_at: float | None = None  # only if the report gives its time beyond doubt
    functions: Mapping[str, Mapping[int, str]] = {}  # by path and first line, the names that it gives


def combined(first: str | None, second: str) -> str:
    """The verdict of a test that is reported twice."""
    if first in (None, second, SKIPPED):
        return second
    return first if first and second == SKIPPED else FLAKY


def add_lines(lines: Lines, more: Mapping[str, int]) -> None:
    for path, bits in more.items():
        lines[path] = lines.get(path, 0) | bits


def line_number(text: object) -> int:
    digits = str(text).strip()
    if not (digits.isascii() and digits.isdigit()) or len(digits) > 9 or int(digits) > limits.REPORTED_LINE:
        raise Unreadable(f"{digits[:40]!r} is not a line number from 0 to {limits.REPORTED_LINE:,}")
    return int(digits)


def was_hit(count: str | None) -> bool:
    try:
        return float(count or "") > 0
    except ValueError:
        raise Unreadable(f"{(count or '')[:40]!r} is not a count of hits") from None


def moment(text: object) -> float | None:
    """An ISO time. Without an offset it could be any zone's, and so tells nothing."""
    try:
        parsed = datetime.fromisoformat(str(text))
        return parsed.timestamp() + (not parsed.microsecond) if parsed.tzinfo else None
    except (ValueError, OverflowError):
        return None
