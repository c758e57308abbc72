"""`forbids` and `value_set`: which objects a verb may have."""

from kg.rules.between_parts import Boundary
from kg.rules.kinds import kind
from kg.rules.kinds.kind import Kind, Table
from kg.rules.rule import Rule

# A package or an outside name leads nowhere, so a chain to one runs over the verb that joins local code.
_CARRIERS = {"depends_on": "imports", "uses": "calls", "reads": "calls", "writes": "calls"}


def _carriers(table: Table) -> list[str]:
    verb: str = table["predicate"]
    return [_CARRIERS.get(verb, verb)] if table.get("transitive") else []


def _boundary(rule: Rule) -> Boundary:
    objects, verb, carriers = (
        rule.patterns(rule.table["patterns"]),
        rule.table["predicate"],
        _carriers(rule.table),
    )

    def passable(name: str) -> bool:
        return not rule.scope.covers(name) and not (verb in carriers and objects.covers(name))

    labels = [pattern.text for pattern in objects.included] or ["**"]
    return Boundary(rule, [verb], carriers, objects.index, labels, passable, rule.scope)


def _describe_forbidden(table: Table) -> str:
    reach = ", even indirectly" if table.get("transitive") else ""
    objects = kind.patterns_in_words(table["patterns"])
    return f"{kind.subjects_in_words(table)} never {table['predicate']} {objects}{reach}"


def _describe_allowed(table: Table) -> str:
    objects = kind.patterns_in_words(table["patterns"])
    return f"{kind.subjects_in_words(table)} {table['predicate']} only {objects}"


FORBIDS = Kind(
    keys={"predicate": kind.verb, "patterns": kind.patterns, "transitive": kind.switch},
    required=("predicate", "patterns"),
    describe=_describe_forbidden,
    predicates=lambda table: list(dict.fromkeys([table["predicate"], *_carriers(table)])),
    judge=lambda rule, model: _boundary(rule).judge_model(model),
    foresee=lambda rule, edit: _boundary(rule).foresee(edit),
    affected=lambda rule, graph, subjects: _boundary(rule).affected(graph, subjects),
)
VALUE_SET = FORBIDS._replace(
    keys={"predicate": kind.verb, "patterns": kind.patterns}, describe=_describe_allowed
)
