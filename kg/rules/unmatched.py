"""Patterns that match nothing, and rules that can never fire. A typo must not look like a pass."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from kg.code_graph import entities
from kg.graph import ontology, query_text
from kg.model import names
from kg.model.vocabulary import BUILT_IN
from kg.model.words import quoted, some_of
from kg.rules import own_shapes
from kg.rules.inputs import Model
from kg.rules.kinds import KINDS
from kg.rules.kinds.kind import Table
from kg.rules.kinds.objects import standard_modules
from kg.rules.parts import parts_of, texts_of
from kg.rules.patterns import path_test
from kg.rules.rule import Rule
from kg.rules.starter import starter_tables
from kg.store.workspace import Workspace

_CHEAPEST_FIRST = (names.FILE, names.REFERENT, names.MODULE, names.SYMBOL)
_STANDARD = "standard module"
_NEVER_SCANNED = ("executes", "writes", "tests")


class Unmatched(NamedTuple):
    rule: str
    key: str
    pattern: str


class Inert(NamedTuple):
    rule: str
    reason: str


def inert_in(rules: Iterable[Rule], model: Model) -> list[Inert]:
    """The rules that no edit to today's files could break, each with the way out."""
    return [Inert(rule.name, reason) for rule in rules if (reason := _why_inert(rule, model))]


def _why_inert(rule: Rule, model: Model) -> str:
    table, verbs = rule.table, model.workspace.store.verbs()
    keys = [key for key in ("predicate", "predicate_a", "predicate_b") if key in table]
    stated = [[verbs[name] for name in rule.stated(table[key])] for key in keys]
    for key, meant in zip(keys, stated, strict=True):
        is_unscanned = all(verb.name in _NEVER_SCANNED or verb.name not in BUILT_IN for verb in meant)
        if model.scanned_only and is_unscanned and "minCount" not in table:
            return f"no scan writes `{table[key]}`, so only `kg contradictions` can find it broken"
    domains = [{kind for verb in meant for kind in verb.domain} for meant in stated]
    ranges = [{kind for verb in meant for kind in verb.range} for meant in stated]
    if rule.kind == "acyclic" and stated and "groups" not in table and not domains[0] & ranges[0]:
        return f"no object of `{table['predicate']}` can be its subject"
    if rule.kind == "disjoint" and not (domains[0] & domains[1] and ranges[0] & ranges[1]):
        return "its two verbs never join the same kinds of entity"
    if rule.scope.included and not any(map(rule.scope.covers, _names(model))):
        return "`from` covers no code"
    if "layers" in table or "groups" in table:
        return _why_undivided(rule, model)
    return _why_out_of_range(rule, model, ranges[0]) if rule.kind == "forbids" else ""


def _names(model: Model) -> Iterator[str]:
    for kind in _CHEAPEST_FIRST:
        yield from entities.names_of(model.workspace.store, kind, stubs=not model.scanned_only)


def _why_undivided(rule: Rule, model: Model) -> str:
    parts = filter(None, map(parts_of(rule).part_of, _names(model)))
    first = next(parts, None)
    if any(part != first for part in parts):
        return ""
    return f"fewer than two of its {'layers' if rule.kind == 'layers' else 'groups'} hold any code"


def _why_out_of_range(rule: Rule, model: Model, range_: set[str]) -> str:
    verb, patterns = rule.table["predicate"], rule.patterns(rule.table["patterns"])
    texts = [pattern.name for pattern in patterns.included if pattern.name and not pattern.path]
    if names.REFERENT in range_ or not texts or len(texts) < len(patterns.included):
        return ""
    state = model.workspace.store
    outside = list(filter(patterns.covers, entities.names_of(state, names.REFERENT, stubs=False)))
    if verb == "imports" and any(map(names.is_standard, outside)):
        return ""
    if not (outside or all(map(names.is_package, texts))):
        return ""
    if any(any(map(patterns.covers, entities.names_of(state, kind, stubs=False))) for kind in range_):
        return ""
    better = "uses" if verb == "calls" else "depends_on"
    return f"`{verb}` leads to local code, and {quoted(texts[0])} lies outside. Use `{better}`"


