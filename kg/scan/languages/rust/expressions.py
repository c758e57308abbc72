"""The terms for Rust's paths, expressions and types. A reference stands for what it points to."""

from collections.abc import Iterable

from tree_sitter import Node

from kg.scan.languages.inference.terms import REQUIRED, UNKNOWN, Op, Term
from kg.scan.languages.inference.walk import Scope, Walk
from kg.scan.languages.rust.paths import (
    FIELD,
    PATHS,
    TYPES,
    VALUES,
    Path,
    module_of,
    name_of,
    segments,
    variable,
)
from kg.scan.syntax import Syntax, parts

# Bound to a value of the type that `Self` names.
SELF_TYPE = "Self type"
_SAME_AS_LAST = ("reference_expression", "parenthesized_expression", "unary_expression", "await_expression")
_BLOCKS = ("block", "unsafe_block", "async_block", "else_clause", "expression_statement", "match_arm")
_SAME_TYPE = (
    "reference_type",
    "pointer_type",
    "dynamic_type",
    "abstract_type",
    "type_binding",
    "higher_ranked_trait_bound",
)
# Each gives another value of its receiver's type.
_COPIES = ("clone", "to_owned")
_MOST_ITEMS = 24


def listed_parameters(function: Node) -> list[Node]:
    """Those that take arguments, which `self` does not in a method call."""
    listed = parts(function.child_by_field_name("parameters"))
    return [
        parameter
        for parameter in listed
        if parameter.type not in ("self_parameter", "attribute_item")
        and name_of(parameter.child_by_field_name("pattern")) != "self"
    ]


