"""Lexical scopes, and a walk through them that says what each called name stands for.

A target is what one file can tell of an expression: where it starts, then the steps taken from there,
as in `["import", "./till", "Till", INSTANCE, "open"]`. Each language's `link` follows the steps.
An empty target needs no edge: it is a nested function, whose code counts as the enclosing symbol's.
"""

from __future__ import annotations

from bisect import bisect_right, insort
from collections.abc import Callable, Iterable, Mapping
from itertools import repeat
from typing import Any, ClassVar, NamedTuple

from tree_sitter import Node

from kg.model import limits
from kg.scan.reader import Symbol
from kg.scan.syntax import Definition, Enclosing, Syntax, check_nesting, line_of, symbols

Target = list[str]
Meaning = Target | Callable[[], Target | None] | None
Handlers = Mapping[str, Callable[[Any, Node, "Scope"], None]]

# Steps other than a member's name.
INSTANCE = "<instance>"
RESULT = "<result>"
# Into a container, such as a slice or an `Option`, and back out to what it holds.
WRAP, UNWRAP = "<wrap>", "<unwrap>"

# A longer chain is left unresolved, so that the work stays linear in the file's size.
MAX_STEPS = limits.CALL_STEPS
_SHOWN_BYTES = 60


class Reference(NamedTuple):
    """A call or a base, as its own file shows it."""

    subject: str
    target: Target | None
    text: str
    line: int


def step(target: Target | None, *steps: str) -> Target | None:
    if not steps:
        return target
    return [*target, *steps] if target and len(target) < MAX_STEPS else None


def shown(syntax: Syntax, node: Node) -> str:
    """The end of a node's text, on one line, for an `Unresolved`."""
    tail = syntax.source[max(node.start_byte, node.end_byte - _SHOWN_BYTES) : node.end_byte]
    return "".join(tail.decode("utf-8", "ignore").split())


class Binding:
    """A name's meaning, worked out on first use, when every name that it may mention is bound."""

    __slots__ = ("meaning", "since")

    def __init__(self, meaning: Meaning, since: int = 0) -> None:
        self.meaning = meaning
        self.since = since

    def target(self) -> Target | None:
        if callable(self.meaning):
            compute, self.meaning = self.meaning, None  # a name defined by itself means nothing
            self.meaning = compute()
        return self.meaning


def _since(binding: Binding) -> int:
    return binding.since


class Scope:
    """`prefix` qualifies the definitions made here. It is None where they are not symbols."""

    __slots__ = ("_names", "depth", "is_function", "parent", "prefix")

    def __init__(self, parent: Scope | None, prefix: str | None = None, is_function: bool = False) -> None:
        self.depth: int = parent.depth + 1 if parent else 0
        check_nesting(self.depth)
        self.parent = parent
        self.prefix = prefix
        self.is_function = is_function
        self._names: dict[str, list[Binding]] = {}

    def bind(self, name: str, meaning: Meaning, since: int = 0) -> None:
        """`since` is the byte from which the binding holds, for languages that do not hoist."""
        insort(self._names.setdefault(name, []), Binding(meaning, since), key=_since)

    def binds(self, name: str) -> bool:
        return name in self._names

    def find(self, name: str, at: int = 0) -> Binding | None:
        scope: Scope | None = self
        while scope is not None:
            if (bindings := scope._names.get(name)) and (index := bisect_right(bindings, at, key=_since)):
                return bindings[index - 1]
            scope = scope.parent
        return None


def handling(*rows: tuple[str, Callable[[Any, Node, Scope], None]]) -> Handlers:
    """A walk's table, from rows of node types and the method that takes them."""
    return {node_type: handler for node_types, handler in rows for node_type in node_types.split()}


class Walk:
    """Visits a file without recursion. A handler queues whichever children should still be visited."""

    handlers: ClassVar[Handlers] = {}

    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax
        self.definitions: list[Definition] = []
        self._pending: list[tuple[Node, Scope]] = []
        self._calls: list[tuple[Node, Scope]] = []

    def run(self, scope: Scope) -> None:
        self.enter(self.syntax.root, scope)
        pending, handlers = self._pending, self.handlers
        while pending:
            node, scope = pending.pop()
            if handler := handlers.get(node.type):
                handler(self, node, scope)
            elif node.named_child_count:
                self.enter(node, scope)

    def visit(self, nodes: Iterable[Node | None], scope: Scope) -> None:
        self._pending.extend(reversed([(node, scope) for node in nodes if node is not None]))

    def enter(self, node: Node, scope: Scope) -> None:
        self._pending.extend(zip(reversed(node.named_children), repeat(scope)))

    def block(self, node: Node, scope: Scope) -> None:
        self.enter(node, Scope(scope))

    def skip(self, node: Node, scope: Scope) -> None:
        """The handler for nodes with nothing of interest inside."""

    def called(self, callee: Node | None, scope: Scope) -> None:
        if callee is not None:
            self._calls.append((callee, scope))

    def calls(self, evaluate: Callable[[Node, Scope], Target | None]) -> list[Reference]:
        enclosing = Enclosing(self.definitions)
        return [
            Reference(enclosing.name_at(node), target, shown(self.syntax, node), node.end_point[0] + 1)
            for node, scope in sorted(self._calls, key=lambda call: call[0].end_byte)
            if (target := evaluate(node, scope)) != []
        ]

    def symbols(self) -> list[Symbol]:
        return symbols(self.syntax, sorted(self.definitions, key=lambda found: found.node.start_byte))

    def reference(self, subject: str, node: Node, target: Target | None) -> Reference:
        """A base or other named thing, in the shape of a call."""
        return Reference(subject, target, shown(self.syntax, node), line_of(node))
