"""Kotlin."""

from kg.scan.languages.kotlin.code import CodeWalker
from kg.scan.languages.kotlin.respelling import respell
from kg.scan.languages.scoped.jvm import Jvm
from kg.scan.languages.scoped.linker import link_on
from kg.scan.languages.scoped.nodes import parse_as
from kg.scan.reader import Parsed
from kg.scan.syntax import Grammar


def grammar(path: str) -> Grammar:
    return Grammar("tree_sitter_kotlin")


def parse(path: str, text: str) -> Parsed:
    respelled, annotations = respell(text)
    return CodeWalker(path, parse_as(grammar(path), text, f"{respelled}\n"), annotations).read()


link = link_on(Jvm())