def unmatched_in(rules: Iterable[Rule], model: Model) -> list[Unmatched]:
    state = model.workspace.store
    verbs = state.verbs()

    @cache
    def names_of(kind: str) -> list[str]:
        if kind == _STANDARD:
            return list(filter(names.is_standard, names_of(names.REFERENT)))
        return entities.names_of(state, kind, stubs=not model.scanned_only)

    def idle(rule: Rule, key: str, texts: Sequence[str], kinds: Sequence[str]) -> Iterator[Unmatched]:
        order = (*_CHEAPEST_FIRST, _STANDARD)
        for pattern in rule.patterns(texts).included:
            if not any(any(map(pattern.covers, names_of(kind))) for kind in order if kind in kinds):
                yield Unmatched(rule.name, key, pattern.text)

    found: list[Unmatched] = []
    for rule in rules:
        table = rule.table
        found += idle(rule, "from", table.get("from", ()), names.KINDS)
        if "patterns" in table and not _is_a_starter(table):
            ranges = [kind for verb in rule.stated(table["predicate"]) for kind in verbs[verb].range]
            ranges += [_STANDARD] if standard_modules(rule) else []
            found += idle(rule, "patterns", table["patterns"], ranges)
        for key in ("layers", "groups"):
            for part in table.get(key, ()):
                found += idle(rule, key, texts_of(part), names.KINDS)
        found += _idle_ignores(rule, model)
        found += _unknown_terms(rule, model)
    return found


def _unknown_terms(rule: Rule, model: Model) -> list[Unmatched]:
    if rule.kind == "sparql":
        key, used = "query", {term for _, term in query_text.terms_in(rule.table["query"])}
    elif rule.kind == "shacl":
        key, used = "shapes", own_shapes.terms_in(rule, model.workspace)
    else:
        return []
    unknown = used - ontology.known_terms(rule.ontology)
    return [Unmatched(rule.name, key, f"wm:{term}") for term in sorted(unknown)]


def _is_a_starter(table: Table) -> bool:
    """The starter pack names what a code base should not have, in many languages at once."""
    return any(table["name"] == starter["name"] for starter in starter_tables())


def _idle_ignores(rule: Rule, model: Model) -> Iterator[Unmatched]:
    if not rule.ignores:
        return
    predicates = KINDS[rule.kind].predicates(rule)
    objects: dict[str, list[str]] = {} if predicates else {path: [] for path in model.graph.files_under("")}
    for edge in model.graph.edges(predicates):
        objects.setdefault(edge.subject, []).append(edge.object)
    for entry, (left, right) in zip(rule.table["ignore"], rule.ignores, strict=True):
        subjects = filter(left.covers, objects)
        if not any(not predicates or any(map(right.covers, objects[subject])) for subject in subjects):
            yield Unmatched(rule.name, "ignore", entry)


def unmatched_lines(unmatched: Iterable[Unmatched], inert: Iterable[Inert] = ()) -> Iterator[str]:
    yield from (f"[{rule}] can never fire: {reason}." for rule, reason in inert)
    by_key: dict[tuple[str, str], list[str]] = {}
    for rule, key, pattern in unmatched:
        by_key.setdefault((rule, key), []).append(quoted(pattern))
    for (rule, key), patterns in by_key.items():
        yield f"[{rule}] nothing matches {some_of(patterns, 8)} in `{key}`."


def warn_of_unmatched(workspace: Workspace, table: Table) -> None:
    """For a rule just entered, against the last scan if there was one."""
    model = Model(workspace, scanned_only=False)
    if entities.count_scanned(workspace.store):
        rules = [Rule(table, path_test(workspace.store))]
        for line in unmatched_lines(unmatched_in(rules, model), inert_in(rules, model)):
            workspace.warn(line)
