"""What a term may turn out to be."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from kg.scan.languages.python import terms

MODULE = "module"  # `path` is its file
NAMESPACE = "namespace"  # a package with no `__init__.py`: `name` is dotted, `parts` holds its folders
CLASS = "class"
INSTANCE = "instance"
FUNCTION = "function"  # `parts` holds the class through which a method was reached, if any
PROPERTY = "property"  # likewise
SUPER = "super"  # likewise
OUTSIDE = "outside"  # `name` is dotted
BUILTIN = "builtin"
FOREIGN = "foreign"
ALIAS = "alias"  # a type that is not a class: `parts` holds its one value
# The other kinds are the wrapping signs of `terms`; their `parts` hold the alternatives for each place.


class Value(NamedTuple):
    kind: str
    path: str = ""
    name: str = ""
    parts: Any = None


# The alternatives. None at all means unknown.
Values = tuple[Value, ...]

SOMETHING_FOREIGN: Values = (Value(FOREIGN),)


def distinct(values: Iterable[Value]) -> Values:
    found = tuple(dict.fromkeys(values))
    return found if len(found) <= terms.MAX_ALTERNATIVES else ()
