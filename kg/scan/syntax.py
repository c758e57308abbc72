"""What every reader on tree-sitter shares: grammars, queries, definitions and comments."""

import importlib
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from tree_sitter import Language, Node, Parser, Query, QueryCursor, Tree

from kg.checkout.text import Unreadable
from kg.model import limits
from kg.model.names import VALUE_FORMS, text_hash
from kg.scan.reader import Place, Symbol
from kg.scan.signatures import comment_above, first_words

_DECORATORS = frozenset({"decorator", "annotation", "marker_annotation", "attribute_list"})
# The comment above a line belongs to the first definition on it.
_FOLLOWS_CODE = re.compile(rb"[({;,]")
_DEEPEST_COLUMN = 200
_CHUNK = 1_024
_WORTH_METERING = 16 * _CHUNK
# Each `<` that may open type arguments forks the parser, whose memory then grows with their square.
_OPEN_ANGLES = rb"<(?:[\w\s.,?]++<){%d}" % limits.CODE_NESTING


class Grammar(NamedTuple):
    """A grammar wheel's module, and the function in it that returns the language."""

    module: str
    function: str = "language"


@cache
def _language(grammar: Grammar) -> Language:
    return Language(getattr(importlib.import_module(grammar.module), grammar.function)())


@cache
def _query(grammar: Grammar, source: str) -> Query:
    return Query(_language(grammar), source)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode("utf-8", "replace") if node is not None else ""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def parts(node: Node | None) -> list[Node]:
    """A node's named children, without comments."""
    return [] if node is None else [child for child in node.named_children if not child.is_extra]


def check_nesting(depth: int, limit: int = limits.CODE_NESTING) -> None:
    if depth > limit:
        raise Unreadable(f"nested deeper than the limit of {limit} levels")


def _parse(language: Language, source: bytes) -> Tree:
    if source.count(b"<") > limits.CODE_NESTING and re.search(_OPEN_ANGLES, source):
        check_nesting(limits.CODE_NESTING + 1)
    if len(source) < _WORTH_METERING:
        return Parser(language).parse(source)
    # Broken text, such as many an unclosed `/*`, has the lexer read to the end again from each place.
    reads_left = limits.PARSER_REREADS * (len(source) // _CHUNK + 1)

    def read(offset: int, _: object) -> bytes:
        nonlocal reads_left
        reads_left -= 1
        return source[offset : offset + _CHUNK] if reads_left > 0 else b""

    metered = Parser(language).parse(read)
    if reads_left <= 0:
        raise Unreadable(
            f"the parser went over its text more than the limit of {limits.PARSER_REREADS} times"
        )
    # A node's text is quick to get only from a tree of plain bytes. A sound tree is reused whole.
    parser = Parser(language)
    return parser.parse(source) if metered.root_node.has_error else parser.parse(source, metered)


class Syntax:
    """One parsed file."""

    def __init__(self, grammar: Grammar, text: str, respell: Callable[[bytes], bytes] = bytes) -> None:
        """`respell` gives what the parser reads instead, with every byte at its offset."""
        self.grammar = grammar
        self.source = text.encode("utf-8", "replace")
        self._tree = _parse(_language(grammar), respell(self.source))
        self.root = self._tree.root_node

    def matches(self, query: str) -> Iterator[dict[str, list[Node]]]:
        """The captures of each match. Compiling a query takes 5 to 300 ms; `nodes` compiles none."""
        return (found for _, found in QueryCursor(_query(self.grammar, query)).matches(self.root))

    def nodes(self) -> Iterator[Node]:
        """Every named node, in source order, without recursion."""
        pending = [self.root]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.named_children))

    def problem(self) -> str:
        """For `Parsed.problem`: where the first syntax error is, or ""."""
        if not self.root.has_error:
            return ""
        node = self.root
        while not node.is_error and (inner := next((c for c in node.children if c.has_error), None)):
            node = inner
        return f"syntax error at line {line_of(node)}"

    def without_comments(self) -> str:
        """The text with each comment blanked, so that lines keep their numbers."""
        blanked = bytearray(self.source)
        for node in self.nodes():
            if node.type.endswith("comment"):
                span = slice(node.start_byte, node.end_byte)
                blanked[span] = b"\n".join(b" " * len(line) for line in self.source[span].split(b"\n"))
        return blanked.decode("utf-8", "replace")


class Definition(NamedTuple):
    """A symbol as a reader finds it. `node` spans all of its text, decorators included."""

    name: str
    form: str
    node: Node
    name_node: Node | None = None
    body: Node | None = None
    doc: Node | None = None  # the text of a docstring; with none, the comment above is the doc


