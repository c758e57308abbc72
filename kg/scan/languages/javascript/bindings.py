"""The part of the walk that binds the names of parameters and local variables."""

from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from kg.scan.languages.inference.terms import UNKNOWN, Op, Term, class_variable
from kg.scan.languages.inference.walk import Binding, Meaning, Scope, term_of
from kg.scan.languages.javascript.expressions import Expressions, Function
from kg.scan.languages.javascript.nodes import (
    FUNCTIONS,
    key_node,
    parameters_of,
    pattern_of,
    pattern_parts,
)
from kg.scan.syntax import Syntax, parts, text_of


class Bindings(Expressions):
    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax)
        # What an assignment cannot change: a declared type and, in TypeScript, that of the first value.
        self.fixed: set[Binding] = set()
        self.is_typed = syntax.grammar.module == "tree_sitter_typescript"

    def reached(self, whole: Meaning, members: tuple[str, ...] | None) -> Term:
        term = UNKNOWN if members is None else term_of(whole)
        for member in members or ():
            term = self.terms.member(term, member)
        return term

    def taken(self, whole: Meaning, members: tuple[str, ...] | None, default: Meaning) -> Term:
        term = self.terms.content(self.reached(whole, members))
        return self.terms.union([term, term_of(default)]) if default else term

    def destructure(
        self, pattern: Node | None, whole: Meaning, scope: Scope
    ) -> Iterator[tuple[Node, Meaning]]:
        """Each name in a pattern, with what it holds. Each key is a use of that member."""
        for node, members, is_name, is_key in pattern_parts(pattern):
            if is_key:
                self.mentions(node, partial(self.reached, whole, members))
            if is_name:
                self.pass_over(node)
                parent = node.parent if members else None
                default = parent.child_by_field_name("right") if parent else None
                yield (
                    node,
                    partial(
                        self.taken,
                        whole,
                        members,
                        partial(self.named_code, default, scope) if default else UNKNOWN,
                    ),
                )

    def named_code(self, node: Node, scope: Scope) -> Term:
        """A default or a first value adds nothing to a declared type, unless it names a function or class."""
        return self.terms.of(Op.CODE, self.value(node, scope)) if node.type == "identifier" else UNKNOWN

    def bind_pattern(self, pattern: Node | None, whole: Meaning, scope: Scope, is_fixed: bool) -> None:
        for node, meaning in self.destructure(pattern, whole, scope):
            # A `var` that is declared twice may hold either value.
            binding = scope.bind(text_of(node), UNKNOWN if scope.binds(text_of(node)) else meaning)
            if is_fixed:
                self.fixed.add(binding)

    def bind_type_parameters(self, node: Node, scope: Scope, owner: str | None) -> list[str]:
        """With no owner, they are a type's own."""
        listed = parts(node.child_by_field_name("type_parameters"))
        for index, parameter in enumerate(listed):
            name = text_of(key_node(parameter))
            label = class_variable(index) if owner is None else f"{name} of {owner}"
            bound = parameter.child_by_field_name("constraint") or parameter.child_by_field_name("value")
            scope.bind(name, partial(self._type_variable, label, bound, scope))
        return [text_of(key_node(parameter)) for parameter in listed]

    def _type_variable(self, label: str, bound: Node | None, scope: Scope) -> Term:
        return self.terms.add(Op.VARIABLE, label, self.annotated(bound, scope))

    def function(self, node: Node, scope: Scope, name: str | None = None, this: Meaning = UNKNOWN) -> None:
        inner, body = Scope(scope, function=node), node.child_by_field_name("body")
        own = node.child_by_field_name("name")
        variables = self.bind_type_parameters(node, inner, name or text_of(own))
        self.functions[node.id] = function = Function(inner, scope, variables, [])
        self.pass_over(own)
        if node.type != "arrow_function" and body is not None:
            inner.bind("this", this or partial(self.expected_this, node, scope))
        for index, parameter in enumerate(self.listed(node)):
            is_fixed = self.is_typed or parameter.child_by_field_name("type") is not None
            self.bind_pattern(
                pattern_of(parameter), partial(self.parameter, node, parameter, index), inner, is_fixed
            )
        for parameter in parameters_of(node)[:1]:
            if pattern_of(parameter).type == "this":
                inner.bind("this", partial(self.annotated, parameter.child_by_field_name("type"), inner))
        if node.type in FUNCTIONS and own and not inner.binds(text_of(own)):
            inner.bind(text_of(own), self.local(name) or partial(self.value, node, scope))
        if body is not None and body.type != "statement_block":
            function.returns.append((body, inner))
        self.enter(node, inner)

    def return_statement(self, node: Node, scope: Scope) -> None:
        if scope.function is not None and (function := self.functions.get(scope.function.id)):
            function.returns.extend((value, scope) for value in parts(node))
        self.enter(node, scope)

    def loop_or_catch(self, node: Node, scope: Scope) -> None:
        inner, source = Scope(scope), node.child_by_field_name("right")
        is_over_values = text_of(node.child_by_field_name("operator")) == "of"
        whole = partial(self._element, source, scope) if is_over_values else UNKNOWN
        pattern = node.child_by_field_name("left") or node.child_by_field_name("parameter")
        self.bind_pattern(pattern, whole, inner, self.is_typed)
        self.visit([source], scope)
        self.visit((child for child in parts(node) if child != source), inner)

    def _element(self, source: Node | None, scope: Scope) -> Term:
        return self.terms.of(Op.ELEMENT, self.value(source, scope))
