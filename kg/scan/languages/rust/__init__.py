"""Rust. A path imports the last module that it names."""

from kg.scan.languages.rust.linking import link
from kg.scan.languages.rust.macros import grammar
from kg.scan.languages.rust.parsing import parse

__all__ = ["grammar", "link", "parse"]
