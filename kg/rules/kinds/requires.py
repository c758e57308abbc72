"""`requires`: a subject with one verb has another too."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import ClassVar

from kg.model import names
from kg.rules import violations
from kg.rules.inputs import Code, Edit
from kg.rules.kinds import kind
from kg.rules.kinds.kind import Keys, Kind, Malformed, Table
from kg.rules.rule import Rule
from kg.rules.violations import Violation


class Requires(Kind):
    keys: ClassVar[Keys] = {"predicate": kind.verb, "companion": kind.verb}
    required = ("predicate", "companion")

    def check(self, table: Table) -> None:
        if table["predicate"] == table["companion"]:
            raise Malformed("`predicate` and `companion` are the same verb, so it could never be broken")

    def describe(self, table: Table) -> str:
        subjects = kind.subjects_in_words(table)
        return f"in {subjects}, what has `{table['predicate']}` also has `{table['companion']}`"

    def predicates(self, rule: Rule) -> list[str]:
        return rule.stated(rule.table["predicate"], rule.table["companion"])

    def judge(self, rule: Rule, code: Code) -> Iterator[Violation]:
        companion = rule.table["companion"]
        settled = {edge.subject for edge in code.edges(rule.stated(companion))}
        for edge in violations.by_line(rule.in_scope(code.edges(rule.stated(rule.table["predicate"])))):
            if edge.subject not in settled:
                settled.add(edge.subject)
                family, summary = (names.file_of(edge.subject),), f"{edge.sentence}, and has no `{companion}`"
                yield Violation(rule, edge.subject, companion, family, summary, partial(list, [edge]))

    def files_at_risk(self, rule: Rule, edit: Edit) -> Collection[str]:
        """None: half-done work breaks such a rule."""
        return ()
