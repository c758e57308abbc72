"""What a trace shows: the functions that ran, and the facts that were exercised."""

import re
from collections.abc import Collection, Iterable, Set
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

from kg.code_graph.traversal import reach
from kg.model import names
from kg.model.bits import bits_of, numbers_in
from kg.oracles import statements
from kg.oracles.code import Code, Site, is_index
from kg.oracles.counting import CallCounter
from kg.oracles.probe.wire import INDIRECT, WRITTEN
from kg.oracles.report import Lines
from kg.oracles.run import Call, Function, Trace
from kg.oracles.runners import is_test_file, is_test_support

_WRITTEN_CALL = re.compile(r"[\w\])]\(")


class Shown(NamedTuple):
    functions: frozenset[str]  # whose bodies ran
    files: frozenset[str]  # those that were read, or whose top-level code ran
    facts: frozenset[str]  # ids, which `Prover.facts` explains


class Exercised(NamedTuple):
    subject: str
    object: str
    is_scanned: bool = True  # if not, it is a call that only the run saw


class _Lines(NamedTuple):
    functions: frozenset[str]
    sites: tuple[Site, ...]  # whose lines ran
    loaded: tuple[Site, ...]  # those of them that stand in top-level code


class Prover:
    def __init__(self, code: Code, first_lines: Lines, *, imports_apart: bool) -> None:
        self.facts: dict[str, Exercised] = {}
        self._code, self._first_lines, self._imports_apart = code, first_lines, imports_apart
        # Most tests run the very same calls and lines as some other test.
        self._read_file = cache(self._read_lines)
        self._sites_on = cache(self._find_sites)
        self._bodies_of = cache(self._find_bodies)
        self._crossed = cache(self._find_crossed)
        self._owner_of = cache(self._find_owner)
        self._proved_by = cache(self._find_proved)
        self._counter = CallCounter(code, self._bodies_of)

    def show(self, trace: Trace) -> Shown:
        owners = set(map(self._owner_of, trace.entered)) - {""}
        functions = {name for name in owners if "::" in name}
        files = {*trace.opened, *(owners - functions)}
        facts = set(chain.from_iterable(map(self._proved_by, trace.calls)))
        facts.update(self._reaching(self._counter.sites_that_ran(trace, functions), functions))
        if trace.lines:
            lines = self._read(trace)
            lines = lines._replace(functions=lines.functions | functions)
            functions |= lines.functions
            files.update(path for path, ran in trace.lines.items() if self._code[path].ran_top_level(ran))
            facts.update(self._proved_by_lines(lines))
        return Shown(frozenset(functions), frozenset(files), frozenset(facts))

    def ran_on_import(self, trace: Trace) -> set[str]:
        """The functions that an import ran. In lines, a one-line function shows only by a call of it."""
        lines = self._read(trace)
        short = {symbol.name for path in trace.lines for symbol in self._code[path].one_liners}

        def called(sites: Iterable[Site]) -> list[str]:
            return [name for site in sites for name in self._bodies_of(site.object) if name in short]

        found = reach(
            called((*lines.loaded, *lines.sites)),
            lambda name: called(self._code[names.file_of(name)].sites.get(name, ())),
        )
        return {*self.show(trace).functions, *found.distance}

    def _find_owner(self, function: Function) -> str:
        """The scanned function whose text ran, or for top-level code its file. A class body is neither."""
        if function.path not in self._code.hashes or not function.line:
            return ""
        file = self._code[function.path]
        owner = file.starting_at(function.line, function.name) or file.owner_at(function.line)
        if owner in file.functions and function.name != "<module>":
            return owner
        is_class_body = owner in file.symbols and names.last_part(file.symbols[owner].ref) == function.name
        return "" if is_class_body else function.path

    def _exercised(self, sites: Iterable[Site]) -> list[str]:
        ids = []
        for site in sites:
            self.facts[site.id] = Exercised(site.subject, site.object)
            ids += [site.id, *(self._crossed(site.subject, site.object) if site.predicate == "calls" else ())]
        return ids

    def _find_proved(self, call: Call) -> Collection[str]:
        if call.path not in self._code.hashes:
            return ()
        file, callee = self._code[call.path], call.callee
        here = file.sites_at(call.line)
        if not callee.path:
            return self._exercised(self._outside_calls(call, here))
        if callee.path not in self._code.hashes:
            return ()
        target = self._code[callee.path]
        name = (
            target.starting_at(callee.line, callee.name) if callee.line else f"{callee.path}::{callee.name}"
        )
        if name not in target.symbols or (callee.line and name not in target.functions):
            return ()
        if call.how == INDIRECT and callee.line >= target.symbols[name].line:
            return ()  # with no decorator, nothing stands between a call and its function
        if callee.name in ("__init__", "__new__") and callee.name not in file.line(call.line):
            return ()  # it is a call of the class, which the trace has too
        if not callee.line and re.search(r"__(init|new)__\(", file.line(call.line)):
            return ()
        if scanned := [site for site in here if site.object == name]:
            return self._exercised(scanned)
        return self._unscanned(file.owner_at(call.line), name) if call.how == WRITTEN else ()

    def _outside_calls(self, call: Call, here: list[Site]) -> list[Site]:
        """The outside names on a line that a call reached: by its name, or as the line's only call."""
        uses = [site for site in here if site.predicate == "uses"]
        packages = [site for site in uses if names.is_package(site.object)]
        if len(_WRITTEN_CALL.findall(self._code[call.path].line(call.line))) == 1:
            return uses
        named = [site for site in uses if site.object.rpartition(".")[2] == call.callee.name]
        if len(named) != 1:
            return []
        top = named[0].object.partition(".")[0]
        return named + [site for site in packages if site.object == names.package("pypi", top).name]

    def _unscanned(self, caller: str, callee: str) -> Collection[str]:
        """An override or a callback. What a test hands to the product is no fact of the product."""
        id_ = names.fact_id(caller, "calls", callee)
        if scanned := [
            site for site in self._code[names.file_of(caller)].sites.get(caller, ()) if site.id == id_
        ]:
            return self._exercised(scanned)
        if is_test_support(names.file_of(callee)) and not is_test_support(names.file_of(caller)):
            return ()
        self.facts[id_] = Exercised(caller, callee, is_scanned=False)
        return [id_]

    def _read(self, trace: Trace) -> _Lines:
        first_lines: Lines = {}
        for function in trace.entered if trace.lines else ():
            first_lines[function.path] = first_lines.get(function.path, 0) | bits_of([function.line])
        files = [
            self._read_file(path, ran, first_lines.get(path, 0) | self._first_lines.get(path, 0))
            for path, ran in trace.lines.items()
        ]
        return _Lines(
            frozenset().union(*(file.functions for file in files)),
            tuple(site for file in files for site in file.sites),
            tuple(site for file in files for site in file.loaded),
        )

    def _read_lines(self, path: str, ran: int, first_lines: int) -> _Lines:
        file = self._code[path]
        bodies = file.in_bodies(ran, first_lines, imports_apart=self._imports_apart)
        functions = {name: lines & bodies for name, lines in file.functions.items() if lines & bodies}
        sites = [site for name, lines in functions.items() for site in self._sites_on(name, lines)]
        loaded = []
        if file.ran_top_level(ran):
            top_level = ran & ~bodies & ~sum(file.functions[symbol.name] for symbol in file.one_liners)
            loaded = [site for site in file.every_site if site.lines & top_level]
        return _Lines(frozenset(functions), tuple(sites), tuple(loaded))

    def _find_sites(self, function: str, lines: int) -> list[Site]:
        """Those that cannot have been passed over on a line that ran."""
        file = self._code[names.file_of(function)]
        return [
            site
            for site in file.sites.get(function, ())
            if any(
                statements.surely_calls(file.path, file.line(number), site.object)
                for number in numbers_in(site.lines & lines)
            )
        ]

    def _proved_by_lines(self, lines: _Lines) -> list[str]:
        sites, functions = lines.sites, lines.functions
        if self._imports_apart:
            sites += lines.loaded
        elif lines.loaded:
            functions -= self._reached_from_top_level(lines)
            sites = tuple(site for site in sites if site.subject in functions)
        return self._reaching(sites, functions)

    def _reaching(self, sites: Iterable[Site], functions: Set[str]) -> list[str]:
        """A local call counts only if the callee's body ran too, so a mock proves nothing."""
        return self._exercised(
            site
            for site in sites
            if site.predicate == "uses" or not functions.isdisjoint(self._bodies_of(site.object))
        )

    def _reached_from_top_level(self, lines: _Lines) -> set[str]:
        """Where imports are mixed in with tests, all that top-level code called may have run only for it."""
        called: dict[str, list[str]] = {}
        for site in lines.sites:
            called.setdefault(site.subject, []).extend(self._bodies_of(site.object))
        # In JavaScript a test is a callback, which counts as its file's top-level code.
        loaded = (s for s in lines.loaded if ".py" in s.subject or not is_test_file(s.subject))
        starts = [name for site in loaded for name in self._bodies_of(site.object)]
        return set(reach(starts, lambda name: called.get(name, ())).distance)

    def _find_bodies(self, callee: str) -> Collection[str]:
        """The functions of which one must run. For a class: its constructor, or without one any method."""
        symbol = self._code.symbol(callee) if "::" in callee else None
        if symbol is None or callee in self._code[names.file_of(callee)].functions:
            return [callee] if symbol else []
        methods: list[str] = []
        for class_ in reach([callee], self._code.bases_of).distance:
            own = [
                name for name in self._code[names.file_of(class_)].functions if name.startswith(f"{class_}.")
            ]
            if constructors := list(filter(names.is_constructor, own)):
                return constructors
            methods += own
        return methods

    def _find_crossed(self, caller: str, callee: str) -> list[str]:
        """The import from the caller's file to the callee's, or the chain through packages' index files."""
        start, goal = names.file_of(caller), names.file_of(callee)

        def imported(path: str) -> Iterable[str]:
            passes_on = path == start or is_index(path)
            return sorted(self._code[path].imports) if passes_on else ()

        found = reach([start], imported)
        end = goal if goal in found else names.module(goal.rpartition("/")[0]).name
        crossed = {self._code[a].imports[b]: Exercised(a, b) for a, b in pairwise(found.chain(end))}
        self.facts |= crossed
        return list(crossed)
