"""Elixir."""

from kg.scan.languages.elixir.linking import link
from kg.scan.languages.elixir.parsing import grammar, parse

__all__ = ["grammar", "link", "parse"]
