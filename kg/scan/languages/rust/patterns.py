"""The part of the walk that binds the variables of patterns to what each holds."""

from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from kg.scan.languages.inference.terms import UNKNOWN, Op, Term
from kg.scan.languages.inference.walk import Meaning, Scope, term_of
from kg.scan.languages.rust.expressions import Expressions, listed_parameters
from kg.scan.languages.rust.paths import FIELD, TYPES, VALUES, name_of, segments, variable
from kg.scan.syntax import parts

_TRANSPARENT = {
    "match_pattern",
    "or_pattern",
    "ref_pattern",
    "mut_pattern",
    "reference_pattern",
    "captured_pattern",
}
_HOLDS_NO_BINDING = {"scoped_identifier", "scoped_type_identifier", "token_tree", "range_pattern"}
_WRAPPED = {"Some": Op.ELEMENT, "Ok": Op.ELEMENT, "Err": Op.KEY}


class Patterns(Expressions):
    def bind(self, pattern: Node | None, whole: Meaning, scope: Scope, since: int) -> None:
        """`whole` is what the pattern is matched against. A capitalised name is a constant or a variant."""
        pending = [(pattern, whole)] if pattern else []
        while pending:
            node, holds = pending.pop()
            if node.type in ("identifier", "shorthand_field_identifier"):
                if not (name := name_of(node))[:1].isupper():
                    self.pass_over(node)
                    scope.bind(variable(name), partial(self._part, Op.CONTENT, holds), since)
            elif node.type in ("tuple_struct_pattern", "struct_pattern", "tuple_pattern"):
                pending += self._fields(node, holds, scope)
            elif node.type == "slice_pattern":
                pending += [
                    (child, partial(self._part, Op.ELEMENT, holds))
                    for child in parts(node)
                    if child.type != "captured_pattern"
                ]
                pending += [(child, holds) for child in parts(node) if child.type == "captured_pattern"]
            elif node.type not in _HOLDS_NO_BINDING:
                guard, same = node.child_by_field_name("condition"), node.type in _TRANSPARENT
                pending += [(child, holds if same else UNKNOWN) for child in parts(node) if child != guard]

    def _part(self, op: Op, whole: Meaning) -> Term:
        return self.terms.content(term_of(whole)) if op == Op.CONTENT else self.terms.of(op, term_of(whole))

    def field(self, owner: Meaning, name: str) -> Term:
        return self.terms.member(term_of(owner), FIELD + name)

    def _fields(self, pattern: Node, holds: Meaning, scope: Scope) -> Iterator[tuple[Node, Meaning]]:
        named = pattern.child_by_field_name("type")
        path, index, is_counted = segments(named), 0, True
        owner = (
            partial(self.path, path, TYPES if pattern.type == "struct_pattern" else VALUES, scope, -1)
            if named
            else holds
        )
        # `_` is not a named node, so fields are counted by their commas.
        for child in pattern.children[1:]:
            index += child.type == ","
            is_counted = is_counted and child.type != "remaining_field_pattern"
            if child.type == "field_pattern" and (name := child.child_by_field_name("name")):
                self.mentions(name, partial(self.field, owner, name_of(name)), is_quiet=True)
                yield child.child_by_field_name("pattern") or name, partial(self.field, owner, name_of(name))
            elif len(path) == 1 and path[0] in _WRAPPED:
                yield child, partial(self._part, _WRAPPED[path[0]], holds)
            else:
                yield child, partial(self.field, owner, str(index)) if is_counted else UNKNOWN

    def inside(self, node: Node, scope: Scope) -> Scope:
        self.scopes[node.id] = Scope(scope)
        return self.scopes[node.id]

    def block(self, node: Node, scope: Scope) -> None:
        self.enter(node, self.inside(node, scope))

    def closure(self, node: Node, scope: Scope) -> None:
        inner, body = self.inside(node, scope), node.child_by_field_name("body") or node
        for index, parameter in enumerate(listed_parameters(node)):
            pattern = parameter.child_by_field_name("pattern") or parameter
            self.bind(pattern, partial(self.parameter, node, parameter, index, inner), inner, body.start_byte)
        self.enter(node, inner)

    def let(self, node: Node, scope: Scope) -> None:
        declared, value = node.child_by_field_name("type"), node.child_by_field_name("value")
        self.bind(
            node.child_by_field_name("pattern"),
            partial(self._initial, declared, value, scope),
            scope,
            node.end_byte,
        )
        self.enter(node, scope)

    def _initial(self, declared: Node | None, value: Node | None, scope: Scope) -> Term:
        is_inferred = declared is None or declared.text in (b"_", b"Vec<_>", b"Option<_>")
        return self.value(value, scope) if is_inferred else self.annotated(declared, scope)

    def branch(self, node: Node, scope: Scope) -> None:
        """What `if let` binds does not reach its `else`."""
        otherwise = node.child_by_field_name("alternative")
        self.visit([otherwise], scope)
        self.visit((child for child in parts(node) if child != otherwise), Scope(scope))

    def match(self, node: Node, scope: Scope) -> None:
        value = node.child_by_field_name("value")
        for arm in reversed(parts(node.child_by_field_name("body"))):
            inner = self.inside(arm, scope)
            self.bind(
                arm.child_by_field_name("pattern"), partial(self.value, value, scope), inner, arm.start_byte
            )
            self.visit([arm], inner)
        self.visit([value], scope)

    def loop(self, node: Node, scope: Scope) -> None:
        inner, body = Scope(scope), node.child_by_field_name("body") or node
        element = partial(
            self._part, Op.ELEMENT, partial(self.value, node.child_by_field_name("value"), scope)
        )
        self.bind(node.child_by_field_name("pattern"), element, inner, body.start_byte)
        self.enter(node, inner)
