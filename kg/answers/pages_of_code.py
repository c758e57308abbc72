"""What the explorer shows beyond stored facts: routes, proof for each function, and what reaches a name."""

import os
from collections.abc import Iterable

from kg.answers.impact import impact
from kg.answers.pages import Page, fact_brief
from kg.answers.uses import uses_of
from kg.code_graph import entities, facts
from kg.code_graph.verbs import SYMBOL_VERBS
from kg.model import names
from kg.model.claims import Entity
from kg.oracles.assurance import NOT_MEASURED, assurance_of
from kg.oracles.footprints import has_footprints
from kg.oracles.runners import is_test_file
from kg.store.state import State
from kg.store.workspace import Workspace

Proofs = dict[str, str]  # by function, how well the tests stand behind it

_MOST_POSSIBLE = 500


def proofs_of(workspace: Workspace, symbols: Iterable[Entity]) -> Proofs:
    """Of the functions among the symbols, tests aside."""
    functions = [
        symbol.name
        for symbol in symbols
        if symbol.form in ("function", "method")
        and not (symbol.gone or is_test_file(names.file_of(symbol.name)))
    ]
    if not has_footprints(workspace.folder):
        return dict.fromkeys(functions, NOT_MEASURED)
    return assurance_of(workspace, functions)


def is_deleted(workspace: Workspace, name: str) -> bool:
    """Of a file or a symbol. A build that does not prune keeps the facts of a file that is gone."""
    return not os.path.lexists(workspace.path_of(names.file_of(name)))


def route_facts(state: State) -> list[Page]:
    """Each route with its handler, by path and then by method."""
    handling = facts.matching(state, None, ["realizes"], entities.routes(state))
    places = facts.first_seen_at(state, (fact.id for fact in handling))
    handling.sort(key=lambda fact: (fact.object.partition(" ")[2], fact.object, fact.subject))
    return [fact_brief(fact) | {"location": places.get(fact.id, "")} for fact in handling]


def reach_page(workspace: Workspace, entity: Entity) -> Page:
    """The possible uses that `kg refs` lists, and the tests that `kg impact` chooses."""
    doubts = uses_of(workspace, entity.name, SYMBOL_VERBS).doubts
    tests = impact(workspace, [entity.name]).tests
    return doubts.to_json(_MOST_POSSIBLE) | {"tests": [test._asdict() for test in tests]}
