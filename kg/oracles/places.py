"""What the syntax of a JavaScript or Go file says of a place in it, where a runner's count would mislead."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from kg.scan.languages.javascript import source
from kg.scan.syntax import Grammar, Syntax, line_of, parts, text_of

_TEXT = (
    "comment",
    "string_fragment",
    "regex_pattern",
    "jsx_text",
    "string_literal",
    "_content",
)  # by their ends
_FUNCTIONS = ("function", "function_declaration", "function_expression", "method_definition")
_COUNTED_APART = ("block", "statement_block", "arrow_function")
# The part of a node that shares the count of what is around it, though it may not run.
_OPTIONAL_FIELD = {
    "assignment_pattern": "right",
    "object_assignment_pattern": "right",
    "required_parameter": "value",
    "optional_parameter": "value",
    "for_statement": "increment",
    "do_statement": "condition",
    "switch_case": "value",
    "for_clause": "update",
    "expression_case": "value",
}
_CHAIN_LINKS = ("call_expression", "member_expression", "subscript_expression")


class Place(NamedTuple):
    text: str
    column: int  # in the runner's own unit
    is_sure: bool  # if not, it counts as run even when it is passed over, as `f()` does in `x ||= f()`


class Places:
    def __init__(self, path: str, lines: Sequence[str]) -> None:
        self._lines, self._is_go, text = lines, path.endswith(".go"), "\n".join(lines)
        syntax = Syntax(Grammar("tree_sitter_go"), text) if self._is_go else source.read(path, text).syntax
        self._root = syntax.root
        self._lazy = ("&&", "||") if self._is_go else ("&&=", "||=", "??=")

    def find(self, line: int, pattern: str) -> Iterator[Place]:
        """The matches on a line, outside strings and comments."""
        text = self._line(line)
        for found in re.finditer(pattern, text):
            before = text[: found.start()]
            byte = len(before.encode())
            node = self._node_at(line, byte)
            if not node.type.endswith(_TEXT):
                column = byte if self._is_go else len(before.encode("utf-16-le")) // 2
                yield Place(found[0], column, not self._may_be_skipped(node))

    def catch_blocks(self, line: int) -> Iterator[tuple[int, int]]:
        """The line and column of the first statement of each `catch` block on a line."""
        for found in re.finditer(r"\bcatch\b", text := self._line(line)):
            clause = self._node_at(line, len(text[: found.start()].encode())).parent
            if clause and clause.type == "catch_clause" and (body := clause.child_by_field_name("body")):
                row, column = (parts(body) or [body])[0].start_point
                yield row + 1, column

    def is_in_closure(self, line: int, column: int, first_line: int) -> bool:
        """Whether a place is in a function within the one that starts on `first_line`."""
        byte = len(self._line(line)[:column].encode())
        node: Node | None = self._node_at(line, byte)
        functions = 0
        while node and line_of(node) >= first_line:
            functions += node.is_named and node.type.endswith(_FUNCTIONS)
            node = node.parent
        return functions > 1

    def _line(self, number: int) -> str:
        return self._lines[number - 1] if number <= len(self._lines) else ""

    def _node_at(self, line: int, byte: int) -> Node:
        return self._root.descendant_for_point_range((line - 1, byte), (line - 1, byte + 1)) or self._root

    def _may_be_skipped(self, node: Node) -> bool:
        while node.parent and node.type not in _COUNTED_APART:
            if self._is_optional(node, node.parent):
                return True
            node = node.parent
        return False

    def _is_optional(self, node: Node, parent: Node) -> bool:
        if parent.type in _CHAIN_LINKS:  # V8 counts a `?.` link, but not the links after it
            return node != parent.children[0] and "?." in text_of(parent.children[0])
        is_lazy = text_of(parent.child_by_field_name("operator")) in self._lazy
        field = "right" if is_lazy else _OPTIONAL_FIELD.get(parent.type)
        return field is not None and node == parent.child_by_field_name(field)
