"""Go. An import leads to a package, which is a folder."""

from kg.scan.languages.go.linking import link
from kg.scan.languages.go.parsing import grammar, parse

__all__ = ["grammar", "link", "parse"]
