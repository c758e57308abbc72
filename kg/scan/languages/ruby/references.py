"""What parsing a Ruby file hands to linking."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from kg.scan.languages.ruby.macros import Macro

Kind = Literal["constant", "base", "send", "own", "super", "require", "field"]


class Use(NamedTuple):
    """A constant, a call or a `require` in the code of `symbol`."""

    kind: Kind
    symbol: str
    line: int
    nesting: int  # an index into the file's nestings
    written: str = ""  # the constant, or the required path
    side: str = ""  # of the receiver, as in `Scope`
    method: str = ""
    via: Sequence[str] = ()  # the methods that lead from the constant, or from `self`, to the receiver


class Value(NamedTuple):
    """What an expression gives: a constant, or else `self`, and then the results of methods."""

    written: str
    side: str
    via: tuple[str, ...] = ()


class References(NamedTuple):
    nestings: Sequence[Sequence[str]]
    uses: Sequence[Use]
    macros: Sequence[Macro]


class Base(NamedTuple):
    how: str  # superclass, include, prepend or extend
    written: str
    nesting: tuple[str, ...]
