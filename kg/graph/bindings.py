"""`--bind`: a user's text as a term. Where the variable stands in the query says what the text names."""

import re
from collections.abc import Callable, Collection, Mapping

from kg.graph import ontology, query_text, terms
from kg.graph.repository import iris_of
from kg.graph.terms import PREFIXES, WM
from kg.model import names
from kg.model.confidence import STATUSES
from kg.model.errors import Refused
from kg.model.vocabulary import BUILT_IN, verb_named
from kg.store import lookup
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
    found = query_text.tokens(query)
    words = [f"?{token.variable}" if token.variable else _prefixed(token.text) for token in found]
    words = [word for word in words if word not in ("+", "*")]
    stated = BUILT_IN if find else workspace.store.verbs()
    verbs = {
        f"wm:{name}"
        for name in (*stated, *ontology.paths(set(map(query_text.term_of, words)) - {""}, stated))
    }
    values = {}
    for key, text in bindings.items():
        variable = key.lstrip("?$")
        if f"?{variable}" not in words:
            known = ", ".join(sorted({token.variable for token in found} - {""})) or "none"
            raise Refused("bad_binding", f"The query has no variable {key!r}. It has: {known}.")
        if not names.is_storable(text):
            raise Refused("bad_binding", f"The value of {variable} holds a NUL or bytes that are not UTF-8.")
        values[variable] = _term(workspace, _role(words, f"?{variable}", verbs), text, find)
    return query_text.with_values(query, values)


def _prefixed(word: str) -> str:
    for prefix in ("wm", "rdf"):
        if word.startswith(f"<{PREFIXES[prefix]}"):
            return f"{prefix}:{word[len(PREFIXES[prefix]) + 1 : -1]}"
    return word


def _role(words: list[str], variable: str, verbs: Collection[str]) -> str:
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if word != variable:
            continue
        if role := _AFTER.get(before) or _BEFORE.get(after):
            return role
        if before in verbs or after in verbs:
            return "entity"
    return "text"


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
