"""Reads one syntax tree into records. A language adds a method `on_TYPE` for each kind of node that matters.

Local variables end here: a use of one is rewritten as its type, or as the expression that it was given.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

from tree_sitter import Node

from kg.checkout.text import Unreadable
from kg.model import limits
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block, Local
from kg.scan.languages.scoped.records import (
    UNKNOWN,
    Chain,
    Import,
    Overload,
    Rules,
    Scope,
    Step,
    TypeRecord,
    join,
)
from kg.scan.reader import Parsed
from kg.scan.syntax import Definition, Grammar, Syntax, line_of, symbols, text_of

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


class Walker:
    """Visits nodes in source order, without recursion."""

    realm: ClassVar[str]
    rules: ClassVar[Rules]
    names: ClassVar[frozenset[str]]  # node types that are a bare name
    chains: ClassVar[frozenset[str]]  # those that `part` reads
    types: ClassVar[frozenset[str]]  # those that `type_name` reads
    blocks: ClassVar[frozenset[str]]  # those that have variables of their own
    skipped: ClassVar[frozenset[str]] = frozenset()
    hoisted: ClassVar[frozenset[str]] = (
        frozenset()
    )  # local definitions that hold from the start of their block
    variables_hide_calls: ClassVar[bool] = True

    def __init__(self, path: str, syntax: Syntax) -> None:
        self.path, self.syntax = path, syntax
        self.outline: dict[str, Any] = {"rules": self.rules}
        self.declares: set[str] = set()
        self.scopes = {"": Scope(None, "")}
        self.imports: dict[str, list[Import]] = {}
        self._definitions: list[Definition] = []
        self._references: list[tuple[str, str, Chain]] = []
        self._next: list[tuple[Node, Block]] = []

    def part(self, node: Node) -> Part | None:
        """How a node of a chain reads; None if it is no such node."""
        raise NotImplementedError

    def type_name(self, node: Node) -> tuple[str, Sequence[Node]]:
        """A type's dotted name, "" if it has none, and the types inside it."""
        raise NotImplementedError

    def read(self) -> Parsed:
        handlers: dict[str, Callable[[Node, Block], object]] = {}
        pending = [(self.syntax.root, Block(None))]
        while pending:
            node, block = pending.pop()
            if (handler := handlers.get(node.type)) is None:
                handler = handlers[node.type] = self._handler(node.type)
            handler(node, block)
            pending.extend(reversed(self._next))
            self._next.clear()
        for key, scope in self.scopes.items():
            self.outline[f"scope:{key}"] = scope._replace(imports=self.imports.get(key, []))
        found = symbols(self.syntax, self._definitions)
        return Parsed(found, self.outline, self._references, sorted(self.declares), self.syntax.problem())

    def _handler(self, kind: str) -> Callable[[Node, Block], object]:
        if own := getattr(self, f"on_{kind}", None):
            return own  # type: ignore[no-any-return]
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

    def refer(self, steps: Chain, block: Block, scope: str | None = None) -> None:
        self._references.append((block.scope if scope is None else scope, block.owner, steps))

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

    def _unroll(self, node: Node, block: Block) -> tuple[list[Step], str, list[Node | None]]:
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
        return *self._without_locals(steps or [*UNKNOWN], node, block), rest

    def bare(self, node: Node) -> Step:
        return Step(name_of(node), line=line_of(node))

    def called(self, callee: Step, call: Step) -> Chain:
        if callee.mode == records.NAME:
            return [call._replace(name=callee.name, line=callee.line)]
        return [callee, *UNKNOWN]

    def _without_locals(self, steps: list[Step], node: Node, block: Block) -> tuple[list[Step], str]:
        head = steps[0]
        may_be_local = head.mode == records.NAME or (head.mode == records.CALL and self.variables_hide_calls)
        if may_be_local and (local := block.local(head.name, node.start_byte)):
            value = local.value if local.value and head.mode == records.NAME else UNKNOWN
            return [*value, *steps[1:]], local.scope
        if head.mode != records.SELF and block.hides_type(head.name):
            return [*UNKNOWN, *steps[1:]], block.scope
        return steps, block.scope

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

    def add_import(
        self, node: Node, block: Block, alias: str, target: str, hidden: Sequence[str] = ()
    ) -> None:
        if not block.owns_scope:
            self.open_scope(block)
        imports = self.imports.setdefault(block.scope, [])
        mode = records.IMPORT if alias else records.WILDCARD
        self.refer([Step(target, mode, len(imports), line=line_of(node))], block)
        imports.append(Import(alias, target, hidden))
        if not alias and sum(not each.alias for each in imports) > limits.WILDCARD_IMPORTS:
            raise Unreadable(f"imports more whole namespaces than the limit of {limits.WILDCARD_IMPORTS}")

    # Definitions

    def open_scope(self, block: Block, key: str = "", **scope: Any) -> None:
        """Keys are names where they can be, so that an edit elsewhere in the file changes none."""
        if not key or key in self.scopes:
            key = f"{key}#{len(self.scopes)}"
        self.scopes[key] = Scope(block.scope, **scope)
        block.scope, block.owns_scope = key, True

    def open_namespace(self, block: Block, dotted: str, outer: str) -> None:
        block.home = join(outer, dotted)
        self.open_scope(block, f"{block.home}.", namespace=block.home)
        self.declares.add(f"{self.realm}-namespace:{block.home}")

    def namespace_block(self, block: Block) -> Block:
        inner = Block(block)
        inner.home, inner.symbol = block.home, block.symbol
        return inner

    def set_package(self, dotted: str, block: Block) -> None:
        """A package that sees neither the packages above it nor the unnamed one."""
        self.scopes[""] = Scope(None, dotted)
        block.home = dotted
        self.declares.add(f"{self.realm}-namespace:{dotted}")

    def bind(self, name: str, block: Block, value: Chain | None = UNKNOWN, start: int = 0) -> None:
        block.values.setdefault(name, []).append(Local(start, value, block.scope))

    def add_symbol(self, name: str, kind: str, node: Node, block: Block, body: Node | None = None) -> str:
        if block.symbol is None or not name:
            return ""
        symbol = join(block.symbol, records.plain(name))
        self._definitions.append(Definition(symbol, kind, node, self.name_node(node), body))
        return symbol

    def name_node(self, definition: Node) -> Node | None:
        return field(definition, "name")

    def publish(self, full_name: str, block: Block, flags: Sequence[str] = ()) -> None:
        if "partial" in flags or not (block.in_type or "private" in flags):
            self.declares.add(f"{self.realm}:{full_name}")
            self.declares.add(f"{self.realm}-name:{full_name.rpartition('.')[2]}")

    def define_type(
        self,
        node: Node,
        block: Block,
        name: str,
        bases: Iterable[Node | None] = (),
        *,
        parameters: Iterable[str] = (),
        flags: Sequence[str] = (),
        kind: str = "class",
    ) -> Block:
        """The block of a type's body. An alias, of kind `type`, has its target as a base but gets no edge."""
        inner = Block(block)
        inner.types.update(parameters)
        inner.in_type = True
        symbol = self.add_symbol(name, kind, node, block, field(node, "body"))
        inner.symbol, inner.owner = symbol or None, symbol or block.owner
        header = Block(inner)
        mode = records.BASE if symbol and kind == "class" else records.TYPE
        named = [dotted for base in bases if (dotted := self.name_type(base, header, mode))]
        if name and block.home is not None:
            inner.home = join(block.home, name)
            self.publish(inner.home, block, flags)
        else:
            inner.home = f"#{len(self.scopes)}"
            block.types.add(name)
        record = TypeRecord(symbol, block.scope, named, flags)
        if earlier := self.outline.get(f"type:{inner.home}"):  # a companion object, or a second part
            record = earlier._replace(bases=[*earlier.bases, *named])
        self.outline[f"type:{inner.home}"] = record
        self.open_scope(inner, inner.home, type=inner.home)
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
        **overload: Any,
    ) -> Block:
        """The block of a function's parameters and body. `parameters` are its type parameters."""
        inner = Block(block)
        inner.types.update(parameters)
        if block.home is None:
            self.bind(name, block)
            return inner
        kind = "method" if block.in_type else "function"
        symbol = self.add_symbol(name, kind, node, block, body or field(node, "body"))
        inner.owner = symbol or block.owner
        if inner.hides_type(overload.get("receiver", "")):
            overload["receiver"] = records.ANY_RECEIVER
        self.add_overload(
            name, block, Overload(symbol, block.scope, self.value_of(result, None, inner), **overload)
        )
        return inner

    def add_overload(self, name: str, block: Block, overload: Overload) -> None:
        full_name = join(block.home or "", name)
        self.outline.setdefault(f"function:{full_name}", []).append(overload)
        self.publish(full_name, block, overload.flags)

    def define_value(
        self, name: Node | None, block: Block, value: Chain = UNKNOWN, end: int = 0, flags: Sequence[str] = ()
    ) -> None:
        """A field, a top-level value, or a variable that holds from byte `end` on."""
        if name is None:
            return
        if block.home is None:
            self.bind(name_of(name), block, value, end)
            return
        full_name = join(block.home, name_of(name))
        self.outline[f"value:{full_name}"] = Overload("", block.scope, value, flags=flags)
        self.publish(full_name, block, flags)
        self.bind(name_of(name), block, None)
