"""What a set of lines shows: the functions that ran, and the facts that were exercised."""

from collections.abc import Collection, Iterable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from kg.code_graph.traversal import reach
from kg.model import names
from kg.oracles.code import Code, Site
from kg.oracles.report import Lines
from kg.oracles.runners import is_test_file

_INDEX_FILES = ("__init__.py", "index.", "mod.rs", "lib.rs")  # they import in order to export


class Trace(NamedTuple):
    functions: frozenset[str]  # whose bodies ran
    sites: tuple[Site, ...]  # whose lines ran
    loaded: tuple[Site, ...]  # those of them that stand in top-level code


class Exercised(NamedTuple):
    id: str
    subject: str
    object: str


class Prover:
    def __init__(self, code: Code, entered: Lines, *, imports_apart: bool) -> None:
        self._code, self._entered, self._imports_apart = code, entered, imports_apart
        # Most tests run the very same lines of a file as some other test.
        self._trace_file = cache(self._trace_lines)
        self._sites_on = cache(self._find_sites)
        self._bodies_of = cache(self._find_bodies)
        self._crossed = cache(self._find_crossed)

    def trace(self, lines: Lines) -> Trace:
        traces = [self._trace_file(path, ran) for path, ran in lines.items()]
        return Trace(
            frozenset().union(*(trace.functions for trace in traces)),
            tuple(site for trace in traces for site in trace.sites),
            tuple(site for trace in traces for site in trace.loaded),
        )

    def _trace_lines(self, path: str, ran: int) -> Trace:
        file = self._code[path]
        bodies = file.in_bodies(ran, self._entered.get(path, 0), imports_apart=self._imports_apart)
        functions = {name: lines & bodies for name, lines in file.functions.items() if lines & bodies}
        sites = [site for name, lines in functions.items() for site in self._sites_on(name, lines)]
        loaded = []
        if file.ran_top_level(ran):
            top_level = ran & ~bodies & ~sum(file.functions[symbol.name] for symbol in file.one_liners)
            loaded = [site for some in file.sites.values() for site in some if site.lines & top_level]
        return Trace(frozenset(functions), tuple(sites), tuple(loaded))

    def _find_sites(self, function: str, lines: int) -> list[Site]:
        sites = self._code[names.file_of(function)].sites.get(function, ())
        return [site for site in sites if site.lines & lines]

    def ran_on_import(self, lines: Lines) -> set[str]:
        """The functions that an import ran. A one-line function shows only by a call of it."""
        trace = self.trace(lines)
        short = {symbol.name for path in lines for symbol in self._code[path].one_liners}

        def called(sites: Iterable[Site]) -> list[str]:
            return [name for site in sites for name in self._bodies_of(site.object) if name in short]

        found = reach(
            called((*trace.loaded, *trace.sites)),
            lambda name: called(self._code[names.file_of(name)].sites.get(name, ())),
        )
        return {*trace.functions, *found.distance}

    def exercised(self, trace: Trace) -> list[Exercised]:
        """A local call counts only if the callee's body ran too, so a mock proves nothing."""
        sites, functions = trace.sites, trace.functions
        if self._imports_apart:
            sites += trace.loaded
        elif trace.loaded:
            functions -= self._reached_from_top_level(trace)
            sites = tuple(site for site in sites if site.subject in functions)
        found = []
        for site in sites:
            if site.predicate == "uses":
                found.append(Exercised(site.id, site.subject, site.object))
            elif not functions.isdisjoint(self._bodies_of(site.object)):
                found.append(Exercised(site.id, site.subject, site.object))
                found += self._crossed(site.subject, site.object)
        return found

    def _reached_from_top_level(self, trace: Trace) -> set[str]:
        """Where imports are mixed in with tests, all that top-level code called may have run only for it."""
        called: dict[str, list[str]] = {}
        for site in trace.sites:
            called.setdefault(site.subject, []).extend(self._bodies_of(site.object))
        # In JavaScript a test is a callback, which counts as its file's top-level code.
        loaded = (s for s in trace.loaded if ".py" in s.subject or not is_test_file(s.subject))
        starts = [name for site in loaded for name in self._bodies_of(site.object)]
        return set(reach(starts, lambda name: called.get(name, ())).distance)

    def _find_bodies(self, callee: str) -> Collection[str]:
        """The functions of which one must run. For a class: its constructor, or without one any method."""
        symbol = self._code.symbol(callee) if "::" in callee else None
        if symbol is None or callee in self._code[names.file_of(callee)].functions:
            return [callee] if symbol else []
        methods: list[str] = []
        for class_ in reach([callee], self._code.state.bases_of).distance:
            own = [
                name for name in self._code[names.file_of(class_)].functions if name.startswith(f"{class_}.")
            ]
            if constructors := list(filter(names.is_constructor, own)):
                return constructors
            methods += own
        return methods

    def _find_crossed(self, caller: str, callee: str) -> list[Exercised]:
        """The import from the caller's file to the callee's, or the chain through packages' index files."""
        start, goal = names.file_of(caller), names.file_of(callee)

        def imported(path: str) -> Iterable[str]:
            passes_on = path == start or path.rpartition("/")[2].startswith(_INDEX_FILES)
            return sorted(self._code[path].imports) if passes_on else ()

        found = reach([start], imported)
        end = goal if goal in found else names.module(goal.rpartition("/")[0]).name
        chain = found.chain(end)
        return [Exercised(self._code[a].imports[b], a, b) for a, b in pairwise(chain)]
