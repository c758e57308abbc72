"""Patterns and `ignore` entries that match nothing. A typo must not look like a pass."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from kg.code_graph import entities
from kg.model import names
from kg.model.words import quoted, some_of
from kg.rules.inputs import Model
from kg.rules.kinds import KINDS, kind
from kg.rules.kinds.kind import Table
from kg.rules.patterns import path_test
from kg.rules.rule import Rule
from kg.rules.starter import starter_tables
from kg.store.workspace import Workspace

_CHEAPEST_FIRST = (names.FILE, names.REFERENT, names.MODULE, names.SYMBOL)


class Unmatched(NamedTuple):
    rule: str
    key: str
    pattern: str


def unmatched_in(rules: Iterable[Rule], model: Model) -> list[Unmatched]:
    state = model.workspace.store
    names_of, verbs = cache(partial(entities.names_of, state, stubs=not model.scanned_only)), state.verbs()

    def idle(rule: Rule, key: str, texts: Sequence[str], kinds: Sequence[str]) -> Iterator[Unmatched]:
        for pattern in rule.patterns(texts).included:
            if not any(any(map(pattern.covers, names_of(kind))) for kind in _CHEAPEST_FIRST if kind in kinds):
                yield Unmatched(rule.name, key, pattern.text)

    found: list[Unmatched] = []
    for rule in rules:
        table = rule.table
        found += idle(rule, "from", table.get("from", ()), names.KINDS)
        if "patterns" in table and not _is_a_starter(table):
            found += idle(rule, "patterns", table["patterns"], verbs[table["predicate"]].range)
        for key in ("layers", "groups"):
            for part in table.get(key, ()):
                found += idle(rule, key, kind.patterns(part), names.KINDS)
        found += _idle_ignores(rule, model)
    return found


def _is_a_starter(table: Table) -> bool:
    """The starter pack names what a code base should not have, in many languages at once."""
    return any(table["name"] == starter["name"] for starter in starter_tables())


def _idle_ignores(rule: Rule, model: Model) -> Iterator[Unmatched]:
    if not rule.ignores:
        return
    predicates = KINDS[rule.kind].predicates(rule.table)
    objects: dict[str, list[str]] = {} if predicates else {path: [] for path in model.graph.files_under("")}
    for edge in model.graph.edges(predicates):
        objects.setdefault(edge.subject, []).append(edge.object)
    for entry, (left, right) in zip(rule.table["ignore"], rule.ignores, strict=True):
        subjects = filter(left.covers, objects)
        if not any(not predicates or any(map(right.covers, objects[subject])) for subject in subjects):
            yield Unmatched(rule.name, "ignore", entry)


def unmatched_lines(unmatched: Iterable[Unmatched]) -> Iterator[str]:
    by_key: dict[tuple[str, str], list[str]] = {}
    for rule, key, pattern in unmatched:
        by_key.setdefault((rule, key), []).append(quoted(pattern))
    for (rule, key), patterns in by_key.items():
        yield f"[{rule}] nothing matches {some_of(patterns, 8)} in `{key}`."


def warn_of_unmatched(workspace: Workspace, table: Table) -> None:
    """For a rule just entered, against the last scan if there was one."""
    model = Model(workspace, scanned_only=False)
    if entities.count_scanned(workspace.store):
        for line in unmatched_lines(unmatched_in([Rule(table, path_test(workspace.store))], model)):
            workspace.warn(line)
