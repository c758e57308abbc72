"""Where a piece of Ruby code stands: in which classes and method, and with which variables."""

from typing import NamedTuple

from tree_sitter import Node

from kg.scan.languages.ruby.macros import Routing


class Scope(NamedTuple):
    nesting: tuple[str, ...]  # the enclosing classes and modules by absolute name, innermost first
    variables: dict[str, list[Node | None]]  # all that each is given; None for what cannot be told
    symbol: str = ""
    side: str = "#"  # what `self` is: "#" an instance, "." the class, "?" not known
    defines: str = "#"  # the side on which a `def` here lands
    method: str = ""
    routing: Routing | None = None

    def member(self, name: str) -> str:
        """A member of `self` with its class and side, as in `Till#@total`."""
        return f"{''.join(self.nesting[:1])}{self.side}{name}"
