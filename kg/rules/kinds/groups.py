"""`layers` and `independent`: which parts of the code may import which."""

from functools import cache

from kg.model.vocabulary import FILE_VERBS
from kg.model.words import some_of
from kg.rules.between_parts import Boundary
from kg.rules.kinds import kind
from kg.rules.kinds.kind import Kind, Malformed, Table
from kg.rules.rule import Rule


def _parts(value: object) -> list[list[str]]:
    """Each layer or group is a pattern, or a list of patterns that belong together."""
    if not isinstance(value, list) or len(value) < 2:
        raise Malformed("must list two or more, each a pattern or a list of patterns")
    parts = [kind.patterns(part) for part in value]
    seen: set[str] = set()
    for text in (text for part in parts for text in set(part) if not text.startswith("!")):
        if text in seen:
            raise Malformed(f"holds {text!r} twice")
        seen.add(text)
    return parts


def _checked(value: object) -> list[str | list[str]]:
    return [part[0] if len(part) == 1 else part for part in _parts(value)]


def parts_of(table: Table) -> list[list[str]]:
    return _parts(table["layers"] if "layers" in table else table["groups"])


def _verbs(table: Table) -> list[str]:
    return [table["predicate"]] if "predicate" in table else list(FILE_VERBS)


def _labels(table: Table) -> list[str]:
    return [" + ".join(part) for part in parts_of(table)]


def _boundary(rule: Rule) -> Boundary:
    texts = parts_of(rule.table)
    parts = [rule.patterns(part) for part in texts]

    @cache
    def part_of(name: str) -> int | None:
        """Where several parts cover a name, the longest pattern has it."""
        lengths = {
            number: len(part.included[index].text) if part.included else 0
            for number, part in enumerate(parts)
            if (index := part.index(name)) is not None
        }
        return max(lengths, key=lengths.__getitem__, default=None)

    verbs = _verbs(rule.table)
    carriers = verbs if rule.table.get("transitive", True) else []
    lower = parts[1:] if rule.kind == "layers" else parts
    covering = [text for part in lower for text in [pattern.text for pattern in part.included] or ["**"]]
    return Boundary(
        rule,
        verbs,
        carriers,
        part_of,
        _labels(rule.table),
        lambda name: part_of(name) is None or not rule.scope.covers(name),
        rule.patterns(covering),
    )


def _describe_layers(table: Table) -> str:
    return f"imports point down only: {' > '.join(_labels(table))}"


def _describe_groups(table: Table) -> str:
    return f"none of these imports another: {some_of(_labels(table), 8)}"


LAYERS = Kind(
    keys={"layers": _checked, "predicate": kind.verb, "transitive": kind.switch},
    required=("layers",),
    describe=_describe_layers,
    predicates=_verbs,
    judge=lambda rule, model: _boundary(rule).judge_model(model),
    foresee=lambda rule, edit: _boundary(rule).foresee(edit),
    affected=lambda rule, graph, subjects: _boundary(rule).affected(graph, subjects),
)
INDEPENDENT = LAYERS._replace(
    keys={"groups": _checked, "predicate": kind.verb, "transitive": kind.switch},
    required=("groups",),
    describe=_describe_groups,
)
