"""Recording a run: the proof that it earns and suspends, its suspects, and what each test ran."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import cache, cached_property, partial
from itertools import islice
from posixpath import dirname

from kg.checkout.git import git_text, head_commit
from kg.code_graph import facts
from kg.code_graph.traversal import Neighbours, neighbours_of, reach
from kg.model import changes, events, names
from kg.model.bits import bits_of
from kg.model.confidence import VALIDATED
from kg.model.events import Change
from kg.model.test_names import is_script
from kg.model.words import counted
from kg.oracles import assurance, suspects, whole_run
from kg.oracles.code import Code
from kg.oracles.footprints import Footprints, Known, Rested, open_footprints
from kg.oracles.measurement import Measurement
from kg.oracles.proof import Shown
from kg.oracles.report import FAILED, PASSED, SKIPPED, VERDICTS
from kg.oracles.run import Run, Test, Trace, is_source, without_parameters
from kg.oracles.runners import is_conftest, is_test_file
from kg.oracles.summary import Summary
from kg.oracles.witnesses import SUITE, WITNESSES, Witnesses
from kg.scan import own_texts
from kg.scan.build import refresh
from kg.scan.diff import changed_since
from kg.scan.tree import current_files, hash_of, is_run_product
from kg.store.locks import LONG_WAIT, locked
from kg.store.workspace import Workspace

_LARGEST_PIN = 20
_SUITE_FILES_PINNED = 3


def record(workspace: Workspace, run: Run) -> Summary:
    refresh(workspace)
    files = current_files(workspace)
    traces = [*(test.trace for test in run.tests.values() if test.trace), *run.at_import.values()]
    opened = {path: files[path] for trace in traces for path in trace.opened if path in files}
    opened = {path: hash_ for path, hash_ in opened.items() if not is_run_product(path)}
    tree = hash_of(files.items())
    if run.imports_apart:  # what git ignores, and what a run leaves behind, is no part of the tree
        kept = {path for path in run.outdated if path in files or is_source(path)}
        run.outdated = {path for path in kept if not is_run_product(path)}
    with locked(workspace.folder, "tests", LONG_WAIT), closing(open_footprints(workspace)) as footprints:
        # Pins may hold these, and a scan keeps only the hashes that the store has.
        workspace.store.submit(
            workspace.actor,
            changes.see_entities(map(names.file, sorted(opened)), opened),
            changes.change_setting(changes.TREE_HASH, tree),
        )
        with footprints.transaction():
            recording = _Recording(workspace, run, footprints, tree)
            proposed = recording.plan()
        for change in proposed:
            workspace.store.submit(workspace.actor, change)
        with footprints.transaction():  # only now, or a kill would leave tests settled with no proof
            footprints.keep_premises(workspace.store, run.runner, recording.rested)
    return recording.summary()


def run_record(runner: str, green: bool, tree: str, commit: str, counts: dict[str, int]) -> Change:
    """The change that records a run's result.

    The same result on the same tree is the same record, so repeating a run adds nothing.
    """
    fields = {"runner": runner, "green": green, "tree_hash": tree, "tested_commit": commit or None}
    fields |= {f"tests_{verdict}": number for verdict, number in counts.items()}
    return changes.put_record("run", "recorded", f"run-{names.digest(events.canonical(fields))[:10]}", fields)


class _Recording:
    def __init__(self, workspace: Workspace, run: Run, footprints: Footprints, tree: str) -> None:
        self._workspace, self._run, self._footprints, self._tree = workspace, run, footprints, tree
        self._code = Code(workspace.store, workspace.root)
        self._known = footprints.tests()
        self._measured = Measurement(run, self._code, footprints, self._known)
        self._changed = footprints.differing_from(self._code.hashes)
        self._commit = head_commit(workspace.root)
        self._witnesses = Witnesses(self._code, self._measured.prover.facts, run.ci, self._commit)
        self._counts = Counter(test.verdict for test in run.tests.values())
        self._failed_by_code: dict[str, list[str]] = {}
        self._files_supported = 0
        self.rested: dict[str, Rested] = {}

    def plan(self) -> list[Change]:
        run, ran, premises = self._run, self._measured.ran, self._measured.premises
        tests = [*run.tests.values(), *self._tests_that_could_not_load()]
        was_red = {test.id for test in tests if test.id in self._known and self._known[test.id].is_red}
        passed = [
            test
            for test in ([] if run.failed_unseen else tests)
            if test.verdict == PASSED and test.file not in run.outdated
            if not premises.get(test.id, 0) & self._changed
        ]
        # Those that rest on least come first, since their proof lasts longest.
        measured = sorted(
            (test for test in passed if test.id in ran),
            key=lambda test: (test.spawns, premises[test.id].bit_count(), test.id),
        )
        self._suspend_red([test for test in tests if test.is_red and run.speaks_of_today(test)])
        self._witnesses.restore(
            {t.id for t in passed if t.id in was_red and t.id not in ran and self._passed_just_so(t.id)}
        )
        for test in measured:
            rests_on = cache(partial(self._footprints.texts_in, premises[test.id]))
            self._witnesses.renew(test.id, self._measured.shown[test.id], rests_on)
        self._remember(tests, measured)
        red = {test.id for test in self._known.values() if test.is_red}
        self._witnesses.count_standing({test.id for test in passed}, red)
        self._support(measured)
        self._settle(tests, measured)
        hashed = self._code.pin(*sorted(self._code.newly_hashed))
        # The run comes last, for the history of shares.
        return [
            own_texts.hashing(self._code.state, self._workspace.root, hashed),
            *assurance.outdating(self._code.state, self._measured.newly_run),
            *self._witnesses.changes(),
            *self._verdicts_by_file(),
            *suspects.changes_for(self._code.state, self._failed_by_code, red),
        ]

    def _tests_that_could_not_load(self) -> Iterator[Test]:
        """A file that fails to load fails each test that it is known to hold."""
        broken = {test.id for test in self._run.tests.values() if test.is_red and test.id == test.file}
        broken -= self._listed_scripts  # there the file stands for its concurrent tests
        for known in self._known.values():
            if known.file in broken and known.id not in self._run.tests:
                yield Test(known.id, FAILED, known.file, known.holder)

    @cached_property
    def _listed_scripts(self) -> set[str]:
        """The JavaScript test files that loaded, and whose tests were all collected."""
        return {file for file in map(names.file_of, self._run.collected) if is_script(file)}

    def _suspend_red(self, tests: list[Test]) -> None:
        witnesses = self._witnesses
        for test in tests:
            passes = self._footprints.passes(test.id)
            since = [self._footprints.texts_in(earlier.ran & self._changed) for earlier in passes]
            pins = [
                texts if 0 < len(texts) <= _LARGEST_PIN else {names.WHOLE_TREE: earlier.tree}
                for earlier, texts in zip(passes, since, strict=True)
                if earlier.tree != self._tree
            ]
            witnesses.suspend(test.id, pins)
            if test.verdict == FAILED:
                ran_now = self._footprints.texts_in(self._measured.ran.get(test.id, 0))
                changed = since[0].keys() if passes else self._uncommitted & ran_now.keys()
                for name in (changed & ran_now.keys()) or changed:
                    self._failed_by_code.setdefault(name, []).append(test.id)
        if tests:  # they may have been the ones that ran the suite's lines
            trees = [earlier.tree for earlier in self._footprints.passes(SUITE)]
            witnesses.suspend(SUITE, [{names.WHOLE_TREE: tree} for tree in trees if tree != self._tree])

    @cached_property
    def _uncommitted(self) -> set[str]:
        diffs = changed_since(self._workspace, "HEAD") if self._commit else []
        return {name for diff in diffs for name in diff.symbols}

    def _passed_just_so(self, test: str) -> bool:
        return any(not earlier.ran & self._changed for earlier in self._footprints.passes(test))

    def _support(self, tests: list[Test]) -> None:
        measured, witnesses = self._measured, self._witnesses
        witnesses.observe(measured.on_import.union(*(shown.facts for shown in measured.shown.values())))
        for test in tests:
            witnesses.support(test.id, measured.shown[test.id].facts, [measured.holder(test)])
        witnesses.add_tests_edges(
            [(test.id, measured.holder(test), measured.shown[test.id].functions) for test in tests]
        )
        if self._pooled is not None and self._run.is_green and not self._unreported:
            by_file: dict[str, set[str]] = {}
            for fact in self._pooled.facts:
                by_file.setdefault(names.file_of(measured.prover.facts[fact].subject), set()).add(fact)
            for path, ids in by_file.items():
                nearest = self._nearest_test_files(path)
                if (nearest or not self._run.tests) and self._run.outdated.isdisjoint(nearest):
                    witnesses.support(SUITE, ids, nearest, measured.rests.values_behind)

    @cached_property
    def _pooled(self) -> Shown | None:
        lines = self._measured.usable_lines(self._run.pooled)
        return self._measured.prover.show(Trace(lines)) if self._run.pooled else None

    @cached_property
    def _unreported(self) -> list[str]:
        """The tests that coverage with no per-test detail shows to have run, and that have no verdict."""
        tests = self._run.tests.values()
        if not (self._pooled and tests and all(test.file for test in tests)):
            return []
        # A class may inherit a test from another file, so a method counts as reported by its name alone.
        ids = [without_parameters(test.id) for test in tests]
        methods = {id_.rpartition("::")[2] for id_ in ids if id_.count("::") > 1}
        ran = filter(self._code.is_python_test, self._pooled.functions)
        return sorted(name for name in ran if name not in ids and name.rpartition(".")[2] not in methods)

    def _nearest_test_files(self, path: str) -> list[str]:
        """A suite's proof is pinned to the test files most likely to have given it, and needs one."""
        importers, test_files = self._importers_and_test_files
        reached = reach([path], lambda file: [*importers(file), *importers(f"{dirname(file)}/")]).distance
        below = tuple(file.removesuffix("conftest.py") for file in reached if is_conftest(file))
        near = [file for file in reached if file in test_files]
        packages = {dirname(file) for file in reached if not file.endswith(".py")}  # they need no import
        beside = sorted(file for file in test_files if dirname(file) in packages or file.startswith(below))
        return (near or beside)[:_SUITE_FILES_PINNED]

    @cached_property
    def _importers_and_test_files(self) -> tuple[Neighbours, set[str]]:
        imports = facts.matching(self._code.state, verbs=["imports"])
        importers = neighbours_of((fact.object, fact.subject) for fact in imports if fact.observed)
        reported = {test.file for test in self._run.tests.values()} - {""}
        return importers, reported or {n for n in self._code.hashes if "::" not in n and is_test_file(n)}

    def _remember(self, tests: list[Test], measured: list[Test]) -> None:
        now, ran, holder = events.timestamp(), self._measured.ran, self._measured.holder
        for test in tests:
            earlier = self._known.get(test.id, Known(test.id, test.file, ""))
            # Only a trace says where an inherited test is defined.
            keeps_holder = not test.trace and "::" in earlier.holder and earlier.holder in self._code.hashes
            known = earlier.after(test.verdict, now)._replace(
                holder=earlier.holder if keeps_holder else holder(test)
            )
            if test.id in ran:
                # A test that stops early has not shown all that it runs.
                passes = [] if test.verdict == PASSED else self._footprints.passes(test.id)[:1]
                whole = ran[test.id] | (passes[0].ran if passes else 0)
                known = known._replace(ran=whole, spawns=test.spawns or bool(passes and known.spawns))
            self._known[test.id] = known
        self._footprints.keep_tests(self._known[test.id] for test in tests)
        self._forget_removed_tests()
        # One case's footprint does not speak for a case that was left out.
        # One of them is enough to say so, and a suite may leave out tens of thousands.
        noted = {
            without_parameters(test.id) for test in self._known.values() if not test.recent and not test.ran
        }
        new = {without_parameters(id_): id_ for id_ in sorted(self._run.collected - self._known.keys())}
        left_out = [Test(id_, SKIPPED, names.file_of(id_)) for test, id_ in new.items() if test not in noted]
        self._known |= {test.id: Known(test.id, test.file, holder(test)) for test in left_out}
        self._footprints.keep_tests(self._known[test.id] for test in left_out)
        passes_now = {test.id: ran[test.id] for test in measured}
        if self._run.pooled and self._run.is_green:
            passes_now[SUITE] = 0
        if passes_now:
            root = self._workspace.root
            branch = git_text(root, "symbolic-ref", "--quiet", "HEAD")
            edits = git_text(root, "diff", "--name-only", "--no-ext-diff", "HEAD", "--")
            self._footprints.keep_passes(f"{branch} edited" if edits else branch, self._tree, passes_now)

    def _settle(self, tests: list[Test], measured: list[Test]) -> None:
        """Note which tests need no more tracing until their code changes."""
        premises = self._measured.premises
        self._footprints.forget_premises(test.id for test in tests if test.is_red)
        if self._run.imports_apart:
            self._unsettle_for_bare_facts(measured)
            skipped = [test for test in tests if test.verdict == SKIPPED and test.id in premises]
            self.rested = {t.id: Rested(t.verdict == PASSED, premises[t.id]) for t in (*measured, *skipped)}

    def _unsettle_for_bare_facts(self, measured: list[Test]) -> None:
        """When a fact's witnesses go or stop running it, a few others that ran both ends are traced anew."""
        footprints, hashes = self._footprints, self._code.hashes
        rested = footprints.premises(self._code.state, self._run.runner)
        gone = [id_ for id_ in rested if id_ in self._known and self._known[id_].holder not in hashes]
        bare = self._witnesses.left_bare([*gone, *(test.id for test in measured)])
        others = [self._known[id_] for id_ in rested if id_ in self._known and id_ not in self._measured.ran]
        others = sorted((t for t in others if t.holder in hashes), key=lambda test: test.ran.bit_count())
        wanted = set(gone)
        for ends in bare:
            functions = [end for end in ends if end in self._code[names.file_of(end)].functions]
            numbers = [footprints.numbers.get((name, hashes.get(name, ""))) for name in functions]
            if numbers and None not in numbers:
                both = bits_of(number for number in numbers if number is not None)
                wanted.update(islice((test.id for test in others if test.ran & both == both), WITNESSES))
        footprints.forget_premises(wanted)

    def _forget_removed_tests(self) -> None:
        run = self._run
        files = {test.file for test in run.tests.values()}
        listed = {without_parameters(id_) for id_ in run.collected}
        removed = [
            id_
            for id_, test in self._known.items()
            if id_ not in run.tests and id_ not in run.collected
            # A file that could not load is a test of its own, until it loads.
            if without_parameters(id_) in listed
            or test.file in self._listed_scripts
            or (id_ == test.file and test.file in files)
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
        doubtful = verdicts.keys() if run.failed_unseen else self._red_in_part()
        known = {file: None if passed and file in doubtful else passed for file, passed in verdicts.items()}
        self._files_supported = sum(map(bool, known.values()))
        return [
            *whole_run.executed(run.runner, known, self._tree, self._commit, run.ci),
            run_record(run.runner, run.is_green, self._tree, self._commit, dict(self._counts)),
        ]

    def _red_in_part(self) -> set[str]:
        """The files of which only a part ran, and whose other part may still fail."""
        run, state = self._run, self._code.state
        others = [t for t in self._known.values() if t.id not in run.tests and t.holder in self._code.hashes]
        sure = [test for test in others if "::" in test.holder or test.id in run.collected]
        return (
            {test.file for test in sure if test.is_red}
            | {
                file
                for file in {t.file for t in sure if not t.recent}
                if whole_run.was_red(state, run.runner, file)
            }
            | {
                file
                for file in {test.file for test in others} & {test.file for test in run.tests.values()}
                if whole_run.was_red(state, run.runner, file, on_this_tree=True)
            }
        )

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
        if run.failed_unseen and run.tests:
            yield "The command failed although no test did, so its passes prove nothing."
        elif run.pooled and not has_verdict:
            yield "Coverage alone does not say that the tests passed. Give the report of verdicts too."
        elif run.pooled and not run.is_green:
            yield "Coverage with no per-test detail counts only when the whole run is green."
        elif self._unreported:
            yield f"The coverage proves nothing: it is also of {self._unreported[0]}, which has no verdict."
        elif not run.pooled and not self._measured.shown and not run.imports_apart:
            yield "Verdicts alone prove no call. Give the run's coverage report too."
        if lost := sorted(test.id for test in run.tests.values() if not test.file):
            yield f"No file was found here for {counted(len(lost), 'test')}, such as {lost[0][:100]}."
