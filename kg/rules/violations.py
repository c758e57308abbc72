"""A violation, the key that tells a new one from an old one, and how many become one report."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from kg.code_graph.edges import Edge
from kg.model import names
from kg.rules.rule import Rule

Key = tuple[str, str, str]  # the rule's name, the subject's file, the object
Site = tuple[str, str]  # a key without its object


class Indirect(Protocol):
    """All that one subject reaches in one layer, group or pattern."""

    @property
    def objects(self) -> Collection[str]: ...

    @property
    def wide_object(self) -> str:
        """A key with this object stands for all of them."""

    def without(self, objects: Iterable[str]) -> Violation | None:
        """The violation that the other objects make."""


class Violation(NamedTuple):
    """One subject's breach of a rule.

    Violations of one rule with the same `family` are reported together, under one id.
    """

    rule: Rule
    subject: str
    object: str
    family: tuple[str, ...]
    summary: str
    edges: Callable[[], Sequence[Edge]] = tuple  # the facts at fault, worked out only for a report
    is_chain: bool = False  # whether each of those leads to the next
    location: str = ""  # if not that of the first edge
    indirect: Indirect | None = None  # where `object` is only the nearest of several

    @property
    def key(self) -> Key:
        return *self.site, self.object

    @property
    def site(self) -> Site:
        return self.rule.name, names.file_of(self.subject)

    @property
    def objects(self) -> Collection[str]:
        """Each makes a key."""
        return self.indirect.objects if self.indirect else (self.object,)

    @property
    def id(self) -> str:
        return "con-" + names.digest(self.rule.name, *self.family)[:12]


def by_site(violations: Iterable[Violation]) -> dict[Site, list[Violation]]:
    found: dict[Site, list[Violation]] = {}
    for violation in violations:
        found.setdefault(violation.site, []).append(violation)
    return found


def objects_of(violations: Iterable[Violation]) -> Iterator[str]:
    return (object_ for violation in violations for object_ in violation.objects)


def new_among(violations: Sequence[Violation], known: Mapping[Site, Iterable[str]]) -> list[Violation]:
    """What is left of the violations when the known keys are taken away."""
    if not known:
        return list(violations)
    new = []
    for site, found in by_site(violations).items():
        old = set(known.get(site, ()))
        for violation in found:
            indirect = violation.indirect
            if not indirect and violation.object not in old:
                new.append(violation)
            elif indirect and indirect.wide_object not in old and (rest := indirect.without(old)):
                new.append(rest)
    return new


def of_edge(rule: Rule, edge: Edge) -> Violation:
    family = (names.file_of(edge.subject), edge.object)
    return Violation(rule, edge.subject, edge.object, family, edge.sentence, lambda: [edge], is_chain=True)


def by_line(edges: Iterable[Edge]) -> list[Edge]:
    return sorted(edges, key=lambda edge: (edge.file, edge.line, edge))


def families(violations: Iterable[Violation]) -> list[list[Violation]]:
    """The violations, grouped as they are reported.

    Each keeps its order, so its first violation is the one to show.
    """
    found: dict[tuple[str, ...], list[Violation]] = {}
    for violation in violations:
        found.setdefault((violation.rule.name, *violation.family), []).append(violation)
    return list(found.values())
