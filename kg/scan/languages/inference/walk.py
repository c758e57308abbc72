"""A walk through one file's lexical scopes, which gathers its declarations and its uses of names."""

from __future__ import annotations

from bisect import bisect_right, insort
from collections.abc import Callable, Iterable, Mapping
from itertools import repeat
from typing import Any, ClassVar, NamedTuple, TypedDict
from zlib import crc32

from tree_sitter import Node

from kg.model import limits
from kg.model.names import VALUE_FORMS
from kg.scan.languages.inference.terms import UNKNOWN, Op, Row, Term, Terms
from kg.scan.languages.inference.usages import Wired, Wiring
from kg.scan.reader import Symbol
from kg.scan.syntax import Definition, Enclosing, Syntax, check_nesting, symbols, text_of

# A term, or how to make it once every name that it may mention is bound.
Meaning = Term | Callable[[], Term]
Handlers = Mapping[str, Callable[[Any, Node, "Scope"], None]]

# The form of a declaration that is no symbol, such as a namespace.
UNLISTED = "unlisted"
_SHOWN_BYTES = 60
_DEEPEST_EXPRESSION = 50


class Site(NamedTuple):
    """A call, mention or base. `text` is empty where a failure to settle it is not worth reporting."""

    verb: str
    subject: str
    term: Term
    text: str
    line: int


class Uses(TypedDict):
    """The part of a file's `references` that `edges` reads."""

    rows: list[Row]
    sites: list[Site]
    wired: list[Wired]


def shown(syntax: Syntax, node: Node) -> str:
    """The end of a node's text, on one line, for an `Unresolved`."""
    tail = syntax.source[max(node.start_byte, node.end_byte - _SHOWN_BYTES) : node.end_byte]
    return "".join(tail.decode("utf-8", "ignore").split())


class Binding:
    """A name's meaning, worked out on first use."""

    __slots__ = ("meaning", "since")

    def __init__(self, meaning: Meaning, since: int = 0) -> None:
        self.meaning = meaning
        self.since = since

    def term(self) -> Term:
        if callable(self.meaning):
            compute, self.meaning = self.meaning, UNKNOWN  # a name defined by itself means nothing
            self.meaning = compute()
        return self.meaning


def term_of(meaning: Meaning) -> Term:
    return meaning() if callable(meaning) else meaning


def _since(binding: Binding) -> int:
    return binding.since


class Scope:
    """`prefix` qualifies the definitions made here. It is None where they are not symbols."""

    __slots__ = ("_names", "depth", "function", "parent", "prefix")

    def __init__(self, parent: Scope | None, prefix: str | None = None, function: Node | None = None) -> None:
        self.depth: int = parent.depth + 1 if parent else 0
        check_nesting(self.depth)
        self.parent = parent
        self.prefix = prefix
        self.function: Node | None = function or (parent.function if parent else None)  # the innermost one
        self._names: dict[str, list[Binding]] = {}

    def bind(self, name: str, meaning: Meaning, since: int = 0) -> Binding:
        """`since` is the byte from which the binding holds, where it is not hoisted."""
        binding = Binding(meaning, since)
        insort(self._names.setdefault(name, []), binding, key=_since)
        return binding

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


class _Use(NamedTuple):
    verb: str
    node: Node
    meaning: Meaning
    subject: str | None
    is_quiet: bool


