"""PHP."""

from collections.abc import Sequence

from kg.scan.languages.php.autoloading import Php
from kg.scan.languages.php.code import CodeWalker
from kg.scan.languages.php.includes import Includes, link_includes
from kg.scan.languages.scoped.linker import link_chains
from kg.scan.languages.scoped.records import Reference
from kg.scan.project import Project
from kg.scan.reader import Edges, Parsed
from kg.scan.syntax import Grammar, Syntax


def grammar(path: str) -> Grammar:
    return Grammar("tree_sitter_php", "language_php")


def parse(path: str, text: str) -> Parsed:
    walker = CodeWalker(path, Syntax(grammar(path), text))
    parsed = walker.read()
    return parsed._replace(references=(walker.includes, parsed.references))


def link(path: str, references: tuple[Includes, Sequence[Reference]], project: Project) -> Edges:
    includes, chains = references
    yield from link_includes(path, includes, project)
    yield from link_chains(path, chains, project, Php())
