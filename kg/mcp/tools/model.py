"""kg's own tools. They answer as the commands of the same names do for `--json`, with lists capped."""

import json
from collections.abc import Sequence
from typing import Annotated

from kg.answers import callers as calling
from kg.answers import impact as impacts
from kg.answers import whole_model
from kg.claims import facts, notes
from kg.graph import sparql as querying
from kg.graph import table
from kg.graph.repository import iris_of
from kg.mcp.tool import Limit, capped, said, tool
from kg.model import describe
from kg.model.claims import Fact
from kg.model.events import Json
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


@tool(core=True, writes=True, scans=True)
def observe(
    workspace: Workspace,
    subject: str,
    predicate: Verb,
    object: str,
    evidence: Annotated[str | None, said("FILE:LINE")] = None,
    conf: float | None = None,
) -> Json:
    """Record a fact that a scan cannot see. It stays unverified. Names may be short."""
    return _shown(facts.observe(workspace, subject, predicate, object, location=evidence, weight=conf))


@tool(core=True, writes=True, scans=True)
def validate(
    workspace: Workspace,
    subject: str,
    predicate: str,
    object: str,
    by: Annotated[str, said("test:FILE::NAME, ci:URL or doc:FILE")],
    refute: bool = False,
) -> Json:
    """Say that a test, CI run or document backs a fact, or refutes it. It is shown as claimed."""
    return _shown(facts.judge(workspace, subject, predicate, object, by, holds=not refute))


@tool(core=True, writes=True, scans=True)
def note(workspace: Workspace, text: str, about: Sequence[str] = ()) -> Json:
    """Keep a note about files or symbols. Whoever opens them next is shown it."""
    return notes.add_note(workspace, text, about).to_json()


@tool(core=True, scans=True)
def show(workspace: Workspace, subject: str, predicate: str, object: str) -> Json:
    """One fact: how sure it is to exist, how sure to be right, and the evidence."""
    fact = facts.find_fact(workspace, subject, predicate, object)
    return _shown(fact) | {"belief": describe.belief(fact)}


@tool(core=True)
def impact(
    workspace: Workspace,
    names: Sequence[str] = (),
    diff: Annotated[str | None, said("a git ref, instead of names")] = None,
    limit: Limit = 10,
) -> Json:
    """What a change to files or symbols reaches, nearest first, and the tests to run."""
    found, most = impacts.impact(workspace, names, diff=diff), capped(limit)
    shown = found.to_json(most)
    for key in ("changed", "referenced_by"):
        shown["omitted"] += len(shown[key][most:])
        shown[key] = shown[key][:most]
    return shown | {
        "totals": {
            key: len(getattr(found, key)) for key in ("files", "symbols", "tests", "co_edits", "fixes")
        }
    }


@tool(core=True, scans=True)
def callers(workspace: Workspace, name: str, limit: Limit = 40) -> Json:
    """Who calls a symbol or uses an outside name, with file:line."""
    found = calling.known_callers(workspace, name, capped(limit))
    if found.is_method:
        workspace.warn(calling.UNSEEN)
    return found.to_json()


@tool(core=True, scans=True)
def sparql(workspace: Workspace, query: str, limit: Limit = 50) -> Json:
    """Read-only SPARQL on the graph; see the resource kg://ontology. For example:
    SELECT ?name { ?file wm:imports/wm:name "a.py" ; wm:name ?name }"""
    result = whole_model.ask(workspace, query, None, ("json", "ntriples"))
    rows: list[object]
    if result.media_type != querying.FORMATS["json"]:
        key, rows = "triples", list(result.content.decode().splitlines())
    elif "boolean" in (answer := json.loads(result.content)):
        return {"boolean": answer["boolean"]}
    else:
        repository = iris_of(workspace).repository
        key, rows = "rows", list(answer["results"]["bindings"])
        rows[: capped(limit)] = [
            {name: table.cell(term, repository) for name, term in row.items()}
            for row in answer["results"]["bindings"][: capped(limit)]
        ]
    kept, room = [], _MOST_RESULT_CHARS
    for row in rows[: capped(limit)]:
        if (room := room - len(str(row))) < 0:
            break
        kept.append(row)
    return {key: kept, "omitted": len(rows) - len(kept)}
