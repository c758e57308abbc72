"""Judging a `shacl` rule: each result of a team's own shapes is a violation."""

import json
import os
from collections.abc import Iterator
from itertools import pairwise

from kg.checkout.git import relative_to
from kg.checkout.text import Unreadable, read_text
from kg.graph import query_text, sparql
from kg.graph.terms import compact
from kg.model import limits, names
from kg.model.errors import Refused
from kg.model.words import clipped, one_line
from kg.rules import own_queries
from kg.rules.inputs import Model
from kg.rules.rule import Rule
from kg.rules.violations import Violation
from kg.store.workspace import Workspace

_MESSAGE_CHARS = 240


def _shapes_text(rule: Rule, workspace: Workspace) -> str:
    name = rule.table["shapes"]
    if relative_to(workspace.root, path := os.path.realpath(workspace.path_of(name))) is None:
        raise Refused("bad_rule", f"{name} leads out of the repository.")
    try:
        return read_text(path, limits.SOURCE_BYTES)
    except Unreadable as error:
        raise Refused("bad_rule", f"{name} cannot be read: {error.reason}.") from None


def digest(rule: Rule, workspace: Workspace) -> str:
    try:
        return names.digest(_shapes_text(rule, workspace))
    except Refused:  # judging says why
        return ""


def terms_in(rule: Rule, workspace: Workspace) -> set[str]:
    """The terms of kg's ontology that the shapes name. A shape's own name begins a statement."""
    try:
        shapes = _shapes_text(rule, workspace)
    except Refused:  # judging says why
        return set()
    subjects = {token for before, token in pairwise(query_text.tokens(shapes)) if before.text == "."}
    named = query_text.terms_in(shapes)
    return {term for _, term in named} - {term for token, term in named if token in subjects}


def judge(rule: Rule, model: Model) -> Iterator[Violation]:
    """Validate the graph against a rule's shapes.

    The focus node is the subject. The object is the value at fault, or else the path or the constraint.
    """
    shapes = _shapes_text(rule, model.workspace)
    with own_queries.graph_for(model) as (workspace, seconds):
        results = json.loads(sparql.validate(workspace, rule.table["shapes"], shapes, seconds).content)
    state, found = model.workspace.store, []
    for result in results:
        row = {"subject": result["focus"]}
        lacking = compact(result["path"]["value"]) if "path" in result else result["constraint"]
        is_other = result.get("value", result["focus"]) != result["focus"]
        row["object"] = result["value"] if is_other else {"type": "literal", "value": lacking}
        violation = own_queries.violation_of(rule, state, list(row), row)
        message = clipped(one_line(result["message"]), _MESSAGE_CHARS)
        value = f" ({violation.object})" if is_other else ""
        found.append(violation._replace(summary=f"{violation.subject}: {message}{value}"))
    return own_queries.counted(rule, found)
