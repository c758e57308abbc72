"""`layers` and `independent`: which parts of the code may import which."""

from typing import ClassVar

from kg.model.vocabulary import FILE_VERBS
from kg.model.words import some_of
from kg.rules.between_parts import Boundary
from kg.rules.kinds import kind
from kg.rules.kinds.kind import BetweenParts, Keys, Table
from kg.rules.parts import label_of, parts_of
from kg.rules.rule import Rule


class Independent(BetweenParts):
    keys: ClassVar[Keys] = {"groups": kind.groups, "predicate": kind.verb, "transitive": kind.switch}
    required = ("groups",)

    def describe(self, table: Table) -> str:
        return f"none of these imports another: {some_of(map(label_of, table['groups']), 8)}"

    def boundary(self, rule: Rule) -> Boundary:
        parts = parts_of(rule)
        verbs = rule.stated(*([rule.table["predicate"]] if "predicate" in rule.table else FILE_VERBS))
        ranks = {label: rank for rank, label in enumerate(parts.patterns)}

        def is_broken(subject: str, end: str | None) -> bool:
            start = parts.part_of(subject)
            if start is None or end is None:
                return False
            return ranks[start] > ranks[end] if rule.kind == "layers" else start != end

        lower = list(parts.patterns.values())[1 if rule.kind == "layers" else 0 :]
        covering = [text for part in lower for text in [pattern.text for pattern in part.included] or ["**"]]
        return Boundary(
            rule,
            verbs,
            carriers=verbs if rule.table.get("transitive", True) else [],
            part_of=parts.part_of,
            is_broken=is_broken,
            passable=lambda name: parts.part_of(name) is None or not rule.scope.covers(name),
            sources=rule.patterns(covering),
        )


class Layers(Independent):
    keys: ClassVar[Keys] = {"layers": kind.layers, "predicate": kind.verb, "transitive": kind.switch}
    required = ("layers",)

    def describe(self, table: Table) -> str:
        return f"imports point down only: {' > '.join(map(label_of, table['layers']))}"
