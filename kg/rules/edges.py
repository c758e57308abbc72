"""Facts as rules see them: a triple of names, and where it is."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from kg.model import names
from kg.store.state import State

# Importing a Go package brings in each of its files. These edges let a chain go on through them.
HOLDS = "holds"


class Edge(NamedTuple):
    subject: str
    predicate: str
    object: str
    file: str = ""  # where it is seen, if anywhere
    line: int = 0
    type_only: bool = False

    @property
    def id(self) -> str:
        return names.fact_id(self.subject, self.predicate, self.object)

    @property
    def sentence(self) -> str:
        return f"{self.subject} {self.predicate} {self.object}"

    @property
    def location(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


def scanned_edges(state: State, where: str, *parameters: object) -> list[Edge]:
    """What the scanner sees now. `where` is SQL on `claim` and `sighting`."""
    rows = state.rows(
        "SELECT subject, predicate, object, file, CAST(lines AS INTEGER), "
        "json_extract(nullif(detail, ''), '$.type_only') IS 1 "
        f"FROM claim JOIN sighting ON sighting.claim = claim.id WHERE live AND ({where})",
        *parameters,
    )
    return list(map(Edge._make, rows))


def asserted_edges(state: State, predicate: str) -> list[Edge]:
    """What someone has observed, and the scanner does not see."""
    rows = state.rows(
        "SELECT subject, object, ifnull(max(iif(kind = 'file_loc' AND live, ref, NULL)), '') "
        "FROM evidence CROSS JOIN claim ON claim.id = evidence.claim "
        "WHERE predicate = ? AND observed > 0 AND merged_into IS NULL "
        "AND NOT EXISTS (SELECT 1 FROM sighting WHERE sighting.claim = claim.id AND sighting.live) "
        "GROUP BY claim.id",
        predicate,
    )
    return [Edge(subject, predicate, object_, *split_location(ref)) for subject, object_, ref in rows]


def split_location(location: str) -> tuple[str, int]:
    path, _, line = location.rpartition(":")
    return (path, int(line)) if path and line.isdecimal() and len(line) < 10 else (location, 0)


def module_holding(path: str) -> str:
    """The module that a file is imported with, or "": a package's tests and other files are not."""
    return "" if path.endswith("_test.go") else module_around(path)


def module_around(path: str) -> str:
    """The module whose files a file sees with no import, or "" outside Go."""
    return names.module(path.rpartition("/")[0]).name if path.endswith(".go") else ""


def with_modules_opened(edges: Iterable[Edge]) -> list[Edge]:
    """The edges, and one from each imported module to each of its files that leads on."""
    edges = list(edges)
    modules = {edge.object for edge in edges if edge.predicate == "imports" and edge.object.endswith("/")}
    if not modules:
        return edges
    files = sorted({edge.subject for edge in edges if not edge.subject.endswith("/")})
    return edges + [
        Edge(module, HOLDS, path) for path in files if (module := module_holding(path)) in modules
    ]
