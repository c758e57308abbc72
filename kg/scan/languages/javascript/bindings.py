"""The part of the walk that binds the names of parameters and local variables, and narrows their types."""

from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from kg.scan.languages.inference.terms import GUARD, UNKNOWN, Op, Term, class_variable
from kg.scan.languages.inference.walk import Binding, Meaning, Scope, term_of
from kg.scan.languages.javascript.expressions import Expressions, Function
from kg.scan.languages.javascript.nodes import (
    FUNCTIONS,
    callee_of,
    first_argument,
    has_token,
    key_node,
    last_name,
    parameters_of,
    pattern_of,
    pattern_parts,
)
from kg.scan.syntax import Syntax, parts, text_of

_EXITS = ("return_statement", "throw_statement", "continue_statement", "break_statement")
_MOST_TESTS = 16  # in one condition


def _tests(condition: Node | None, holds: bool) -> Iterator[Node]:
    """The tests of which one has passed, if a condition holds or if it does not."""
    pending = [(condition, holds)] if condition else []
    for node, is_true in pending:
        operator = text_of(node.child_by_field_name("operator"))
        if len(pending) > _MOST_TESTS:
            return
        if node.type == "parenthesized_expression" or operator == "||" or (operator == "&&" and is_true):
            pending += [(part, is_true) for part in parts(node)]
        elif operator == "!":
            pending += [(part, not is_true) for part in parts(node)]
        elif is_true and (operator == "instanceof" or node.type == "call_expression"):
            yield node


def _exits(statement: Node | None) -> bool:
    if statement is not None and statement.type == "statement_block":
        statement = next(reversed(parts(statement)), None)
    return statement is not None and statement.type in _EXITS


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

    def branch(self, node: Node, scope: Scope) -> None:
        """`if` and `?:`. After an `if` that leaves, the rest of the block knows that its test failed."""
        condition, then, otherwise = map(
            node.child_by_field_name, ("condition", "consequence", "alternative")
        )
        self.visit([otherwise], self._narrow(condition, False, scope))
        self.visit([then], self._narrow(condition, True, scope))
        self.visit([condition], scope)
        if _exits(then) and scope.function is not None:
            self._narrow(condition, False, scope, node.end_byte)

    def binary(self, node: Node, scope: Scope) -> None:
        left, operator = node.child_by_field_name("left"), text_of(node.child_by_field_name("operator"))
        inner = self._narrow(left, operator == "&&", scope) if operator in ("&&", "||") else scope
        self.visit([node.child_by_field_name("right")], inner)
        self.visit([left], scope)

    def _narrow(self, condition: Node | None, holds: bool, scope: Scope, since: int = 0) -> Scope:
        tests: dict[str, list[tuple[Node, Node]]] = {}
        for test in _tests(condition, holds):
            subject = test.child_by_field_name("left") or first_argument(test)
            if subject is not None and subject.type == "identifier":
                tests.setdefault(text_of(subject), []).append((test, subject))
        inner = Scope(scope) if tests and not since else scope
        for name, passed in tests.items():
            self.fixed.add(inner.bind(name, partial(self._any_narrowed, passed, scope), since))
        return inner

    def _any_narrowed(self, tests: list[tuple[Node, Node]], scope: Scope) -> Term:
        return self.terms.union(self._narrowed(test, subject, scope) for test, subject in tests)

    def narrow_by_assertion(self, call: Node, scope: Scope) -> None:
        """After `assert(it instanceof Till)` or `assertIsTill(it)`."""
        if scope.function is not None and last_name(callee_of(call)).startswith(("assert", "invariant")):
            first = first_argument(call)
            self._narrow(call if first and first.type == "identifier" else first, True, scope, call.end_byte)

    def _narrowed(self, test: Node, subject: Node, scope: Scope) -> Term:
        value = self.value(subject, scope)
        if self.terms.content(value) != value:  # a symbol, each of whose uses must stay a mention
            return value
        if has_token(test, "instanceof"):
            made = self.terms.of(
                Op.NEW, self.value(test.child_by_field_name("right"), scope), self.terms.tuple(())
            )
            return self.terms.of(Op.NARROWED, self.terms.add(Op.LIBRARY, GUARD, made), value)
        return self.terms.of(Op.NARROWED, self.value(test, scope), value) if self.is_typed else value
