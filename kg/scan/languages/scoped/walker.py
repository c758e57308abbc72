"""Reads one syntax tree into records. A language adds a method `on_TYPE` for each node that matters."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from kg.model.names import VALUE_FORMS
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.expressions import MOST_ARGUMENTS, Expressions
from kg.scan.languages.scoped.nodes import children, field, name_of
from kg.scan.languages.scoped.records import (
    UNKNOWN,
    Chain,
    Overload,
    Step,
    TypeRecord,
    join,
)
from kg.scan.reader import Parsed
from kg.scan.syntax import Definition, symbols

_Handler = Callable[[Node, Block], object]
_LONGEST_BOUNDS = 2_000


class Signature(NamedTuple):
    """What a function takes."""

    parameters: Sequence[Node | None] = ()  # their types
    fewest: int = 0
    most: int = records.MANY
    labels: str = ""
    receiver: Node | None = None  # the type that it extends


class Walker(Expressions):
    """Visits nodes in source order, without recursion."""

    chains: ClassVar[frozenset[str]]  # those that `part` reads
    types: ClassVar[frozenset[str]]  # those that `type_name` reads
    blocks: ClassVar[frozenset[str]]  # those that have variables of their own
    skipped: ClassVar[frozenset[str]] = frozenset()
    hoisted: ClassVar[frozenset[str]] = frozenset()  # local definitions that hold throughout their block

    def type_parameters(self, definition: Node) -> Mapping[str, Sequence[Node | None]]:
        """The type parameters of a class or function, each with its bounds."""
        return {}

    def read(self) -> Parsed:
        handlers: dict[str, _Handler] = {}
        pending = [(self.syntax.root, Block(None))]
        while pending:
            node, block = pending.pop()
            if (handler := handlers.get(node.type)) is None:
                handler = handlers[node.type] = self._handler(node.type)
            if node.id in self._numbers and node.type not in self.chains:
                self._note_value(node, block)
            handler(node, block)
            pending.extend(reversed(self._next))
            self._next.clear()
        self.finish()
        for use, arguments in self._wanted:
            self.framework_uses.append(use._replace(arguments=self.given(arguments)))
        taken = {each.name for each in self._definitions if each.form not in VALUE_FORMS}
        kept = [each for each in self._definitions if each.form not in VALUE_FORMS or each.name not in taken]
        return self.parsed(symbols(self.syntax, kept), self.syntax.problem(), taken)

    def finish(self) -> None:
        """Record what is left when all nodes have been visited."""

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

    def enter_block(self, node: Node, block: Block) -> None:
        inner = Block(block)
        for definition in children(node, *self.hoisted) if self.hoisted else ():
            self.bind(name_of(field(definition, "name")), inner)
        self.descend(node, inner)

    # Definitions

    def add_symbol(
        self,
        name: str,
        form: str,
        node: Node,
        block: Block,
        body: Node | None = None,
        named: Node | None = None,
    ) -> str:
        if block.symbol is None or not name:
            return ""
        symbol = join(block.symbol, records.plain(name))
        self._definitions.append(Definition(symbol, form, node, named or self.name_node(node), body))
        return symbol

    def name_node(self, definition: Node) -> Node | None:
        return field(definition, "name")

    def body_node(self, definition: Node) -> Node | None:
        return field(definition, "body")

    def generic_block(self, node: Node, block: Block) -> Block:
        """A block in which a definition's type parameters hold."""
        inner, parameters = Block(block), self.type_parameters(node)
        inner.types |= {name: (Step(name, records.VARIABLE),) for name in parameters}
        for name, bounds in parameters.items():
            types = tuple(self.written(bound, inner, depth=2) for bound in bounds if bound)
            if len(repr(types)) < _LONGEST_BOUNDS:  # each bound may repeat those before it
                inner.types[name] = (Step(name, records.VARIABLE, types=types),)
        return inner

    def define_type(
        self,
        node: Node,
        block: Block,
        name: str,
        bases: Iterable[Node | None] = (),
        *,
        flags: Sequence[str] = (),
        form: str = "class",
        is_alias: bool = False,
    ) -> Block:
        """Record a type and return the block of its body. An alias has its target as a base, with no edge."""
        inner = self.generic_block(node, block)
        symbol = self.add_symbol(name, "type" if is_alias else form, node, block, self.body_node(node))
        inner.owner = symbol or block.owner
        named = self.name_bases(bases, inner, records.BASE if symbol and not is_alias else records.TYPE)
        self.add_type(
            name, block, inner, TypeRecord(symbol, block.scope, named, flags, "", list(inner.types))
        )
        return inner

    def name_bases(self, bases: Iterable[Node | None], block: Block, mode: str) -> list[Chain]:
        known = [base for base in bases if base is not None]
        for base in known:
            self.name_type(base, block, mode)
        return [self.written(base, block) for base in known]

    def overload(self, signature: Signature, result: Chain, block: Block, inner: Block) -> Overload:
        """A function of `block`, with no symbol yet. Its type parameters hold in `inner`."""
        return Overload(
            "",
            block.scope,
            result,
            signature.fewest,
            signature.most,
            signature.labels,
            self.written(signature.receiver, inner) if signature.receiver else (),
            parameters=[self.written(each, inner) for each in signature.parameters[:MOST_ARGUMENTS]],
            variables=list(inner.types),
        )

    def define_function_type(self, signature: Signature, result: Node | None, block: Block) -> None:
        """Record that a lambda may stand for the type whose body is `block`."""
        types = (self.written(each, block) for each in (*signature.parameters, result))
        self.add_value(records.AS_FUNCTION, block, records.built_in(records.FUNCTION_TYPE, *types))

    def define_constructor(self, signature: Signature, block: Block) -> None:
        """Record the constructor that a class's header implies. It has no symbol."""
        self.add_overload("constructor", block, self.overload(signature, UNKNOWN, block, Block(block)))

    def define_function(
        self,
        node: Node,
        block: Block,
        name: str,
        result: Node | None = None,
        signature: Signature = Signature(),  # noqa: B008
        *,
        body: Node | None = None,
        returned: Node | None = None,
        flags: Sequence[str] = (),
    ) -> Block:
        """Record a function and return the block of its body. `returned` is a body that is one expression."""
        inner = self.generic_block(node, block)
        inner.result = self.written(result, inner)
        value = self.value_of(result, returned, inner)
        if block.home is None:
            self.bind(name, block, records.built_in(records.FUNCTION_TYPE, inner.result))
            return inner
        form = "method" if block.in_type else "function"
        symbol = self.add_symbol(name, form, node, block, body or field(node, "body"))
        inner.owner = symbol or block.owner
        overload = self.overload(signature, value, block, inner)
        self.add_overload(name, block, overload._replace(symbol=symbol, flags=flags))
        return inner

    def define_value(
        self,
        name: Node | None,
        block: Block,
        value: Chain = UNKNOWN,
        end: int = 0,
        *,
        definition: Node | None = None,
        initial: Node | None = None,
        flags: Sequence[str] = (),
    ) -> str:
        """Record a variable that holds from byte `end` on, or a field or top-level value.

        Those are symbols if they have a `definition`, and their symbol is returned.
        """
        if name is None:
            return ""
        if block.home is None:
            self.bind(name_of(name), block, value, end)
            return ""
        shown = name_of(name).removeprefix("$")
        form = "field" if block.in_type else "variable"
        symbol = self.add_symbol(shown, form, definition, block, named=name) if definition else ""
        self.add_value(name_of(name), block, value, symbol, flags)
        self._constants[shown] = None if shown in self._constants else initial
        return symbol
