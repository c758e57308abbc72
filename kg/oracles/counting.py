"""Which calls ran, where a runner counts how often each part of a line ran and each function was entered."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache
from itertools import pairwise
from math import inf
from typing import NamedTuple

from kg.model.bits import numbers_in, span, union
from kg.oracles.code import Code, Site
from kg.oracles.run import Counts

_ANY_CALL = r"[\w$]+(?=\s*\()|(?<=<)[A-Z]"
_PANIC = re.compile(r"\b(panic|recover)\(")


class _Reached(NamedTuple):
    site: Site
    line: int
    times: int


class CallCounter:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._reached = cache(self._find_reached)
        self._panics = cache(self._find_panics)
        self._columns = cache(self._find_columns)

    def sites_that_ran(self, counted: Collection[Counts]) -> list[Site]:
        """A place may count as run although an exception came first, or a mock took the call.

        So a call of a function is sure only if its other calls cannot account for all of its entries.
        """
        entries: Counter[str] = Counter()
        expected: Counter[str] = Counter()
        times: Counter[Site] = Counter()
        has_panicked = any(map(self._panics, counted))
        for counts in counted:
            file, reached = self._code[counts.path], self._reached(counts)
            if has_panicked:
                reached = _first_of_each_block(counts, reached)
            # The first entry in a function's lines is its own.
            entries.update({file.owner_at(entry.line): entry.times for entry in reversed(counts.entries)})
            for each in reached:
                times[each.site] += each.times
            # A call in a test block is a site of both the test and the file.
            for (callee, _), number in {
                (each.site.object, each.line): each.times for each in reached
            }.items():
                expected[callee] += number
        return [
            site
            for site, own in times.items()
            if site.object not in entries or entries[site.object] > expected[site.object] - own
        ]

    def _lines_of(self, counts: Counts) -> int:
        steps = counts.steps
        lines = union(span(step.line, after.line) for step, after in pairwise(steps) if step.times)
        if steps and steps[-1].times:
            lines |= span(steps[-1].line, len(self._code[counts.path].source))
        return lines

    def _find_panics(self, counts: Counts) -> bool:
        lines = numbers_in(self._lines_of(counts)) if counts.path.endswith(".go") else ()
        return any(_PANIC.search(self._code[counts.path].line(number)) for number in lines)

    def _find_reached(self, counts: Counts) -> list[_Reached]:
        file, steps, lines = self._code[counts.path], counts.steps, self._lines_of(counts)

        def times_at(line: int, column: int) -> int:
            found = bisect_right(steps, (line, column, inf))
            return steps[found - 1].times if found else 0

        def reached(site: Site) -> Iterator[_Reached]:
            for line in numbers_in(site.lines & lines):
                columns, are_its_own = self._columns(counts.path, line, site.object)
                each = [times_at(line, column) for column in columns]
                if times := sum(each) if are_its_own else min(each, default=0):
                    yield _Reached(site, line, times)

        return [each for site in file.every_site if site.lines & lines for each in reached(site)]

    def _find_columns(self, path: str, line: int, callee: str) -> tuple[list[int], bool]:
        """Where a line calls a callee, and True; or, if that cannot be told, where it may."""
        file, name = self._code[path], _short(callee)
        text = file.line(line)
        named = rf"(?<![\w$]){re.escape(name)}(?=\s*[(<`\[]|\?\.\()|(?<=<){re.escape(name)}\b"
        starts = [found.start() for found in re.finditer(named, text)]
        namesakes = {site.object for site in file.sites_at(line) if _short(site.object) == name}
        are_its_own = bool(starts) and len(namesakes) == 1
        starts = starts or [found.start() for found in re.finditer(_ANY_CALL, text)]
        if not path.endswith(".go"):
            return [len(text[:start].encode("utf-16-le")) // 2 for start in starts], are_its_own
        # Go counts whole statements, and its columns are bytes.
        before = file.line(line - 1).partition("//")[0].rstrip()[-2:]
        sure = [start for start in starts if not re.search(r"&&|\|\|", before + text[:start])]
        return [len(text[:at].encode()) for at in sure if are_its_own or sure == starts], are_its_own


def _first_of_each_block(counts: Counts, reached: list[_Reached]) -> list[_Reached]:
    """Go counts a block as it starts, and no call that a test file makes. So any later line is in doubt."""
    first: dict[int, int] = {}
    starts = [step.line for step in counts.steps if step.times]
    for line in sorted(each.line for each in reached):
        first.setdefault(bisect_right(starts, line), line)
    return [each for each in reached if each.line in first.values()]


def _short(callee: str) -> str:
    return re.split(r"[.:/]", callee)[-1]
