"""Judging a `sparql` rule: each row of a team's own query is a violation."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from kg.code_graph import facts, timeline
from kg.code_graph.edges import Edge, split_location
from kg.graph import sparql, view
from kg.graph.terms import name_in
from kg.model import limits, names
from kg.model.errors import Refused
from kg.model.words import quoted
from kg.rules.inputs import Model
from kg.rules.rule import Rule
from kg.rules.violations import Violation
from kg.scan.build import refresh
from kg.store.state import State
from kg.store.workspace import Workspace

_SECONDS_IN_A_HOOK = 5.0

Row = Mapping[str, Mapping[str, str]]


@contextmanager
def graph_for(model: Model) -> Iterator[tuple[Workspace, float]]:
    """The workspace whose graph a team's own query or shapes are to read, and their time limit.

    A store that has learned something would answer unlike a fresh clone's, so `check` keeps a second one.
    """
    workspace = model.workspace
    is_hook = workspace.actor.channel == "hook"
    if is_hook and not view.is_at_hand(workspace):
        raise Refused("not_judged", "It needs the RDF graph. Run `kg contradictions` once, to make it.")
    seconds = _SECONDS_IN_A_HOOK if is_hook else limits.QUERY_SECONDS
    if not (model.scanned_only and timeline.has_learned(workspace.store)):
        yield workspace, seconds
        return
    with Workspace(workspace.root, workspace.actor, os.path.join(workspace.folder, "scans-alone")) as other:
        refresh(other)
        other.adopt_config_verbs()
        yield other, seconds


def judge(rule: Rule, model: Model) -> Iterator[Violation]:
    with graph_for(model) as (workspace, seconds):
        answer = sparql.run(workspace, rule.table["query"], None, ("json",), seconds)
    return violations_in(rule, model.workspace.store, answer)


def violations_in(rule: Rule, state: State | None, answer: sparql.Result) -> Iterator[Violation]:
    """The violations that a query's answer shows. With no state, the answer is about another repository."""
    result = json.loads(answer.content)
    if result.get("boolean"):
        yield Violation(rule, "", "", (), "its query answers true")
    variables, rows = result["head"].get("vars", []), result.get("results", {}).get("bindings", [])
    yield from counted(rule, (violation_of(rule, state, variables, row) for row in rows))


def counted(rule: Rule, found: Iterable[Violation]) -> Iterator[Violation]:
    for violation in sorted(found, key=lambda violation: (violation.key, violation.summary)):
        if rule.scope.covers(violation.subject) and not rule.is_ignored(violation.subject, violation.object):
            yield violation


def violation_of(rule: Rule, state: State | None, variables: list[str], row: Row) -> Violation:
    """One row as a violation.

    `?subject` and `?object` are the first two columns, unless named. `?line` is never in a key.
    """
    order = sorted(variables, key=lambda variable: (variable != "subject", variable != "object"))
    values, edges = [], []
    for term in (row[variable] for variable in order if variable in row and variable != "line"):
        is_ours = term["type"] == "uri" and any(f"#{part}/" in term["value"] for part in ("entity", "fact"))
        value = "[]" if term["type"] == "bnode" else name_in(term["value"]) if is_ours else term["value"]
        if state and is_ours and "#fact/" in term["value"] and (fact := state.fact(value)):
            edges.append(Edge(fact.subject, fact.predicate, fact.object, *split_location(fact.location)))
            values += [fact.subject, fact.object]
        else:
            values.append(value)
    subject, *rest = list(dict.fromkeys(values)) or [""]
    if state and not edges and rest:
        between = state.with_evidence(facts.matching(state, [subject], None, [rest[0]]))
        edges = [Edge(f.subject, f.predicate, f.object, *split_location(f.location)) for f in between]
    object_, summary = " ".join(rest), f"its query returns {quoted(' '.join([subject, *rest]))}"
    place = _place(state, subject, row.get("line", {}).get("value", "")) if "line" in row or not edges else ""
    family = (names.file_of(subject), object_)
    return Violation(rule, subject, object_, family, summary, partial(list, edges), location=place)


def _place(state: State | None, subject: str, line: str) -> str:
    entity = state.entity(subject) if state and names.is_storable(subject) else None
    if entity is None or entity.kind not in (names.FILE, names.SYMBOL):
        return ""
    return f"{names.file_of(subject)}:{line if line.isdecimal() else entity.line or 1}"
