"""Questions about what a change reaches, and by which chains."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from kg.answers import affected_tests, chains, diagrams, runner_arguments
from kg.answers import impact as reach
from kg.answers.elsewhere import uses_elsewhere
from kg.model import describe
from kg.model.errors import Refused
from kg.model.events import Json
from kg.operations.freshness import scanned_with_terms
from kg.operations.operation import Help, Reply, limit, operation
from kg.scan.unread import unread_lines
from kg.store.workspace import Workspace

Diagram = Annotated[str, Help("default: text", choices=("text", *diagrams.FORMATS))]
_FEW = 10


class Reach(NamedTuple):
    found: reach.Impact
    limit: int | None
    arguments: Sequence[str] | None = None  # for a test runner
    elsewhere: Reply = Reply({}, ())  # in other repositories

    def to_json(self) -> Json:
        return self.found.to_json(self.limit) | self.elsewhere.to_json()

    def lines(self) -> Sequence[str]:
        if self.arguments is not None:
            return self.arguments
        return [*self.found.lines(self.limit), *self.elsewhere.lines()]


@operation(needs=scanned_with_terms)
def impact(
    workspace: Workspace,
    names: Annotated[Sequence[str], Help("files, folders, symbols or packages", "NAME")] = (),
    *,
    diff: Annotated[
        str | None, Help("what differs from this commit; REF... means since HEAD left it", "REF")
    ] = None,
    format: Annotated[runner_arguments.Format, Help("a runner: only its arguments for the tests")] = "text",
    endpoint: Annotated[
        str | None, Help("also list its uses in the repositories pushed to a store", "URL", writes=True)
    ] = None,
    limit: Annotated[int | None, limit(None)] = None,
) -> Reach:
    """List what a change touches, nearest first, and the tests to run."""
    if endpoint is not None and format != "text":
        raise Refused(
            "bad_usage", f"--format {format} lists this repository's tests, and takes no --endpoint."
        )
    found = reach.impact(workspace, names, diff=diff)
    if endpoint is not None:
        others = uses_elsewhere(workspace, found, endpoint)
        return Reach(found, limit, elsewhere=Reply(others.to_json(limit), list(others.lines(limit))))
    if format == "text":
        return Reach(found, limit)
    ids = runner_arguments.arguments_for(format, workspace, found.tests)
    for reason in affected_tests.reasons(found.tests)[:5]:
        workspace.warn(f"Widened by {reason}.")
    if not ids:
        kind = {"pytest": "Python", "go": "Go"}.get(format, "JavaScript")
        workspace.warn(f"No {kind} test is known to reach the change. Given no ids, {format} runs them all.")
    return Reach(found, limit, ids)


@operation(needs=scanned_with_terms)
def path(
    workspace: Workspace,
    start: Annotated[str, Help("a file, folder or symbol", "A")],
    goal: Annotated[str, Help("what it may depend on", "B")],
    *,
    format: Diagram = "text",
) -> Reply:
    """Show the shortest chain by which A depends on B."""
    chain = chains.path(workspace, start, goal)
    if format != "text":
        return Reply(chain.to_json(), diagrams.FORMATS[format](chain.edges()))
    if chain.nodes:
        return Reply(chain.to_json() | {"unread": []}, chain.lines())
    unread = chains.unread_between(workspace, start, goal)
    lines = [f"No known chain leads from {start} to {goal}.", *unread_lines(unread)]
    return Reply(chain.to_json() | {"unread": [item._asdict() for item in unread]}, lines)


@operation(needs=scanned_with_terms)
def cycles(
    workspace: Workspace,
    *,
    format: Diagram = "text",
    limit: Annotated[int | None, limit(None)] = None,
    as_json: bool = False,
) -> Reply:
    """List the groups of files that import each other."""
    found = chains.cycles(workspace)
    shown = found[: _FEW if limit is None and format == "text" and not as_json else limit]
    unread = chains.unread_and_imported(workspace)
    data: Json = {"cycles": [cycle.to_json() for cycle in shown], "omitted": len(found) - len(shown)}
    data["unread"] = [item._asdict() for item in unread]
    if format != "text":
        return Reply(data, diagrams.FORMATS[format](e for cycle in shown for e in cycle.shortest.edges()))
    lines = [line for cycle in shown for line in cycle.lines()] + describe.omitted(len(found) - len(shown))
    return Reply(data, [*(lines or ["No import cycles."]), *unread_lines(unread)])
