"""`requires`: a subject with one verb has another too. The gate leaves it alone: half-done work breaks it."""

from collections.abc import Iterator
from functools import partial

from kg.model import names
from kg.rules import violations
from kg.rules.inputs import Model
from kg.rules.kinds import kind
from kg.rules.kinds.kind import Kind, Malformed, Table
from kg.rules.rule import Rule
from kg.rules.selection import select
from kg.rules.violations import Violation


def _judge(rule: Rule, model: Model) -> Iterator[Violation]:
    verb, companion = rule.table["predicate"], rule.table["companion"]
    # One edge of each verb says all that the query asks of a subject.
    first = {edge.subject: edge for edge in violations.by_line(rule.in_scope(model.edges([verb])))[::-1]}
    if not first:
        return
    second = {edge.subject: edge for edge in model.edges([companion]) if edge.subject in first}
    rows = select("requires", [*first.values(), *second.values()], {}, predicate=verb, companion=companion)
    for edge in violations.by_line(first[subject] for (subject,) in rows):
        family, summary = (names.file_of(edge.subject),), f"{edge.sentence}, and has no `{companion}`"
        yield Violation(rule, edge.subject, companion, family, summary, partial(list, [edge]))


def _check(table: Table) -> None:
    if table["predicate"] == table["companion"]:
        raise Malformed("`predicate` and `companion` are the same verb, so it could never be broken")


REQUIRES = Kind(
    keys={"predicate": kind.verb, "companion": kind.verb},
    required=("predicate", "companion"),
    describe=lambda table: (
        f"in {kind.subjects_in_words(table)}, what has `{table['predicate']}` also has `{table['companion']}`"
    ),
    predicates=lambda table: [table["predicate"], table["companion"]],
    judge=_judge,
    check=_check,
    affected=kind.themselves,
)
