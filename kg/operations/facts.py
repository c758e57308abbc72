"""Looking facts and notes up, and stating what is seen and what is right."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from kg.answers import search
from kg.claims import facts, notes
from kg.graph import shapes
from kg.model import describe
from kg.model.claims import Fact
from kg.model.confidence import STATUSES
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.records import Record
from kg.operations.freshness import current, kept_up, past_first_scan
from kg.operations.operation import Help, Limit, Reply, Result, operation, run
from kg.oracles import assurance, suspects
from kg.store.workspace import Workspace

Triple = Annotated[Sequence[str], Help('subject, verb and object, or one argument "s,p,o"', "S P O")]
_BY = Help("the source: test:FILE::NAME, ci:RUN or doc:FILE (or a URL)", "KIND:REF")


class OneFact(NamedTuple):
    fact: Fact
    explanation: Sequence[str] = ()

    def to_json(self) -> Json:
        return self.fact.to_json()

    def lines(self) -> Sequence[str]:
        return self.explanation or [describe.fact_line(self.fact), f"  {describe.belief(self.fact)}"]


class OneRecord(NamedTuple):
    record: Record

    def to_json(self) -> Json:
        return self.record.to_json()

    def lines(self) -> list[str]:
        return [describe.record_line(self.record)]


@operation(needs=current)
def query(
    workspace: Workspace,
    words: Annotated[Sequence[str], Help("words or a name, in any case style", "TEXT")] = (),
    *,
    touching: Annotated[str | None, Help("only what concerns this entity or folder", "NAME")] = None,
    status: Annotated[
        str | None, Help("only this status; stale facts show only when asked for", choices=STATUSES)
    ] = None,
    as_of: Annotated[
        str | None, Help("the model as it was at an ISO time or an event's number", "TIME|SEQ")
    ] = None,
    limit: Limit = None,
) -> search.Found:
    """Search facts and notes, best first."""
    return search.query(
        workspace, " ".join(words), touching=touching, status=status, as_of=as_of, limit=limit
    )


@operation(needs=current)
def show(workspace: Workspace, triple: Triple) -> OneFact:
    """Explain a fact's two confidences from its evidence."""
    fact = facts.find_fact(workspace, *facts.split_triple(triple))
    suspected = suspects.lines_about(workspace.store, [fact.subject, fact.object])
    suspected += assurance.lines_about(workspace.store, [fact.subject, fact.object])
    return OneFact(fact, [*describe.explanation(fact), *(f"  {line}" for line in suspected)])


@operation(needs=past_first_scan, writes=True)
def observe(
    workspace: Workspace,
    triple: Triple,
    *,
    evidence: Annotated[str | None, Help("where it can be seen", "FILE:LINE")] = None,
    conf: Annotated[float | None, Help("the weight of this evidence, from 0 to 1", "X")] = None,
) -> OneFact:
    """Record that a fact exists. It stays unverified."""
    return OneFact(facts.observe(workspace, *facts.split_triple(triple), location=evidence, weight=conf))


@operation(needs=past_first_scan, writes=True)
def back(workspace: Workspace, triple: Triple, *, by: Annotated[str, _BY]) -> OneFact:
    """Record that a test, CI or a doc backs a fact."""
    return OneFact(facts.judge(workspace, *facts.split_triple(triple), by, holds=True))


@operation(needs=current)
def _validate_graph(workspace: Workspace) -> shapes.Report:
    return shapes.validate(workspace, None)


@operation(writes=True)
def validate(
    workspace: Workspace,
    triple: Annotated[Sequence[str], Help("the fact; with none, the graph is checked", "S P O")] = (),
    *,
    by: Annotated[str | None, _BY] = None,
    file: Annotated[str | None, Help("check this file against the shapes, not the graph", "RDF")] = None,
) -> Result:
    """Record that a test, CI or a doc backs a fact, or check the graph against the shapes."""
    if not triple and by is None:
        report = shapes.validate(workspace, file) if file is not None else run(_validate_graph, workspace)
        return Reply(report.to_json(), report.lines(), 0 if report.conforms else 1)
    if by is None or file:
        raise Refused("bad_usage", "Give a triple with --by KIND:REF, or no triple to check the shapes.")
    return run(back, workspace, triple, by=by)


@operation(needs=past_first_scan, writes=True)
def refute(workspace: Workspace, triple: Triple, *, by: Annotated[str, _BY]) -> OneFact:
    """Record that a test, CI or a doc says a fact is wrong."""
    return OneFact(facts.judge(workspace, *facts.split_triple(triple), by, holds=False))


@operation(needs=past_first_scan, writes=True)
def retract(workspace: Workspace, triple: Triple) -> OneFact:
    """Withdraw what was asserted about a fact that the scanner does not see."""
    return OneFact(facts.retract(workspace, *facts.split_triple(triple)))


@operation(needs=past_first_scan, writes=True)
def map_(
    workspace: Workspace,
    name: Annotated[str, Help("a file, symbol or module", "X")],
    *,
    to: Annotated[str, Help("the outside thing, such as stripe/refunds-api", "REFERENT")],
) -> OneFact:
    """Tie code to the outside thing that it stands for."""
    return OneFact(facts.map_to(workspace, name, to))


@operation(writes=True)
def note(
    workspace: Workspace,
    text: Annotated[str | None, Help("what to remember", "TEXT")] = None,
    *,
    about: Annotated[Sequence[str], Help("an entity it concerns; may repeat", "NAME")] = (),
    withdraw: Annotated[str | None, Help("withdraw an earlier note instead", "ID")] = None,
    local: Annotated[bool, Help("never share it")] = False,
) -> OneRecord:
    """Keep a note about the code."""
    if text is not None and withdraw is None:
        if about:
            kept_up(workspace)  # the symbol may have been written a moment ago
        return OneRecord(notes.add_note(workspace, text, about, local=local))
    if text is None and withdraw is not None:
        return OneRecord(notes.withdraw_note(workspace, withdraw))
    raise Refused("bad_usage", "Give the note's text, or --withdraw ID.")
