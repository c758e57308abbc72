"""What a look-up asks, and what it can find."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from kg.scan.languages.scoped.records import Overload, Step, Value


class Type(NamedTuple):
    """A type of the repository, or a value of it."""

    name: str
    path: str  # "" for an outside type that the repository extends
    arguments: tuple[Found, ...] = ()


class Member(NamedTuple):
    """A function or a value."""

    name: str
    path: str  # "" for one that `standard` describes
    record: Overload
    is_function: bool
    top_level: bool
    rivals: tuple[Member, ...] = ()  # other overloads that take as many arguments
    on: Found | None = None  # what it was found in
    has_outside_rivals: bool = False  # an outside base or import may have overloads of it too

    @property
    def owner(self) -> str:
        """The full name of the type or namespace that holds it."""
        return self.name.rpartition(".")[0]


class Name(NamedTuple):
    """A namespace or an outside name. The last of its readings is the name as it was written or imported."""

    readings: tuple[str, ...]
    imported: bool = False
    is_value: bool = False  # a value of that type
    arguments: tuple[Found, ...] = ()


class Variable(NamedTuple):
    """A type parameter that nothing has settled."""

    name: str
    bounds: tuple[Found, ...] = ()

    def known_bounds(self) -> list[Found]:
        """Its bounds, where `T extends Node<T>` has the inner `T` bounded too."""
        return [
            each if isinstance(each, Variable) else substituted(each, {self.name: self})
            for each in self.bounds
        ]


class Lambda(NamedTuple):
    """A function that is written where it is used, or named there."""

    parameters: int
    body: Value | None = None
    result: Found | None = None


class Unsettled(NamedTuple):
    """Something is there, but what cannot be known. Unlike None, it ends a search."""

    ambiguous: bool = False
    is_absent: bool = False  # the `this` of a lambda that is not known to have one


Found = Type | Member | Name | Variable | Lambda | Unsettled


class Query(NamedTuple):
    """What a file asks for. With `receivers`, only an extension of one of them will do."""

    path: str
    step: Step
    receivers: tuple[Found, ...] | None = None


def key_of(found: Found | None) -> str:
    """What tells one type from another: a full name, or an outside type's last. "" if it is no type."""
    if isinstance(found, Name):
        return found.readings[-1].rpartition(".")[2]
    return f"{found.name}." if isinstance(found, Type) else ""


def is_known(found: Found | None) -> bool:
    return isinstance(found, Type | Name) or (isinstance(found, Variable) and bool(found.bounds))


def is_generic(found: Found) -> bool:
    """Whether a type parameter stands anywhere in a type."""
    if isinstance(found, Type | Name):
        return any(map(is_generic, found.arguments))
    return isinstance(found, Variable)


def substituted(found: Found, bindings: Mapping[str, Found]) -> Found:
    """A type with its parameters replaced. One that is bound to nothing known keeps its bounds."""
    if isinstance(found, Variable):
        bound = bindings.get(found.name, Unsettled())
        if is_known(bound) or (isinstance(bound, Variable) and not found.bounds):
            return bound
        others = {name: value for name, value in bindings.items() if name != found.name}
        return Variable(found.name, tuple(substituted(each, others) for each in found.bounds))
    if isinstance(found, Type | Name) and found.arguments:
        return found._replace(arguments=tuple(substituted(each, bindings) for each in found.arguments))
    return found


def pruned(found: Found, room: int = 24) -> Found:
    """A type cut to about `room` names, since `a.pair(a)` doubles one with each call."""
    if isinstance(found, Type | Name) and found.arguments:
        each = (room - 1) // len(found.arguments)
        return found._replace(
            arguments=tuple(pruned(inner, each) for inner in found.arguments) if each else ()
        )
    return found
