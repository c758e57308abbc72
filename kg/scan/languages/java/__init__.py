"""Java."""

from kg.scan.languages.java.code import CodeWalker
from kg.scan.languages.scoped.jvm import Jvm
from kg.scan.languages.scoped.linker import link_on
from kg.scan.reader import Parsed
from kg.scan.syntax import Grammar, Syntax


def grammar(path: str) -> Grammar:
    return Grammar("tree_sitter_java")


def parse(path: str, text: str) -> Parsed:
    return CodeWalker(path, Syntax(grammar(path), text)).read()


link = link_on(Jvm())
