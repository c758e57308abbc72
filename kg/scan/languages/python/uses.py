"""Notes each use of a name or an attribute, as a reference that `naming` settles.

A reference says which name is used, where a term says what it holds. It is `$name` for a name of the
module, else the holder's term and a last token: `.name`, or `k` or `s` and a name (see `terms`).
"""

import re
from typing import NamedTuple

from tree_sitter import Node

from kg.scan.languages.python import scopes
from kg.scan.languages.python import terms as t
from kg.scan.languages.python.scopes import Scope

_DOTTED_NAMES = re.compile(r"[^\W\d][\w.]*")
_TYPE_TEXT = re.compile(r"""[\w\s.,|()\[\]'"*>-]+""")
_LITERAL = re.compile(r"Literal\[[^]]*\]")


class Use(NamedTuple):
    """A name at a line. Only a call has a label and a term."""

    owner: str
    line: int
    reference: str  # "" for a local
    label: str = ""  # how a call is reported if it cannot be settled
    term: str = ""


def attribute_reference(holder: str, name: str, sign: str = t.ATTRIBUTE) -> str:
    return "" if holder == t.FOREIGN else f"{holder or t.BLANK} {sign}{name}"


class UseReader:
    def __init__(self, source: bytes) -> None:
        self.source = source
        self.scope = self.module = Scope(scopes.MODULE)
        self.owner = ""  # the symbol whose code this is
        self.own_class = ""  # the class around it, unless that is local to a function
        self.uses: list[Use] = []

    def text(self, node: Node | None) -> str:
        return self.source[node.start_byte : node.end_byte].decode("utf-8", "replace") if node else ""

    def note(self, reference: str, node: Node) -> None:
        if reference:
            self.uses.append(Use(self.owner, node.end_point[0] + 1, reference))

    def follow(self, dotted: str, line: int, *, is_type: bool = False) -> tuple[str, str]:
        """A dotted name's term and reference. Each name before the last is noted as a use."""
        first, *attributes = dotted.split(".")
        term, reference = self.scope.find_type(first) if is_type else self.scope.find(first)
        for attribute in attributes:
            if reference:
                self.uses.append(Use(self.owner, line, reference))
            term, reference = t.then(term, t.ATTRIBUTE + attribute), attribute_reference(term, attribute)
        return term, reference

    def note_types(self, text: str, line: int) -> None:
        """Notes the names in a type that is written as text: a string, or a `# type:` comment."""
        if _TYPE_TEXT.fullmatch(text):
            for offset, one in enumerate(_LITERAL.sub("", text).split("\n")):
                for dotted in _DOTTED_NAMES.findall(one):
                    if reference := self.follow(dotted.rstrip("."), line + offset, is_type=True)[1]:
                        self.uses.append(Use(self.owner, line + offset, reference))
