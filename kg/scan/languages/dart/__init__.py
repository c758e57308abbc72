"""Dart. Its makers publish no tree-sitter grammar, so it is read from its tokens."""

from kg.scan.languages.dart.linking import link
from kg.scan.languages.dart.parsing import parse
from kg.scan.languages.dart.tokens import without_comments

__all__ = ["link", "parse", "without_comments"]
