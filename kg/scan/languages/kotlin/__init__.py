"""Kotlin."""

from kg.scan.languages.kotlin.code import CodeWalker
from kg.scan.languages.kotlin.respelling import respell
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.jvm import Jvm
from kg.scan.languages.scoped.linker import link_on
from kg.scan.languages.scoped.records import Step
from kg.scan.languages.scoped.walker import parse_as
from kg.scan.reader import Parsed
from kg.scan.syntax import Grammar


def grammar(path: str) -> Grammar:
    return Grammar("tree_sitter_kotlin")


def parse(path: str, text: str) -> Parsed:
    respelled, annotation_names = respell(text)
    walker = CodeWalker(path, parse_as(grammar(path), text, f"{respelled}\n"))
    for dotted, line in annotation_names:
        walker.refer([Step(part, line=line) for part in dotted.split(".")], Block(None))
    return walker.read()


link = link_on(Jvm())
