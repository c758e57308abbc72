"""One call: which overload it means, and what its type variables stand for."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from kg.scan.languages.inference.types import Overload, Types
from kg.scan.languages.inference.values import (
    LIBRARY,
    NOTHING,
    Bindings,
    Instance,
    Literal,
    Outside,
    Shape,
    Signature,
    Union,
    Value,
    Values,
    Variable,
    options_of,
    substituted,
    variables_in,
)

_DEEPEST_MATCH = 8
_PRIMITIVES = ("string", "number", "boolean")


class Argument(NamedTuple):
    """Its value is worked out only if it matters."""

    value: Callable[[], Value | None]
    is_function: bool


class Call:
    def __init__(
        self, types: Types, overloads: list[Overload], arguments: Sequence[Argument], given: Values = ()
    ) -> None:
        self._types, self._arguments = types, arguments
        self.signature, self._outer = self._choose(overloads)
        self._found = dict(zip(self.signature.variables, given, strict=False))
        self._open: set[str] = set()

    def result(self) -> Value | None:
        return self._solved(self.signature.result, None)

    def parameter(self, index: int, expected_result: Callable[[], Value | None]) -> Value | None:
        return self._solved(self.signature.parameter(index), expected_result)

    def _choose(self, overloads: list[Overload]) -> Overload:
        fitting = [overload for overload in overloads if overload[0].takes(len(self._arguments))] or overloads
        if len(fitting) > 1:
            for signature, bindings in fitting:
                arguments = enumerate(self._arguments)
                if all(self._may_take(signature.parameter(index), given) for index, given in arguments):
                    return signature, bindings
        return fitting[0]

    def _may_take(self, parameter: Value | None, argument: Argument) -> bool:
        if parameter is None:
            return True
        value = Signature("", (), None) if argument.is_function else argument.value()
        if value is None or value == NOTHING or isinstance(value, Union | Variable):
            return True
        return any(self._fits(option, value) for option in options_of(parameter))

    def _fits(self, parameter: Value, value: Value) -> bool:
        """False only for a plain mismatch. Types are structural, so a name that differs proves little."""
        types = self._types
        if isinstance(parameter, Literal):
            return parameter == value
        if not isinstance(parameter, Instance | Signature | Shape) or isinstance(value, Outside):
            return True
        if isinstance(parameter, Instance) and types.seen_as(value, parameter.home, parameter.name):
            return True
        if any(isinstance(base, Union) for level in types.generations(parameter) for base in level):
            return True
        if _primitive(parameter) or _primitive(value):
            return _primitive(parameter) == _primitive(value)
        if isinstance(parameter, Instance) and isinstance(value, Instance):
            return types.form(parameter.home, parameter.name) != "class" and parameter.home != LIBRARY
        return bool(types.overloads(parameter)) == bool(types.overloads(value))

    def _solved(self, pattern: Value | None, expected: Callable[[], Value | None] | None) -> Value | None:
        signature = self.signature
        if signature.variables:
            self._open = variables_in(pattern).intersection(signature.variables) - self._found.keys()
        # What a callback returns says less than a plain argument does.
        for index, argument in sorted(enumerate(self._arguments), key=lambda pair: pair[1].is_function):
            if self._open and self._open & variables_in(signature.parameter(index)):
                self._match(signature.parameter(index), argument.value(), 0)
        if expected and self._open & variables_in(signature.result):
            self._match(signature.result, expected(), 0)
        bindings: Bindings = {**self._outer, **dict.fromkeys(signature.variables), **self._found}
        return substituted(pattern, bindings)

    def _match(self, pattern: Value | None, value: Value | None, depth: int) -> None:
        """Bind the open variables of a pattern to what stands in their position in a value."""
        if value is None or value == NOTHING or depth > _DEEPEST_MATCH:
            return
        if not self._open & variables_in(pattern):
            return
        self._types.step()
        if isinstance(pattern, Variable):
            self._found[pattern.name] = value
            self._open.discard(pattern.name)
        for inner, inside in self._pairs(pattern, value):
            self._match(inner, inside, depth + 1)

    def _pairs(self, pattern: Value | None, value: Value) -> list[tuple[Value | None, Value | None]]:
        types = self._types
        match pattern:
            case Union(options):
                return [(option, value) for option in sorted(options, key=lambda o: isinstance(o, Variable))]
            case Outside(like=like):
                return [(like, value)]
            case Shape(names, fields):
                held = (types.content(types.member(value, name)) for name in names)
                return list(zip(fields, held, strict=True))
            case Signature() if overloads := types.overloads(value):
                signature, outer = overloads[-1]
                bindings = {**outer, **dict.fromkeys(signature.variables)}
                pairs = [
                    (pattern.result, signature.result),
                    *zip(pattern.parameters, signature.parameters, strict=False),
                ]
                return [(wanted, substituted(found, bindings)) for wanted, found in pairs]
            case Instance(home, name, arguments):
                if same := types.seen_as(value, home, name):
                    return list(zip(arguments, same.arguments, strict=False))
                given = zip(value.names, value.fields, strict=True) if isinstance(value, Shape) else ()
                members = [(types.content(types.member(pattern, key)), field) for key, field in given]
                return members + [(base, value) for base in types.bases(pattern)]
        return []


def _primitive(value: Value) -> str:
    if isinstance(value, Literal):
        return "string"
    return value.name if isinstance(value, Instance) and value.name in _PRIMITIVES else ""
