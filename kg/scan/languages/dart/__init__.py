"""Dart. Its makers publish no tree-sitter grammar, so it is read from its tokens."""

from kg.scan.languages.dart.libraries import Dart
from kg.scan.languages.dart.parsing import parse
from kg.scan.languages.dart.tokens import without_comments
from kg.scan.languages.scoped.linker import link_on

__all__ = ["link", "parse", "without_comments"]


link = link_on(Dart())
