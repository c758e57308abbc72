"""`disjoint`: two verbs never both hold between one pair."""

from collections.abc import Iterable, Iterator
from functools import partial

from kg.code_graph.edges import Edge
from kg.model import names
from kg.rules.inputs import Edit, Judgement
from kg.rules.kinds import kind
from kg.rules.kinds.kind import Kind, Malformed, Table
from kg.rules.rule import Rule
from kg.rules.selection import select
from kg.rules.violations import Violation


def _verbs(table: Table) -> list[str]:
    return [table["predicate_a"], table["predicate_b"]]


def _judge(rule: Rule, edges: Iterable[Edge]) -> Iterator[Violation]:
    first, second = _verbs(rule.table)
    by_triple = {edge[:3]: edge for edge in rule.in_scope(edges)}
    if len({edge.predicate for edge in by_triple.values()}) < 2:
        return
    rows = select("disjoint", by_triple.values(), {}, predicate_a=first, predicate_b=second)
    for subject, object_ in sorted(rows):
        both = [by_triple[subject, first, object_], by_triple[subject, second, object_]]
        family, summary = (names.file_of(subject), object_), f"{subject} both {first} and {second} {object_}"
        yield Violation(rule, subject, object_, family, summary, partial(list, both))


def _foresee(rule: Rule, edit: Edit) -> Judgement | None:
    verbs = _verbs(rule.table)
    files = sorted({edge.file for edge in rule.in_scope(edit.added(verbs, rule.may_speak_of))})
    if not files:
        return None
    return lambda tree: _judge(rule, (edge for path in files for edge in tree.graph.edges_in(path, verbs)))


def _check(table: Table) -> None:
    if table["predicate_a"] == table["predicate_b"]:
        raise Malformed("`predicate_a` and `predicate_b` are the same verb; use `forbids` to ban one")


DISJOINT = Kind(
    keys={"predicate_a": kind.verb, "predicate_b": kind.verb},
    required=("predicate_a", "predicate_b"),
    describe=lambda table: (
        f"{kind.subjects_in_words(table)} never both {' and '.join(_verbs(table))} the same thing"
    ),
    predicates=_verbs,
    judge=lambda rule, model: _judge(rule, model.edges(_verbs(rule.table))),
    foresee=_foresee,
    check=_check,
    affected=kind.themselves,
)
