"""Python. `parse` reduces each expression to a term (see `terms`); `link` evaluates the terms."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kg.scan.project import Project
    from kg.scan.reader import Parsed, Sighting, Symbol, Unresolved
    from kg.scan.syntax import Grammar


def grammar(path: str) -> Grammar:
    from kg.scan.syntax import Grammar

    return Grammar("tree_sitter_python")


def parse(path: str, text: str) -> Parsed:
    from kg.scan.languages.python.definitions import FileReader
    from kg.scan.syntax import Syntax

    syntax = Syntax(grammar(path), text)
    parsed = FileReader(path, syntax).read()
    if path.rpartition("/")[2] != "setup.py":
        return parsed
    from kg.scan.manifests import setup_py

    return setup_py.with_declarations(parsed, syntax)


def link(path: str, references: Any, project: Project) -> Iterable[Sighting | Unresolved]:
    from kg.scan.languages.python.linking import sightings

    found = sightings(path, references, project)
    if "declared" not in references:
        return found
    from kg.scan.manifests import setup_py

    return setup_py.link(path, references, project, found)


def pared(old: str, new: str, symbols: Sequence[Symbol]) -> tuple[str, str]:
    from kg.scan.languages.python.paring import pared

    return pared(old, new, symbols)
