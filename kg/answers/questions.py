"""A question in plain words: its verb, direction and kind of thing narrow a search."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from kg.answers import search
from kg.answers.beliefs import Held
from kg.answers.grounding.sentences import phrases
from kg.answers.grounding.support import entities_called
from kg.code_graph import entities
from kg.code_graph.facts import matching
from kg.model import names
from kg.model.claims import Fact
from kg.model.words import words
from kg.rules.in_force import live_rules
from kg.store import lookup
from kg.store.state import State
from kg.store.workspace import Workspace

_KIND_WORDS = {
    "package": {"library", "libraries", "package", "packages", "dependency", "dependencies"},
    "constraint": {"rule", "rules", "constraint", "constraints"},
}
_NOUNS = {"callers": "calls", "importers": "imports", "users": "uses", "subclasses": "implements"}
_LOOKS_LIKE_CODE = re.compile(r"\w_|_\w|\w[./]\w|::|[a-z][A-Z]")
_WIDER = {
    "uses": ("calls", "imports", "depends_on"),
    "imports": ("depends_on",),
    "depends_on": ("imports",),
    "calls": ("uses",),
}
_MOST_WORDS = 40
_PARTIAL_FACTS = 2


class Answer(NamedTuple):
    found: Sequence[Held]
    omitted: int
    exists: bool  # false too when a name in the question is unknown, whatever else matched
    alternatives: Sequence[str]


def _directed(state: State, tokens: Sequence[str], named: dict[int, list[str]]) -> list[Fact]:
    """The facts for "who calls X", "what does X import", "callers of X" or "where is X defined"."""
    lowered = [token.lower() for token in tokens]
    verbs = {key[1:] if key[0] == "is" else key: verb for key, verb in phrases(state.verbs()).items()}
    spoken = [
        (index, verb.name, verb.is_passive)
        for index in range(len(tokens))
        for key, verb in verbs.items()
        if tuple(lowered[index : index + len(key)]) == key or key == (lowered[index], "by")
    ] + [(index, _NOUNS[word], False) for index, word in enumerate(lowered) if word in _NOUNS]
    if not spoken:
        return []
    at, verb, is_passive = min(spoken)
    sides = [
        [name for index, found in named.items() if (index - at) * sign > 0 for name in found]
        for sign in (-1, 1)
    ]
    subjects, objects = sides[::-1] if is_passive else sides
    if not (subjects or objects):
        return []
    return matching(state, subjects or None, [verb, *_WIDER.get(verb, ())], objects or None)


def _of_kind(state: State, kind: str) -> Callable[[Fact], bool]:
    if kind == "package":
        return lambda fact: names.is_package(fact.object)
    if kind == "file":
        return lambda fact: "::" not in fact.subject
    forms = {"class": ["class", "type"], "function": ["function", "method"]}.get(kind)
    if not forms:
        return lambda fact: kind != "constraint"
    of_form = entities.with_form(state, forms)
    return lambda fact: fact.subject in of_form or fact.object in of_form


def ask(workspace: Workspace, question: str, kind: str = "", only: str = "", limit: int = 10) -> Answer:
    """`only` is `fact`, `rule` or `procedure` (notes and the like). Facts that answer it outright lead."""
    state = workspace.store
    tokens = [token.strip("`'\"?!,;()").rstrip(".:") for token in question.split()[:_MOST_WORDS]]
    implied = next((key for key, said in _KIND_WORDS.items() if said & {t.lower() for t in tokens}), "")
    kind = "constraint" if only == "rule" else kind or implied
    kept = [token for token in tokens if token and token.lower() not in _KIND_WORDS.get(kind, ())]
    plain = {i for i, token in enumerate(kept) if not search.telling_words(token, or_all=False)}
    named = {i: [e.name for e in entities_called(state, t)] for i, t in enumerate(kept) if i not in plain}
    keeps = _of_kind(state, kind)
    direct = sorted(filter(keeps, _directed(state, kept, named)), key=lambda fact: fact.sentence)
    text = " ".join(t for t in kept if not (kind and t.lower() in ("use", "uses", "used")))
    has_words = bool(search.telling_words(text, or_all=False))
    found = search.query(
        workspace,
        text if has_words or not kind else "",
        limit=limit,
        keep=None if direct else keeps,
        facts=not direct,
    )
    records = [*found.notes, *found.records]
    if len(kept) == 1 and "/" in kept[0] and named.get(0):  # a path: sharing its folder is no match
        records = [r for r in records if r.kind == "rule" or kept[0].removeprefix("./") in str(r.data)]
    if kind == "constraint" and not has_words:
        records = live_rules(state)
    elif kind == "constraint":
        records.sort(key=lambda record: record.kind != "rule")
    records = [
        r
        for r in records
        if not only
        or only == {"rule": "rule", "note": "fact"}.get(r.kind, "procedure")
        or (only, r.kind) == ("procedure", "note")
    ]
    facts = (
        [] if only == "procedure" else state.with_evidence(direct[:limit]) if direct else list(found.facts)
    )
    if facts and (share := found.partial.get(facts[0].id)):  # a stray word in common is no answer
        facts = facts[: _PARTIAL_FACTS if share >= 0.5 else 0]
    room = max(limit // 2, limit - len(facts))
    ranked: list[Held] = (
        [*facts[: limit - len(records[:room])], *records] if direct else [*records[:room], *facts]
    )
    said = set(words(" ".join(str(record.data) for record in records)))
    unknown = [
        kept[index]
        for index, found_names in named.items()
        if not found_names
        and _LOOKS_LIKE_CODE.search(kept[index])
        and not said >= set(words(kept[index]))
        and not workspace.name_of(kept[index])
    ]
    near = [name for text in unknown[:3] for name in lookup.near_names(state, text)]
    if unknown:
        ranked = [*records[:_PARTIAL_FACTS]]
    total = len(records) + found.omitted + (len(direct) if direct else len(facts))
    return Answer(ranked[:limit], total - len(ranked[:limit]), bool(ranked) and not unknown, near)
