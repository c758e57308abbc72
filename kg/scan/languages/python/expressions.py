"""Reads expressions: gives each its term, and notes every call on the way."""

import re
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

from tree_sitter import Node

from kg.scan.languages.python import scopes
from kg.scan.languages.python import terms as t
from kg.scan.languages.python.annotations import Annotation
from kg.scan.languages.python.scopes import Scope
from kg.scan.syntax import text_of

_DOTTED = re.compile(r"[\w.]+")
# Most expressions are a dotted name or hold no call, which their text shows sooner than their nodes.
_plain_name = re.compile(rb"(?!None|True|False|[\d.])[\w.]{1,99}+").fullmatch
_plain_parameters = re.compile(rb"\(([\w\s,]*+)\)").fullmatch
_effect = re.compile(rb"\(|:=|yield").search
_LITERALS = frozenset({"integer", "float", "true", "false"})
_OPERATIONS = frozenset(
    {"binary_operator", "comparison_operator", "not_operator", "concatenated_string", "none"}
)
_PATTERNS = frozenset(
    {"pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "expression_list"},
)
_SPLATS = frozenset({"list_splat_pattern", "dictionary_splat_pattern", "list_splat"})
_SAME_ELEMENTS = frozenset({"list", "tuple", "set", "frozenset", "sorted", "reversed", "iter"})
_SAME_VALUE = frozenset({"staticmethod", "classmethod", "copy.copy", "copy.deepcopy", "functools.partial"})
_LIBRARY_CALLS = (
    _SAME_ELEMENTS
    | {name.rpartition(".")[2] for name in _SAME_VALUE}
    | {"super", "type", "next", "enumerate", "zip", "property", "cast", "TypeVar"}
)


class Call(NamedTuple):
    owner: str
    term: str
    label: str  # how it is reported if it cannot be settled
    line: int


def parts_of(node: Node | None) -> list[Node]:
    children = node.named_children if node else []
    for child in children:
        if child.is_extra:
            return [child for child in children if not child.is_extra or child.is_error]
    return children[:]  # the node keeps its own list


def label_of(node: Node) -> str:
    """A dotted name as typed; of anything else, no more than its last attribute."""
    if node.end_byte - node.start_byte < 100 and _DOTTED.fullmatch(text := text_of(node)):
        return text
    return f"(…).{text_of(node.child_by_field_name('attribute'))}".rstrip(".")


class ExpressionReader:
    def __init__(self, source: bytes) -> None:
        self.source = source
        self.scope = self.module = Scope(scopes.MODULE)
        self.owner = ""  # the symbol whose code this is
        self.own_class = ""  # the class around it, unless that is local to a function
        self.calls: list[Call] = []
        self.assigned_globals: dict[str, list[str]] = {}
        self.assigned_members: dict[str, list[str]] = {}
        self.declared_members: dict[str, str] = {}

    def value(self, node: Node | None) -> str:
        if node is None:
            return t.UNKNOWN
        kind = node.type
        if kind == "identifier":
            return self.scope.lookup(self.source[node.start_byte : node.end_byte].decode())
        if handler := self.handlers.get(kind):
            return handler(self, node) or t.UNKNOWN
        if kind in _LITERALS:
            return t.FOREIGN
        if kind not in _OPERATIONS or _effect(self.source, node.start_byte, node.end_byte):
            self.search(node)
        return t.UNKNOWN

    def run(self, expression: Node | None) -> None:
        """Read an expression whose value is not used."""
        if expression is not None and _effect(self.source, expression.start_byte, expression.end_byte):
            self.value(expression)

    def search(self, node: Node) -> None:
        """Read what is under a node for its effects alone."""
        handlers = self.handlers
        pending = node.named_children[::-1]
        while pending:
            node = pending.pop()
            if node.named_child_count:
                kind = node.type
                if kind != "attribute" and (handler := handlers.get(kind)):
                    handler(self, node)
                else:
                    pending += node.named_children[::-1]

    def annotated(self, node: Node | None) -> str:
        if node is None:
            return t.UNKNOWN
        text = text_of(node)
        if "(" in text:
            self.search(node)
        return self.annotation(text).term() if text else t.UNKNOWN

    def annotation(self, text: str) -> Annotation:
        return Annotation(text, self.scope.lookup_type, self.own_class, self.module.names)

    def note_call(self, term: str, label: str, callee: Node) -> None:
        if term != t.FOREIGN:
            self.calls.append(Call(self.owner, term, label, callee.end_point[0] + 1))

    def bind(self, name: str, term: str, scope: Scope | None = None) -> None:
        scope = scope or self.scope
        if name in scope.declared:
            declared = scope.declared[name]
            term = t.otherwise(term, declared) if scope.kind == scopes.FUNCTION else declared
        if scope.shared.get(name) == "global":
            self.assigned_globals.setdefault(name, []).append(term)
        scope.bind(name, term)

    def assign(self, target: Node | None, term: str) -> None:
        if target is None:
            return
        kind = target.type
        if kind == "identifier":
            self.bind(text_of(target), term)
        elif kind == "attribute":
            if member := self.own_member(target):
                self.assigned_members.setdefault(member, []).append(term)
        elif kind in _PATTERNS:
            by_index = True
            for index, part in enumerate(parts_of(target)):
                by_index = by_index and part.type not in _SPLATS
                self.assign(part, t.then(term, f"{t.ITEM}{index}") if by_index else t.UNKNOWN)
        elif kind in _SPLATS or kind in ("as_pattern_target", "parenthesized_expression"):
            for part in parts_of(target):
                self.assign(part, t.FOREIGN if kind in _SPLATS else term)
        else:
            self.search(target)

    def own_member(self, attribute: Node) -> str:
        """`Class.x` for `self.x` or `cls.x`, else ""."""
        holder = self.value(attribute.child_by_field_name("object"))
        if holder in (t.self_of(self.own_class), t.RECEIVER + self.own_class):
            return f"{self.own_class}.{text_of(attribute.child_by_field_name('attribute'))}"
        return ""

    def library_name(self, term: str) -> str:
        """`typing.cast` or `len`, for a term that is plainly a builtin or an imported name."""
        head, _, rest = term.partition(" ")
        if head[:1] == t.GLOBAL:
            head = self.module.names.get(head[1:], t.UNBOUND + head[1:])
        return (head[1:] + rest).replace(" ", "") if head[:1] in (t.IMPORT, t.UNBOUND) else ""

    def enter_function(
        self, parameters: Node | None, first: str = t.UNKNOWN, commented: Sequence[str] = ()
    ) -> None:
        """Open a function's scope. `first` is its first parameter's term, if it is a method.

        `commented` holds the types in a signature comment, which may leave out a method's first.
        """
        inner = Scope(scopes.FUNCTION, self.scope)
        if parameters and not commented and (plain := _plain_parameters(self.source, *parameters.byte_range)):
            names = plain[1].decode().replace(",", " ").split()
            inner.names = dict.fromkeys(names, t.UNKNOWN) | dict.fromkeys(names[:1], first)
            self.scope = inner
            return
        listed = [part for part in parts_of(parameters) if not part.type.endswith("_separator")]
        left_out = len(listed) - len(commented)
        types = (
            [*[t.UNKNOWN] * left_out, *commented]
            if 0 <= left_out <= bool(first)
            else [t.UNKNOWN] * len(listed)
        )
        for parameter, declared in zip(listed, types, strict=True):
            name = parameter
            if parameter.type not in ("identifier", *_SPLATS):
                self.run(parameter.child_by_field_name("value"))
                declared = self.annotated(parameter.child_by_field_name("type")) or declared
                name = parameter.named_child(0) if parameter.named_child_count else parameter
            if name.type == "identifier":
                inner.names[text_of(name)] = first or declared
                if declared:
                    inner.declared[text_of(name)] = declared
            elif name.type in _SPLATS:
                packed = (t.SEQUENCE,) if name.type == "list_splat_pattern" else (t.MAPPING, t.FOREIGN)
                inner.names[text_of(name).lstrip("* ")] = t.wrap(*packed, declared)
            first = t.UNKNOWN
        self.scope = inner

    def _attribute(self, node: Node) -> str:
        if plain := _plain_name(self.source, node.start_byte, node.end_byte):
            return self._named(plain[0].decode())
        holder = self.value(node.child_by_field_name("object"))
        return holder and t.then(holder, t.ATTRIBUTE + text_of(node.child_by_field_name("attribute")))

    def _named(self, dotted: str) -> str:
        first, *attributes = dotted.split(".")
        term = self.scope.lookup(first)
        for attribute in attributes:
            term = t.then(term, t.ATTRIBUTE + attribute)
        return term

    def _call(self, node: Node) -> str:
        callee, arguments = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if callee is None or arguments is None:
            return t.UNKNOWN
        if plain := _plain_name(self.source, callee.start_byte, callee.end_byte):
            label = plain[0].decode()
            term = self._named(label)
        else:
            if callee.type == "list_splat":  # the grammar reads `[*f()]` as a call of `*f`
                callee = callee.named_children[0]
            term, label = self.value(callee), label_of(callee)
        self.note_call(term, label, callee)
        if arguments.type != "argument_list":
            given = [self.value(arguments)]
        elif label.endswith((".append", ".add")) and callee.type == "attribute":
            self._note_element(callee.named_children[0], self._inner(arguments))
            return t.then(term, t.CALL)
        elif term[1:] in _LIBRARY_CALLS or term.rpartition(t.ATTRIBUTE)[2] in _LIBRARY_CALLS:
            given = [self.value(argument) for argument in parts_of(arguments)]
        else:
            if _effect(self.source, arguments.start_byte + 1, arguments.end_byte):
                self.search(arguments)
            return t.then(term, t.CALL)
        known = self._library_result(self.library_name(term), given, arguments)
        return t.then(term, t.CALL) if known is None else known

    def _note_element(self, holder: Node, element: str) -> None:
        """A local list or set that began empty holds what is first added to it."""
        if holder.type == "identifier" and self.scope.names.get(name := text_of(holder)) == t.FOREIGN:
            self.scope.bind(name, t.wrap(t.SEQUENCE, element))

    def _library_result(self, name: str, given: list[str], arguments: Node) -> str | None:
        """The result of a builtin or standard function, where it follows from the arguments."""
        if name == "super":
            start = given[0] if given else self.own_class and t.CLASS + self.own_class
            return t.then(start, t.SUPER)
        if not given:
            return None
        if name in ("typing.cast", "typing_extensions.cast"):
            return t.otherwise(self._type_in(parts_of(arguments)[0]), given[-1])
        if name in ("typing.TypeVar", "typing_extensions.TypeVar"):
            bounds = (p for p in parts_of(arguments) if text_of(p.child_by_field_name("name")) == "bound")
            return t.then(t.either(self._type_in(p.child_by_field_name("value")) for p in bounds), t.TYPE)
        if name in _SAME_VALUE:
            return given[0]
        if name == "property" and given[0].startswith(t.FUNCTION) and " " not in given[0]:
            return t.PROPERTY + given[0][1:]
        if name == "type" and len(given) == 1:
            return t.then(given[0], t.TYPE)
        return _from_elements(name, [t.then(term, t.ELEMENT) for term in given])

    def _type_in(self, node: Node | None) -> str:
        return self.annotation(text_of(node)).term()

    def _subscript(self, node: Node) -> str:
        holder, *indexes = node.named_children
        term = self.value(holder)
        for index in indexes:
            self.run(index)
        kind = indexes[0].type if indexes else ""
        if kind == "slice":
            return t.wrap(t.SEQUENCE, t.then(term, t.ELEMENT)) if term else t.UNKNOWN
        return t.then(term, t.ITEM + (text_of(indexes[0])[:4] if kind == "integer" else ""))

    def _string(self, node: Node) -> str:
        if self.source[node.start_byte] not in b"\"'":  # only one with a prefix can hold code
            self.search(node)
        return t.FOREIGN

    def _inner(self, node: Node) -> str:
        return t.either([self.value(part) for part in parts_of(node)])

    def _boolean(self, node: Node) -> str:
        operands, rest = [], node
        while rest.type == "boolean_operator" and len(parts := parts_of(rest)) == 2:
            rest = parts[0]
            operands.append(parts[1])
        if rest is node:
            return self._inner(node)
        values = [self.value(operand) for operand in [rest, *reversed(operands)]]
        return values[-1] if text_of(node.child_by_field_name("operator")) == "and" else t.either(values)

    def _conditional(self, node: Node) -> str:
        values = [self.value(part) for part in parts_of(node)]
        return t.either(values[::2])

    def _sequence(self, node: Node) -> str:
        return t.wrap(t.SEQUENCE, self._inner(node))

    def _tuple(self, node: Node) -> str:
        parts = parts_of(node)
        values = [self.value(part) for part in parts]
        if len(values) > t.MAX_ALTERNATIVES or any(part.type in _SPLATS for part in parts):
            return t.wrap(t.SEQUENCE, t.either(values))
        return t.wrap(t.TUPLE, *values)

    def _dictionary(self, node: Node) -> str:
        return t.wrap(t.MAPPING, t.UNKNOWN, self._inner(node))

    def _pair(self, node: Node) -> str:
        self.run(node.child_by_field_name("key"))
        return self.value(node.child_by_field_name("value"))

    def _comprehension(self, node: Node) -> str:
        outer = self.scope
        inner = Scope(scopes.COMPREHENSION, outer)
        for clause in parts_of(node)[1:]:
            if clause.type == "for_in_clause":
                source = self.value(clause.child_by_field_name("right"))
                self.scope = inner
                self.assign(clause.child_by_field_name("left"), t.then(source, t.ELEMENT))
            else:
                self.search(clause)
        element = self.value(node.child_by_field_name("body"))
        self.scope = outer
        if node.type == "dictionary_comprehension":
            return t.wrap(t.MAPPING, t.UNKNOWN, element)
        return t.wrap(t.SEQUENCE, element)

    def _lambda(self, node: Node) -> str:
        outer = self.scope
        self.enter_function(node.child_by_field_name("parameters"))
        result = self.value(node.child_by_field_name("body"))
        self.scope = outer
        return t.wrap(t.CLOSURE, result)

    def _walrus(self, node: Node) -> str:
        term, scope = self.value(node.child_by_field_name("value")), self.scope
        while scope.kind == scopes.COMPREHENSION and scope.parent:
            scope = scope.parent
        self.bind(text_of(node.child_by_field_name("name")), term, scope)
        return term

    def _yield(self, node: Node) -> None:
        term = self._inner(node)
        delegates = node.child_count > 1 and node.children[1].type == "from"
        self.scope.yields.append(t.then(term, t.ELEMENT) if delegates else term)

    # The method for each type of node. Any other node is only searched for those that have one.
    handlers: ClassVar[dict[str, Callable[[Any, Node], str | None]]] = {
        "attribute": _attribute,
        "call": _call,
        "subscript": _subscript,
        "string": _string,
        "parenthesized_expression": _inner,
        "await": _inner,
        "boolean_operator": _boolean,
        "conditional_expression": _conditional,
        "list": _sequence,
        "set": _sequence,
        "tuple": _tuple,
        "expression_list": _tuple,
        "dictionary": _dictionary,
        "pair": _pair,
        "list_comprehension": _comprehension,
        "set_comprehension": _comprehension,
        "dictionary_comprehension": _comprehension,
        "generator_expression": _comprehension,
        "lambda": _lambda,
        "named_expression": _walrus,
        "yield": _yield,
    }


def _from_elements(builtin: str, elements: list[str]) -> str | None:
    if builtin in _SAME_ELEMENTS:
        return t.wrap(t.SEQUENCE, elements[0])
    if builtin == "enumerate":
        return t.wrap(t.SEQUENCE, t.wrap(t.TUPLE, t.FOREIGN, elements[0]))
    if builtin == "zip":
        return t.wrap(t.SEQUENCE, t.wrap(t.TUPLE, *elements))
    return elements[0] if builtin == "next" else None
