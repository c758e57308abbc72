"""Reads the expressions and written types of a syntax tree as chains."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from kg.scan.frameworks.table import Construct, table_for
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.nodes import children, field, name_of
from kg.scan.languages.scoped.recorder import Recorder
from kg.scan.languages.scoped.records import (
    UNKNOWN,
    Chain,
    FrameworkUse,
    Given,
    Step,
)
from kg.scan.syntax import Definition, Syntax, line_of, text_of

_DEEPEST_TYPE = 4
MOST_ARGUMENTS = 12  # of a call, as far as their values are kept


class Part(NamedTuple):
    """One node of a chain. `step` is None for brackets and the like; a call with no name calls `inner`."""

    inner: Node | None
    step: Step | None
    rest: Sequence[Node | None] = ()  # to be visited
    arguments: Sequence[Node] = ()  # these two lie in `rest`
    types: Sequence[Node | None] = ()
    written: Node | None = None  # the type of the whole, which stands for `step`
    through: str = ""  # an operator that the receiver goes through first, if it has one
    is_expected: bool = False  # it is a member of the type that the whole is to have, as Swift's `.red` is
    is_function: bool = False  # it names a function and leaves the call to others, as `Till::open` does


class Shape(NamedTuple):
    """A written type, as far as values follow from it."""

    name: str
    arguments: Sequence[Node | None] = ()
    mode: str = records.TYPE


class _Wanted(NamedTuple):
    """A use of a name that frameworks have, whose arguments are read when all constants are known."""

    use: FrameworkUse
    arguments: Sequence[Node]


class Expressions(Recorder):
    """An expression's key is the id of its node."""

    names: ClassVar[frozenset[str]]  # node types that are a bare name
    type_arguments: ClassVar[str] = "type_arguments"  # the node type that lists them
    literals: ClassVar[Mapping[str, str]] = {}  # the type of each kind of literal
    strings: ClassVar[frozenset[str]] = frozenset({"string_literal"})
    lists: ClassVar[frozenset[str]] = frozenset()  # literal ones
    no_parameters: ClassVar[int] = 0  # the count that a lambda takes if it lists none

    def __init__(self, path: str, syntax: Syntax) -> None:
        super().__init__()
        self.path, self.syntax = path, syntax
        self._definitions: list[Definition] = []
        self._next: list[tuple[Node, Block]] = []
        self._frameworks = table_for(self.platform)
        self._wanted: list[_Wanted] = []
        self._constants: dict[
            str, Node | None
        ] = {}  # the values of fields, by name; None if several share it

    def part(self, node: Node) -> Part | None:
        """How a node of a chain reads; None if it is no such node."""
        raise NotImplementedError

    def type_name(self, node: Node) -> tuple[str, Sequence[Node]]:
        """A type's dotted name, "" if it has none, and the types inside it."""
        raise NotImplementedError

    def shape(self, node: Node) -> Shape:
        dotted, inside = self.type_name(node)
        listed = [each for each in inside if each.type == self.type_arguments]
        return Shape(dotted, children(listed[-1]) if listed else ())

    def argument(self, node: Node) -> tuple[str, Node | None]:
        """The keyword of an argument, or "", and its value."""
        return "", node

    # Moving through the tree

    def visit(self, nodes: Iterable[Node | None], block: Block) -> None:
        self._next.extend((node, block) for node in nodes if node is not None)

    def descend(self, node: Node, block: Block, *but: Node | None) -> None:
        """Visit a node's children, apart from the name that it defines."""
        name = node.child_by_field_name("name")
        if name is not None and not name.named_child_count:
            but = (*but, name)
        self._next.extend((inner, block) for inner in node.named_children if inner not in but)

    # References

    def name_type(self, node: Node | None, block: Block, mode: str = records.TYPE) -> None:
        """Record that a type is named here."""
        if node is not None:
            dotted, inside = self.type_name(node)
            self.visit(inside, block)
            if dotted and not block.local_type(dotted):
                self.refer([Step(dotted, mode, line=line_of(node))], block)

    def expression(self, node: Node, block: Block) -> None:
        steps, scope, parts = self._unroll(node, block)
        if node.id in self._numbers or any(step.line for step in steps):
            number = self.refer(steps, block, scope, node.id)
            self._note_framework_calls(node, number, steps, parts)
        rest = [inner for part in parts for inner in part.rest]
        if node in rest:  # no chain after all
            self.descend(node, block)
        else:
            self.visit(rest, block)

    def _note_value(self, node: Node, block: Block) -> None:
        """Record the value of an argument or the like. The edges in it come from visiting it."""
        steps, scope, _ = self._unroll(node, block)
        self.refer([step._replace(line=0) for step in steps], block, scope, node.id)

    def _unroll(self, node: Node, block: Block) -> tuple[Chain, str, list[Part]]:
        parts: list[Part] = []
        current: Node | None = node
        while current is not None:
            if current.type in self.names:
                parts.append(Part(None, self.bare(current)))
            elif current.type in self.literals:
                parts.append(Part(None, records.built_in(self.literals[current.type])[0], children(current)))
            else:
                parts.append(self.part(current) or Part(None, UNKNOWN[0], [current]))
            current = parts[-1].inner
        parts.reverse()
        steps: list[Step] = []
        for part in parts:
            step = self._step(part, block)
            if part.through:
                steps.append(Step(part.through, records.THROUGH))
            if part.is_expected:
                steps += self.expected(node.id)
            if step and (step.mode != records.CALL or step.name):
                steps.append(step)
            elif step and steps:
                steps[-1:] = self.called(steps[-1], step)
            if part.is_function:
                steps.append(Step("", records.LAMBDA))
        return *self.without_locals(steps or UNKNOWN, node.start_byte, block), parts

    def _step(self, part: Part, block: Block) -> Step | None:
        if part.written is not None:
            return self.written(part.written, block)[0]
        if part.step is None or not (part.types or part.arguments):
            return part.step
        given = map(self.argument, part.arguments[:MOST_ARGUMENTS])
        values = [self.number(value.id) if value and not keyword else UNKNOWN for keyword, value in given]
        return part.step._replace(types=[self.written(each, block) for each in part.types], values=values)

    def bare(self, node: Node) -> Step:
        return Step(name_of(node), line=line_of(node))

    def called(self, callee: Step, call: Step) -> Chain:
        if callee.mode == records.NAME:
            return [call._replace(name=callee.name, line=callee.line, types=call.types or callee.types)]
        return [callee, Step("", records.RETURNED)]

    def construct(self, type_: Chain, node: Node, arguments: Sequence[Node], block: Block) -> None:
        """Record a call of a class that does not spell its name, such as `super(1)`."""
        if type_ and type_[0].mode == records.TYPE:
            step = type_[0]._replace(mode=records.NEW, arguments=len(arguments), line=line_of(node))
            given = self._step(Part(None, step, arguments=arguments), block) or step
            self.refer([given._replace(types=step.types)], block)

    def call_constructor(self, node: Node, arguments: Sequence[Node], block: Block, of_base: bool) -> None:
        """Record `super(...)` or `this(...)`."""
        self.construct(self.constructed(block, of_base), node, arguments, block)

    # Values

    def written(self, node: Node | None, block: Block, depth: int = 0) -> Chain:
        """A value of a written type."""
        if node is None or depth > _DEEPEST_TYPE:
            return UNKNOWN
        name, arguments, mode = self.shape(node)
        if mode == records.TYPE and (hidden := block.local_type(name)):
            return hidden
        types = tuple(self.written(each, block, depth + 1) for each in arguments[:MOST_ARGUMENTS])
        return (Step(name, mode, types=types),) if name else UNKNOWN

    def value_of(self, type_node: Node | None, initial: Node | None, block: Block) -> Chain:
        """What a variable stands for: its written type, or else the expression that it starts as."""
        if type_node is None:
            return UNKNOWN if initial is None else records.either(self.number(initial.id))
        value = self.written(type_node, block)
        self.give(initial, value)
        return value

    def element_of(self, type_node: Node | None, collection: Node | None, block: Block) -> Chain:
        """What the variable of a loop stands for."""
        if type_node is not None:
            return self.written(type_node, block)
        return records.implied(self.value_of(None, collection, block), records.EACH)

    def give(self, node: Node | None, type_: Chain) -> None:
        """Say that an expression goes where a type is asked for. Only a lambda or a call can profit."""
        if node is not None and node.named_child_count:
            self.expect(node.id, type_)

    def define_lambda(
        self, node: Node, block: Block, parameters: Sequence[Node], result: Node | None
    ) -> Block:
        """Record a lambda and return the block of its body. `parameters` are names, or else whole ones."""
        inner = Block(block)
        inner.result = (*self.expected(node.id), Step("", records.RETURNED))
        self.give(result, inner.result)
        for position, parameter in enumerate(parameters):
            if not parameter.named_child_count:
                self.bind(name_of(parameter), inner, self.parameter_of(node.id, position))
        values = [self.number(result.id)] if result else []
        step = Step("", records.LAMBDA, len(parameters) or self.no_parameters, values=values)
        self.refer([step], block, key=node.id)
        return inner

    # Frameworks

    def _note_framework_calls(self, node: Node, number: int, steps: Chain, parts: Sequence[Part]) -> None:
        wanted = [
            (index, step)
            for index, step in enumerate(steps)
            if step.mode == records.CALL and step.line and self._frameworks.wants(step.name.lstrip("."))
        ]
        by_value = {
            self._numbers.get(value.id): part.arguments
            for part in (parts if wanted else ())
            for _, value in map(self.argument, part.arguments[:MOST_ARGUMENTS])
            if value
        }
        for index, step in wanted:
            arguments = next(
                (by_value[each] for each in step.values if isinstance(each, int) and each in by_value), ()
            )
            self._wanted.append(_Wanted(FrameworkUse("call", number, index, (), node.byte_range), arguments))

    def note_use(
        self, on: Construct, step: Step, block: Block, covered: Node, arguments: Sequence[Node]
    ) -> None:
        """Record an annotation or a subscript, with its arguments if a framework may read them."""
        number = self.refer([step], block)
        if self._frameworks.wants(step.name.rpartition(".")[2]):
            is_on_type = block.owner in self._classes
            use = FrameworkUse(on, number, 0, (), covered.byte_range, is_on_type)
            self._wanted.append(_Wanted(use, arguments))

    def given(self, arguments: Sequence[Node]) -> list[Given]:
        found = []
        for keyword, value in map(self.argument, arguments[:MOST_ARGUMENTS]):
            items = children(value) if value and value.type in self.lists else [value]
            texts = [text_of(each) if keyword == "method" else self.text(each) for each in items]
            number = self._numbers.get(value.id, -1) if value else -1
            found.append(Given(keyword, [text for text in texts if text is not None], number))
        return found

    def text(self, node: Node | None, depth: int = 0) -> str | None:
        """The value of a plain string, of a constant of this file, or of a sum of those."""
        if node is None or depth > _DEEPEST_TYPE:
            return None
        inner = children(node)
        if node.type in self.strings:
            is_plain = all(each.type.endswith(("content", "fragment", "text")) for each in inner)
            return text_of(node)[1:-1] if is_plain else None
        if len(inner) == 1:  # a list's item, in brackets of its own
            return self.text(inner[0], depth + 1)
        if len(inner) == 2 and text_of(field(node, "operator")) in ("+", "."):
            left, right = (self.text(each, depth + 1) for each in inner)
            return None if left is None or right is None else left + right
        *owners, name = re.split(r"\.|::", text_of(node)) if len(inner) <= 2 else [""]
        is_own = all(each == "self" or each in self._classes for each in owners)
        return self.text(self._constants.get(name), depth + 1) if is_own else None
