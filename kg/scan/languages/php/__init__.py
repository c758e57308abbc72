"""PHP."""

from kg.scan.languages.php.linking import link
from kg.scan.languages.php.parsing import grammar, parse

__all__ = ["grammar", "link", "parse"]
