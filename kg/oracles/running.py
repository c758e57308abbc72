"""`kg run`: run a test command, and record what kg saw of it."""

import os
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing, suppress

from kg.checkout.git import head_commit
from kg.model.confidence import VALIDATED
from kg.model.errors import KgError, Refused
from kg.oracles import probing, process, whole_run
from kg.oracles.footprints import open_footprints
from kg.oracles.recording import Summary, record, run_record
from kg.oracles.run import Run, is_source
from kg.oracles.runners import Recognised, as_runner, is_test_support
from kg.scan.build import refresh
from kg.scan.listing import list_files
from kg.scan.tree import current_files, hash_of
from kg.store.workspace import Workspace

_CLOCK_SLACK = 0.02  # a file's times come from a coarser clock


def run_command(
    workspace: Workspace, argv: Sequence[str], *, coverage: bool = False, stdout_to_stderr: bool = False
) -> tuple[int, Summary]:
    """The command's status, and what was recorded. A failure to record never hides the status."""
    if not argv:
        raise Refused("bad_usage", "Give the command to run, as in `kg run --coverage -- pytest`.")
    runner = as_runner(argv)
    before = _stamps(workspace)
    started = time.time() - _CLOCK_SLACK
    with tempfile.TemporaryDirectory(prefix="kg-run-") as folder:
        env = probing.environment_for(workspace.root, folder, argv) if coverage else None
        status = process.run_through(argv, env, stdout_to_stderr=stdout_to_stderr)
        ended = time.time()
        run, problems = probing.read_probes(workspace.root, folder)
    try:
        after = _stamps(workspace)
        touched = {path for path in {*before, *after} if before.get(path) != after.get(path)}
        edited = sorted(path for path in touched if path in before and is_source(path))
        if run and run.tests:
            summary = _record_tests(workspace, run, touched, edited, status)
        else:
            summary = _record_whole(workspace, runner, status, edited)
        with closing(open_footprints(workspace)) as footprints:
            footprints.keep_command(started, ended, None if edited else summary.green)
    except (KgError, OSError) as error:
        return status, Summary(runner.name, None, notes=[f"The run was not recorded: {error}"])
    summary.notes += [f"No call can be proved, since {problem}." for problem in problems]
    if not coverage and summary.green and runner.name == "pytest":
        summary.notes.append("With --coverage, kg also proves the calls that each test ran.")
    if coverage and run is None:
        summary.notes.append(
            "No lines were measured: --coverage needs a pytest on Python 3.8 or later that keeps kg's "
            "PYTHONPATH and finishes. For another runner, give its reports to `kg results`."
        )
    return status, summary


def _stamps(workspace: Workspace) -> dict[str, tuple[int, int, int]]:
    """Unlike a hash, these also show an edit that was undone before the run ended."""
    stamps = {}
    for path in list_files(workspace.root, workspace.folder).stamps:
        with suppress(OSError):
            status = os.lstat(workspace.path_of(path))
            stamps[path] = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return stamps


def _record_tests(
    workspace: Workspace, run: Run, touched: set[str], edited: list[str], status: int
) -> Summary:
    measured = {path for test in run.tests.values() for path in test.lines}
    run.outdated = {*edited, *(touched & measured)}
    run.exited_green = status == 0
    summary = record(workspace, run)
    loaded = {path for lines in run.at_import.values() for path in lines}
    if measured and all(map(is_test_support, measured | loaded)):
        summary.notes.append(
            "The tests ran no code of this tree but their own. If they import an installed copy, "
            "install the project with `pip install -e`."
        )
    return summary


def _record_whole(workspace: Workspace, runner: Recognised, status: int, edited: list[str]) -> Summary:
    refresh(workspace)
    green = None if edited else whole_run.verdict_of(runner, status)
    hashes = current_files(workspace)
    proposed = whole_run.changes_of(workspace, runner, None if edited else status, hashes=hashes)
    items = [item for change in proposed for item in change.payload.get("items", ())]
    if green is not None:
        tree = hash_of(hashes.items())
        proposed.append(run_record(runner.name, green, tree, head_commit(workspace.root), {}))
    workspace.store.submit(workspace.actor, *proposed)
    supported = sum(item["kind"] == "test" for item in items) if green else 0
    return Summary(runner.name, green, {}, supported, workspace.store.tally()[VALIDATED], outdated=edited)
