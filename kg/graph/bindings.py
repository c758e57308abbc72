"""`--bind`: a user's text as a term. Where the variable stands in the query says what the text names."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager

from kg.graph import asking, ontology, query_text, query_tree, terms
from kg.graph.repository import iris_of
from kg.graph.terms import WM
from kg.model import names
from kg.model.confidence import STATUSES
from kg.model.errors import Refused
from kg.model.ontology import Ontology
from kg.model.vocabulary import BUILT_IN, verb_named
from kg.store import lookup
from kg.store.extension import ontology_of
from kg.store.workspace import Workspace

_AFTER = {
    "wm:name": "name",
    "rdf:subject": "entity",
    "rdf:object": "entity",
    "wm:about": "entity",
    "wm:changedFile": "entity",
    "rdf:predicate": "verb",
    "wm:status": "status",
    "wm:line": "integer",
}
_BEFORE = {"wm:name": "entity", "rdf:subject": "fact", "rdf:predicate": "fact", "rdf:object": "fact"}

Find = Callable[[str], str]


def bound(workspace: Workspace, query: str, bindings: Mapping[str, str], find: Find | None = None) -> str:
    """The query with its variables bound. For an outside store, `find` gives a typed name in full."""
    variables = {token.variable for token in query_text.tokens(query)} - {""}
    in_force = Ontology(BUILT_IN) if find else ontology_of(workspace.store)
    used = {term for _, term in query_text.terms_in(query)}
    roles = _roles(query, {f"wm:{name}" for name in (*in_force.verbs, *ontology.paths(used, in_force))})
    values = {}
    for key, text in bindings.items():
        variable = key.lstrip("?$")
        if variable not in variables:
            known = ", ".join(sorted(variables)) or "none"
            raise Refused("bad_binding", f"The query has no variable {key!r}. It has: {known}.")
        if not names.is_storable(text):
            raise Refused("bad_binding", f"The value of {variable} holds a NUL or bytes that are not UTF-8.")
        values[variable] = _term(workspace, roles.get(variable, "text"), text, find)
    return query_text.with_values(query, values)


def _roles(query: str, verbs: Collection[str]) -> dict[str, str]:
    """What each variable stands for, by the first pattern that says."""
    roles: dict[str, str] = {}
    with parsing(query):
        for variable, iri, is_subject in query_tree.neighbours(query):
            predicate = terms.compact(iri)
            if role := "entity" if predicate in verbs else (_BEFORE if is_subject else _AFTER).get(predicate):
                roles.setdefault(variable, role)
    return roles


@contextmanager
def parsing(query: str) -> Iterator[None]:
    """Turns the parser's refusal into one that names the cause."""
    try:
        yield
    except query_tree.NotParsed:
        asking.check(query)
        need = "--bind, inverses and groups of verbs need a query in plain SPARQL 1.1."
        raise Refused("bad_query", need) from None


def _term(workspace: Workspace, role: str, text: str, find: Find | None) -> str:
    if role == "verb":
        verb = text.removeprefix("wm:")
        return f"<{WM}{terms.escaped(verb) if find else verb_named(workspace.store.verbs(), verb).name}>"
    if role == "status":
        if text.removeprefix("wm:") not in STATUSES:
            raise Refused("bad_binding", f"{text!r} is not one of: {', '.join(STATUSES)}.")
        return f"<{WM}{text.removeprefix('wm:')}>"
    if role == "integer" and re.fullmatch(r"[0-9]{1,18}", text):
        return terms.integer(int(text))
    if role == "fact" and find:
        return iris_of(workspace).fact(terms.escaped(text))
    if role == "fact":
        fact = workspace.store.fact(text)
        if fact is None:
            raise Refused("unknown_fact", f"No fact has the id {text!r}. `kg show S P O` gives a fact's id.")
        return iris_of(workspace).fact(fact.id)
    if role in ("name", "entity"):
        text = find(text) if find else lookup.resolve(workspace, text).name
    return iris_of(workspace).entity(text) if role == "entity" else terms.text(text)
