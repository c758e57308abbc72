"""Reads Python. `parse` reduces each expression to a term (see `terms`); `link` evaluates the terms."""

from kg.scan.languages.python.definitions import FileReader
from kg.scan.languages.python.linking import References, sightings
from kg.scan.languages.python.respelling import in_older_words, without_comment_runs
from kg.scan.manifests import setup_py
from kg.scan.project import Project
from kg.scan.reader import Edges, Parsed
from kg.scan.syntax import Grammar, Syntax

_GRAMMAR = Grammar("tree_sitter_python")


def without_comments(path: str, text: str) -> str:
    blanked = without_comment_runs(text.encode("utf-8", "replace")).decode()
    return Syntax(_GRAMMAR, blanked).without_comments()


def parse(path: str, text: str) -> Parsed:
    syntax = Syntax(_GRAMMAR, text, respell=without_comment_runs)
    if syntax.root.has_error:
        older = Syntax(_GRAMMAR, in_older_words(syntax.source).decode(), respell=without_comment_runs)
        syntax = syntax if older.root.has_error else older
    parsed = FileReader(path, syntax).read()
    return setup_py.with_declarations(parsed, syntax) if path.rpartition("/")[2] == "setup.py" else parsed


def link(path: str, references: References, project: Project) -> Edges:
    found = sightings(path, references, project)
    return setup_py.link(path, references, project, found) if "declared" in references else found
