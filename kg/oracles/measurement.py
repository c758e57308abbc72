"""What each test of a run ran and rested on, in the scanned code's names."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from kg.model import names
from kg.model.bits import bits_of, union
from kg.model.test_names import outermost_tests
from kg.oracles.code import Code
from kg.oracles.footprints import Footprints, Known
from kg.oracles.premises import Premises
from kg.oracles.proof import Prover, Shown
from kg.oracles.report import Lines
from kg.oracles.run import Run, Test, Trace, is_source, without_parameters
from kg.oracles.runners import is_test_support


class Measurement:
    """A run's traces, turned into what each test ran, showed and rested on.

    Sets of code are bits, as `Footprints` numbers them. Tests that were not measured are in no table.
    """

    def __init__(self, run: Run, code: Code, footprints: Footprints, known: dict[str, Known]) -> None:
        self._run, self._code, self._footprints = run, code, footprints
        self._bit_of = cache(self._find_bit)
        self.prover = Prover(code, run.first_lines, imports_apart=run.imports_apart)
        self.shown: dict[str, Shown] = {}
        self.ran: dict[str, int] = {}
        self.premises: dict[str, int] = {}
        self.on_import: set[str] = set()  # the facts that imports exercised
        self.newly_run: set[str] = set()  # the functions that were run by a test that is new or has changed
        self.rests = Premises(code, self._bit_of, {})
        traced = [(test, test.trace) for test in run.tests.values() if test.trace]
        if not traced and not run.at_import:
            return
        self._number_what_was_loaded([*(trace for _, trace in traced), *run.at_import.values()])
        premises = self.rests = Premises(code, self._bit_of, self._keep_imports())
        data_files = bits_of(number for (name, _), number in footprints.numbers.items() if _is_data(name))
        for test, trace in traced:
            loaded = run.at_import[test.file].loaded if test.file in run.at_import else set()
            shown = self.prover.show(replace(self._usable(trace), loaded={test.file, *loaded}))
            self.shown[test.id] = shown
            # A test that was not traced may have filled a cache that spared this one a file.
            read = footprints.texts_in(known[test.id].ran & data_files) if test.id in known else {}
            ran = {self.holder(test), *premises.with_cached(shown.functions), *shown.files, *read}
            if test.id not in known or not known[test.id].ran & self._bit_of(self.holder(test)):
                self.newly_run |= shown.functions
            blurred = union(map(self._bit_of, trace.paths & run.outdated)) if run.outdated else 0
            self.ran[test.id] = union(map(self._bit_of, ran)) | blurred
            ran -= shown.files - trace.opened - trace.lines.keys()  # these were imported, or hold a lambda
            self.premises[test.id] = premises.of_test(test.file, ran, [*shown.files, *loaded]) | blurred
            if test.spawns:
                self.premises[test.id] |= self._bit_of(names.WHOLE_TREE)

    def holder(self, test: Test) -> str:
        """A JavaScript test whose title is made at run time is known by the one test block that it ran."""
        if test.defined not in self._code.hashes and test.id != test.file and test.id in self.shown:
            blocks = list(outermost_tests(self.shown[test.id].functions))
            if len(blocks) == 1:
                return blocks[0]
        return self._code.holder_of(without_parameters(test.id), test.file, test.defined)

    def _find_bit(self, name: str) -> int:
        """A file that was edited as it ran has a version that no text matches."""
        if (path := names.file_of(name)) in self._run.outdated and path in self._code.hashes:
            return self._footprints.bit_of(path, "")
        return self._footprints.bit_of(name, self._code.hashes[name]) if name in self._code.hashes else 0

    def usable_lines(self, lines: Lines) -> Lines:
        outdated, hashes = self._run.outdated, self._code.hashes
        return {path: ran for path, ran in lines.items() if path in hashes and path not in outdated}

    def _usable(self, trace: Trace) -> Trace:
        """Lines and calls mean nothing in a file that has changed."""
        entered, calls = trace.entered, trace.calls
        if outdated := self._run.outdated:
            entered = {function for function in entered if function.path not in outdated}
            calls = {call for call in calls if outdated.isdisjoint((call.path, call.callee.path))}
        hashes = self._code.hashes
        counts = [each for each in trace.counts if each.path in hashes and each.path not in outdated]
        return Trace(self.usable_lines(trace.lines), entered, calls, trace.opened & hashes.keys(), counts)

    def _number_what_was_loaded(self, traces: list[Trace]) -> None:
        """Code that nothing ran is numbered too, to tell it from new code."""
        code = self._code
        entered = set().union(*(trace.entered for trace in traces))
        paths = {function.path for function in entered}.union(
            *({*trace.lines, *trace.loaded} for trace in traces)
        )
        paths &= code.hashes.keys()
        if self._run.whole_tree:
            # Only beside code that did load: tests may have run an installed copy of the rest.
            folders = {os.path.dirname(path) for path in paths if not is_test_support(path)}
            python = (name for name in code.hashes if name.endswith(".py") and not is_test_support(name))
            paths |= {name for name in python if os.path.dirname(name) in folders}
        for path in sorted(paths):
            for name in (path, *code[path].functions):
                self._bit_of(name)

    def _keep_imports(self) -> dict[str, Iterable[str]]:
        """What each file's import ran and read, when it was last seen."""
        footprints = self._footprints
        ran: dict[str, Iterable[str]] = {
            file: footprints.texts_in(bits) for file, bits in footprints.imports().items()
        }
        for file, trace in self._run.at_import.items():
            usable = self._usable(trace)
            # What no one import ran depends on the part of the suite that was run.
            earlier = ran.get(file, ()) if self._run.imports_apart and not file else ()
            ran[file] = {*self.prover.ran_on_import(usable), *usable.opened, *earlier}
            self.on_import |= self.prover.show(Trace(calls=usable.calls)).facts
        footprints.keep_imports({file: union(map(self._bit_of, ran[file])) for file in self._run.at_import})
        return ran


def _is_data(name: str) -> bool:
    return "::" not in name and name != names.WHOLE_TREE and not is_source(name)
