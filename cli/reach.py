"""Commands that follow dependencies."""

from argparse import Namespace

from kg.answers import diagrams
from kg.model import describe
from kg.store.workspace import Workspace

from .common import LIMIT, Reply, argument, command, limit_of

_DIAGRAM = argument("--format", choices=("text", *diagrams.FORMATS), default="text", help="default: text")


@command(
    argument("names", nargs="*", metavar="NAME", help="files, folders, symbols or packages"),
    argument("--diff", metavar="REF", help="what differs from this commit; REF... means since HEAD left it"),
    argument("--format", choices=("text", "pytest"), default="text", help="pytest: only the tests' ids"),
    LIMIT,
)
def impact(workspace: Workspace, options: Namespace) -> Reply:
    """List what a change touches, nearest first, and the tests to run."""
    from kg.answers.impact import impact

    found = impact(workspace, options.names, diff=options.diff)
    if options.format == "pytest":
        from kg.answers import affected_tests

        ids = affected_tests.pytest_ids(workspace, found.tests)
        for reason in affected_tests.reasons(found.tests)[:5]:
            workspace.warn(f"Widened by {reason}.")
        if not ids:
            workspace.warn("No Python test is known to reach the change. Given no ids, pytest runs them all.")
        return Reply(found.to_json(options.limit), map(workspace.from_here, ids))
    return Reply(found.to_json(options.limit), found.lines(options.limit))


@command(
    argument("start", metavar="A", help="a file, folder or symbol"),
    argument("goal", metavar="B", help="what it may depend on"),
    _DIAGRAM,
)
def path(workspace: Workspace, options: Namespace) -> Reply:
    """Show the shortest chain by which A depends on B."""
    from kg.answers import chains

    chain = chains.path(workspace, options.start, options.goal)
    if options.format != "text":
        return Reply(chain.to_json(), diagrams.FORMATS[options.format](chain.edges()))
    none = [f"No known chain leads from {options.start} to {options.goal}."]
    return Reply(chain.to_json(), chain.lines() if chain.nodes else none)


@command(_DIAGRAM, LIMIT)
def cycles(workspace: Workspace, options: Namespace) -> Reply:
    """List the groups of files that import each other."""
    from kg.answers import chains

    found = chains.cycles(workspace)
    shown = found[: limit_of(options, 10) if options.format == "text" else options.limit]
    data = {"cycles": [cycle.to_json() for cycle in shown], "omitted": len(found) - len(shown)}
    if options.format != "text":
        return Reply(
            data, diagrams.FORMATS[options.format](e for cycle in shown for e in cycle.shortest.edges())
        )
    lines = [line for cycle in shown for line in cycle.lines()] + describe.omitted(len(found) - len(shown))
    return Reply(data, lines or ["No import cycles."])
