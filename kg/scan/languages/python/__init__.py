"""Reads Python. `parse` reduces each expression to a term (see `terms`); `link` evaluates the terms."""

from kg.scan.languages.python.definitions import FileReader
from kg.scan.languages.python.linking import References, sightings
from kg.scan.manifests import setup_py
from kg.scan.project import Project
from kg.scan.reader import Edges, Parsed
from kg.scan.syntax import Grammar, Syntax


def grammar(path: str) -> Grammar:
    return Grammar("tree_sitter_python")


def parse(path: str, text: str) -> Parsed:
    syntax = Syntax(grammar(path), text)
    parsed = FileReader(path, syntax).read()
    return setup_py.with_declarations(parsed, syntax) if path.rpartition("/")[2] == "setup.py" else parsed


def link(path: str, references: References, project: Project) -> Edges:
    found = sightings(path, references, project)
    return setup_py.link(path, references, project, found) if "declared" in references else found
