"""`kg run --mutate`: does any test notice when a function does nothing?"""

import os
import tempfile
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kg.checkout.git import head_commit
from kg.model import names
from kg.model.claims import Entity
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.words import counted, some_of
from kg.oracles import assurance, process
from kg.oracles.code import Code
from kg.oracles.due import standing_of
from kg.oracles.footprints import Known, reading_footprints
from kg.oracles.measuring import runner_for
from kg.oracles.measuring.interface import Request, Runner
from kg.oracles.report import PASSED
from kg.oracles.run import Run
from kg.oracles.runners import is_test_support
from kg.oracles.running import run_command, stamp_of
from kg.scan.build import refresh
from kg.scan.diff import changed_since
from kg.store import lookup
from kg.store.workspace import Workspace

SHORTEST_LIMIT = 10.0  # seconds
_LIMIT_FACTOR = 4  # times as long as the same tests take unharmed


@dataclass
class Mutations:
    checked: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    not_run: list[str] = field(default_factory=list)  # by any passing test
    notes: list[str] = field(default_factory=list)

    def to_json(self) -> Json:
        return dict(vars(self))

    def lines(self) -> Iterator[str]:
        tried = len(self.checked) + len(self.unchecked)
        yield f"Emptied {counted(tried, 'function')}; a test noticed {len(self.checked):,}."
        yield from (f"Run, but not checked: {name}" for name in self.unchecked)
        yield from (f"Run by no passing test: {name}" for name in self.not_run)
        yield from self.notes


class _Trial(NamedTuple):
    status: int | None  # None if it ran out of time
    run: Run | None


def mutate(
    workspace: Workspace, argv: Sequence[str], typed: Sequence[str], *, stdout_to_stderr: bool = False
) -> Mutations:
    """Empty each function in turn, run its tests, and record whether any noticed.

    By default the functions that have changed since HEAD. Tests whose proof has lapsed are run first.
    """
    if not argv:
        raise Refused("bad_usage", "Give the command too, as in `kg run --mutate NAME -- pytest`.")
    refresh(workspace)
    runner, found = runner_for(workspace.cwd, argv), Mutations()
    functions = _functions(workspace, runner, typed)
    if not functions:
        found.notes.append("No function has changed since HEAD. Name some, as in `--mutate NAME -- COMMAND`.")
        return found
    _, summary = run_command(workspace, argv, affected=True, stdout_to_stderr=stdout_to_stderr)
    settled = standing_of(workspace, runner).settled
    if not settled:
        raise Refused("no_tests", " ".join(["No test both passed and was measured.", *summary.notes]))
    code, paths = Code(workspace.store, workspace.root), {names.file_of(one.name) for one in functions}
    before = {path: stamp_of(workspace, path) for path in paths}
    tests = _tests_of(workspace, functions, settled)
    passing, limit = _unharmed(workspace, runner, argv, {test.id for some in tests.values() for test in some})
    for function in functions:
        own = [test for test in tests[function.name] if test.id in passing]
        if not own:
            found.not_run.append(function.name)
            continue
        trial = _try(workspace, runner, argv, {test.id for test in own}, function, limit)
        path = names.file_of(function.name)
        if stamp_of(workspace, path) != before[path]:
            found.notes.append(f"{path} was written meanwhile, so {function.name} has no result.")
        elif trial.status == 0 and not (trial.run and trial.run.emptied):
            found.notes.append(f"{function.name} has no body to take away, or is not loaded by an import.")
        else:
            _record(workspace, code, function.name, own, trial, found)
    return found


def _functions(workspace: Workspace, runner: Runner, typed: Sequence[str]) -> list[Entity]:
    """A file or a class stands for all its functions."""
    store = workspace.store

    def within(name: str) -> list[Entity]:
        symbols = (symbol for symbol in store.symbols_in(name) if symbol.form in ("function", "method"))
        return [
            one for one in symbols if runner.can_empty(one) and not is_test_support(names.file_of(one.name))
        ]

    found: dict[str, Entity] = {}
    for word in typed:
        name = lookup.resolve(workspace, word, (names.SYMBOL, names.FILE)).name
        if not (functions := within(name)):
            raise Refused("bad_usage", f"{name} holds no function that kg can empty under {runner.name}.")
        found |= {function.name: function for function in functions}
    if not typed and head_commit(workspace.root):
        changed = {name for diff in changed_since(workspace, "HEAD") for name in diff.symbols}
        found = {one.name: one for name in changed for one in within(name) if one.name in changed}
    return [found[name] for name in sorted(found)]


def _tests_of(
    workspace: Workspace, functions: list[Entity], among: Collection[str]
) -> dict[str, list[Known]]:
    with reading_footprints(workspace) as footprints:
        tests = [test for test in footprints.tests().values() if test.id in among]
        numbers = {one.name: footprints.numbers.get((one.name, one.hash)) for one in functions}
    return {
        name: [] if number is None else [test for test in tests if test.ran >> number & 1]
        for name, number in numbers.items()
    }


def _unharmed(
    workspace: Workspace, runner: Runner, argv: Sequence[str], tests: set[str]
) -> tuple[set[str], float]:
    """The tests that pass by themselves under this command, and the time that a trial may take."""
    if not tests:
        return set(), 0.0
    started = time.monotonic()
    trial = _try(workspace, runner, argv, tests, None, None)
    limit = max(SHORTEST_LIMIT, _LIMIT_FACTOR * (time.monotonic() - started))
    if trial.run is None or (trial.status and not (trial.run.has_red or trial.run.excuses_status)):
        raise Refused("no_tests", f"With nothing emptied, the command failed on {some_of(sorted(tests), 3)}.")
    return {test.id for test in trial.run.tests.values() if test.verdict == PASSED}, limit


def _try(
    workspace: Workspace,
    runner: Runner,
    argv: Sequence[str],
    tests: set[str],
    emptied: Entity | None,
    limit: float | None,
) -> _Trial:
    with tempfile.TemporaryDirectory(prefix="kg-run-") as folder:
        request = Request(workspace.root, workspace.cwd, folder, argv, False, only=tests, emptied=emptied)
        command, added = runner.launch(request)
        status = process.run_unseen(command, {**os.environ, **added}, limit)
        run = runner.read(request)
    return _Trial(0 if run and run.excuses_status and not run.has_red else status, run)


def _record(
    workspace: Workspace, code: Code, function: str, tests: list[Known], trial: _Trial, found: Mutations
) -> None:
    """A test that hangs or crashes has noticed too."""
    noticed = trial.status != 0
    red = {test.id for test in trial.run.tests.values() if test.is_red} if trial.run else set()
    deciding = [test for test in tests if test.id in red][:1] or tests
    texts = code.pin(function, *(test.holder for test in deciding))
    earlier = [] if not noticed else assurance.outdating(workspace.store, {function})
    workspace.store.submit(workspace.actor, *earlier, *assurance.result_of(function, texts, noticed=noticed))
    (found.checked if noticed else found.unchecked).append(function)
