"""One file as a review reads it: what it defines, and how it uses a name.

The graph says which symbol a line refers to. This says whether its loss is certain to break that line.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from kg.review.fitting import Call, Signature
from kg.scan.project import Project
from kg.scan.syntax import Syntax, text_of


class Use(NamedTuple):
    line: int
    is_member: bool  # it follows a dot
    call: Call | None = None
    is_store: bool = False  # it makes the name, where a language allows that
    is_excused: bool = False  # the code around it expects that it may fail


class Import(NamedTuple):
    line: int
    module: str
    name: str  # "" for the module itself
    alias: str  # what the file calls it
    is_excused: bool = False


class Holder(NamedTuple):
    """A class, or another type with members."""

    bases: Sequence[str]  # the last name of each, as written
    is_open: bool = False  # it may have members that no code spells out
    built_in: Sequence[str] = ()  # members that the language gives it
    inherits_constructor: bool = False  # if it writes none
    span: tuple[int, int] = (0, 0)  # of its text, in bytes


class Definitions(NamedTuple):
    """By qualified name. A constructor's signatures stand under its class's name."""

    signatures: dict[str, list[Signature]]
    holders: dict[str, Holder]
    top_names: set[str]  # all that the top level binds or exports, where other files can import that


SourceOf = Callable[[str], "Source | None"]


class Source:
    imports_names: ClassVar[bool] = False  # its import statements are judged by `supplies`
    is_dynamic: ClassVar[bool] = False  # a member is found on the object, whatever type was declared
    knows_its_globals: ClassVar[bool] = False  # no host or test runner adds to them
    counts_arguments: ClassVar[bool] = True
    constructor: ClassVar[str] = ""

    def __init__(self, path: str, syntax: Syntax) -> None:
        self.path, self.syntax = path, syntax
        self.uses = cache(self._uses)

    @cached_property
    def definitions(self) -> Definitions:
        found = Definitions({}, {}, set())
        self.define(found)
        return found

    def define(self, found: Definitions) -> None:
        raise NotImplementedError

    def use_at(self, token: Node) -> Use | None:
        """None where the name is being defined, or is only a label."""
        raise NotImplementedError

    def calls_of_base(self, base: str) -> Iterator[Use]:
        """Each `super(...)` in a class that extends one of this name."""
        for found in re.finditer(rb"\bsuper(?= ?\()", self.syntax.source):
            token = self.syntax.root.descendant_for_byte_range(*found.span())
            if token is not None and token.type == "super" and (use := self.super_call(token, base)):
                yield use

    def super_call(self, token: Node, base: str) -> Use | None:
        return None

    def overrides(self, holder: str, name: str) -> Iterator[tuple[int, Signature]]:
        """The line and signature of each method of a class that has this name and must override another."""
        return iter(())

    def imports(self) -> list[Import]:
        return []

    def supplies(self, project: Project, wanted: Import) -> bool:
        """Whether a tree is known to hold what this file imports."""
        return False

    def lacks(self, project: Project, wanted: Import, source_of: SourceOf) -> bool:
        """Whether an import is certain to fail in a tree."""
        return False

    def imported_file(self, project: Project, wanted: Import) -> str:
        """The file that supplies an import."""
        raise NotImplementedError

    def is_missing_from(self, project: Project, module: str, name: str, source_of: SourceOf) -> bool:
        """Whether a file is certain to have no such name for its importers."""
        return False

    def binds(self, name: str) -> bool:
        """Whether anything in the file but an import, in any scope, gives a bare name a meaning."""
        return False

    def may_conjure(self, name: str, holder: str = "") -> bool:
        """Whether the file, or one of its classes, may make a name in a way that no reader follows."""
        return False

    def may_come_from_outside(self, project: Project, name: str, source_of: SourceOf) -> bool:
        """Whether a bare name may be the language's own, or come with a wildcard import."""
        return False

    def tokens(self, name: str) -> Iterator[Node]:
        """Each place where the name stands in code."""
        spelled = name.encode()
        for found in re.finditer(rb"(?<![\w$])%s(?![\w$])" % re.escape(spelled), self.syntax.source):
            node = self.syntax.root.descendant_for_byte_range(*found.span())
            if node is not None and node.text == spelled and "identifier" in node.type:
                yield node

    def _uses(self, name: str) -> list[Use]:
        return [use for token in self.tokens(name) if (use := self.use_at(token))]

    def stores(self, name: str) -> bool:
        return any(use.is_store for use in self.uses(name))

    def quotes(self, name: str) -> bool:
        return re.search(rb"""["'`]%s["'`]""" % re.escape(name.encode()), self.syntax.source) is not None

    def has(self, pattern: bytes) -> bool:
        return re.search(pattern, self.syntax.source) is not None


def above(node: Node) -> Iterator[Node]:
    while node.parent is not None:
        node = node.parent
        yield node


def parent_of(node: Node) -> Node:
    return node.parent or node


def is_field(node: Node, parent_type: str, field: str) -> bool:
    parent = parent_of(node)
    return parent.type == parent_type and node in parent.children_by_field_name(field)


def field_text(node: Node, field: str) -> str:
    return text_of(node.child_by_field_name(field))


def last_name(node: Node | None) -> str:
    """`Base` of `shop.Base[T]`, `*shop.Base` or `Base<T>`."""
    return re.split(r"[\[<(]", text_of(node))[0].rpartition(".")[2].strip("*@ \n\t")