class Walk:
    """Visits a file without recursion. A handler queues whichever children should still be visited.

    Terms are made after the walk, so handlers hand over meanings.
    """

    handlers: ClassVar[Handlers] = {}

    def __init__(self, syntax: Syntax, ecosystem: str) -> None:
        self.syntax = syntax
        self.terms = Terms()
        self.wiring = Wiring(ecosystem, self.terms)
        self.definitions: list[Definition] = []
        self.forms: dict[str, str] = {}  # by qualified name
        self.entries: dict[str, list[Binding]] = {}  # by outline key
        # Names that are declared, called or inherited from where they stand, and so are not mentioned.
        self.passed: set[int] = set()
        self.outlying: list[Definition] = []  # parts of a definition that stand outside its node
        self._pending: list[tuple[Node, Scope]] = []
        self._uses: list[_Use] = []
        self._made: dict[tuple[str, int], Term] = {}
        self._depth = 0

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

    def pass_over(self, *nodes: Node | None) -> None:
        self.passed.update(node.id for node in nodes if node is not None)

    def value(self, node: Node | None, scope: Scope) -> Term:
        """An expression's term, or that of a type's name."""
        return self.once(self._value, node, scope)

    def held(self, node: Node | None, scope: Scope) -> Term:
        return self.terms.content(self.value(node, scope))

    def annotated(self, node: Node | None, scope: Scope) -> Term:
        """A value of a type."""
        return self.once(self._annotated, node, scope)

    def _value(self, node: Node, scope: Scope) -> Term:
        raise NotImplementedError

    def _annotated(self, node: Node, scope: Scope) -> Term:
        raise NotImplementedError

    def once(self, make: Callable[[Node, Scope], Term], node: Node | None, scope: Scope) -> Term:
        """A node's term, made one time. It is unknown if it needs itself, or lies too deep."""
        if node is None or self._depth > _DEEPEST_EXPRESSION:
            return UNKNOWN
        key = (make.__name__, node.id)
        if key not in self._made:
            self._made[key] = UNKNOWN
            self._depth += 1
            self._made[key] = make(node, scope)
            self._depth -= 1
        return self._made[key]

    def local(self, name: str | None) -> Term:
        return self.terms.add(Op.LOCAL, name) if name else UNKNOWN

    def literal(self, node: Node) -> Term:
        """The text itself is not kept, since it may be a secret."""
        return self.terms.add(Op.LITERAL, f"{crc32((node.text or b'')[1:-1]):x}")

    def define(
        self, name: str, form: str, whole: Node, name_node: Node | None, body: Node | None = None
    ) -> None:
        """Where declarations share a name, code outranks a type, and a type outranks a value."""
        known = self.forms.get(name, UNLISTED)
        if known in (UNLISTED, *VALUE_FORMS) or form not in ("type", *VALUE_FORMS):
            self.forms[name] = form
        self.definitions.append(Definition(name, form, whole, name_node, body))
        self.pass_over(name_node)

    def record(self, key: str, meaning: Meaning) -> None:
        """Add a term to an entry of the outline."""
        self.entries.setdefault(key, []).append(Binding(meaning))

    def calls(self, node: Node, meaning: Meaning) -> None:
        self._uses.append(_Use("calls", node, meaning, None, False))

    def mentions(self, node: Node, meaning: Meaning, is_quiet: bool = False) -> None:
        self._uses.append(_Use("mentions", node, meaning, None, is_quiet))

    def inherits(self, subject: str, node: Node, meaning: Meaning) -> None:
        self._uses.append(_Use("implements", node, meaning, subject, False))

    def enclosing(self) -> Enclosing:
        """Code in an initialiser counts as its file's or its class's."""
        return Enclosing(one for one in self.definitions + self.outlying if one.form not in VALUE_FORMS)

    def uses(self, more: Iterable[Site] = ()) -> Uses:
        enclosing, sites = self.enclosing(), list(more)
        for verb, node, meaning, subject, is_quiet in sorted(self._uses, key=lambda use: use.node.end_byte):
            term = term_of(meaning)
            op, _, parts = self.terms.rows[term]
            if verb == "mentions":
                if op not in (Op.LOCAL, Op.NAME, Op.IMPORT, Op.MEMBER) or (is_quiet and UNKNOWN in parts):
                    continue
                text = "" if is_quiet or op != Op.MEMBER else text_of(node)
            elif op == Op.SIGNATURE:  # a nested function, whose code counts as the enclosing symbol's
                continue
            else:
                text = shown(self.syntax, node)
            owner = enclosing.name_at(node) if subject is None else subject
            sites.append(Site(verb, owner, term, text, node.end_point[0] + 1))
        wired = self.wiring.finish(enclosing, self._held)
        return {"rows": self.terms.rows, "sites": sites, "wired": wired}

    def _held(self, name: str) -> Term:
        return next((binding.term() for binding in self.entries.get(f"value:{name}", ())), UNKNOWN)

    def outline(self) -> dict[str, object]:
        outline: dict[str, object] = {f"form:{name}": form for name, form in self.forms.items()}
        for key, bindings in self.entries.items():
            outline[key] = self.terms.extract([binding.term() for binding in bindings], limits.OUTLINE_TERMS)
        return outline

    def symbols(self) -> list[Symbol]:
        found = sorted(self.definitions, key=lambda definition: definition.node.start_byte)
        return symbols(
            self.syntax,
            (one._replace(form=self.forms[one.name]) if one.form in VALUE_FORMS else one for one in found),
        )
