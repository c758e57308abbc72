"""`kg results`: reports made elsewhere, put into the tree's names and recorded as one run."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import closing

from kg.checkout.git import git_text, relative_to, run_git
from kg.model.errors import Refused
from kg.model.redaction import without_secrets
from kg.model.words import counted
from kg.oracles import statements
from kg.oracles.footprints import open_footprints
from kg.oracles.formats import read_report
from kg.oracles.locating import Locator
from kg.oracles.paths import Tree
from kg.oracles.recording import record
from kg.oracles.report import Lines, Report, add_lines
from kg.oracles.run import Run, Test, Trace, is_source, without_parameters
from kg.oracles.summary import Summary
from kg.scan.listing import list_files
from kg.store.workspace import Workspace

_CLOCK_SLACK = 2  # seconds: reports round their times
_PYTHON_TEST = re.compile(r"\.py::|\.test\w*$")


def read_results(workspace: Workspace, paths: Sequence[str], ci: str | None = None) -> Summary:
    """Record the reports of one run.

    Every report is read before anything is written, so one bad report refuses them all.
    """
    if ci is not None and not (ci.strip() and ci.isprintable() and len(ci) <= 1_000):
        raise Refused("bad_evidence", "--ci takes the URL or the name of the run, on one short line.")
    reports = {path: read_report(path) for path in paths}
    tree = Tree(workspace.root, list_files(workspace.root, workspace.folder).stamps)
    runner = next((report.runner for report in reports.values() if report.runner), "tests")
    run = Run(runner, ci=without_secrets(ci or ""))
    files = {path: _files_of(tree, path, report) for path, report in reports.items()}
    locator = Locator(tree)
    for path, report in reports.items():
        for case in report.cases:
            id_, file = locator.locate(case, files[path].get(case.file, ""))
            run.add_tests([Test(id_, case.verdict, file)])
    notes = []
    tests_began = min(
        (report.made_at for report in reports.values() if report.cases and report.made_at), default=0
    )
    for path, report in reports.items():
        if not report.cases and os.path.getmtime(path) < tests_began - _CLOCK_SLACK:
            notes.append(
                f"{path} was written before these tests began, so it is another run's and proves nothing."
            )
            continue
        _add_coverage(run, tree, report, files[path])
        measured = {name for lines in report.contexts.values() for name in lines}
        if lost := sorted(measured - files[path].keys()):
            notes.append(f"{path} covers {counted(len(lost), 'file')} not found here, such as {lost[0]}.")
    written = [os.path.getmtime(path) for path in reports]
    made_at = min(written + [report.made_at for report in reports.values() if report.made_at])
    named = {name for found in files.values() for name in found.values()}
    if not any(report.contexts for report in reports.values()):  # verdicts alone may be about any of the code
        named |= set(filter(is_source, tree.paths))
    run.outdated |= _newer_than(
        workspace, named | {test.file for test in run.tests.values()}, made_at, bool(ci)
    )
    workspace.create_store()
    with closing(open_footprints(workspace)) as footprints:
        run.exited_green = footprints.verdict_of_command_at(written)
    summary = record(workspace, run)
    summary.notes += notes
    return summary


def _files_of(tree: Tree, path: str, report: Report) -> dict[str, str]:
    reported = {name for lines in report.contexts.values() for name in lines}
    reported |= {case.file for case in report.cases if case.file}
    return tree.map(
        reported, report.roots, relative_to(tree.root, os.path.dirname(os.path.abspath(path))) or ""
    )


def _add_coverage(run: Run, tree: Tree, report: Report, files: Mapping[str, str]) -> None:
    def in_tree(lines: Mapping[str, int]) -> Lines:
        found: Lines = {}
        for path in lines.keys() & files.keys():
            add_lines(found, {files[path]: lines[path]})
        return found

    starts = in_tree(report.statements)
    sources = {path: tree.text_of(path).split("\n") for path in starts}
    functions = {files[path]: named for path, named in report.functions.items() if path in files}
    run.outdated |= {
        path
        for path in starts
        if not statements.fits(path, sources[path], starts[path], functions.get(path, {}))
    }
    add_lines(run.first_lines, in_tree(report.entered))
    by_label = _tests_by_label(run)
    owners = {
        context: next((by_label[label] for label in _labels(context) if label in by_label), [])
        for context in report.contexts
    }
    has_detail = any(owners.values())
    for context, reported in report.contexts.items():
        lines = in_tree(reported)
        for path in lines.keys() & starts.keys():
            lines[path] = statements.continued(path, sources[path], lines[path], starts[path])
        # Where a function's cases share one context, one that did not pass may have run any of the lines.
        doubtful = [test for test in owners[context] if test.verdict != "passed"]
        for test in doubtful or owners[context]:
            test.trace = test.trace or Trace()
            add_lines(test.trace.lines, lines)
        if not context and (has_detail or len(report.contexts) > 1):
            add_lines(run.at_import.setdefault("", Trace()).lines, lines)
        elif not has_detail and not (run.tests and _PYTHON_TEST.search(context)):  # that one has no verdict
            add_lines(run.pooled, lines)


def _labels(context: str) -> list[str]:
    """pytest-cov adds the phase after a `|`, and coverage.py a static context before one."""
    label = re.sub(r"\|(setup|run|teardown)$", "", context)
    return [label, label.partition("|")[2]]


def _tests_by_label(run: Run) -> dict[str, list[Test]]:
    """Each test under its id and its function's dotted name, from any folder, unless two files share one."""
    found: dict[str, list[Test]] = {}
    for test in run.tests.values():
        folders, inner = test.file.split("/"), without_parameters(test.id).split("::")[1:]
        for start in range(len(folders) if test.file else 0):
            path = "/".join(folders[start:])
            dotted = ".".join([path.removesuffix(".py").replace("/", "."), *inner])
            for label in (path + test.id[len(test.file) :], dotted):
                found.setdefault(label, []).append(test)
    return {label: tests for label, tests in found.items() if len({test.file for test in tests}) == 1}


def _newer_than(workspace: Workspace, paths: set[str], made_at: float, is_ci: bool) -> set[str]:
    def is_newer(path: str) -> bool:
        try:
            return os.path.getmtime(workspace.path_of(path)) > made_at
        except OSError:
            return True

    newer = set(filter(is_newer, paths - {""}))
    if not (newer and is_ci):
        return newer
    # CI ran a commit, which may have been checked out here at any later time.
    root = workspace.root
    commit = git_text(root, "rev-list", "-1", "--first-parent", f"--before=@{int(made_at)}", "HEAD")
    held = run_git(root, "ls-tree", "-rz", "--name-only", commit) if commit else None
    differing = held and run_git(
        root, "diff", "-z", "--name-only", "--no-ext-diff", "--no-renames", commit, "--"
    )
    if held is None or differing is None:
        return newer
    return newer - (set(os.fsdecode(held).split("\0")) - set(os.fsdecode(differing).split("\0")))
