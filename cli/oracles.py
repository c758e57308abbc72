"""Commands that take tests as the oracle."""

import json
from argparse import REMAINDER, Namespace

from kg.store.workspace import Workspace

from .common import Reply, argument, command, flag


@command(
    flag("--coverage", help="with pytest: prove what each test ran; needs coverage.py beside pytest"),
    argument("words", nargs=REMAINDER, metavar="-- COMMAND", help="any test command"),
)
def run(workspace: Workspace, options: Namespace) -> Reply:
    """Run a test command, and record its verdict as witnessed.

    The command's output, signals and exit status pass through. kg's own lines go to stderr.
    With --json the command's output goes there too, which leaves stdout to the JSON.
    """
    from kg.oracles.process import end_like
    from kg.oracles.running import run_command

    argv = options.words[options.words[:1] == ["--"] :]
    status, summary = run_command(workspace, argv, coverage=options.coverage, stdout_to_stderr=options.json)
    if options.json:
        print(json.dumps({"exit_code": status if status >= 0 else 128 - status, **summary.to_json()}))
    else:
        for line in summary.lines():
            workspace.warn(f"kg: {line}")
    return Reply(None, (), end_like(status))


@command(
    argument(
        "files", nargs="+", metavar="FILE", help="the reports of one run: its verdicts and its coverage"
    ),
    argument("--ci", metavar="REF", help="the CI run that made them, such as its URL"),
)
def results(workspace: Workspace, options: Namespace) -> Reply:
    """Record test and coverage reports that were made elsewhere.

    Verdicts: JUnit XML (pytest, Jest, Vitest, Surefire, gotestsum) and `go test -json`.
    Coverage: coverage.py's data file, lcov, Cobertura XML and Go cover profiles.
    """
    from kg.oracles.results import read_results

    summary = read_results(workspace, options.files, options.ci)
    return Reply(summary.to_json(), summary.lines())
