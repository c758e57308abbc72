"""Judging one rule on the stored model."""

from collections.abc import Iterable

from kg.rules import own_queries
from kg.rules.inputs import Model
from kg.rules.kinds import KINDS
from kg.rules.rule import Rule
from kg.rules.violations import Violation


def judge(rule: Rule, model: Model) -> Iterable[Violation]:
    return own_queries.judge(rule, model) if rule.kind == "sparql" else KINDS[rule.kind].judge(rule, model)
