"""Rust."""

from kg.scan.languages.rust.link import link
from kg.scan.languages.rust.macros import grammar
from kg.scan.languages.rust.parse import parse

__all__ = ["grammar", "link", "parse"]
