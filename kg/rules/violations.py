"""A violation, the key that tells a new one from an old one, and how many become one report."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple

from kg.model import names
from kg.rules.edges import Edge
from kg.rules.rule import Rule

Key = tuple[str, str, str]  # the rule's name, the subject's file, the object


class Violation(NamedTuple):
    """Violations of one rule with the same `family` are reported together, under one id."""

    rule: Rule
    subject: str
    object: str
    family: tuple[str, ...]
    summary: str
    edges: Callable[[], Sequence[Edge]] = tuple  # the facts at fault, worked out only for a report
    is_chain: bool = False  # whether each of those leads to the next
    location: str = ""  # if not that of the first edge
    wider_object: str = ""  # a key with this object stands for this violation too

    @property
    def key(self) -> Key:
        return self.rule.name, names.file_of(self.subject), self.object

    @property
    def keys(self) -> list[Key]:
        return [self.key, (*self.key[:2], self.wider_object)] if self.wider_object else [self.key]

    @property
    def id(self) -> str:
        return "con-" + names.digest(self.rule.name, *self.family)[:12]

    def is_among(self, keys: Container[Key]) -> bool:
        return any(key in keys for key in self.keys)


def of_edge(rule: Rule, edge: Edge) -> Violation:
    family = (names.file_of(edge.subject), edge.object)
    return Violation(rule, edge.subject, edge.object, family, edge.sentence, lambda: [edge], is_chain=True)


def by_line(edges: Iterable[Edge]) -> list[Edge]:
    return sorted(edges, key=lambda edge: (edge.file, edge.line, edge))


def families(violations: Iterable[Violation]) -> list[list[Violation]]:
    """Each keeps its order, so its first violation is the one to show."""
    found: dict[tuple[str, ...], list[Violation]] = {}
    for violation in violations:
        found.setdefault((violation.rule.name, *violation.family), []).append(violation)
    return list(found.values())
