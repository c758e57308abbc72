"""What a term may turn out to be."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from kg.scan.languages.python import terms

MODULE = "module"  # `path` is its file
NAMESPACE = "namespace"  # a package with no `__init__.py`: `name` is dotted, `parts` holds its folders
CLASS = "class"
INSTANCE = "instance"  # `parts` holds its type arguments, if any are known; so may a class's
FUNCTION = "function"  # `parts` holds the class through which a method was reached, if any
PROPERTY = "property"  # likewise
SUPER = "super"  # likewise
OUTSIDE = "outside"  # `name` is dotted
BUILTIN = "builtin"
FOREIGN = "foreign"  # `name` may be its outside class's, and `parts` a router's prefix
ALIAS = "alias"  # a type that is not a class: it wraps what its instances are
# The other kinds are the wrapping signs of `terms`; their `parts` hold the alternatives for each slot.


class Value(NamedTuple):
    kind: str
    path: str = ""
    name: str = ""
    parts: Any = None
    size: int = 1  # with all that it wraps


# The alternatives. None at all means unknown.
Values = tuple[Value, ...]

_MAX_SIZE = 100

SOMETHING_FOREIGN: Values = (Value(FOREIGN),)
# An attribute that an outside base gives. A framework may keep the project's own object there: `self.object`.
INHERITED = Value(FOREIGN, name="<inherited>")


def wrapped(kind: str, *slots: Values) -> Values:
    """A container of these values, or unknown if too large: nested results can double at every step."""
    size = 1 + sum(value.size for slot in slots for value in slot)
    return (Value(kind, parts=slots, size=size),) if size <= _MAX_SIZE else ()


def distinct(values: Iterable[Value]) -> Values:
    found = tuple(dict.fromkeys(values))
    return found if len(found) <= terms.MAX_ALTERNATIVES else ()
