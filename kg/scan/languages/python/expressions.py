"""Reads expressions: gives each its term, and notes every use of a name on the way."""

import re
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from tree_sitter import Node

from kg.scan.languages.python import scopes
from kg.scan.languages.python import terms as t
from kg.scan.languages.python.annotations import Annotation
from kg.scan.languages.python.evaluation import FRAMEWORKS
from kg.scan.languages.python.scopes import Scope
from kg.scan.languages.python.uses import UseReader, attribute_reference
from kg.scan.syntax import line_of, text_of

# Most expressions are a dotted name, which their text shows sooner than their nodes.
_plain_name = re.compile(rb"(?!(?:None|True|False)\b|[\d.])[\w.]{1,99}+").fullmatch
_plain_parameters = re.compile(rb"\(([\w\s,]*+)\)").fullmatch
UNNAMED = "(…)"  # in a label, what is no dotted name
_QUOTE = re.compile("[\"']")
_LITERALS = frozenset({"integer", "float", "true", "false"})
_PATTERNS = frozenset(
    {"pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "expression_list"},
)
_SPLATS = frozenset({"list_splat_pattern", "dictionary_splat_pattern", "list_splat"})


def parts_of(node: Node | None) -> list[Node]:
    children = node.named_children if node else []
    for child in children:
        if child.is_extra:
            return [child for child in children if not child.is_extra or child.is_error]
    return children[:]  # the node keeps its own list


def label_of(node: Node, source: bytes) -> str:
    """A dotted name as typed; of anything else, no more than its last attribute."""
    if plain := _plain_name(source, node.start_byte, node.end_byte):
        return plain[0].decode()
    if node.type == "identifier":
        return text_of(node)
    return f"{UNNAMED}.{text_of(node.child_by_field_name('attribute'))}".rstrip(".")


class ExpressionReader(UseReader):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.assigned_globals: dict[str, list[str]] = {}
        self.assigned_members: dict[str, list[str]] = {}
        self.declared_members: dict[str, str] = {}
        self.type_variables: dict[str, str] = {}  # the terms of those of the class being read

    def value(self, node: Node | None) -> str:
        if node is None:
            return t.UNKNOWN
        kind = node.type
        if handler := self.handlers.get(kind):
            return handler(self, node) or t.UNKNOWN
        if kind in _LITERALS:
            return t.FOREIGN
        self.search(node)
        return t.UNKNOWN

    def search(self, node: Node) -> None:
        """Read what is under a node for its effects alone."""
        handlers = self.handlers
        pending = node.named_children[::-1]
        while pending:
            node = pending.pop()
            if handler := handlers.get(node.type):
                handler(self, node)
            elif node.named_child_count:
                pending += node.named_children[::-1]

    def named(self, node: Node) -> tuple[str, str]:
        """An expression's term, and the reference of its last name, which is left for the caller to note."""
        if plain := _plain_name(self.source, node.start_byte, node.end_byte):
            return self.follow(plain[0].decode(), node.end_point[0] + 1)
        if node.type == "identifier":
            return self.scope.find(self.text(node))
        if node.type != "attribute":
            return self.value(node), ""
        holder, name = self.value(node.named_child(0)), self.text(node.child_by_field_name("attribute"))
        return t.then(holder, t.ATTRIBUTE + name), attribute_reference(holder, name)

    def annotated(self, node: Node | None) -> str:
        if node is None:
            return t.UNKNOWN
        self._note_annotation(node)
        return self.annotation(self.text(node)).term()

    def _note_annotation(self, node: Node) -> None:
        """Notes the names in a type, in its strings too, except where a string is a value."""
        pending = [node]
        while pending:
            node = pending.pop()
            kind = node.type
            if kind == "call":
                self.value(node)
            elif kind == "string":
                self.note_types(self.text(node).strip("\"'"), line_of(node))
            elif kind == "identifier" or _plain_name(self.source, node.start_byte, node.end_byte):
                self.note(self.follow(self.text(node), line_of(node), is_type=True)[1], node)
            else:
                parts = parts_of(node)
                is_generic = kind in ("subscript", "generic_type")
                generic = self.text(parts[0]).rpartition(".")[2] if is_generic else ""
                if generic in ("Literal", "Annotated"):
                    arguments = parts_of(parts[1]) if kind == "generic_type" else parts[1:]
                    types = int(generic == "Annotated")
                    parts = [parts[0], *arguments[:types]]
                    for argument in arguments[types:]:
                        self.value(argument)
                pending += parts

    def annotation(self, text: str, bound: dict[str, str] | None = None) -> Annotation:
        """`bound` has the terms of a function's own type variables."""
        variables = self.type_variables | bound if bound else self.type_variables

        def lookup(name: str) -> str:
            return variables.get(name) or self.scope.find_type(name)[0]

        return Annotation(text, lookup, self.own_class, self.module.names)

    def type_in(self, node: Node | None) -> str:
        """The term of an instance of the type that an expression spells, once that has been read."""
        text = self.text(node)
        if node and "(" not in text and _QUOTE.search(text):
            self._note_annotation(node)
        return self.annotation(text).term()

    def note_index(self, term: str, key: Node | None, node: Node) -> None:
        """Hears of each subscript of a known value. `CallReader` keeps those that frameworks know."""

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
            self.bind(name := self.text(target), term)
            if self.scope.shared.get(name) == "global":
                self.note(t.GLOBAL + name, target)
        elif kind == "attribute":
            holder, name = (
                self.value(target.named_child(0)),
                self.text(target.child_by_field_name("attribute")),
            )
            is_own = holder in (t.self_of(self.own_class), t.RECEIVER + self.own_class)
            self.note(attribute_reference(holder, name, t.STORED if is_own else t.ATTRIBUTE), target)
            if is_own:
                self.assigned_members.setdefault(f"{self.own_class}.{name}", []).append(term)
        elif kind == "subscript":
            self._subscript(target, is_read=False)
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
        holder = attribute.child_by_field_name("object")
        if holder is None or holder.type != "identifier":
            return ""
        if self.scope.find(self.text(holder))[0] in (t.self_of(self.own_class), t.RECEIVER + self.own_class):
            return f"{self.own_class}.{self.text(attribute.child_by_field_name('attribute'))}"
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
                default = self.value(parameter.child_by_field_name("value"))
                declared = self.annotated(parameter.child_by_field_name("type")) or declared
                if default.startswith(t.IMPORT) and self._is_injected(default):
                    declared = t.otherwise(declared, default)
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

    def _is_injected(self, default: str) -> bool:
        """Whether a parameter's default is a call that stands for what a framework will pass."""
        holder, _, name = self.library_name(default.partition(f" {t.CALL}")[0]).rpartition(".")
        return bool(FRAMEWORKS.rows("call", holder, name, "instance"))

    def _identifier(self, node: Node) -> str:
        term, reference = self.scope.find(self.source[node.start_byte : node.end_byte].decode())
        if reference:
            self.note(reference, node)
        return term

    def _attribute(self, node: Node) -> str:
        term, reference = self.named(node)
        self.note(reference, node)
        return term

    def _keyword(self, node: Node) -> str:
        return self.value(node.child_by_field_name("value"))

    def _subscript(self, node: Node, *, is_read: bool = True) -> str:
        holder, *indexes = node.named_children
        term = self.value(holder)
        if term and indexes:
            self.note_index(term, indexes[0] if is_read else None, node)
        for index in indexes:
            self.value(index)
        kind = indexes[0].type if indexes else ""
        if kind == "slice":
            return t.wrap(t.SEQUENCE, t.then(term, t.ELEMENT)) if term else t.UNKNOWN
        return t.then(term, t.ITEM + (text_of(indexes[0])[:4] if kind == "integer" else ""))

    def _comparison(self, node: Node) -> None:
        parts = parts_of(node)
        terms = [self.value(part) for part in parts]
        if len(terms) == 2 and terms[1] and node.children[1].type in ("in", "not in"):
            self.note_index(terms[1], parts[0], node)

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
        self.value(node.child_by_field_name("key"))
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

    def read_lambda(self, node: Node, given: Sequence[str] = ()) -> str:
        """`given` has the terms of its first parameters, where it is a callback."""
        outer = self.scope
        self.enter_function(node.child_by_field_name("parameters"))
        self.scope.names.update(zip(list(self.scope.names), given, strict=False))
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
        "identifier": _identifier,
        "attribute": _attribute,
        "keyword_argument": _keyword,
        "comparison_operator": _comparison,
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
        "lambda": read_lambda,
        "named_expression": _walrus,
        "yield": _yield,
    }
