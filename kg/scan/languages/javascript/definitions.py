"""The part of the walk that finds symbols: functions, classes, types, variables and their members."""

from functools import partial

from tree_sitter import Node

from kg.scan.languages.inference.terms import THIS, UNKNOWN, Op, Term, class_variable
from kg.scan.languages.inference.walk import UNLISTED, Meaning, Scope
from kg.scan.languages.javascript.expressions import type_options
from kg.scan.languages.javascript.narrowing import Narrowing
from kg.scan.languages.javascript.nodes import (
    CASTS,
    FUNCTIONS,
    METHODS,
    arguments_of,
    callee_of,
    first_argument,
    has_token,
    is_required,
    key_node,
    key_of,
    last_name,
    pattern_of,
    pattern_parts,
    unwrapped,
)
from kg.scan.syntax import Definition, Syntax, parts, text_of

_FIELDS = {"field_definition", "public_field_definition", "property_signature"}
_UNNAMED = {"call_signature", "construct_signature", "index_signature"}
_NAMES = ("identifier", "shorthand_property_identifier", "member_expression")
# Deeper object literals, and the values in longer ones, are data.
_OBJECT_NESTING = 3
_MOST_PROPERTIES = 200


def whole_of(node: Node) -> Node:
    """A declaration with its `export` and its decorators."""
    parent = node.parent
    return parent if parent is not None and parent.type == "export_statement" else node


def _declared_type(value: Node) -> Node | None:
    """The type that is written around an expression: its variable's, or that of a cast."""
    parent = value.parent
    while parent is not None and parent.type in CASTS:
        if len(inner := parts(parent)) > 1:
            return inner[1]
        parent = parent.parent
    return parent and parent.child_by_field_name("type")


