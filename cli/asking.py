"""Commands that look things up. Each imports only what it needs, since they are run often."""

from argparse import Namespace

from kg.model.confidence import STATUSES
from kg.store.workspace import Workspace

from .common import LIMIT, TRIPLE, Reply, argument, command, limit_of


@command(
    argument("text", nargs="*", metavar="TEXT", help="words or a name, in any case style"),
    argument("--touching", metavar="NAME", help="only what concerns this entity or folder"),
    argument("--status", choices=STATUSES, help="only this status; stale facts show only when asked for"),
    argument("--as-of", metavar="TIME|SEQ", help="the model as it was at an ISO time or an event's number"),
    LIMIT,
)
def query(workspace: Workspace, options: Namespace) -> Reply:
    """Search facts and notes, best first."""
    from kg.answers import search

    found = search.query(
        workspace,
        " ".join(options.text),
        touching=options.touching,
        status=options.status,
        as_of=options.as_of,
        limit=limit_of(options),
    )
    return Reply(found.to_json(), found.lines())


@command(TRIPLE)
def show(workspace: Workspace, options: Namespace) -> Reply:
    """Explain a fact's two confidences from its evidence."""
    from kg.claims import facts
    from kg.model import describe
    from kg.oracles import suspects

    fact = facts.find_fact(workspace, *facts.split_triple(options.triple))
    suspected = suspects.lines_about(workspace.store, [fact.subject, fact.object])
    return Reply(fact.to_json(), [*describe.explanation(fact), *(f"  {line}" for line in suspected)])


@command(
    argument("name", metavar="NAME", help="a symbol, a file, or an outside name such as hashlib.md5"), LIMIT
)
def callers(workspace: Workspace, options: Namespace) -> Reply:
    """List who calls something, and where."""
    from kg.answers.callers import callers

    found = callers(workspace, options.name, limit_of(options, 40))
    return Reply(found.to_json(), found.lines())
