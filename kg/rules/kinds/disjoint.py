"""`disjoint`: two verbs never both hold between one pair."""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from kg.model import names
from kg.rules.inputs import Code
from kg.rules.kinds import kind
from kg.rules.kinds.kind import Keys, Kind, Malformed, Table
from kg.rules.rule import Rule
from kg.rules.violations import Violation


class Disjoint(Kind):
    keys: ClassVar[Keys] = {"predicate_a": kind.verb, "predicate_b": kind.verb}
    required = ("predicate_a", "predicate_b")

    def check(self, table: Table) -> None:
        if table["predicate_a"] == table["predicate_b"]:
            raise Malformed("`predicate_a` and `predicate_b` are the same verb; use `forbids` to ban one")

    def describe(self, table: Table) -> str:
        verbs = f"{table['predicate_a']} and {table['predicate_b']}"
        return f"{kind.subjects_in_words(table)} never both {verbs} the same thing"

    def predicates(self, rule: Rule) -> list[str]:
        return rule.stated(rule.table["predicate_a"], rule.table["predicate_b"])

    def judge(self, rule: Rule, code: Code) -> Iterator[Violation]:
        first, second = (
            {(edge.subject, edge.object): edge for edge in rule.in_scope(code.edges(rule.stated(verb)))}
            for verb in (rule.table["predicate_a"], rule.table["predicate_b"])
        )
        for subject, object_ in sorted(first.keys() & second.keys()):
            both = [first[subject, object_], second[subject, object_]]
            summary = f"{subject} both {both[0].predicate} and {both[1].predicate} {object_}"
            family = (names.file_of(subject), object_)
            yield Violation(rule, subject, object_, family, summary, partial(list, both))
