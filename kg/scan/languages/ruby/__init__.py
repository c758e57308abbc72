"""Ruby."""

from kg.scan.languages.ruby.linking import link
from kg.scan.languages.ruby.parsing import grammar, parse

__all__ = ["grammar", "link", "parse"]
