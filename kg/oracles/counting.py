"""Which calls ran, where a runner counts how often each part of a line ran and each function was entered."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import cache
from itertools import pairwise
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from kg.code_graph.traversal import reach
from kg.model import names
from kg.model.bits import numbers_in, span, union
from kg.model.test_names import is_go_test, titles_of
from kg.oracles.code import Code, FileCode, Site
from kg.oracles.run import Counts, Trace
from kg.oracles.runners import is_test_file
from kg.oracles.stand_ins import StandIns, short_name

if TYPE_CHECKING:
    from kg.oracles.places import Place, Places

_ANY_CALL = r"[\w$]+(?=\s*\()|(?<=<)[A-Z]"
_CALLED_OR_READ = r"(?<![\w$])[\w$]+(?=\s*\()|(?<=[^.]\.)[\w$]+|(?<=^\.)[\w$]+"
_KEY = r"(?<![\w$])[\w$]+(?=:)"
_PANIC = r"\b(panic|recover)\(|\.Panics\w*\("
_EXCEPTION = r"\b(throw|throws|rejects|toThrow\w*|allSettled)\b|(?<=\.)catch\b"
_NO_STATEMENT = re.compile(r"\s*\{?\s*(//.*)?")


class _Reached(NamedTuple):
    site: Site
    line: int
    surely: int  # times, unless an exception came first
    at_most: int


class CallCounter:
    def __init__(self, code: Code, bodies_of: Callable[[str], Collection[str]]) -> None:
        self._code, self._bodies_of = code, bodies_of
        self._stand_ins = StandIns(code)
        self._reached = cache(self._find_reached)
        self._entries = cache(self._find_entries)
        self._throws = cache(self._find_throws)
        self._columns = cache(self._find_columns)
        self._places = cache(self._find_places)
        self._loose = cache(self._find_loose)
        self._loose_on = cache(self._find_loose_on)
        self._lines_of = cache(self._find_lines)

    def sites_that_ran(self, trace: Trace, functions: Collection[str]) -> list[Site]:
        """A place may count as run although an exception came first, or a mock took the call.

        So a call of a function is sure only if its other calls cannot account for all of its entries.
        Where there is a sign of either, nothing uncounted may have entered the function.
        """
        # Code that the scan did not read is as unknown as a dependency's.
        counted = [each for each in trace.counts if self._is_read(each.path)]
        if not counted:
            return []
        has_thrown = any(map(self._throws, counted)) or any(map(self._may_recover, functions))
        entries: Counter[str] = Counter()
        expected: Counter[str] = Counter()
        own: Counter[Site] = Counter()
        for counts in counted:
            reached = self._reached(counts)
            if has_thrown and counts.path.endswith(".go"):
                reached = _first_of_each_block(counts, self._code[counts.path], reached)
            entries.update(self._entries(counts))
            for each in reached:
                own[each.site] += each.surely
            # A call in a test block is a site of both the test and the file.
            for (callee, _), number in {(e.site.object, e.line): e.at_most for e in reached}.items():
                expected[self._entered_by(callee)] += number
        loose = set().union(*map(self._loose, counted))
        methods = Counter(short_name(name) for name in functions if "." in name.partition("::")[2])
        loaded = frozenset(trace.loaded)

        def is_sure(site: Site, times: int) -> bool:
            body, name = self._entered_by(site.object), short_name(site.object)
            if body in entries and entries[body] <= expected[body] - times:
                return False
            if names.file_of(site.subject).endswith(".go"):  # where the scan binds a call, the compiler does
                return True
            may_be_taken = self._stand_ins.may_take(site, loaded)
            if site.predicate == "uses":
                return not (may_be_taken or has_thrown)
            # Two methods of one name may be an override and its base.
            if may_be_taken or has_thrown or methods[name] > 1:
                return 0 < entries[body] <= expected[body] and loose.isdisjoint((site.object, name))
            return True

        return [site for site, times in own.items() if times and is_sure(site, times)]

    def _is_read(self, path: str) -> bool:
        return bool(self._code[path].symbols or self._code[path].every_site)

    def _entered_by(self, callee: str) -> str:
        """The callee, or for a class its constructor."""
        bodies = list(self._bodies_of(callee))
        return bodies[0] if len(bodies) == 1 and names.is_constructor(bodies[0]) else callee

    def _find_entries(self, counts: Counts) -> dict[str, int]:
        """The first entry in a function's lines is its own, unless it is that of a closure in its body."""
        file, entries = self._code[counts.path], {}
        for entry in reversed(counts.entries):
            owner = file.owner_at(entry.line)
            is_closure = (
                owner in file.functions
                and not counts.path.endswith(".go")
                and self._places(counts.path).is_in_closure(
                    entry.line, entry.column, file.symbols[owner].line
                )
            )
            entries[owner] = 0 if is_closure else entry.times
        return entries

    def _find_loose(self, counts: Counts) -> set[str]:
        """The functions that this code may have entered by no counted call, by their full or short names."""
        if counts.path.endswith(".go"):
            return set()
        file = self._code[counts.path]
        lines = self._lines_of(counts)
        # What a file's other code took hold of, it may have kept for later.
        tests = (own for name, own in file.functions.items() if titles_of(name.partition("::")[2]))
        wider = lines | span(1, len(file.source)) & ~union(tests)
        mentioned = (site.object for site in file.mentions if site.lines & wider)
        loose = {name for name in mentioned if name in self._bodies_of(name)}  # a class may be only a type
        for line in numbers_in(wider if is_test_file(counts.path) else lines):
            loose.update(self._loose_on(counts.path, line))
        return loose

    def _find_loose_on(self, path: str, line: int) -> list[str]:
        """The names that a line calls or reads from an object, where the scan found no call."""
        file = self._code[path]
        known = {short_name(site.object) for site in file.sites_at(line)}
        known |= {short_name(name) for name, each in file.symbols.items() if each.line == line}
        pattern = f"{_CALLED_OR_READ}|{_KEY}" if is_test_file(path) else _CALLED_OR_READ
        return [place.text for place in self._places(path).find(line, pattern) if place.text not in known]

    def _find_places(self, path: str) -> "Places":
        from kg.oracles.places import Places  # slow to load, and no Python run needs it

        return Places(path, self._code[path].source)

    def _find_lines(self, counts: Counts) -> int:
        steps = counts.steps
        lines = union(span(step.line, after.line) for step, after in pairwise(steps) if step.times)
        if steps and steps[-1].times:
            lines |= span(steps[-1].line, len(self._code[counts.path].source))
        return lines

    def _find_throws(self, counts: Counts) -> bool:
        """Whether code ran that raises, handles or expects an exception."""
        file, sign = self._code[counts.path], _PANIC if counts.path.endswith(".go") else _EXCEPTION
        for line in numbers_in(self._lines_of(counts)):
            if re.search(f"{sign}|catch", file.line(line)):
                places = self._places(counts.path)
                signs = [
                    *((line, each.column) for each in places.find(line, sign)),
                    *places.catch_blocks(line),
                ]
                if any(_times_at(counts, *each) for each in signs):
                    return True
        return False

    def _may_recover(self, function: str) -> bool:
        """Whether a Go test, or a helper that it calls, expects a panic."""

        def helpers(name: str) -> Iterator[str]:
            callees = (site.object for site in self._code[names.file_of(name)].sites.get(name, ()))
            return (callee for callee in callees if "_test.go::" in callee)

        found = reach([function], helpers).distance if is_go_test(function) else ()
        return any(re.search(_PANIC, self._code[names.file_of(name)].own_text(name)) for name in found)

    def _find_reached(self, counts: Counts) -> list[_Reached]:
        file, lines = self._code[counts.path], self._lines_of(counts)

        def reached(site: Site) -> Iterator[_Reached]:
            for line in numbers_in(site.lines & lines):
                columns, are_its_own = self._columns(counts.path, line, site.object)
                each = [_times_at(counts, line, column.column) for column in columns]
                sure = [times * column.is_sure for times, column in zip(each, columns, strict=True)]
                if any(each):
                    surely, at_most = (sum(sure), sum(each)) if are_its_own else (min(sure), max(each))
                    yield _Reached(site, line, surely, surely if counts.path.endswith(".go") else at_most)

        return [each for site in file.every_site if site.lines & lines for each in reached(site)]

    def _find_columns(self, path: str, line: int, callee: str) -> tuple[list["Place"], bool]:
        """Where a line calls a callee, and True; or, if that cannot be told, where it may."""
        file, name, places = self._code[path], re.escape(short_name(callee)), self._places(path)
        named = list(places.find(line, rf"(?<![\w$]){name}(?=\s*[(<`\[]|\?\.\()|(?<=<){name}\b"))
        namesakes = {
            site.object for site in file.sites_at(line) if short_name(site.object) == short_name(callee)
        }
        return named or list(places.find(line, _ANY_CALL)), bool(named) and len(namesakes) == 1


def _times_at(counts: Counts, line: int, column: int) -> int:
    found = bisect_right(counts.steps, (line, column, inf))
    return counts.steps[found - 1].times if found else 0


def _first_of_each_block(counts: Counts, file: FileCode, reached: list[_Reached]) -> list[_Reached]:
    """Go counts a block as it starts, and no call that a test file makes. So any later line is in doubt."""
    first = set()
    for line, column, _ in (step for step in counts.steps if step.times):
        text = file.line(line).encode()[column:].decode(errors="replace")
        while _NO_STATEMENT.fullmatch(text) and line < len(file.source):
            line += 1
            text = file.line(line)
        first.add(line)
    return [each for each in reached if each.line in first]
