"""The terms for Go's expressions and types. Pointers make no difference to what is found, and are dropped."""

import re

from tree_sitter import Node

from kg.scan.languages.inference.terms import REQUIRED, REST, UNKNOWN, Op, Term
from kg.scan.languages.inference.walk import Scope, Walk
from kg.scan.syntax import parts, text_of

_NAMES = ("identifier", "type_identifier", "package_identifier")
_SAME_AS_FIRST = (
    "pointer_type",
    "parenthesized_type",
    "parenthesized_expression",
    "type_elem",
    "type_constraint",
)
_LISTS = ("slice_type", "array_type", "implicit_length_array_type")
_UNNAMED_TYPES = (*_LISTS, "map_type", "channel_type", "function_type", "struct_type", "interface_type")
# Functions of the standard library whose result has the type of their first argument.
_SAME_AS_ARGUMENT = re.compile(
    r"append|min|max|cmp\.Or|sync\.OnceValues?|maps\.(?:Clone|All)"
    r"|slices\.(?:Clone|Concat|Clip|Grow|Insert|All|Backward|(?:Delete|Compact)(?:Func)?)"
)
_SEQUENCES = ("iter.Seq", "iter.Seq2")
_MOST_ARGUMENTS = 24


def declared_in(listed: Node | None) -> list[tuple[Node | None, Node]]:
    """Each name in a list of parameters or fields (None for a bare type), with its declaration."""
    found: list[tuple[Node | None, Node]] = []
    for item in parts(listed):
        names = [name for name in item.children_by_field_name("name") if name.is_named]
        found += [(name, item) for name in names] if names else [(None, item)]
    return found


def type_name(node: Node | None) -> Node | None:
    """The `T` of `*pkg.T[int]`."""
    while node is not None and node.type != "type_identifier":
        inner = parts(node)
        node = inner[-1 if node.type == "qualified_type" else 0] if inner else None
    return node


class Expressions(Walk):
    def _value(self, node: Node, scope: Scope) -> Term:
        terms, inner = self.terms, parts(node)
        if node.type in _NAMES:
            binding = scope.find(text_of(node), node.start_byte)
            return binding.term() if binding else terms.add(Op.NAME, text_of(node))
        if node.type.endswith("string_literal"):
            return self.literal(node)
        if node.type in _UNNAMED_TYPES:  # called, it converts its argument
            return terms.signature(REQUIRED, [UNKNOWN], self.annotated(node, scope), ())
        match node.type, inner:
            case "func_literal", _:
                return self.signature(node, scope)
            case "unary_expression", [operand] if node.children[0].type == "<-":
                return terms.of(Op.ELEMENT, self.value(operand, scope))
            case "index_expression", [operand, *_]:
                return terms.of(Op.ELEMENT, self.value(operand, scope))
            case "selector_expression" | "qualified_type", [operand, member]:
                return terms.member(self.value(operand, scope), text_of(member))
            case "composite_literal" | "type_assertion_expression", _:
                return self.annotated(node.child_by_field_name("type"), scope)
            case "call_expression" | "type_conversion_expression", [callee, *_]:
                return self._call(node, callee, scope)
            case "slice_expression" | "binary_expression" | "unary_expression", [operand, *_]:
                return terms.content(self.value(operand, scope))
            case kind, [first, *_] if kind in (
                *_SAME_AS_FIRST,
                "generic_type",
                "type_instantiation_expression",
            ):
                return self.value(first, scope)
        return UNKNOWN

    def _call(self, node: Node, callee: Node, scope: Scope) -> Term:
        terms, called = self.terms, self.value(callee, scope)
        arguments = parts(node.child_by_field_name("arguments")) or node.children_by_field_name("operand")
        types = parts(
            node.child_by_field_name("type_arguments") or callee.child_by_field_name("type_arguments")
        )
        op, name, _ = terms.rows[called]
        if op == Op.NAME and arguments and name in ("new", "make"):
            return self.annotated(arguments[0], scope)
        if arguments and op in (Op.NAME, Op.MEMBER) and _SAME_AS_ARGUMENT.fullmatch(text_of(callee)):
            return terms.content(self.value(arguments[0], scope))
        if callee.type == "index_expression":  # `F[int]()`, or one of a list of functions
            called, types = terms.union([self.value(parts(callee)[0], scope), called]), parts(callee)[1:]
        given = [self.value(argument, scope) for argument in arguments[:_MOST_ARGUMENTS]]
        return terms.call(called, given, [self.annotated(one, scope) for one in types])

    def _annotated(self, node: Node, scope: Scope) -> Term:
        terms, inner = self.terms, parts(node)
        match node.type, inner:
            case kind, [first] if kind in (*_SAME_AS_FIRST, "unary_expression"):
                return self.annotated(first, scope)
            case kind, [*_, element] if kind in _LISTS:
                return terms.container(self.annotated(element, scope))
            case "map_type", [key, element]:
                return terms.container(self.annotated(element, scope), self.annotated(key, scope))
            case "channel_type", [element]:  # `range` gives its elements first
                return terms.container(self.annotated(element, scope), self.annotated(element, scope))
            case "function_type", _:
                return self.signature(node, scope)
            case "struct_type" | "interface_type", _:
                return self._unnamed(node, scope)
            case "generic_type", [named, listed]:
                given = [self.annotated(one, scope) for one in parts(listed)]
                if text_of(named) in _SEQUENCES and given:
                    return terms.container(given[-1], given[0])
                return terms.of(Op.INSTANCE, self.value(named, scope), *given)
        term = self.value(node, scope)
        return terms.of(Op.INSTANCE, term) if terms.content(term) != term else term

    def _unnamed(self, node: Node, scope: Scope) -> Term:
        fields, embedded = {}, []
        for name, member in declared_in(node if node.type == "interface_type" else parts(node)[0]):
            written = member.child_by_field_name("type") or member
            held = (
                self.signature(member, scope)
                if member.type == "method_elem"
                else self.annotated(written, scope)
            )
            if name is None:
                embedded.append(held)
            if key := text_of(name or type_name(written)):
                fields[key] = held
        if not fields and node.type == "interface_type":
            return self.terms.add(Op.LIBRARY, "any")
        return self.terms.union([self.terms.shape(fields), *embedded])

    def parameter(self, declaration: Node, scope: Scope) -> Term:
        held = self.annotated(declaration.child_by_field_name("type"), scope)
        return self.terms.container(held) if declaration.type == "variadic_parameter_declaration" else held

    def signature(self, node: Node, scope: Scope) -> Term:
        """Several results are a tuple."""

        def types(listed: Node | None) -> list[Term]:
            return [
                self.annotated(item.child_by_field_name("type"), scope) for _, item in declared_in(listed)
            ]

        parameters, result = node.child_by_field_name("parameters"), node.child_by_field_name("result")
        sorts = "".join(
            REQUIRED if item.type == "parameter_declaration" else REST for _, item in declared_in(parameters)
        )
        results = (
            types(result)
            if result is None or result.type == "parameter_list"
            else [self.annotated(result, scope)]
        )
        variables = [
            scope.find(text_of(name)) for name, _ in declared_in(node.child_by_field_name("type_parameters"))
        ]
        returned = results[0] if len(results) == 1 else self.terms.tuple(results)
        return self.terms.signature(
            sorts, types(parameters), returned, (one.term() for one in variables if one)
        )
