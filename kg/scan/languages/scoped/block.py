"""The variables and type parameters in force at a place in the code."""

from __future__ import annotations

from typing import NamedTuple

from kg.scan.languages.scoped.records import UNKNOWN, Chain
from kg.scan.syntax import check_nesting


class Local(NamedTuple):
    start: int
    value: Chain | None  # None for a member, which hides the variables around its class
    scope: str


class Block:
    """A stretch of code with variables of its own."""

    def __init__(self, parent: Block | None) -> None:
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        check_nesting(self.depth)
        self.scope: str = parent.scope if parent else ""
        self.owner: str = parent.owner if parent else ""  # the symbol that code here counts as
        self.home: str | None = None if parent else ""  # the full name that definitions here go under
        self.symbol: str | None = None if parent else ""  # and the name that their symbols go under
        self.owns_scope = parent is None
        self.in_type = False
        self.hides_variables = False  # those of the blocks around it, as a PHP function does
        self.values: dict[str, list[Local]] = {}
        self.types: dict[str, Chain] = {}  # type parameters and local classes
        self.result: Chain = parent.result if parent else ()  # the type that `return` is to give

    def local(self, name: str, position: int) -> Local | None:
        block: Block | None = self
        while block:
            for local in reversed(block.values.get(name, ())):
                if local.start <= position:
                    return local if local.value is not None else None
            block = None if block.hides_variables else block.parent
        return None

    def local_type(self, dotted: str) -> Chain | None:
        """What a type's name means, if it starts at a type parameter or a local class."""
        head, dot, _ = dotted.partition(".")
        block: Block | None = self
        while block and head not in block.types:
            block = block.parent
        if block is None:
            return None
        return UNKNOWN if dot else block.types[head]
