"""Building the model, feeding it test reports, and looking after its store."""

import os
from collections.abc import Sequence
from typing import Annotated

from kg.answers import doctor as doctoring
from kg.answers import stats as statistics
from kg.answers import whole_model
from kg.ledgers.commits.mining import mine
from kg.model.words import counted
from kg.operations.freshness import Scope, current, keep_scope, scanned
from kg.operations.operation import Help, Reply, Result, operation
from kg.oracles.results import read_results
from kg.scan.build import Options, forget_parses
from kg.scan.report import BuildReport
from kg.store import backup as backups
from kg.store.workspace import Workspace


@operation(writes=True)
def build(
    workspace: Workspace,
    path: Annotated[str, Help("a repository, or the part of one to record (default: all)", "PATH")] = "",
    *,
    prune: Annotated[bool, Help("withdraw the facts of deleted files")] = False,
    max_files: Annotated[int | None, Help("record at most N changed files now", "N", is_count=True)] = None,
) -> BuildReport:
    """Scan the working tree into the model. Only what changed is redone."""
    under = (workspace.name_for(os.path.abspath(path)) or "") if path else ""
    report = whole_model.build(workspace, Options(prune, under, max_files))
    is_capped = any("--max-files" in skipped.reason for skipped in report.skipped)
    keep_scope(workspace, Scope(workspace.root, under, bool(report.missing), is_capped))
    return report


@operation(writes=True)
def seed(workspace: Workspace, *, afresh: bool) -> BuildReport:
    """Scan the whole tree and mine its commits. `afresh` reads every file again."""
    if afresh and workspace.has_store:
        forget_parses(workspace)
    report = scanned(workspace)
    mine(workspace)
    return report


@operation(needs=current)
def stats(
    workspace: Workspace,
    *,
    by: Annotated[str | None, Help("what became of each one's claims", choices=("actor",))] = None,
) -> Reply:
    """Count what the model holds, and how much of it is proved."""
    if by:
        actors = statistics.by_actor(workspace.store)
        return Reply({"actors": actors}, statistics.actor_lines(actors))
    numbers = statistics.stats(workspace)
    return Reply(numbers, statistics.lines(numbers))


@operation(writes=True)
def results(
    workspace: Workspace,
    files: Annotated[Sequence[str], Help("the reports of one run: its verdicts and its coverage", "FILE")],
    *,
    ci: Annotated[str | None, Help("the CI run that made them, such as its URL", "REF")] = None,
) -> Result:
    """Record test and coverage reports that were made elsewhere.

    Verdicts: JUnit XML (pytest, Jest, Vitest, Surefire, gotestsum) and `go test -json`.
    Coverage: coverage.py's data file, lcov, Cobertura XML, JaCoCo XML, Istanbul JSON and Go cover profiles.
    """
    return read_results(workspace, files, ci)


@operation(writes=True)
def doctor(workspace: Workspace) -> Reply:
    """Check the journal, the state and the graph; rebuild the last two if they are wrong."""
    diagnosis = doctoring.doctor(workspace)
    return Reply(diagnosis.to_json(), diagnosis.lines(), 0 if diagnosis.ok else 1)


@operation(writes=True)
def backup(workspace: Workspace, file: Annotated[str, Help("a new file to write", "FILE")]) -> Reply:
    """Copy the store to one file. Hooks may go on writing meanwhile."""
    head = backups.back_up(workspace.store, file)
    return Reply({"seq": head.seq, "hash": head.hash}, [f"Wrote {counted(head.seq, 'event')} to {file}."])


@operation(writes=True, is_in_step=False)
def restore(
    workspace: Workspace, file: Annotated[str, Help("a file that `kg backup` wrote", "FILE")]
) -> Reply:
    """Put a backup in the store's place. What it replaces is kept."""
    head, kept = backups.restore(workspace.folder, file)
    lines = [f"Restored {counted(head.seq, 'event')}. `kg build` brings the scan up to date."]
    lines += [f"The store that it replaced is kept as {kept}."] if kept else []
    return Reply({"seq": head.seq, "hash": head.hash, "replaced": kept or None}, lines)
