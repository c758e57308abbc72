"""Dart. Its makers publish no tree-sitter grammar, so it is read from its tokens."""

from collections.abc import Sequence

from kg.scan.languages.dart.libraries import Dart, Uri, link_uris
from kg.scan.languages.dart.parsing import parse
from kg.scan.languages.dart.tokens import without_comments
from kg.scan.languages.scoped.linker import link_chains
from kg.scan.languages.scoped.records import Reference
from kg.scan.project import Project
from kg.scan.reader import Edges

__all__ = ["link", "parse", "without_comments"]


def link(path: str, references: tuple[Sequence[Uri], Sequence[Reference]], project: Project) -> Edges:
    uris, chains = references
    yield from link_uris(path, uris, project)
    yield from link_chains(path, chains, project, Dart())
