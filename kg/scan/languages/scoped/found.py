"""What a look-up asks, and what it can find."""

from typing import NamedTuple

from kg.scan.languages.scoped.records import Overload, Step


class Type(NamedTuple):
    name: str
    path: str  # "" for an outside type that the repository extends


class Member(NamedTuple):
    """A function or a value."""

    name: str
    path: str
    record: Overload
    is_function: bool
    top_level: bool

    @property
    def owner(self) -> str:
        """The full name of the type or namespace that holds it."""
        return self.name.rpartition(".")[0]


class Name(NamedTuple):
    """A namespace or an outside name. The last of its readings is the name as it was written or imported."""

    readings: tuple[str, ...]
    imported: bool = False
    is_value: bool = False  # a value of that type


class Unsettled(NamedTuple):
    """Something is there, but what cannot be known. Unlike None, it ends a search."""

    ambiguous: bool = False


Found = Type | Member | Name | Unsettled


class Query(NamedTuple):
    """What a file asks for. With `receivers`, only an extension of one of them will do."""

    path: str
    step: Step
    receivers: tuple[Found, ...] | None = None
