"""Recording a run: the proof that it earns and suspends, its suspects, and what each test ran."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, field
from functools import cached_property

from kg.checkout.git import git_text, head_commit
from kg.code_graph.traversal import Neighbours, neighbours_of, reach
from kg.model import changes, describe, events, names
from kg.model.confidence import VALIDATED
from kg.model.events import Change
from kg.model.words import counted, some_of
from kg.oracles import suspects, whole_run
from kg.oracles.code import Code
from kg.oracles.footprints import Footprints, Known, open_footprints
from kg.oracles.proof import Exercised, Prover
from kg.oracles.report import FAILED, PASSED, SKIPPED, VERDICTS, bits_of
from kg.oracles.run import Run, Test, without_parameters
from kg.oracles.runners import is_test_file, is_test_support
from kg.oracles.witnesses import SUITE, Witnesses
from kg.scan.build import refresh
from kg.scan.diff import changed_since
from kg.scan.tree import current_tree_hash
from kg.store.locks import LONG_WAIT, locked
from kg.store.workspace import Workspace

_LARGEST_PIN = 20
_SUITE_FILES_PINNED = 3
_MOST_LISTED = 5


@dataclass
class Summary:
    runner: str
    green: bool | None  # None if the run gave no verdict
    tests: dict[str, int] = field(default_factory=dict)
    supported: int = 0  # facts that this run backs
    validated: int = 0  # facts that are validated now, by any run
    suspended: int = 0
    suspects: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, object]:
        return asdict(self)

    def lines(self) -> Iterator[str]:
        counts = ", ".join(f"{number:,} {verdict}" for verdict, number in self.tests.items() if number)
        verdict = counts or {True: "passed", False: "failed", None: "no verdict"}[self.green]
        suspended = f", and suspends a witness of {self.suspended:,}" if self.suspended else ""
        yield (
            f"{self.runner}: {verdict}. The run supports {counted(self.supported, 'fact')}{suspended}; "
            f"{self.validated:,} validated in all."
        )
        yield from (
            f"Suspect, changed and run by a failing test: {name}" for name in self.suspects[:_MOST_LISTED]
        )
        yield from describe.omitted(len(self.suspects) - _MOST_LISTED, "`kg stats` lists them")
        if self.outdated:
            yield (
                f"The results are older than {some_of(self.outdated, 3)}, "
                "so they validate nothing there. Run the tests again."
            )
        yield from self.notes


def record(workspace: Workspace, run: Run) -> Summary:
    refresh(workspace)
    with locked(workspace.folder, "tests", LONG_WAIT), closing(open_footprints(workspace)) as footprints:
        with footprints.transaction():
            recording = _Recording(workspace, run, footprints)
            proposed = recording.plan()
        for change in proposed:
            workspace.store.submit(workspace.actor, change)
    return recording.summary()


def run_record(runner: str, green: bool, tree: str, commit: str, counts: dict[str, int]) -> Change:
    """The same result on the same tree is the same record, so repeating a run adds nothing."""
    fields = {"runner": runner, "green": green, "tree_hash": tree, "tested_commit": commit or None}
    fields |= {f"tests_{verdict}": number for verdict, number in counts.items()}
    return changes.put_record("run", "recorded", f"run-{names.digest(events.canonical(fields))[:10]}", fields)


class _Recording:
    def __init__(self, workspace: Workspace, run: Run, footprints: Footprints) -> None:
        self._workspace, self._run, self._footprints = workspace, run, footprints
        self._code = Code(workspace.store, workspace.root)
        self._prover = Prover(self._code, run.entered, imports_apart=run.imports_apart)
        self._commit, self._tree = head_commit(workspace.root), current_tree_hash(workspace)
        self._witnesses = Witnesses(self._code, run.ci, self._commit)
        self._known = footprints.tests()
        self._counts = Counter(test.verdict for test in run.tests.values())
        self._failed_by_code: dict[str, list[str]] = {}
        self._files_supported = 0
        # The probe saw that a skipped test ran nothing. Any other test with no lines was not measured.
        is_probed = run.imports_apart and bool(run.at_import)
        self._traces = {
            test.id: self._prover.trace(self._usable(test.lines))
            for test in run.tests.values()
            if test.lines or (is_probed and test.verdict == SKIPPED)
        }

    def _usable(self, lines: dict[str, int]) -> dict[str, int]:
        outdated, hashes = self._run.outdated, self._code.hashes
        return {path: ran for path, ran in lines.items() if path in hashes and path not in outdated}

    def plan(self) -> list[Change]:
        tests = [*self._run.tests.values(), *self._tests_that_could_not_load()]
        was_red = {test.id for test in tests if test.id in self._known and self._known[test.id].is_red}
        ran = self._number_what_ran()
        self._changed = self._footprints.differing_from(self._code.hashes)
        passed = [test for test in tests if test.verdict == PASSED and test.file not in self._run.outdated]
        measured = sorted((t for t in passed if t.id in ran), key=lambda t: (ran[t.id].bit_count(), t.id))
        exercised = {test.id: self._prover.exercised(self._traces[test.id]) for test in measured}
        self._suspend_red([test for test in tests if test.is_red and self._run.speaks_of_today(test)], ran)
        self._witnesses.restore(
            {t.id for t in passed if t.id in was_red and t.id not in ran and self._passed_just_so(t.id)}
        )
        self._witnesses.count_standing()
        self._support(measured, exercised)
        self._remember(tests, ran, measured)
        # The tree's hash comes first, since a pin may hold it, and the run last, for the history of shares.
        return [
            changes.change_setting(changes.TREE_HASH, self._tree),
            *self._witnesses.changes(),
            *self._verdicts_by_file(),
            *suspects.changes_for(
                self._code.state,
                self._failed_by_code,
                {test.id for test in self._known.values() if test.is_red},
            ),
        ]

    def _tests_that_could_not_load(self) -> Iterator[Test]:
        """A file that fails to load fails each test that it is known to hold."""
        broken = {test.id for test in self._run.tests.values() if test.is_red and test.id == test.file}
        for known in self._known.values():
            if known.file in broken and known.id not in self._run.tests:
                yield Test(known.id, FAILED, known.file, known.holder)

    def _holder(self, test: Test) -> str:
        return self._code.holder_of(without_parameters(test.id), test.file, test.defined)

    def _number_what_ran(self) -> dict[str, int]:
        """Each measured test's footprint. Code that nothing ran is numbered too, to tell it from new code."""
        run, code = self._run, self._code
        every = (
            [*(test.lines for test in run.tests.values()), *run.at_import.values()] if self._traces else []
        )
        paths = {path for lines in every for path in lines if path in code.hashes}
        if run.whole_tree:
            # Only beside code that did load: tests may have run an installed copy of the rest.
            folders = {os.path.dirname(path) for path in paths if not is_test_support(path)}
            python = (name for name in code.hashes if name.endswith(".py") and not is_test_support(name))
            paths |= {name for name in python if os.path.dirname(name) in folders}
        present = {name for path in paths - run.outdated for name in (path, *code[path].functions)}
        present |= {self._holder(run.tests[id_]) for id_ in self._traces} & code.hashes.keys()
        numbers = self._footprints.number(
            [*((name, code.hashes[name]) for name in present), *((path, "") for path in paths & run.outdated)]
        )

        def footprint(functions: set[str], lines: dict[str, int]) -> int:
            whole = (
                p for p in lines if p in paths and (p in run.outdated or code[p].ran_top_level(lines[p]))
            )
            return bits_of(numbers[name] for name in (*functions, *whole) if name in numbers)

        if self._traces:
            self._footprints.keep_imports(
                {
                    file: footprint(self._prover.ran_on_import(self._usable(lines)), {})
                    for file, lines in run.at_import.items()
                }
            )
        return {
            id_: footprint({*trace.functions, self._holder(run.tests[id_])}, run.tests[id_].lines)
            for id_, trace in self._traces.items()
        }

    def _suspend_red(self, tests: list[Test], ran: dict[str, int]) -> None:
        witnesses = self._witnesses
        for test in tests:
            passes = self._footprints.passes(test.id)
            since = [self._footprints.texts_in(earlier.ran & self._changed) for earlier in passes]
            pins = [
                texts if 0 < len(texts) <= _LARGEST_PIN else {names.WHOLE_TREE: earlier.tree}
                for earlier, texts in zip(passes, since, strict=True)
                if earlier.tree != self._tree
            ]
            witnesses.suspend(test.id, witnesses.live.get(test.id, []), pins)
            if test.verdict == FAILED:
                ran_now = self._footprints.texts_in(ran.get(test.id, 0))
                changed = since[0].keys() if passes else self._uncommitted & ran_now.keys()
                for name in (changed & ran_now.keys()) or changed:
                    self._failed_by_code.setdefault(name, []).append(test.id)
        if tests:  # they may have been the ones that ran the suite's lines
            pins = [{names.WHOLE_TREE: earlier.tree} for earlier in self._footprints.passes(SUITE)]
            other_trees = [pin for pin in pins if pin[names.WHOLE_TREE] != self._tree]
            witnesses.suspend(SUITE, witnesses.live.get(SUITE, []), other_trees)

    @cached_property
    def _uncommitted(self) -> set[str]:
        diffs = changed_since(self._workspace, "HEAD") if self._commit else []
        return {name for diff in diffs for name in diff.symbols}

    def _passed_just_so(self, test: str) -> bool:
        return any(not earlier.ran & self._changed for earlier in self._footprints.passes(test))

    def _support(self, measured: list[Test], exercised: dict[str, list[Exercised]]) -> None:
        for test in measured:
            self._witnesses.support(test.id, [self._holder(test)], exercised[test.id])
        self._witnesses.add_tests_edges(
            [(test.id, self._holder(test), self._traces[test.id].functions) for test in measured]
        )
        if self._run.pooled and self._run.is_green:
            by_file: dict[str, list[Exercised]] = {}
            for fact in self._prover.exercised(self._prover.trace(self._usable(self._run.pooled))):
                by_file.setdefault(names.file_of(fact.subject), []).append(fact)
            for path, facts in by_file.items():
                if not self._run.outdated.intersection(nearest := self._nearest_test_files(path)):
                    self._witnesses.support(SUITE, nearest, facts)

    def _nearest_test_files(self, path: str) -> list[str]:
        """A suite's proof is pinned to the test files most likely to have given it."""
        importers, test_files = self._importers_and_test_files
        near = [file for file in reach([path], importers).distance if file in test_files]
        beside = sorted(file for file in test_files if file.rpartition("/")[0] == path.rpartition("/")[0])
        return (near or beside)[:_SUITE_FILES_PINNED]

    @cached_property
    def _importers_and_test_files(self) -> tuple[Neighbours, set[str]]:
        state = self._code.state
        pairs = state.rows("SELECT object, subject FROM claim WHERE predicate = 'imports' AND observed > 0")
        reported = {test.file for test in self._run.tests.values()} - {""}
        return neighbours_of(pairs), reported or {
            n for n in self._code.hashes if "::" not in n and is_test_file(n)
        }

    def _remember(self, tests: list[Test], ran: dict[str, int], measured: list[Test]) -> None:
        now = events.timestamp()
        for test in tests:
            known = self._known.get(test.id, Known(test.id, test.file, "")).after(test.verdict, now)
            known = known._replace(holder=self._holder(test))
            if test.id in ran:
                # A test that stops early has not shown all that it runs.
                earlier = [] if test.verdict == PASSED else self._footprints.passes(test.id)[:1]
                whole = ran[test.id] | (earlier[0].ran if earlier else 0)
                known = known._replace(ran=whole, spawns=test.spawns or bool(earlier and known.spawns))
            self._known[test.id] = known
        self._footprints.keep_tests(self._known[test.id] for test in tests)
        self._forget_removed_tests()
        # One case's footprint does not speak for a case that was left out.
        left_out = [
            Test(id_, SKIPPED, names.file_of(id_)) for id_ in self._run.collected - self._known.keys()
        ]
        self._footprints.keep_tests(Known(test.id, test.file, self._holder(test)) for test in left_out)
        passes = {test.id: ran[test.id] for test in measured}
        if self._run.pooled and self._run.is_green:
            passes[SUITE] = 0
        root = self._workspace.root
        branch = git_text(root, "symbolic-ref", "--quiet", "HEAD")
        edits = git_text(root, "diff", "--name-only", "--no-ext-diff", "HEAD", "--")
        self._footprints.keep_passes(f"{branch} edited" if edits else branch, self._tree, passes)

    def _forget_removed_tests(self) -> None:
        run = self._run
        files = {test.file for test in run.tests.values()}
        listed = {without_parameters(id_) for id_ in run.collected}
        removed = [
            id_
            for id_, test in self._known.items()
            if id_ not in run.tests and id_ not in run.collected
            # A file that could not load is a test of its own, until it loads.
            if without_parameters(id_) in listed or (id_ == test.file and test.file in files)
        ]
        self._footprints.forget_tests(removed)
        for id_ in removed:
            del self._known[id_]

    def _verdicts_by_file(self) -> list[Change]:
        run = self._run
        if not run.tests:
            return []
        verdicts: dict[str, bool] = {}
        for test in run.tests.values():
            if test.file in self._code.hashes and test.verdict in (PASSED, FAILED):
                verdicts[test.file] = verdicts.get(test.file, True) and test.verdict == PASSED
        verdicts = {file: passed for file, passed in verdicts.items() if file not in run.outdated}
        if run.outdated:  # these verdicts would be pinned to a tree that did not run
            return whole_run.executed(run.runner, dict.fromkeys(verdicts))
        self._files_supported = sum(verdicts.values())
        return [
            *whole_run.executed(run.runner, verdicts, self._tree, self._commit, run.ci),
            run_record(run.runner, run.is_green, self._tree, self._commit, dict(self._counts)),
        ]

    def summary(self) -> Summary:
        run = self._run
        has_verdict = bool(run.tests) or run.exited_green is not None
        return Summary(
            run.runner,
            run.is_green if has_verdict else None,
            {verdict: self._counts[verdict] for verdict in VERDICTS},
            len(self._witnesses.supported) + self._files_supported,
            self._code.state.tally()[VALIDATED],
            self._witnesses.suspended,
            sorted(self._failed_by_code, key=lambda name: (-len(self._failed_by_code[name]), name)),
            sorted(run.outdated),
            list(self._notes(has_verdict)),
        )

    def _notes(self, has_verdict: bool) -> Iterator[str]:
        run = self._run
        if run.pooled and not has_verdict:
            yield "Coverage alone does not say that the tests passed. Give the report of verdicts too."
        elif run.pooled and not run.is_green:
            yield "Coverage with no per-test detail counts only when the whole run is green."
        elif not run.pooled and not self._traces and not run.imports_apart:
            yield "Verdicts alone prove no call. Give the run's coverage report too."
        if lost := sorted(test.id for test in run.tests.values() if not test.file):
            yield f"No file was found here for {counted(len(lost), 'test')}, such as {lost[0][:100]}."
