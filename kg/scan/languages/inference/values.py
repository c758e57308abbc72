"""What a term can stand for. None is a value that is not known."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from kg.model import limits
from kg.scan.languages.inference.terms import REQUIRED, REST, THIS, class_variable

# The home of what the language itself declares.
LIBRARY = ""


@dataclass(frozen=True, slots=True)
class Module:
    """A file or a package, whose members its language finds. `name` is the language's own to use."""

    home: str
    name: str = ""


@dataclass(frozen=True, slots=True)
class Declared:
    """A function, type, variable or field itself. A member knows the type that it was found on."""

    home: str
    name: str
    arguments: Values = ()
    receiver: Value | None = None


@dataclass(frozen=True, slots=True)
class Instance:
    """A value of a declared type."""

    home: str
    name: str
    arguments: Values = ()


@dataclass(frozen=True, slots=True)
class Outside:
    """A name in another package. `like` is the library's description of it, where there is one."""

    package: str
    name: str
    is_instance: bool = False
    like: Value | None = None


@dataclass(frozen=True, slots=True)
class Foreign:
    """Whatever came of calling an outside name. Only where it came from is known."""

    origin: str


@dataclass(frozen=True, slots=True)
class Variable:
    """A type variable."""

    name: str
    bound: Value | None = None


@dataclass(frozen=True, slots=True)
class Signature:
    """A function's type. A rest parameter has the type of one argument."""

    sorts: str
    parameters: Values
    result: Value | None
    variables: tuple[str, ...] = ()

    def takes(self, count: int) -> bool:
        return self.sorts.count(REQUIRED) <= count and (count <= len(self.sorts) or REST in self.sorts)

    def parameter(self, index: int) -> Value | None:
        if index < len(self.parameters):
            return self.parameters[index]
        return self.parameters[-1] if self.sorts.endswith(REST) else None


@dataclass(frozen=True, slots=True)
class Shape:
    """An object type with no name, or a tuple, whose fields are named by their indexes."""

    names: tuple[str, ...]
    fields: Values


@dataclass(frozen=True, slots=True)
class Union:
    options: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Literal:
    checksum: str


Value = Module | Declared | Instance | Outside | Foreign | Variable | Signature | Shape | Union | Literal
Values = tuple[Value | None, ...]
Bindings = Mapping[str, Value | None]

# Something of the standard library's, which needs no edge.
BUILT_IN = Instance(LIBRARY, "")
NOTHING = Union(())
_UNBOUND: Bindings = dict.fromkeys(map(class_variable, range(12)))


def options_of(value: Value | None) -> tuple[Value, ...]:
    if value is None:
        return ()
    return value.options if isinstance(value, Union) else (value,)


def union(values: Iterable[Value | None]) -> Value | None:
    """Any of the values that are known."""
    options: list[Value] = []
    for value in values:
        options += [option for option in options_of(value) if option not in options]
        if len(options) > limits.TYPE_PARTS:
            return None
    if len(options) > 1:
        return Union(tuple(options))
    return options[0] if options else None


def parts_of(value: Value | None) -> Values:
    match value:
        case Instance():
            return value.arguments
        case Declared():
            return (*value.arguments, value.receiver)
        case Signature():
            return (*value.parameters, value.result)
        case Shape():
            return value.fields
        case Union():
            return value.options
        case Outside():
            return (value.like,)
    return ()


def is_small(value: Value | None) -> bool:
    """A type can double with each step of a chain."""
    pending = [value]
    for part in pending:
        pending += parts_of(part)
        if len(pending) > limits.TYPE_PARTS:
            return False
    return True


def variables_in(value: Value | None) -> set[str]:
    if isinstance(value, Variable):
        return {value.name}
    return {name for part in parts_of(value) for name in variables_in(part)}


def bindings_of(arguments: Values, receiver: Value | None) -> Bindings:
    """What a type's own variables stand for in its members and bases."""
    if receiver is None:
        return {}
    return {**_UNBOUND, **dict(zip(_UNBOUND, arguments, strict=False)), THIS: receiver}


def substituted(value: Value | None, bindings: Bindings) -> Value | None:
    """A variable that is bound to something unknown is as good as its own bound."""
    if value is None or not bindings:
        return value

    def each(values: Values) -> Values:
        return tuple(substituted(item, bindings) for item in values)

    match value:
        case Variable(name, bound) if name in bindings:
            given = bindings[name]
            if isinstance(given, Variable) and given.bound is None:
                return Variable(given.name, bound)
            return given or substituted(bound, bindings)
        case Instance(home, name, arguments) if arguments:
            return Instance(home, name, each(arguments))
        case Declared(home, name, arguments, receiver) if receiver:
            return Declared(home, name, each(arguments), substituted(receiver, bindings))
        case Signature(sorts, parameters, result, variables):
            outer = {name: bound for name, bound in bindings.items() if name not in variables}
            inner = tuple(substituted(parameter, outer) for parameter in parameters)
            return Signature(sorts, inner, substituted(result, outer), variables)
        case Shape(names, fields):
            return Shape(names, each(fields))
        case Union(options) if options:
            return union(each(options))
        case Outside(package, name, is_instance, like) if like:
            return Outside(package, name, is_instance, substituted(like, bindings))
    return value
