"""kg's own tools. They run the operations of the same names, with triples spelled out and lists capped."""

import json
from collections.abc import Sequence
from typing import Annotated

from kg.graph import sparql as querying
from kg.graph import table
from kg.graph.repository import iris_of
from kg.mcp.tool import Limit, said
from kg.model import describe
from kg.model.claims import Fact
from kg.model.events import Json
from kg.operations import code, facts, graph
from kg.operations.freshness import built, scanned
from kg.operations.operation import operation, run
from kg.store.workspace import Workspace

_MOST_EVIDENCE = 8
_MOST_RESULT_CHARS = 20_000
Verb = Annotated[str, said("imports, calls, uses, depends_on, reads, writes, realizes, tests...")]


def _shown(fact: Fact) -> Json:
    evidence = sorted(fact.evidence, key=lambda item: (not item.live, -item.weight))
    kept = evidence[:_MOST_EVIDENCE]
    return fact.to_json() | {
        "evidence": [item.to_json() for item in kept],
        "omitted": len(evidence) - len(kept),
    }


@operation(tool="core", needs=scanned, writes=True)
def observe(
    workspace: Workspace,
    subject: str,
    predicate: Verb,
    object: str,
    evidence: Annotated[str | None, said("FILE:LINE")] = None,
    conf: float | None = None,
) -> Json:
    """Record a fact that a scan cannot see. It stays unverified. Names may be short."""
    return _shown(
        run(facts.observe, workspace, (subject, predicate, object), evidence=evidence, conf=conf).fact
    )


@operation(tool="core", needs=scanned, writes=True)
def validate(
    workspace: Workspace,
    subject: str,
    predicate: str,
    object: str,
    by: Annotated[str, said("test:FILE::NAME, ci:URL or doc:FILE")],
    refute: bool = False,
) -> Json:
    """Say that a test, CI run or document backs a fact, or refutes it. It is shown as claimed."""
    return _shown(
        run(facts.refute if refute else facts.back, workspace, (subject, predicate, object), by=by).fact
    )


@operation(tool="core", needs=scanned, writes=True)
def note(workspace: Workspace, text: str, about: Sequence[str] = ()) -> Json:
    """Keep a note about files or symbols. Whoever opens them next is shown it."""
    return run(facts.note, workspace, text, about=about).to_json()


@operation(tool="core", needs=built)
def show(workspace: Workspace, subject: str, predicate: str, object: str) -> Json:
    """One fact: how sure it is to exist, how sure to be right, and the evidence."""
    fact = run(facts.show, workspace, (subject, predicate, object)).fact
    return _shown(fact) | {"belief": describe.belief(fact)}


@operation(tool="core")
def impact(
    workspace: Workspace,
    names: Sequence[str] = (),
    diff: Annotated[str | None, said("a git ref, instead of names")] = None,
    limit: Limit = 10,
) -> Json:
    """What a change to files or symbols reaches, nearest first, and the tests to run."""
    found = run(code.impact, workspace, names, diff=diff).found
    shown = found.to_json(limit)
    for key in ("changed", "referenced_by"):
        shown["omitted"] += len(shown[key][limit:])
        shown[key] = shown[key][:limit]
    return shown | {
        "totals": {
            key: len(getattr(found, key)) for key in ("files", "symbols", "tests", "co_edits", "fixes")
        }
    }


@operation(tool="core", needs=built)
def sparql(workspace: Workspace, query: str, limit: Limit = 50) -> Json:
    """Read-only SPARQL on the graph; see the resource kg://ontology. For example:
    SELECT ?name { ?file wm:imports/wm:name "a.py" ; wm:name ?name }"""
    result = run(graph.ask, workspace, query, None, ("json", "ntriples"))
    rows: list[object]
    if result.media_type != querying.FORMATS["json"]:
        key, rows = "triples", list(result.content.decode().splitlines())
    elif "boolean" in (answer := json.loads(result.content)):
        return {"boolean": answer["boolean"]}
    else:
        repository = iris_of(workspace).repository
        key, rows = "rows", list(answer["results"]["bindings"])
        rows[:limit] = [
            {name: table.cell(term, repository) for name, term in row.items()}
            for row in answer["results"]["bindings"][:limit]
        ]
    kept, room = [], _MOST_RESULT_CHARS
    for row in rows[:limit]:
        if (room := room - len(str(row))) < 0:
            break
        kept.append(row)
    return {key: kept, "omitted": len(rows) - len(kept)}
