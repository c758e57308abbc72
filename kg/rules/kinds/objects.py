"""`forbids` and `value_set`: which objects a verb may have."""

from functools import cache
from typing import ClassVar

from kg.model import names
from kg.model.vocabulary import IMPORTS_STANDARD
from kg.rules.between_parts import Boundary
from kg.rules.kinds import kind
from kg.rules.kinds.kind import BetweenParts, Keys, Table
from kg.rules.rule import Rule

# A package or an outside name leads nowhere, so a chain to one runs over the verb that joins local code.
_CARRIERS = {
    **dict.fromkeys(("depends_on", IMPORTS_STANDARD), "imports"),
    **dict.fromkeys(("uses", "reads", "writes"), "calls"),
}


def standard_modules(rule: Rule) -> list[str]:
    """The standard modules that a rule about imports forbids by name. No glob or path stands for one."""
    if rule.kind != "forbids" or rule.table["predicate"] not in ("imports", "depends_on"):
        return []
    return [
        module for pattern in rule.patterns(rule.table["patterns"]).included if (module := pattern.module)
    ]


class Forbids(BetweenParts):
    keys: ClassVar[Keys] = {"predicate": kind.verb, "patterns": kind.patterns, "transitive": kind.switch}
    required = ("predicate", "patterns")

    def describe(self, table: Table) -> str:
        reach = ", even indirectly" if table.get("transitive") else ""
        objects = kind.patterns_in_words(table["patterns"])
        return f"{kind.subjects_in_words(table)} never {table['predicate']} {objects}{reach}"

    def boundary(self, rule: Rule) -> Boundary:
        verb, objects = rule.table["predicate"], rule.patterns(rule.table["patterns"])
        modules = tuple(module + end for module in standard_modules(rule) for end in "./")
        verbs = rule.stated(verb, IMPORTS_STANDARD) if modules else rule.stated(verb)
        is_transitive = rule.kind == "forbids" and rule.ontology.axioms(verb).transitive
        has_chains = rule.table.get("transitive", is_transitive)
        carriers = rule.stated(_CARRIERS.get(verb) or verb) if has_chains else []

        @cache
        def part_of(name: str) -> str | None:
            index = objects.index(name)
            is_other_module = (
                modules and names.is_standard(name) and not f"{name.lower()}.".startswith(modules)
            )
            if index is None or is_other_module:
                return None
            return objects.included[index].text if objects.included else "**"

        def is_broken(subject: str, end: str | None) -> bool:
            return (end is not None) == (rule.kind == "forbids")

        def passable(name: str) -> bool:
            return not rule.scope.covers(name) and not (verbs[0] in carriers and objects.covers(name))

        return Boundary(rule, verbs, carriers, part_of, is_broken, passable, rule.scope)


class ValueSet(Forbids):
    keys: ClassVar[Keys] = {"predicate": kind.verb, "patterns": kind.patterns}

    def describe(self, table: Table) -> str:
        objects = kind.patterns_in_words(table["patterns"])
        return f"{kind.subjects_in_words(table)} {table['predicate']} only {objects}"