def symbols(syntax: Syntax, definitions: Iterable[Definition]) -> list[Symbol]:
    """One symbol for each qualified name. Overloads share it, and its hashes cover them all."""
    by_name: dict[str, list[Definition]] = {}
    for definition in definitions:
        by_name.setdefault(definition.name, []).append(definition)
    _check_definition_nesting(found.node for overloads in by_name.values() for found in overloads)
    return [_symbol(syntax.source, overloads) for overloads in by_name.values()]


def _check_definition_nesting(nodes: Iterable[Node]) -> None:
    """Refuses deep nesting, since text is hashed once for each definition around it."""
    ends: list[int] = []
    for start, end in sorted({node.byte_range for node in nodes}, key=lambda span: (span[0], -span[1])):
        while ends and ends[-1] <= start:
            ends.pop()
        ends.append(end)
        check_nesting(len(ends), limits.DEFINITION_NESTING)


def _symbol(source: bytes, overloads: list[Definition]) -> Symbol:
    whole, nameless = [], []
    for overload in overloads:
        node, name = overload.node, overload.name_node
        start, end = node.start_byte, node.end_byte
        whole.append(source[start:end])
        nameless.append(source[start : name.start_byte] + source[name.end_byte : end] if name else whole[-1])
    first = overloads[0]
    last = first if first.form in VALUE_FORMS else overloads[-1]  # other code lies between assignments
    whole_hash, body_hash = symbol_hashes(whole, nameless)
    return Symbol(
        name=first.name,
        form=first.form,
        line=line_of(first.name_node or first.node),
        end_line=last.node.end_point[0] + 1,
        body_line=line_of(first.body or first.node),
        text_hash=whole_hash,
        body_hash=body_hash,
        signature=_signature(first),
        doc=next(filter(None, (_doc(source, overload) for overload in overloads)), None),
    )


def _signature(definition: Definition) -> Place:
    """The place of a definition's head: after its decorators, up to its body."""
    node, name = definition.node, definition.name_node
    body = definition.body or node.child_by_field_name("body")
    if body is None and name is not None and node.end_point[0] > name.end_point[0] and name.parent:
        body = name.parent.child_by_field_name("body")
    start = (_undecorated(node) or node).start_point
    end = node.end_point
    if body is not None and body.start_point > start:
        before = body.prev_sibling
        while before is not None and before.is_extra:
            before = before.prev_sibling
        end = before.end_point if before else body.start_point
    return Place(start[0] + 1, start[1], end[0] + 1, end[1])


def _undecorated(node: Node) -> Node | None:
    """The first part of a definition that is no decorator, annotation or comment."""
    for child in node.children:
        if child.type == "modifiers":
            if modifier := _undecorated(child):
                return modifier
        elif not child.is_extra and child.type not in _DECORATORS and not _is_swift_attribute(child):
            return child
    return None


def _is_swift_attribute(node: Node) -> bool:
    """Python's grammar has the same name for `self.x`."""
    return node.type == "attribute" and node.children[0].type == "@"


def _doc(source: bytes, definition: Definition) -> Place | None:
    node = definition.doc or definition.node
    row, column = node.start_point
    if definition.doc:
        return first_words(source[node.start_byte : node.end_byte], row + 1, column)
    line_start = node.start_byte - column
    if column > _DEEPEST_COLUMN or _FOLLOWS_CODE.search(source, line_start, node.start_byte):
        return None
    return comment_above(source, line_start, row + 1)


def symbol_hashes(whole: list[bytes], nameless: list[bytes]) -> tuple[str, str]:
    """`Symbol.text_hash` and `Symbol.body_hash`, from each overload's text with and without its name."""
    return text_hash(b"\n".join(whole)), text_hash(b" ".join(b" ".join(nameless).split()))


class Enclosing:
    """Finds the innermost definition around a node."""

    def __init__(self, definitions: Iterable[Definition]) -> None:
        self._starts, self._names = [0], [""]
        around: list[Definition] = []
        for definition in sorted(definitions, key=lambda d: (d.node.start_byte, -d.node.end_byte)):
            self._close(around, definition.node.start_byte)
            around.append(definition)
            self._starts.append(definition.node.start_byte)
            self._names.append(definition.name)
        self._close(around, float("inf"))

    def _close(self, around: list[Definition], position: float) -> None:
        while around and around[-1].node.end_byte <= position:
            self._starts.append(around.pop().node.end_byte)
            self._names.append(around[-1].name if around else "")

    def name_at(self, node: Node) -> str:
        """The qualified name, or "" for top-level code."""
        return self._names[bisect_right(self._starts, node.start_byte) - 1]
