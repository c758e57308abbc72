"""Hands the calls and annotations that frameworks read to their table, with all that is known of them."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from kg.model import names
from kg.model.names import Ref
from kg.scan.frameworks import wiring
from kg.scan.frameworks.table import Table, table_for
from kg.scan.frameworks.wiring import Argument, Usage
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.calls import Site
from kg.scan.languages.scoped.evaluator import Evaluator
from kg.scan.languages.scoped.found import Found, Member, Name, Type, key_of
from kg.scan.languages.scoped.records import FrameworkUse, Given, Step
from kg.scan.reader import Sighting

# A row may pick these as keywords. Each is the name of a class, of which `target_named` then takes a method.
_CLASSES = ("class of holder", "class of 0", "class of 1")
_IN_GROUP = "1 in its group"  # the second argument, as a method of the class that a prefix around it names


class _Group(NamedTuple):
    """The routes that one prefix covers."""

    end: float  # the byte after them
    prefix: str | None = ""  # None if it is computed
    classes: Sequence[str] = ()


def wired(evaluator: Evaluator, stored: Sequence[FrameworkUse]) -> Iterator[Sighting]:
    """The routes, environment variables and queued calls of one file."""
    table, adapter = table_for(evaluator.platform.name), _Adapter(evaluator)
    pairs = [(use, usage) for each in stored if (usage := adapter.usage(use := FrameworkUse(*each)))]

    def is_prefix(use: FrameworkUse, usage: Usage) -> bool:
        gives = {row.gives for row in table.rows(usage.on, usage.holder, usage.name)}
        return "prefix" in gives and (use.is_on_type or "route" not in gives)

    pairs.sort(key=lambda pair: (pair[0].span[0], -pair[0].span[1], not is_prefix(*pair)))
    stacks: dict[str, list[_Group]] = {}  # an annotation covers only annotations, and a call only calls
    for use, usage in pairs:
        groups = stacks.setdefault(use.on, [_Group(inf)])
        while groups[-1].end <= use.span[0]:
            groups.pop()
        usage = usage._replace(prefix=groups[-1].prefix or "")
        if is_prefix(use, usage):
            groups.append(_narrowed(table, groups[-1], usage)._replace(end=use.span[1]))
            continue
        methods = (text for each in wiring.picked([1], usage.arguments) for text in each.texts)
        in_group = Argument(
            _IN_GROUP, [f"{owner}.{name}" for name in methods for owner in groups[-1].classes]
        )
        for sighting in wiring.sightings(
            table, usage._replace(arguments=[*usage.arguments, in_group]), adapter.find
        ):
            is_handler = not use.is_on_type and not adapter.is_class(sighting.subject)
            if sighting.predicate != "realizes" or (is_handler and groups[-1].prefix is not None):
                yield sighting


def _narrowed(table: Table, outer: _Group, usage: Usage) -> _Group:
    rows = table.rows(usage.on, usage.holder, usage.name, "prefix")
    texts = (each.texts for row in rows for each in wiring.picked(row.text, usage.arguments))
    classes = [
        name for row in rows for each in wiring.picked(row.target, usage.arguments) for name in each.texts
    ]
    prefix = wiring.prefix_of(table, usage) if outer.prefix is not None and all(texts) else None
    return _Group(outer.end, prefix, classes or outer.classes)


class _Adapter:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self._path = evaluator, evaluator.path
        self._types: dict[str, Type] = {}  # those that were handed over, by their symbol's name

    def usage(self, use: FrameworkUse) -> Usage | None:
        """None if no row knows the name in what holds it."""
        reference = self._evaluator.reference(use.reference)
        step, reading = reference.steps[use.step], self._evaluator.reading(use.reference, use.step)
        table, name = table_for(self._evaluator.platform.name), step.name.rpartition(".")[2]
        holders = (
            each for each in self._evaluator.holders(self._path, reading) if table.rows(use.on, each, name)
        )
        if isinstance(reading.trail[-1], Member) or (holder := next(holders, None)) is None:
            return None
        subject = names.symbol_or_file(self._path, reference.owner or "")
        arguments = [self._argument(Given(*each), subject) for each in use.arguments]
        holder_targets = self._targets(reading.receiver) if reading.receiver else []
        first_targets = arguments[0].targets if arguments else ()
        second_targets = arguments[1].targets if len(arguments) > 1 else ()
        for keyword, targets in zip(_CLASSES, (holder_targets, first_targets, second_targets), strict=True):
            arguments.append(Argument(keyword, [each.name for each in targets if each.name in self._types]))
        return Usage(use.on, holder, name, subject, step.line, arguments, holder_targets)

    def _argument(self, given: Given, subject: Ref) -> Argument:
        if given.reference < 0:
            return Argument(given.keyword, given.texts)
        scope, _, steps, _ = self._evaluator.reference(given.reference)
        index = len(steps) - (2 if steps[-1].mode == records.LAMBDA else 1)
        if index < 0:
            return Argument(given.keyword, given.texts, [subject])
        reading, step = self._evaluator.reading(given.reference, index), steps[index]
        found = self._evaluator.function_value(scope, reading, step) or reading.trail[-1]
        is_named = step.mode != records.CALL or index < len(steps) - 1
        if not (is_named and isinstance(found, Member) and found.is_function):
            found = self._evaluator.given(Site(self._path, scope), given.reference)
        return Argument(given.keyword, given.texts, self._targets(found))

    def is_class(self, symbol: Ref) -> bool:
        return symbol.name in self._types

    def _targets(self, found: Found) -> list[Ref]:
        if isinstance(found, Name) and key_of(found) == records.CLASS and found.arguments:
            found = found.arguments[0]
        targets = self._evaluator.symbols(found)
        if isinstance(found, Type):
            self._types |= {target.name: found for target in targets}
        return targets

    def find(self, text: str) -> list[Ref]:
        """The method that `Class.method` or `Class@method` names. The class is a symbol or a full name."""
        owner, _, method = text.replace("@", ".").rpartition(".")
        dotted = owner.replace("\\", ".")
        type_ = self._types.get(owner) or self._evaluator.value(self._path, "", records.typed(dotted))
        found = self._evaluator.advance(self._path, "", type_, Step(method, records.CALL))
        return self._evaluator.symbols(found) if isinstance(found, Member) else []
