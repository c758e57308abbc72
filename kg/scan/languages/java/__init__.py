"""Java."""

from kg.scan.languages.java.code import CodeWalker
from kg.scan.languages.java.respelling import respell
from kg.scan.languages.scoped.jvm import Jvm
from kg.scan.languages.scoped.linker import link_on
from kg.scan.languages.scoped.nodes import parse_or_respell
from kg.scan.reader import Parsed
from kg.scan.syntax import Grammar


def grammar(path: str) -> Grammar:
    return Grammar("tree_sitter_java")


def parse(path: str, text: str) -> Parsed:
    return CodeWalker(path, parse_or_respell(grammar(path), text, respell)).read()


link = link_on(Jvm())
