"""The part of the walk that narrows a variable's type where a test of it has passed or failed."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from kg.scan.languages.inference.terms import GUARD, Op, Term
from kg.scan.languages.inference.walk import Scope
from kg.scan.languages.javascript.bindings import Bindings
from kg.scan.languages.javascript.nodes import callee_of, first_argument, has_token, last_name, unwrapped
from kg.scan.syntax import parts, text_of

_EXITS = ("return_statement", "throw_statement", "continue_statement", "break_statement")
_EQUAL = {"===": True, "==": True, "!==": False, "!=": False}
_DEEPEST = 60  # scopes: a long chain of `else if` must not count as nesting
_MOST_TESTS = 16  # in one condition, or cases that fall into one


class _Test(NamedTuple):
    """`instanceof`, a guard's call, or with `literal`, a comparison of the member that `node` reads."""

    subject: Node
    node: Node
    literal: Node | None = None
    is_equal: bool = True


def _comparison(member: Node | None, literal: Node | None, is_equal: bool) -> list[_Test]:
    subject = member and member.child_by_field_name("object")
    if member and subject and member.type == "member_expression" and literal and literal.type == "string":
        return [_Test(subject, member, literal, is_equal)]
    return []


def _tests(condition: Node | None, holds: bool) -> Iterator[_Test]:
    """The tests of which one has passed, if a condition holds or if it does not."""
    pending = [(condition, holds)] if condition else []
    for node, is_true in pending:
        operator, left = text_of(node.child_by_field_name("operator")), node.child_by_field_name("left")
        if len(pending) > _MOST_TESTS:
            return
        if node.type == "parenthesized_expression" or operator == "||" or (operator == "&&" and is_true):
            pending += [(part, is_true) for part in parts(node)]
        elif operator == "!":
            pending += [(part, not is_true) for part in parts(node)]
        elif operator in _EQUAL:
            yield from _comparison(left, node.child_by_field_name("right"), _EQUAL[operator] == is_true)
        elif is_true and (subject := left if operator == "instanceof" else first_argument(node)):
            yield _Test(subject, node)


def _exits(statement: Node | None) -> bool:
    if statement is not None and statement.type in ("statement_block", "switch_case"):
        return _exits(next(reversed(parts(statement)), None))
    return statement is not None and statement.type in _EXITS


class Narrowing(Bindings):
    def branch(self, node: Node, scope: Scope) -> None:
        """`if` and `?:`. After an `if` that leaves, the rest of the block knows that its test failed."""
        condition, then, otherwise = map(
            node.child_by_field_name, ("condition", "consequence", "alternative")
        )
        if otherwise is not None:
            self.visit([otherwise], self._narrow(_tests(condition, False), scope))
        self.visit([then], self._narrow(_tests(condition, True), scope))
        self.visit([condition], scope)
        if _exits(then) and scope.function is not None:
            self._narrow(_tests(condition, False), scope, node.end_byte)

    def binary(self, node: Node, scope: Scope) -> None:
        left, operator = node.child_by_field_name("left"), text_of(node.child_by_field_name("operator"))
        inner = self._narrow(_tests(left, operator == "&&"), scope) if operator in ("&&", "||") else scope
        self.visit([node.child_by_field_name("right")], inner)
        self.visit([left], scope)

    def switch(self, node: Node, scope: Scope) -> None:
        value, shared = node.child_by_field_name("value"), Scope(scope)
        cases: list[tuple[Node, Scope]] = []
        tests: list[_Test] = []
        for case in parts(node.child_by_field_name("body")):
            own = _comparison(value and unwrapped(value), case.child_by_field_name("value"), True)
            tests = [*tests, *own] if own and len(tests) < _MOST_TESTS else []
            cases.append((case, self._narrow(tests, shared)))
            tests = [] if _exits(case) else tests
        for case, inner in reversed(cases):
            self.visit([case], inner)
        self.visit([value], scope)

    def narrow_by_assertion(self, call: Node, scope: Scope) -> None:
        """After `assert(it instanceof Till)` or `assertIsTill(it)`."""
        if scope.function is not None and last_name(callee_of(call)).startswith(("assert", "invariant")):
            first = first_argument(call)
            self._narrow(
                _tests(call if first and first.type == "identifier" else first, True), scope, call.end_byte
            )

    def _narrow(self, tests: Iterable[_Test], scope: Scope, since: int = 0) -> Scope:
        """The scope in which the tests have passed: a new one, or the same from a byte on."""
        by_name: dict[str, list[_Test]] = {}
        for test in tests if scope.depth < _DEEPEST else ():
            if test.subject.type == "identifier" and (self.is_typed or has_token(test.node, "instanceof")):
                by_name.setdefault(text_of(test.subject), []).append(test)
        inner = Scope(scope) if by_name and not since else scope
        for name, passed in by_name.items():
            self.fixed.add(inner.bind(name, partial(self._narrowed, passed, scope), since))
        return inner

    def _narrowed(self, tests: list[_Test], scope: Scope) -> Term:
        value = self.value(tests[0].subject, scope)
        if self.terms.content(value) != value:  # a symbol, each of whose uses must stay a mention
            return value
        if not any(test.literal and test.is_equal for test in tests):
            for _, member, literal, _ in (test for test in tests if test.literal):
                value = self.terms.add(Op.LACKING, last_name(member), value, self.value(literal, scope))
        passed = [self._passed(test, value, scope) for test in tests if test.is_equal]
        return self.terms.union(passed or [value])

    def _passed(self, test: _Test, value: Term, scope: Scope) -> Term:
        terms = self.terms
        if test.literal:
            return terms.add(Op.HAVING, last_name(test.node), value, self.literal(test.literal))
        if has_token(test.node, "instanceof"):
            made = terms.of(
                Op.NEW, self.value(test.node.child_by_field_name("right"), scope), terms.tuple(())
            )
            return terms.of(Op.NARROWED, terms.add(Op.LIBRARY, GUARD, made), value)
        return terms.of(Op.NARROWED, self.value(test.node, scope), value)
