"""The terms for expressions and for types, and for what each expression's surroundings expect of it."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

from tree_sitter import Node

from kg.scan.languages.inference.terms import (
    CONSTRUCT,
    GUARD,
    OPTIONAL,
    PROMISE,
    REQUIRED,
    REST,
    UNKNOWN,
    Op,
    Term,
)
from kg.scan.languages.inference.walk import Scope, Walk
from kg.scan.languages.javascript.nodes import (
    FUNCTIONS,
    INTEROP,
    METHODS,
    arguments_of,
    callee_of,
    first_argument,
    has_token,
    is_import,
    key_node,
    key_of,
    last_name,
    parameters_of,
    pattern_of,
    string_of,
)
from kg.scan.syntax import Syntax, parts, text_of

Rules = Mapping[str, Callable[[Any, Node, Scope], Term]]

# The member that holds a function type's `this` parameter.
_RECEIVER = "<this>"
_PRIMITIVES = {"template_string": "string", "number": "number", "true": "boolean", "false": "boolean"}
_PLAIN_ARGUMENTS = ("identifier", "member_expression", "string", "as_expression", "this")
# Any more options, elements or arguments than this say nothing new of a type.
_MOST_ITEMS = 24
_MOST_FIELDS = 100


class Function(NamedTuple):
    """What the walk found of a function: the scope of its parameters, and each value that it returns."""

    scope: Scope
    outer: Scope
    variables: list[str]
    returns: list[tuple[Node, Scope]]


def _rules(*rows: tuple[str, Callable[[Any, Node, Scope], Term]]) -> Rules:
    return {node_type: rule for node_types, rule in rows for node_type in node_types.split()}


def _edge(node: Node, index: int) -> Node | None:
    inner = parts(node)
    return inner[index] if inner else None


def type_options(node: Node | None) -> list[Node]:
    """The parts of a union or an intersection, however it is nested."""
    pending, found = [node] if node else [], []
    while pending:
        part = pending.pop()
        if part.type in ("union_type", "intersection_type", "parenthesized_type"):
            pending += reversed(parts(part))
        else:
            found.append(part)
    return found


class Expressions(Walk):
    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax, "javascript")
        self.functions: dict[int, Function] = {}  # by node

    def expected(self, node: Node | None, scope: Scope) -> Term:
        """The type that an expression must have where it stands. It gives a callback's parameters theirs."""
        return self.once(self._expected, node, scope)

    def _value(self, node: Node, scope: Scope) -> Term:
        if node.type in _PRIMITIVES:
            return self.terms.add(Op.LIBRARY, _PRIMITIVES[node.type])
        rule = self._values.get(node.type)
        return rule(self, node, scope) if rule else UNKNOWN

    def _annotated(self, node: Node, scope: Scope) -> Term:
        rule = self._types.get(node.type)
        return rule(self, node, scope) if rule else UNKNOWN

    def _expected(self, node: Node, scope: Scope) -> Term:
        parent = node.parent
        rule = self._contexts.get(parent.type) if parent else None
        return rule(self, node, parent, scope) if rule and parent else UNKNOWN

    def array(self, element: Term) -> Term:
        return self.terms.add(Op.LIBRARY, "Array", element)

    def type_arguments(self, node: Node, scope: Scope) -> list[Term]:
        return [self.annotated(given, scope) for given in parts(node.child_by_field_name("type_arguments"))]

    # Expressions

    def _name(self, node: Node, scope: Scope) -> Term:
        name = text_of(node)
        if binding := scope.find(name, node.start_byte):
            return binding.term()
        return UNKNOWN if node.type in ("this", "super") else self.terms.add(Op.NAME, name)

    def _member(self, node: Node, scope: Scope) -> Term:
        name = text_of(_edge(node, -1))
        if name == "constructor":  # the class, and not its method of this name
            return self.terms.add(Op.LIBRARY, "")
        return self.terms.member(self.value(_edge(node, 0), scope), name)

    def _subscript(self, node: Node, scope: Scope) -> Term:
        owner, index = self.value(_edge(node, 0), scope), node.child_by_field_name("index")
        if index is not None and (index.type == "number" or (index.type == "string" and key_of(index))):
            return self.terms.member(owner, key_of(index) or text_of(index))
        return self.terms.of(Op.ELEMENT, owner)

    def _call(self, node: Node, scope: Scope) -> Term:
        callee = callee_of(node)
        if is_import(node):
            specifier = string_of(first_argument(node))
            return self.terms.add(Op.IMPORT, specifier) if specifier else UNKNOWN
        if callee is not None and callee.type == "identifier" and text_of(callee) in INTEROP:
            return self.value(first_argument(node), scope)
        if callee is not None and callee.type == "member_expression" and text_of(_edge(callee, -1)) == "bind":
            return self.terms.of(Op.TYPE, self.value(_edge(callee, 0), scope))
        return self._calling(
            node, scope, [self.value(given, scope) for given in arguments_of(node)[:_MOST_ITEMS]]
        )

    def _calling(self, call: Node, scope: Scope, arguments: list[Term]) -> Term:
        callee = callee_of(call)
        op = Op.NEW if call.type == "new_expression" or (callee and callee.type == "super") else Op.CALL
        types = self.terms.tuple(self.type_arguments(call, scope))
        return self.terms.of(op, self.callee(callee, scope), types, *arguments)

    def callee(self, node: Node | None, scope: Scope) -> Term:
        """`super(...)` calls the base class, whereas `super.f()` is a method of its instance."""
        if node is not None and node.type == "super":
            op, _, base = self.terms.rows[self.value(node, scope)]
            return base[0] if op == Op.INSTANCE else UNKNOWN
        return self.value(node, scope)

    def _cast(self, node: Node, scope: Scope) -> Term:
        inner = parts(node)
        if node.type == "type_assertion":
            return self.annotated(_edge(inner[0], 0), scope)
        return self.annotated(inner[1], scope) if len(inner) > 1 else self.value(_edge(node, 0), scope)

    def _asserted(self, node: Node, scope: Scope) -> Term:
        """The grammar reads `a - b!.c` as `(a - b)!.c`."""
        inner = _edge(node, 0)
        while inner is not None and inner.type in ("binary_expression", "unary_expression"):
            inner = _edge(inner, -1)
        return self.value(inner, scope)

    def _either(self, node: Node, scope: Scope) -> Term:
        operator = text_of(node.child_by_field_name("operator"))
        if node.type == "binary_expression" and operator not in ("||", "??", "&&"):
            return self.terms.add(Op.LIBRARY, "string" if operator == "+" else "")
        return self.terms.union(
            self.held(side, scope) for side in parts(node)[-1 if operator == "&&" else -2 :]
        )

    def _array(self, node: Node, scope: Scope) -> Term:
        items = [
            self.terms.of(Op.ELEMENT, self.value(_edge(item, 0), scope))
            if item.type == "spread_element"
            else self.held(item, scope)
            for item in parts(node)[:_MOST_ITEMS]
        ]
        if (
            node.parent is not None
            and node.parent.type == "as_expression"
            and has_token(node.parent, "const")
        ):
            return self.terms.tuple(items)
        return self.array(self.terms.union(items))

    def _object(self, node: Node, scope: Scope) -> Term:
        fields, spread = {}, []
        for member in parts(node)[:_MOST_FIELDS]:
            if member.type == "spread_element":
                spread.append(self.held(_edge(member, 0), scope))
            elif key := key_of(key_node(member)):
                is_getter = member.type in METHODS and has_token(member, "get")
                value = member.child_by_field_name("value") or member
                fields[key] = self.result(member) if is_getter else self.value(value, scope)
        return self.terms.union([self.terms.shape(fields), *spread])

    def signature(self, node: Node, scope: Scope | None = None) -> Term:
        if (function := self.functions.get(node.id)) is None:
            return UNKNOWN
        sorts, types = "", []
        for index, parameter in enumerate(self.listed(node)):
            given = self.parameter(node, parameter, index)
            if pattern_of(parameter).type == "rest_pattern":
                sorts, given = sorts + REST, self.terms.of(Op.ELEMENT, given)
            elif parameter.type == "required_parameter" and not parameter.child_by_field_name("value"):
                sorts += REQUIRED
            else:
                sorts += OPTIONAL
            types.append(given)
        variables = [binding.term() for name in function.variables if (binding := function.scope.find(name))]
        signature = self.terms.signature(sorts, types, self.result(node), filter(None, variables))
        if node.type == "function_type" and len(types) < len(declared := parameters_of(node)):
            this = self.annotated(declared[0].child_by_field_name("type"), function.scope)
            return self.terms.union([signature, self.terms.shape({_RECEIVER: this})])
        return signature

    def expected_this(self, function: Node, scope: Scope) -> Term:
        """What a callback's type says that `this` is."""
        expected = self.expected_function(function, scope)
        return expected and self.terms.content(self.terms.member(expected, _RECEIVER))

    def listed(self, function: Node) -> list[Node]:
        """The parameters that take arguments."""
        return [parameter for parameter in parameters_of(function) if pattern_of(parameter).type != "this"]

    def parameter(self, function: Node, parameter: Node, index: int) -> Term:
        scope, outer, _, _ = self.functions[function.id]
        if annotation := parameter.child_by_field_name("type"):
            return self.annotated(annotation, scope)
        given = self.terms.add(Op.PARAMETER, str(index), self.expected_function(function, outer))
        if pattern_of(parameter).type == "rest_pattern":
            return self.array(given)
        default = parameter.child_by_field_name("value") or parameter.child_by_field_name("right")
        return given or self.held(default, scope)

    def expected_function(self, function: Node, scope: Scope) -> Term:
        if function.type == "method_definition" and function.parent and function.parent.type == "object":
            return self.terms.member(self.expected(function.parent, scope), key_of(key_node(function)))
        return self.expected(function, scope) if function.type in FUNCTIONS else UNKNOWN

    def result(self, node: Node) -> Term:
        """What a function says that it returns, or else what it does return."""
        if (function := self.functions.get(node.id)) is None:
            return UNKNOWN
        if declared := node.child_by_field_name("return_type") or node.child_by_field_name("type"):
            return self.annotated(declared, function.scope)
        if not function.returns or has_token(node, "*"):
            return UNKNOWN
        returned = self.terms.union(self.held(*found) for found in function.returns[:_MOST_ITEMS])
        if has_token(node, "async"):
            return self.terms.add(Op.LIBRARY, PROMISE, self.terms.of(Op.AWAITED, returned))
        return returned

    _values: ClassVar[Rules] = _rules(
        ("identifier type_identifier shorthand_property_identifier this super", _name),
        ("member_expression nested_identifier nested_type_identifier", _member),
        ("subscript_expression", _subscript),
        ("call_expression new_expression", _call),
        ("as_expression type_assertion", _cast),
        ("ternary_expression binary_expression", _either),
        ("non_null_expression", _asserted),
        ("array", _array),
        ("object", _object),
        ("function_expression generator_function arrow_function method_definition", signature),
        ("string", lambda self, node, _: self.literal(node)),
        ("regex", lambda self, *_: self.terms.add(Op.LIBRARY, "RegExp")),
        ("null undefined", lambda self, *_: self.terms.add(Op.NOTHING)),
        (
            "await_expression",
            lambda self, node, scope: self.terms.of(Op.AWAITED, self.value(_edge(node, 0), scope)),
        ),
        (
            "parenthesized_expression satisfies_expression generic_type instantiation_expression",
            lambda self, node, scope: self.value(_edge(node, 0), scope),
        ),
        (
            "sequence_expression assignment_expression augmented_assignment_expression",
            lambda self, node, scope: self.held(_edge(node, -1), scope),
        ),
    )

    # Types

    def _named_type(self, node: Node, scope: Scope) -> Term:
        named, given = self.value(node, scope), self.type_arguments(node, scope)
        op, name, _ = self.terms.rows[named]
        if op == Op.NAME and given:
            match name:
                case "ReturnType":
                    return self.terms.of(Op.RESULT, given[0])
                case "InstanceType":
                    return self.terms.of(Op.NEW, given[0], self.terms.tuple(()))
                case "Awaited":
                    return self.terms.of(Op.AWAITED, given[0])
        return named if op == Op.VARIABLE else self.terms.of(Op.INSTANCE, named, *given)

    def _options(self, node: Node, scope: Scope) -> Term:
        options = type_options(node)
        if len(options) > _MOST_ITEMS and all(option.type == "literal_type" for option in options):
            return self.terms.add(Op.LIBRARY, "string")
        return self.terms.union(self.annotated(option, scope) for option in options[:_MOST_FIELDS])

    def _predefined(self, node: Node, scope: Scope) -> Term:
        name = text_of(node)
        if name in ("void", "never"):
            return self.terms.add(Op.NOTHING)
        return UNKNOWN if name in ("any", "unknown", "object") else self.terms.add(Op.LIBRARY, name)

    def _object_type(self, node: Node, scope: Scope) -> Term:
        fields, others = {}, []
        for member in parts(node)[:_MOST_FIELDS]:
            if member.type in METHODS:
                fields[key_of(key_node(member))] = self.signature(member)
            elif member.type == "property_signature":
                fields[key_of(key_node(member))] = self.annotated(member.child_by_field_name("type"), scope)
            else:
                others.append(self.unnamed_member(member, scope))
        fields.pop("", None)
        return self.terms.union([self.terms.shape(fields), *others] if fields or not others else others)

    def unnamed_member(self, node: Node, scope: Scope) -> Term:
        """What a call, construct or index signature makes of its type."""
        if node.type in ("construct_signature", "constructor_type"):
            return self.terms.shape({CONSTRUCT: self.signature(node)})
        if node.type != "index_signature":
            return self.signature(node)
        clause = next((child for child in parts(node) if child.type == "mapped_type_clause"), None)
        keys = clause and clause.child_by_field_name("type")
        if keys is not None and keys.type == "index_type_query":  # it has the members of that type
            return self.annotated(_edge(keys, 0), scope)
        return self.terms.container(self.annotated(node.child_by_field_name("type"), scope))

    def _lookup(self, node: Node, scope: Scope) -> Term:
        owner, index = self.annotated(_edge(node, 0), scope), _edge(node, -1)
        if index is not None and index.type == "literal_type":
            return self.terms.content(self.terms.member(owner, key_of(_edge(index, 0)) or text_of(index)))
        return self.terms.of(Op.ELEMENT, owner)

    def _branches(self, node: Node, scope: Scope) -> Term:
        branches = (node.child_by_field_name(field) for field in ("consequence", "alternative"))
        return self.terms.union(self.annotated(branch, scope) for branch in branches)

    _types: ClassVar[Rules] = _rules(
        ("type_identifier nested_type_identifier generic_type", _named_type),
        ("union_type intersection_type", _options),
        ("predefined_type", _predefined),
        ("object_type interface_body", _object_type),
        ("function_type constructor_type", unnamed_member),
        ("lookup_type", _lookup),
        ("conditional_type", _branches),
        ("member_expression", lambda self, node, scope: self.terms.of(Op.INSTANCE, self.value(node, scope))),
        ("array_type", lambda self, node, scope: self.array(self.annotated(_edge(node, 0), scope))),
        (
            "tuple_type",
            lambda self, node, scope: self.terms.tuple(self.annotated(item, scope) for item in parts(node)),
        ),
        ("this_type", lambda self, _, scope: binding.term() if (binding := scope.find("this")) else UNKNOWN),
        ("template_literal_type", lambda self, *_: self.terms.add(Op.LIBRARY, "string")),
        (
            "type_predicate",
            lambda self, node, scope: self.terms.add(
                Op.LIBRARY, GUARD, self.annotated(_edge(node, -1), scope)
            ),
        ),
        ("type_query literal_type", lambda self, node, scope: self.held(_edge(node, 0), scope)),
        (
            "type_annotation opting_type_annotation omitting_type_annotation type_predicate_annotation "
            "asserts_annotation asserts parenthesized_type readonly_type optional_type "
            "constraint default_type required_parameter optional_parameter",
            lambda self, node, scope: self.annotated(_edge(node, -1), scope),
        ),
    )

    # What is expected

    def _as_argument(self, node: Node, listed: Node, scope: Scope) -> Term:
        """An argument learns from those before it, and from later ones that can learn nothing from it."""
        call, arguments = listed.parent, parts(listed) if listed.named_child_count <= _MOST_ITEMS else []
        if call is None or node not in arguments:
            return UNKNOWN
        index, others = arguments.index(node), []
        for position, argument in enumerate(arguments):
            if position < index or (position > index and argument.type in _PLAIN_ARGUMENTS):
                others.append(self.value(argument, scope))
            else:
                others.append(
                    self.terms.signature("", (), UNKNOWN, ()) if argument.type in FUNCTIONS else UNKNOWN
                )
        return self.terms.add(
            Op.EXPECTED, str(index), self._calling(call, scope, others), self.expected(call, scope)
        )

    def _as_result(self, node: Node, parent: Node, scope: Scope) -> Term:
        function = scope.function
        if function is None or function.id not in self.functions:
            return UNKNOWN
        found = self.functions[function.id]
        declared = self.annotated(function.child_by_field_name("return_type"), found.scope)
        result = declared or self.terms.of(Op.RESULT, self.expected_function(function, found.outer))
        return self.terms.of(Op.AWAITED, result) if has_token(function, "async") else result

    def _as_property(self, node: Node, pair: Node, scope: Scope) -> Term:
        owner, key = self.expected(pair.parent, scope), key_of(key_node(pair))
        if not owner:
            return UNKNOWN
        return self.terms.union(
            [self.terms.content(self.terms.member(owner, key)), self.terms.of(Op.ELEMENT, owner)]
        )

    def _in_element(self, node: Node, braces: Node, scope: Scope) -> Term:
        holder = braces.parent
        if holder is None:
            return UNKNOWN
        if holder.type == "jsx_attribute":
            return self.terms.member(self.properties(holder.parent, scope), text_of(_edge(holder, 0)))
        return self.terms.member(self.properties(holder.child_by_field_name("open_tag"), scope), "children")

    def properties(self, element: Node | None, scope: Scope) -> Term:
        """What a JSX element's component takes: a function's first parameter, or a class's `props`."""
        name = element and element.child_by_field_name("name")
        if name is None or not is_component(name):
            return UNKNOWN
        terms, component = self.terms, self.value(name, scope)
        of_class = terms.content(terms.member(terms.of(Op.INSTANCE, terms.content(component)), "props"))
        return terms.union([terms.add(Op.PARAMETER, "0", component), of_class])

    def _as_assigned(self, node: Node, parent: Node, scope: Scope) -> Term:
        left = parent.child_by_field_name("left")
        owner = self.value(left.child_by_field_name("object"), scope) if left else UNKNOWN
        op, name, _ = self.terms.rows[owner]
        if op == Op.LOCAL and self.forms.get(f"{name}.{last_name(left)}") == "method":
            return self.terms.of(Op.ELEMENT, owner)  # it defines that method, so only a type of key can say
        return self.held(left, scope)

    def _as_declared(self, node: Node, parent: Node, scope: Scope) -> Term:
        return self.annotated(parent.child_by_field_name("type"), scope)

    def _as_cast(self, node: Node, parent: Node, scope: Scope) -> Term:
        inner = parts(parent)
        return self.annotated(inner[1], scope) if len(inner) > 1 else self.expected(parent, scope)

    def _as_element(self, node: Node, parent: Node, scope: Scope) -> Term:
        return self.terms.of(Op.ELEMENT, self.expected(parent, scope))

    def _as_spread(self, node: Node, spread: Node, scope: Scope) -> Term:
        whole = spread.parent
        if whole is not None and whole.type == "jsx_expression":
            return self.properties(whole.parent, scope)
        return self.expected(whole, scope) if whole is not None and whole.type != "arguments" else UNKNOWN

    def _as_whole(self, node: Node, parent: Node, scope: Scope) -> Term:
        return self.expected(parent, scope)

    _contexts: ClassVar[Mapping[str, Callable[[Any, Node, Node, Scope], Term]]] = {
        "arguments": _as_argument,
        "pair": _as_property,
        "array": _as_element,
        "spread_element": _as_spread,
        "jsx_expression": _in_element,
        "assignment_expression": _as_assigned,
        **dict.fromkeys(("return_statement", "arrow_function"), _as_result),
        **dict.fromkeys(("as_expression", "satisfies_expression"), _as_cast),
        **dict.fromkeys(
            ("variable_declarator", "public_field_definition", "required_parameter"), _as_declared
        ),
        **dict.fromkeys(("parenthesized_expression", "ternary_expression", "binary_expression"), _as_whole),
    }


def is_component(name: Node) -> bool:
    """Whether a JSX element's name is a value's, and not HTML's."""
    return name.type == "member_expression" or text_of(name)[:1].isupper()
