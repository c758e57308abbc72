"""An edge of the code graph, and what a source of edges must provide."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from kg.model import names

# Two verbs that no fact has. Importing a Go package brings in each of its files, and they see each other.
HOLDS = "holds"
SHARES_PACKAGE = "shares a package with"

Verbs = Sequence[str]


class Edge(NamedTuple):
    subject: str
    predicate: str
    object: str
    file: str = ""  # where it is seen, if anywhere
    line: int = 0
    type_only: bool = False
    in_tests: bool = False  # a file's call that only repeats that of one of its test blocks
    lazy: bool = False  # an import that runs only inside a function

    @property
    def id(self) -> str:
        """The id of its fact."""
        return names.fact_id(self.subject, self.predicate, self.object)

    @property
    def sentence(self) -> str:
        return f"{self.subject} {self.predicate} {self.object}"

    @property
    def location(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class EdgeSource(Protocol):
    """Where a `CodeGraph` gets its live edges: the store, or an overlay of other file contents on it.

    A source gives plain edges. What follows from them, such as overrides and packages, is the graph's job.
    """

    def edges(self, verbs: Verbs) -> list[Edge]:
        """Every edge of these verbs."""

    def leaving(self, name: str, verbs: Verbs, /) -> list[Edge]:
        """The edges whose subject is exactly `name`."""

    def entering(self, name: str, verbs: Verbs, /) -> list[Edge]:
        """The edges whose object is exactly `name`."""

    def edges_in(self, path: str, verbs: Verbs, /) -> list[Edge]:
        """The edges that one file shows."""

    def files_under(self, root: str) -> list[str]:
        """The scanned files at or below a path with no final slash, sorted. "" is the whole tree."""

    def symbols_in(self, name: str) -> list[str]:
        """A file's symbols, or a symbol and its members."""


def split_location(location: str) -> tuple[str, int]:
    path, _, line = location.rpartition(":")
    return (path, int(line)) if path and line.isdecimal() and len(line) < 10 else (location, 0)