class Expressions(Walk):
    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax, "rust")
        self.scopes: dict[int, Scope] = {}  # the scope inside each block, arm and closure, by node

    def path(self, written: list[str], namespace: str, scope: Scope, at: int = 0) -> Term:
        if not written:
            return UNKNOWN
        if len(written) == 1 and namespace == VALUES and (binding := scope.find(variable(written[0]), at)):
            return binding.term()
        if not (binding := scope.find(written[0])):
            return self.terms.add(Op.NAME, Path(namespace, module_of(scope), written).text())
        term = binding.term()
        op, text, _ = self.terms.rows[term]
        if op == Op.NAME:
            start = Path.from_text(text)
            return self.terms.add(Op.NAME, Path(namespace, start.module, start.segments + written[1:]).text())
        for segment in written[1:]:
            term = self.terms.member(term, segment)
        return term

    def named_type(self, node: Node | None, scope: Scope) -> Term:
        return self.path(segments(node), TYPES, scope)

    def _value(self, node: Node, scope: Scope) -> Term:
        terms, inner, scope = self.terms, parts(node), self.scopes.get(node.id, scope)
        if node.type in PATHS:
            return self.path(segments(node), VALUES, scope, node.start_byte)
        match node.type, inner:
            case "closure_expression", _:
                return self.signature(node, scope)
            case "call_expression", [callee, listed]:
                return self._call(
                    callee, [self.value(given, scope) for given in parts(listed)[:_MOST_ITEMS]], scope
                )
            case "field_expression", [owner, field]:
                return terms.member(self.value(owner, scope), FIELD + name_of(field))
            case "struct_expression", [named, _]:
                return terms.of(Op.INSTANCE, terms.content(self.named_type(named, scope)))
            case "index_expression", [owner, index] if index.type == "range_expression":
                return self.held(owner, scope)
            case "try_expression" | "index_expression", [owner, *_]:
                return terms.of(Op.ELEMENT, self.value(owner, scope))
            case "type_cast_expression", [_, written]:
                return self.annotated(written, scope)
            case kind, [*_, last] if kind in _SAME_AS_LAST or (
                kind in _BLOCKS and node.children[-1].type != ";"
            ):
                return self.held(last, scope)
        return self._compound(node, inner[:_MOST_ITEMS], scope)

    def _compound(self, node: Node, inner: list[Node], scope: Scope) -> Term:
        match node.type:
            case "tuple_expression":
                return self.tuple(self.held(item, scope) for item in inner)
            case "array_expression":
                return self.terms.add(Op.LIBRARY, "Vec", self.held(next(iter(inner), None), scope))
            case "if_expression":
                return self.terms.union(self.held(branch, scope) for branch in inner[1:])
            case "match_expression":
                return self.terms.union(self.held(arm, scope) for arm in parts(inner[-1])[:_MOST_ITEMS])
        return self.terms.add(Op.LIBRARY, "") if node.type.endswith("_literal") else UNKNOWN

    def tuple(self, items: Iterable[Term]) -> Term:
        return self.terms.shape({f"{FIELD}{index}": item for index, item in enumerate(items)})

    def callee(self, node: Node, scope: Scope) -> Term:
        if node.type == "generic_function":
            node = node.children[0]
        if node.type == "field_expression":
            return self.terms.member(
                self.value(node.children[0], scope), name_of(node.child_by_field_name("field"))
            )
        return self.value(node, scope)

    def _call(self, callee: Node, arguments: list[Term], scope: Scope) -> Term:
        if callee.type == "field_expression" and name_of(callee.child_by_field_name("field")) in _COPIES:
            return self.held(callee.children[0], scope)
        return self.terms.call(self.callee(callee, scope), arguments, self._type_arguments(callee, scope))

    def _type_arguments(self, node: Node, scope: Scope) -> list[Term]:
        listed = parts(node.child_by_field_name("type_arguments"))
        return [self.annotated(given, scope) for given in listed if given.type != "lifetime"]

    def _annotated(self, node: Node, scope: Scope) -> Term:
        terms, inner = self.terms, parts(node)
        match node.type, inner:
            case kind, [*_, last] if kind in _SAME_TYPE:
                return self.annotated(last, scope)
            case "array_type", [element, *_]:
                return terms.add(Op.LIBRARY, "Vec", self.annotated(element, scope))
            case "tuple_type", _:
                return self.tuple(self.annotated(item, scope) for item in inner)
            case "bounded_type" | "trait_bounds", _:
                return terms.union(filter(None, (self.annotated(bound, scope) for bound in inner)))
            case "function_type", _:
                return self.signature(node, scope)
            case "primitive_type" | "unit_type", _:
                return terms.add(Op.LIBRARY, "")
        written, given = segments(node), self._type_arguments(node, scope)
        if written == ["Self"] and (own := scope.find(SELF_TYPE)):
            return own.term()
        if (
            given and written and written[-1] in ("Option", "Result")
        ):  # many a crate has its own alias of `Result`
            return terms.add(Op.LIBRARY, written[-1], *given)
        named = self.path(written, TYPES, scope)
        return named if terms.rows[named].op == Op.VARIABLE else terms.of(Op.INSTANCE, named, *given)

    def parameter(self, function: Node, parameter: Node, index: int, scope: Scope) -> Term:
        if function.type == "function_type" or parameter.type == "parameter":
            return self.annotated(parameter.child_by_field_name("type") or parameter, scope)
        return self.terms.add(Op.PARAMETER, str(index), self._expected(function, scope.parent or scope))

    def _expected(self, closure: Node, scope: Scope) -> Term:
        """The type that a call expects of a closure, given the arguments before it."""
        listed = closure.parent
        if listed is None or listed.type != "arguments" or listed.parent is None:
            return UNKNOWN
        arguments = parts(listed) if listed.named_child_count <= _MOST_ITEMS else []
        if closure not in arguments:
            return UNKNOWN
        index = arguments.index(closure)
        known = [self.value(given, scope) if at < index else UNKNOWN for at, given in enumerate(arguments)]
        return self.terms.add(
            Op.EXPECTED, str(index), self._call(listed.parent.children[0], known, scope), UNKNOWN
        )

    def signature(self, node: Node, scope: Scope, variables: Iterable[Term] = ()) -> Term:
        listed = listed_parameters(node)
        types = [self.parameter(node, parameter, index, scope) for index, parameter in enumerate(listed)]
        result = self.annotated(node.child_by_field_name("return_type"), scope)
        if not result and node.type == "closure_expression":
            result = self.held(node.child_by_field_name("body"), scope)
        return self.terms.signature(REQUIRED * len(listed), types, result, variables)
