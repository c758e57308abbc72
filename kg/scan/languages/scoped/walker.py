"""Reads one syntax tree into records. A language adds a method `on_TYPE` for each node that matters."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.recorder import Recorder
from kg.scan.languages.scoped.records import UNKNOWN, Chain, Overload, Step, TypeRecord, join
from kg.scan.reader import Parsed
from kg.scan.syntax import Definition, Grammar, Syntax, line_of, symbols, text_of

_Handler = Callable[[Node, Block], object]
_LONGEST_STAND_IN = 12


def blank(text: str) -> str:
    """Spaces that take up as many bytes and lines."""
    return "\n".join(" " * len(line.encode("utf-8", "replace")) for line in text.split("\n"))


def parse_as(grammar: Grammar, text: str, respelled: str) -> Syntax:
    """Parse a spelling that suits the grammar and moves no byte. Symbols keep the text that was written."""
    syntax = Syntax(grammar, respelled)
    syntax.source = text.encode("utf-8", "replace")
    return syntax


def name_of(node: Node | None) -> str:
    return text_of(node).strip("`").removeprefix("@")


def children(node: Node | None, *types: str) -> list[Node]:
    """The named children of the given types; with none given, all but comments."""
    if node is None:
        return []
    return [c for c in node.named_children if (c.type in types if types else not c.type.endswith("comment"))]


def child(node: Node | None, *types: str) -> Node | None:
    return next(iter(children(node, *types)), None)


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node is not None else None


def has_token(node: Node | None, token: str) -> bool:
    return node is not None and any(c.type == token for c in node.children)


def dotted_name(node: Node, leaves: Sequence[str], branches: Sequence[str]) -> tuple[str, Sequence[Node]]:
    """The names under nested `branches`, joined, and whatever else stands among them."""
    parts, inside, pending = [], [], [node]
    while pending:
        each = pending.pop()
        if each.type in leaves:
            parts.append(name_of(each))
        elif each.type in branches:
            pending += reversed(children(each))
        else:
            inside.append(each)
    return ".".join(parts), inside


class Part(NamedTuple):
    """One node of a chain. `step` is None for brackets and the like; a call with no name calls `inner`."""

    inner: Node | None
    step: Step | None
    rest: Sequence[Node | None] = ()


class Walker(Recorder):
    """Visits nodes in source order, without recursion."""

    names: ClassVar[frozenset[str]]  # node types that are a bare name
    chains: ClassVar[frozenset[str]]  # those that `part` reads
    types: ClassVar[frozenset[str]]  # those that `type_name` reads
    blocks: ClassVar[frozenset[str]]  # those that have variables of their own
    skipped: ClassVar[frozenset[str]] = frozenset()
    hoisted: ClassVar[frozenset[str]] = frozenset()  # local definitions that hold throughout their block

    def __init__(self, path: str, syntax: Syntax) -> None:
        super().__init__()
        self.path, self.syntax = path, syntax
        self._definitions: list[Definition] = []
        self._next: list[tuple[Node, Block]] = []

    def part(self, node: Node) -> Part | None:
        """How a node of a chain reads; None if it is no such node."""
        raise NotImplementedError

    def type_name(self, node: Node) -> tuple[str, Sequence[Node]]:
        """A type's dotted name, "" if it has none, and the types inside it."""
        raise NotImplementedError

    def read(self) -> Parsed:
        handlers: dict[str, _Handler] = {}
        pending = [(self.syntax.root, Block(None))]
        while pending:
            node, block = pending.pop()
            if (handler := handlers.get(node.type)) is None:
                handler = handlers[node.type] = self._handler(node.type)
            handler(node, block)
            pending.extend(reversed(self._next))
            self._next.clear()
        return self.parsed(symbols(self.syntax, self._definitions), self.syntax.problem())

    def _handler(self, kind: str) -> _Handler:
        own: _Handler | None = getattr(self, f"on_{kind}", None)
        if own:
            return own
        if kind in self.skipped:
            return lambda node, block: None
        if kind in self.types:
            return self.name_type
        if kind in self.chains or kind in self.names:
            return self.expression
        return self.enter_block if kind in self.blocks else self.descend

    # Moving through the tree

    def visit(self, nodes: Iterable[Node | None], block: Block) -> None:
        self._next.extend((node, block) for node in nodes if node is not None)

    def descend(self, node: Node, block: Block, *but: Node | None) -> None:
        """Visit a node's children, apart from the name that it defines."""
        name = node.child_by_field_name("name")
        if name is not None and not name.named_child_count:
            but = (*but, name)
        self._next.extend((inner, block) for inner in node.named_children if inner not in but)

    def enter_block(self, node: Node, block: Block) -> None:
        inner = Block(block)
        for definition in children(node, *self.hoisted) if self.hoisted else ():
            self.bind(name_of(field(definition, "name")), inner)
        self.descend(node, inner)

    # References

    def name_type(self, node: Node | None, block: Block, mode: str = records.TYPE) -> str:
        """Record that a type is named here, and return its name unless it is a type parameter."""
        if node is None:
            return ""
        dotted, inside = self.type_name(node)
        self.visit(inside, block)
        if not dotted or block.hides_type(dotted):
            return ""
        self.refer([Step(dotted, mode, line=line_of(node))], block)
        return dotted

    def expression(self, node: Node, block: Block) -> None:
        steps, scope, rest = self._unroll(node, block)
        if any(step.line and step.mode not in (records.OPAQUE, records.SELF) for step in steps):
            self.refer(steps, block, scope)
        if node in rest:  # no chain after all
            self.descend(node, block)
        else:
            self.visit(rest, block)

    def _unroll(self, node: Node, block: Block) -> tuple[Chain, str, list[Node | None]]:
        parts: list[Part] = []
        current: Node | None = node
        while current is not None:
            if current.type in self.names:
                parts.append(Part(None, self.bare(current)))
            else:
                parts.append(self.part(current) or Part(None, UNKNOWN[0], [current]))
            current = parts[-1].inner
        steps: list[Step] = []
        for step in (part.step for part in reversed(parts) if part.step):
            if step.mode != records.CALL or step.name:
                steps.append(step)
            elif steps:
                steps[-1:] = self.called(steps[-1], step)
        rest = [inner for part in reversed(parts) for inner in part.rest]
        return *self.without_locals(steps or UNKNOWN, node.start_byte, block), rest

    def bare(self, node: Node) -> Step:
        return Step(name_of(node), line=line_of(node))

    def called(self, callee: Step, call: Step) -> Chain:
        if callee.mode == records.NAME:
            return [call._replace(name=callee.name, line=callee.line)]
        return [callee, *UNKNOWN]

    def value_of(self, type_node: Node | None, initial: Node | None, block: Block) -> Chain:
        """What a variable stands for: its written type, or else the expression that it starts as."""
        if type_node is not None:
            dotted = self.type_name(type_node)[0]
            return UNKNOWN if block.hides_type(dotted) else records.typed(dotted)
        if initial is None:
            return UNKNOWN
        steps, scope, _ = self._unroll(initial, block)
        if len(steps) > _LONGEST_STAND_IN or (scope != block.scope and steps[0].mode != records.TYPE):
            return UNKNOWN
        return [step._replace(line=0) for step in steps]

    # Definitions

    def add_symbol(self, name: str, form: str, node: Node, block: Block, body: Node | None = None) -> str:
        if block.symbol is None or not name:
            return ""
        symbol = join(block.symbol, records.plain(name))
        self._definitions.append(Definition(symbol, form, node, self.name_node(node), body))
        return symbol

    def name_node(self, definition: Node) -> Node | None:
        return field(definition, "name")

    def define_type(
        self,
        node: Node,
        block: Block,
        name: str,
        bases: Iterable[Node | None] = (),
        *,
        parameters: Iterable[str] = (),
        flags: Sequence[str] = (),
        form: str = "class",
        is_alias: bool = False,
    ) -> Block:
        """Record a type and return the block of its body. An alias has its target as a base, with no edge."""
        inner = Block(block)
        inner.types.update(parameters)
        symbol = self.add_symbol(name, "type" if is_alias else form, node, block, field(node, "body"))
        inner.owner = symbol or block.owner
        mode = records.BASE if symbol and not is_alias else records.TYPE
        named = [dotted for base in bases if (dotted := self.name_type(base, inner, mode))]
        self.add_type(name, block, inner, TypeRecord(symbol, block.scope, named, flags))
        return inner

    def define_function(
        self,
        node: Node,
        block: Block,
        name: str,
        result: Node | None = None,
        *,
        parameters: Iterable[str] = (),
        body: Node | None = None,
        fewest: int = 0,
        most: int = records.MANY,
        labels: str = "",
        receiver: str = "",
        flags: Sequence[str] = (),
    ) -> Block:
        """Record a function and return the block of its body. `parameters` are its type parameters."""
        inner = Block(block)
        inner.types.update(parameters)
        if block.home is None:
            self.bind(name, block)
            return inner
        form = "method" if block.in_type else "function"
        symbol = self.add_symbol(name, form, node, block, body or field(node, "body"))
        inner.owner = symbol or block.owner
        receiver = records.ANY_RECEIVER if inner.hides_type(receiver) else receiver
        value = self.value_of(result, None, inner)
        overload = Overload(symbol, block.scope, value, fewest, most, labels, receiver, flags)
        self.add_overload(name, block, overload)
        return inner

    def define_value(
        self, name: Node | None, block: Block, value: Chain = UNKNOWN, end: int = 0, flags: Sequence[str] = ()
    ) -> None:
        """Record a field, a top-level value, or a variable that holds from byte `end` on."""
        if name is not None and block.home is None:
            self.bind(name_of(name), block, value, end)
        elif name is not None:
            self.add_value(name_of(name), block, value, flags)
