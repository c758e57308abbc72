"""`kg run`: run a test command, and record what kg saw of it."""

import os
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace

from kg.checkout.git import head_commit
from kg.model.confidence import VALIDATED
from kg.model.errors import KgError, Refused
from kg.oracles import process, shell_runs, whole_run
from kg.oracles.due import Standing, standing_of
from kg.oracles.footprints import open_footprints
from kg.oracles.measuring import runner_for
from kg.oracles.measuring.interface import Request, Runner
from kg.oracles.measuring.pytest_runner import PYTEST
from kg.oracles.probe.wire import WHEEL
from kg.oracles.recording import record, run_record
from kg.oracles.run import Run, is_source
from kg.oracles.runners import Recognised, as_runner
from kg.oracles.summary import Summary, notes_on_measuring
from kg.scan.build import refresh
from kg.scan.listing import list_files
from kg.scan.tree import current_files, hash_of
from kg.store.workspace import Workspace

_CLOCK_SLACK = 0.02  # a file's times come from a coarser clock

Stamp = tuple[int, int, int]


def run_command(
    workspace: Workspace,
    argv: Sequence[str],
    *,
    coverage: bool = False,
    affected: bool = False,
    stdout_to_stderr: bool = False,
) -> tuple[int, Summary]:
    """The command's status, and what was recorded. A failure to record never hides the status."""
    if not argv:
        raise Refused("bad_usage", "Give the command to run, as in `kg run --coverage -- pytest`.")
    tool, runner = as_runner(argv), runner_for(workspace.cwd, argv)
    # In the agent's shell pytest is measured anyway, and `kg run` must not prove less.
    traces = coverage or affected or (tool.name == PYTEST.name and WHEEL in os.environ.get("PYTHONPATH", ""))
    standing = _standing(workspace, runner, must_know=affected) if traces else Standing()
    if affected and not standing.due:
        return 0, _nothing_due(workspace, runner)
    before, started = _stamps(workspace), time.time() - _CLOCK_SLACK
    with tempfile.TemporaryDirectory(prefix="kg-run-") as folder:
        request = Request(
            workspace.root, workspace.cwd, folder, argv, traces, standing.settled, standing.has_lapsed
        )
        if affected:
            request = replace(request, only=standing.due, leave_out={*standing.settled, *standing.skipped})
        is_watched = traces or tool.name == PYTEST.name  # its verdicts cost nothing
        command, added = runner.launch(request) if is_watched else (argv, {})
        status = process.run_through(command, {**os.environ, **added}, stdout_to_stderr=stdout_to_stderr)
        ended = time.time()
        run = runner.read(request) if is_watched else None
    if affected and run and not run.tests and status in (0, whole_run.PYTEST_FOUND_NONE):
        if run.problems:
            return status, Summary(runner.name, None, notes=notes_on_measuring(run))
        return 0, _nothing_due(workspace, runner)  # the command itself leaves out those that are
    try:
        after = _stamps(workspace)
        touched = {path for path in {*before, *after} if before.get(path) != after.get(path)}
        edited = sorted(path for path in touched if path in before and is_source(path))
        if run and run.tests:
            summary = _record_tests(workspace, run, touched, edited, status)
        else:
            summary = _record_whole(workspace, tool, status, edited)
        with closing(open_footprints(workspace)) as footprints:
            footprints.keep_command(started, ended, None if edited and not status else summary.green)
        shell_runs.keep_plan(workspace)
    except (KgError, OSError) as error:
        return status, Summary(tool.name, None, notes=[f"The run was not recorded: {error}"])
    if not traces and summary.green and runner.claims(workspace.cwd, argv):
        summary.notes.append("With --coverage, kg also proves the calls that each test ran.")
    if run and not run.tests:
        summary.notes += notes_on_measuring(run)
    if traces and run is None:
        summary.notes.append(
            f"No lines were measured: that needs {runner.needs}. "
            "For a runner that kg does not measure, give its reports to `kg results`."
        )
    return status, summary


def _standing(workspace: Workspace, runner: Runner, *, must_know: bool) -> Standing:
    try:
        refresh(workspace)
        return standing_of(workspace, runner)
    except (KgError, OSError):
        if must_know:
            raise
        return Standing()  # the tests run all the same, and recording them says what is wrong


def _nothing_due(workspace: Workspace, runner: Runner) -> Summary:
    summary = record(workspace, Run(runner.name, imports_apart=True))
    summary.notes.append("No test's proof is missing or lapsed, so none was run.")
    return summary


def stamp_of(workspace: Workspace, path: str) -> Stamp | None:
    """A file's size and times. Unlike a hash, they also show an edit that was undone before the run ended."""
    with suppress(OSError):
        status = os.lstat(workspace.path_of(path))
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def _stamps(workspace: Workspace) -> dict[str, Stamp]:
    paths = list_files(workspace.root, workspace.folder).stamps
    return {path: stamp for path in paths if (stamp := stamp_of(workspace, path))}


def _record_tests(
    workspace: Workspace, run: Run, touched: set[str], edited: list[str], status: int
) -> Summary:
    measured = {path for test in run.tests.values() if test.trace for path in test.trace.paths}
    run.outdated |= {*edited, *(touched & measured)}
    if not run.excuses_status:
        run.exited_green = status == 0
    summary = record(workspace, run)
    summary.notes += notes_on_measuring(run)
    return summary


def _record_whole(workspace: Workspace, runner: Recognised, status: int, edited: list[str]) -> Summary:
    refresh(workspace)
    green = None if edited and not status else whole_run.verdict_of(runner, status)
    hashes = current_files(workspace)
    proposed = whole_run.changes_of(workspace, runner, None if edited else status, hashes=hashes)
    items = [item for change in proposed for item in change.payload.get("items", ())]
    if green is not None and not edited:
        tree = hash_of(hashes.items())
        proposed.append(run_record(runner.name, green, tree, head_commit(workspace.root), {}))
    workspace.store.submit(workspace.actor, *proposed)
    supported = sum(item["kind"] == "test" for item in items) if green else 0
    return Summary(runner.name, green, {}, supported, workspace.store.tally()[VALIDATED], outdated=edited)
