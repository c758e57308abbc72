"""Go. An import leads to a package, which is a folder."""

from kg.scan.languages.go.link import link
from kg.scan.languages.go.parse import grammar, parse

__all__ = ["grammar", "link", "parse"]