class Definitions(Narrowing):
    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax)
        self._overloaded: set[str] = set()

    def declare(self, node: Node, scope: Scope, local: Meaning = UNKNOWN) -> str | None:
        """Bind a declaration's name. Returns its qualified name, if it is a symbol."""
        name = text_of(node.child_by_field_name("name"))
        qualified = None if scope.prefix is None or not name else scope.prefix + name
        self.pass_over(node.child_by_field_name("name"))
        scope.bind(name, self.local(qualified) or local)
        return qualified

    def this_of(self, owner: str, variables: int = 0) -> Term:
        own = [self.terms.add(Op.VARIABLE, class_variable(index), UNKNOWN) for index in range(variables)]
        return self.terms.add(Op.VARIABLE, THIS, self.terms.of(Op.INSTANCE, self.local(owner), *own))

    def hold(self, name: str, meaning: Meaning, is_fixed: bool) -> None:
        """Say what a variable or a field holds."""
        self.record(f"value:{name}", meaning)
        if is_fixed:
            self.fixed.update(self.entries[f"value:{name}"][-1:])

    def variables(self, node: Node, scope: Scope) -> None:
        into = scope
        while node.type == "variable_declaration" and into.parent and into.prefix is None:
            if into.function != into.parent.function:
                break
            into = into.parent
        for declarator in reversed(parts(node)):
            whole = whole_of(node) if node.named_child_count == 1 else declarator
            self._variable(declarator, whole, scope, into)

    def _variable(self, node: Node, whole: Node, scope: Scope, into: Scope) -> None:
        pattern, annotation, value = map(node.child_by_field_name, ("name", "type", "value"))
        meaning = self.initial(annotation, value, scope)
        is_fixed = annotation is not None or (self.is_typed and value is not None)
        if is_required(value) and annotation is None:
            for name_node, members, is_name, _ in pattern_parts(pattern):
                self.pass_over(name_node, value)
                if is_name:
                    into.bind(text_of(name_node), partial(self.reached, meaning, members))
        elif scope.prefix is None:
            self.bind_pattern(pattern, meaning, into, is_fixed)
        else:
            is_plain = pattern is not None and pattern.type == "identifier"
            for name_node, held in self.destructure(pattern, meaning, scope):
                name = scope.prefix + text_of(name_node)
                into.bind(text_of(name_node), self.local(name))
                if is_plain and self.define_value(name, value, whole, name_node, scope):
                    self.visit([annotation], scope)
                    return
                self.define_variable(name, held, whole if is_plain else name_node, name_node, is_fixed)
                self.note_wrapped(name, value, scope)
                if is_plain and value is not None and unwrapped(value).type == "identifier":
                    self.hold(name, partial(self.named_code, unwrapped(value), scope), is_fixed)
        self.enter(node, scope)

    def initial(self, annotation: Node | None, value: Node | None, scope: Scope) -> Meaning:
        if annotation is not None:
            return partial(self.annotated, annotation, scope)
        return partial(self.value, value, scope) if value is not None else self.terms.add(Op.NOTHING)

    def define_variable(
        self, name: str, held: Meaning, whole: Node, name_node: Node | None, is_fixed: bool
    ) -> None:
        self.define(name, "variable", whole, name_node)
        self.hold(name, held, is_fixed)

    def note_wrapped(self, name: str, value: Node | None, scope: Scope) -> None:
        """Whoever renders `guard(Basket)` or `styled(Basket)(...)` uses `Basket`."""
        pending = [unwrapped(value)] if value else []
        for node in pending:
            if node.type == "call_expression":
                pending += filter(None, (callee_of(node), first_argument(node)))
            elif last_name(node)[:1].isupper() and node.parent and node.parent.type == "arguments":
                self.record(f"wraps:{name}", partial(self.value, node, scope))

    def _wrapping(self, value: Node) -> list[Node]:
        """The calls of `memo(forwardRef(() => ...))`, outermost first, then the function. Else nothing."""
        layers = [value]
        while layers[-1].type == "call_expression" and (inner := first_argument(layers[-1])):
            if not self.wiring.table.rows("call", "untyped", last_name(callee_of(layers[-1])), "same"):
                break
            layers.append(inner)
        return layers if layers[-1].type in FUNCTIONS else []

    def define_value(
        self,
        name: str,
        value: Node | None,
        whole: Node,
        name_node: Node | None,
        scope: Scope,
        this: Term = UNKNOWN,
    ) -> bool:
        """Give a name to a function, class or object literal, and visit it. False for any other value."""
        if value is None:
            return False
        written = value
        *wrappers, value = self._wrapping(unwrapped(value)) or [unwrapped(value)]
        if value.type in FUNCTIONS or value.type in METHODS:
            self._define_function(name, value, whole, name_node, scope, this)
        elif value.type == "class":
            self.define(name, "class", whole, name_node)
            self.class_body(value, scope, name)
        elif value.type == "object" and name.count(".") < _OBJECT_NESTING:
            self._define_object(name, value, whole, name_node, scope)
        else:
            return False
        for call in wrappers:
            self.called(callee_of(call), scope)
            self.visit(
                [callee_of(call), call.child_by_field_name("type_arguments"), *arguments_of(call)[1:]], scope
            )
        while written.type in CASTS and (inner := parts(written)):
            self.visit(inner[1:], scope)
            written = inner[0]
        return True

    def called(self, callee: Node | None, scope: Scope) -> None:
        if callee is not None:
            self.pass_over(callee, unwrapped(callee))
            self.calls(unwrapped(callee), partial(self.callee, unwrapped(callee), scope))

    def _define_function(
        self, name: str, node: Node, whole: Node, name_node: Node | None, scope: Scope, this: Term
    ) -> None:
        body = node.child_by_field_name("body")
        self.define(name, "method" if this else "function", whole, name_node, body)
        self.function(node, scope, name, this)
        if node.type in METHODS and has_token(node, "get", "set"):
            self.hold(name, partial(self.result, node) if has_token(node, "get") else UNKNOWN, True)
        elif node.type in FUNCTIONS and (declared := _declared_type(node)):
            self.record(f"bases:{name}", partial(self.annotated, declared, scope))
            self.record(f"signature:{name}", partial(self.value, node, scope))
        elif body is None or name not in self._overloaded:  # an implementation is hidden by its overloads
            self.record(f"signature:{name}", partial(self.signature, node))
        if body is None:
            self._overloaded.add(name)

    def _define_object(
        self, name: str, node: Node, whole: Node, name_node: Node | None, scope: Scope
    ) -> None:
        declared, members = _declared_type(node), parts(node)
        owner = name.rpartition(".")[0]
        if whole.type == "pair" and (self.forms.get(owner) != "variable" or f"bases:{owner}" in self.entries):
            self.forms.setdefault(name, UNLISTED)
        elif whole.type != "assignment_expression" or name not in self.forms:
            self.define(name, "field" if whole.type == "pair" else "variable", whole, name_node, node)
        if declared:
            self.record(f"bases:{name}", partial(self.annotated, declared, scope))
        has_fields = self.forms[name] == "variable" and not declared and len(members) <= _MOST_PROPERTIES
        for member in members:
            if member.type == "spread_element":
                self.record(f"bases:{name}", partial(self.held, member.named_children[-1], scope))
            key, key_at = self.property(member, f"{name}.", scope, self.local(name)), key_node(member)
            value, qualified = member.child_by_field_name("value") or member, f"{name}.{key}"
            if not key or qualified in self.forms:
                continue
            if has_fields:
                self.define(qualified, "field", member, key_at if key_at != member else None)
            elif value.type in _NAMES or (value.type.endswith("expression") and not declared):
                self.forms[qualified] = UNLISTED
            else:
                continue
            self.hold(qualified, partial(self.value, value, scope), True)
        self.object_keys(node, scope)

    def object_keys(self, node: Node, scope: Scope) -> None:
        """Each key of a literal writes the member of the type that is expected there."""
        for member in parts(node)[:_MOST_PROPERTIES]:
            if member.type != "spread_element" and (key := key_of(key_node(member))):
                self.mentions(
                    key_node(member), partial(self._expected_member, node, key, scope), is_quiet=True
                )

    def _expected_member(self, node: Node, key: str, scope: Scope) -> Term:
        return self.terms.member(self.expected(node, scope), key)

    def property(self, node: Node, prefix: str, scope: Scope, this: Term) -> str:
        """Visit one member of an object literal. Returns its key, if it has a plain one."""
        key = "" if node.type == "spread_element" else key_of(key_node(node))
        value = node.child_by_field_name("value") or node
        if not key or not self.define_value(prefix + key, value, node, key_node(node), scope, this):
            self.visit([node], scope)
        return key

    def function_declaration(self, node: Node, scope: Scope) -> None:
        if name := self.declare(node, scope, partial(self.signature, node)):
            self._define_function(
                name, node, whole_of(node), node.child_by_field_name("name"), scope, UNKNOWN
            )
        else:
            self.function(node, scope)

    def class_declaration(self, node: Node, scope: Scope) -> None:
        is_interface = node.type == "interface_declaration"
        shape = partial(self.annotated, node.child_by_field_name("body"), scope)
        if name := self.declare(
            node, scope, shape if is_interface else self.terms.signature("", (), UNKNOWN, ())
        ):
            self.define(
                name, "type" if is_interface else "class", whole_of(node), node.child_by_field_name("name")
            )
        self.class_body(node, scope, name)

    def class_body(self, node: Node, scope: Scope, name: str | None = None) -> None:
        inner, body = Scope(scope), node.child_by_field_name("body")
        if node.type == "class" and (own := node.child_by_field_name("name")):
            self.pass_over(own)
            inner.bind(text_of(own), self.local(name))
        variables = self.bind_type_parameters(node, inner, None if name else "a local class")
        bases = self._heritage(node, name, inner)
        inner.bind("super", bases[0] if bases else UNKNOWN)
        self.visit((child for child in node.named_children if child != body), inner)
        if name is None:
            this = bases[0] if bases else UNKNOWN  # its own members are no symbols
            inner.bind("this", this)
            for member in parts(body):
                if member.type in METHODS:
                    self.function(member, inner, None, this)
                else:
                    self.visit([member], inner)
            return
        inner.bind("this", self.this_of(name, len(variables)))
        decorators: list[Node] = []  # in TypeScript, those of a method stand before it
        for member in parts(body):
            self._member_of(name, member, inner, len(variables))
            if member.type in METHODS and (key := key_of(key_node(member))):
                self.outlying += [Definition(f"{name}.{key}", "method", one) for one in decorators]
            decorators = [*decorators, member] if member.type == "decorator" else []

    def _heritage(self, node: Node, name: str | None, scope: Scope) -> list[Meaning]:
        """Returns what it extends."""
        clauses = [child for child in parts(node) if child.type in ("class_heritage", "extends_type_clause")]
        extended: list[Meaning] = []
        for clause in clauses:
            for base in parts(clause):
                if base.type in ("extends_clause", "implements_clause"):
                    clauses.append(base)
                elif base.type != "type_arguments":
                    if name:
                        self.pass_over(base, base.child_by_field_name("name"))
                        self.inherits(
                            name, base.child_by_field_name("name") or base, partial(self.value, base, scope)
                        )
                    if clause.type != "implements_clause":
                        extended.append(partial(self._base, base, clause, scope))
        for meaning in extended if name else ():
            self.record(f"bases:{name}", meaning)
        return extended

    def _base(self, base: Node, clause: Node, scope: Scope) -> Term:
        if clause.type == "extends_type_clause":
            return self.annotated(base, scope)
        if base.type == "call_expression":  # a mixin adds to the class that it is given
            base = first_argument(base) or base
        return self.terms.of(Op.INSTANCE, self.held(base, scope), *self.type_arguments(clause, scope))

    def _member_of(self, owner: str, node: Node, scope: Scope, variables: int) -> None:
        name_node = key_node(node)
        key = "" if node.type in _UNNAMED else key_of(name_node)
        name = f"{owner}.{key}"
        this = self.local(owner) if has_token(node, "static") else self.this_of(owner, variables)
        value = node if node.type in METHODS else node.child_by_field_name("value")
        if key and value is not None and (value.type in FUNCTIONS or value.type in METHODS):
            self.define_value(name, value, node, name_node, scope, this)
            if value != node:
                self.visit((child for child in parts(node) if child != value), scope)
            if key == "constructor":
                self._constructor(node, owner, variables)
            return
        if node.type in METHODS:
            self.function(node, scope, None, this)
            return
        if key and node.type in _FIELDS:
            self._field(name, node, name_node, scope)
        elif node.type in _UNNAMED:
            self.record(f"bases:{owner}", partial(self.unnamed_member, node, scope))
        self.visit([node], scope)

    def _field(self, name: str, node: Node, name_node: Node, scope: Scope) -> None:
        annotation, value = node.child_by_field_name("type"), node.child_by_field_name("value")
        self.define(name, "field", node, name_node)
        is_fixed = annotation is not None or (self.is_typed and value is not None)
        self.hold(name, self.initial(annotation, value, scope), is_fixed)

    def _constructor(self, node: Node, owner: str, variables: int) -> None:
        if node.child_by_field_name("body") is None or f"{owner}.constructor" not in self._overloaded:
            self.record(f"signature:{owner}", partial(self._construction, node, owner, variables))
        for parameter in self.listed(node):
            if has_token(parameter, "accessibility_modifier", "readonly", "override_modifier"):
                name_node = pattern_of(parameter)
                self._field(
                    f"{owner}.{text_of(name_node)}", parameter, name_node, self.functions[node.id].scope
                )

    def _construction(self, node: Node, owner: str, variables: int) -> Term:
        """A constructor's signature, which infers the class's own type variables."""
        _, sorts, signature = self.terms.rows[self.signature(node)]
        made = self.terms.rows[self.this_of(owner, variables)].parts[0]
        return self.terms.signature(sorts, signature[2:], made, self.terms.rows[made].parts[1:])

    def type_alias(self, node: Node, scope: Scope) -> None:
        inner, value = Scope(scope), node.child_by_field_name("value")
        name = self._type_name(node, scope, partial(self.annotated, value, inner))
        variables = self.bind_type_parameters(node, inner, None if name else "a local type")
        options = type_options(value)
        if name is None:
            self.enter(node, inner)
            return
        self.visit([node.child_by_field_name("type_parameters")], inner)
        others = [option for option in options if option.type != "object_type"]
        if len(others) < len(options):
            for member in (
                member for option in options if option.type == "object_type" for member in parts(option)
            ):
                self._alias_member(name, member, inner, len(variables))
            for option in others:
                self.record(f"bases:{name}", partial(self.annotated, option, inner))
        else:
            # An alias that may name itself is followed only as far as it is needed.
            is_plain = value is not None and value.type in (
                "type_identifier",
                "nested_type_identifier",
                "predefined_type",
            )
            self.record(f"{'alias' if is_plain else 'bases'}:{name}", partial(self.annotated, value, inner))
        self.visit(others, inner)

    def _alias_member(self, owner: str, node: Node, scope: Scope, variables: int) -> None:
        if node.type in METHODS and (key := key_of(key_node(node))):
            self.define(f"{owner}.{key}", "field", node, key_node(node))
            self.function(node, scope)
            self.hold(f"{owner}.{key}", partial(self.signature, node), True)
        else:
            self._member_of(owner, node, scope, variables)

    def _type_name(self, node: Node, scope: Scope, local: Meaning) -> str | None:
        name_node = node.child_by_field_name("name")
        self.pass_over(name_node)
        if not scope.binds(text_of(name_node)):  # a value of the same name is what calls mean
            self.declare(node, scope, local)
        if scope.prefix is None:
            return None
        self.define(scope.prefix + text_of(name_node), "type", whole_of(node), name_node)
        return scope.prefix + text_of(name_node)

    def enumeration(self, node: Node, scope: Scope) -> None:
        name = self._type_name(node, scope, self.terms.add(Op.LIBRARY, ""))
        for member in parts(node.child_by_field_name("body")):
            if name and (key := key_of(key_node(member))):
                self.define(f"{name}.{key}", "field", member, key_node(member))
                self.hold(f"{name}.{key}", self.terms.add(Op.LIBRARY, ""), True)
            self.visit([member.child_by_field_name("value")], scope)

    def namespace(self, node: Node, scope: Scope) -> None:
        name_node, prefix = node.child_by_field_name("name"), None
        if scope.prefix is not None and name_node is not None and name_node.type != "string":
            prefix = scope.prefix
            for part in text_of(name_node).split("."):
                if prefix == scope.prefix:
                    scope.bind(part.strip(), self.local(prefix + part.strip()))
                self.forms.setdefault(prefix + part.strip(), UNLISTED)
                prefix += f"{part.strip()}."
        self.visit(parts(node.child_by_field_name("body")), Scope(scope, prefix))
