"""Commands that state what is seen and what is right."""

from argparse import Namespace

from kg.claims import facts, notes
from kg.model import describe
from kg.model.claims import Fact
from kg.model.errors import Refused
from kg.store.workspace import Workspace

from .common import TRIPLE, Reply, argument, command

_BY_HELP = "the oracle: test:FILE::NAME, ci:RUN or doc:FILE (or a URL)"


def _reply(fact: Fact) -> Reply:
    return Reply(fact.to_json(), [describe.fact_line(fact), f"  {describe.belief(fact)}"])


@command(
    TRIPLE,
    argument("--evidence", metavar="FILE:LINE", help="where it can be seen"),
    argument("--conf", type=float, metavar="X", help="the weight of this evidence, from 0 to 1"),
)
def observe(workspace: Workspace, options: Namespace) -> Reply:
    """Record that a fact exists. It stays unverified."""
    triple = facts.split_triple(options.triple)
    return _reply(facts.observe(workspace, *triple, location=options.evidence, weight=options.conf))


@command(
    argument("triple", nargs="*", metavar="S P O", help="the fact; with none, the graph is checked"),
    argument("--by", metavar="KIND:REF", help=_BY_HELP),
    argument("--file", metavar="RDF", help="check this file against the shapes, not the graph"),
)
def validate(workspace: Workspace, options: Namespace) -> Reply:
    """Record that an oracle backs a fact, or check the graph against the shapes."""
    if not options.triple and options.by is None:
        from kg.graph import shapes

        report = shapes.validate(workspace, options.file)
        return Reply(report.to_json(), report.lines(), 0 if report.conforms else 1)
    if options.by is None or options.file:
        raise Refused("bad_usage", "Give a triple with --by KIND:REF, or no triple to check the shapes.")
    return _reply(facts.judge(workspace, *facts.split_triple(options.triple), options.by, holds=True))


@command(TRIPLE, argument("--by", required=True, metavar="KIND:REF", help=_BY_HELP))
def refute(workspace: Workspace, options: Namespace) -> Reply:
    """Record that an oracle says a fact is wrong."""
    return _reply(facts.judge(workspace, *facts.split_triple(options.triple), options.by, holds=False))


@command(TRIPLE)
def retract(workspace: Workspace, options: Namespace) -> Reply:
    """Withdraw what was asserted about a fact that the scanner does not see."""
    return _reply(facts.retract(workspace, *facts.split_triple(options.triple)))


@command(
    argument("name", metavar="X", help="a file, symbol or module"),
    argument("--to", required=True, metavar="REFERENT", help="the outside thing, such as stripe/refunds-api"),
)
def map_(workspace: Workspace, options: Namespace) -> Reply:
    """Tie code to the outside thing that it stands for."""
    return _reply(facts.map_to(workspace, options.name, options.to))


@command(
    argument("text", nargs="?", metavar="TEXT", help="what to remember"),
    argument(
        "--about", action="append", default=[], metavar="NAME", help="an entity it concerns; may repeat"
    ),
    argument("--withdraw", metavar="ID", help="withdraw an earlier note instead"),
)
def note(workspace: Workspace, options: Namespace) -> Reply:
    """Keep a note about the code."""
    if (options.text is None) == (options.withdraw is None):
        raise Refused("bad_usage", "Give the note's text, or --withdraw ID.")
    if options.withdraw is None:
        stored = notes.add_note(workspace, options.text, options.about)
    else:
        stored = notes.withdraw_note(workspace, options.withdraw)
    return Reply(stored.to_json(), [describe.record_line(stored)])
