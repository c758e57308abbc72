"""The part of the walk that binds names and finds functions, classes and types."""

from functools import partial

from tree_sitter import Node

from kg.scan.languages.javascript.expressions import (
    FUNCTIONS,
    LOCAL,
    SUPER,
    bound_names,
    evaluate,
    first_argument,
    instance_of,
    key_of,
    unwrapped,
)
from kg.scan.languages.lexical import INSTANCE, UNWRAP, Binding, Meaning, Scope, Target, Walk, step
from kg.scan.syntax import Definition, Syntax, parts, text_of

_METHODS = {"method_definition", "method_signature", "abstract_method_signature"}
_FIELDS = {"field_definition", "public_field_definition", "property_signature"}
_OBJECT_NESTING = 3  # deeper object literals are data
# Each gives back a component that runs the function that it was given.
_FUNCTION_WRAPPERS = (b"memo", b"forwardRef", b"observer")


def _wrapping(value: Node) -> list[Node]:
    """The calls of `memo(forwardRef(() => ...))`, outermost first, and then the function. Else nothing."""
    layers = [value]
    while layers[-1].type == "call_expression" and (inner := first_argument(layers[-1])):
        callee = layers[-1].children[0]
        name = callee.child_by_field_name("property") or callee
        if not name.type.endswith("identifier") or name.text not in _FUNCTION_WRAPPERS:
            break
        layers.append(inner)
    return layers if layers[-1].type in FUNCTIONS else []


def _member(value: Node | None, scope: Scope, members: list[str]) -> Target | None:
    return step(evaluate(value, scope), *members)


def _typed_member(annotation: Node, scope: Scope, members: list[str]) -> Target | None:
    return step(instance_of(annotation, scope), *members)


def _whole(node: Node) -> Node:
    """A declaration with its `export` and its decorators."""
    parent = node.parent
    return parent if parent is not None and parent.type == "export_statement" else node


class Definitions(Walk):
    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax)
        # By qualified name: what is defined, namespaces and object literals included.
        self.forms: dict[str, str] = {}
        # Outline entries that hold a target.
        self.entries: dict[str, Binding] = {}
        self.bases: list[tuple[str, Node, Scope]] = []
        # Bindings with a declared type, which an assignment cannot change.
        self.typed: set[Binding | None] = set()

    def define(
        self, name: str, form: str, whole: Node, name_node: Node | None, body: Node | None = None
    ) -> None:
        if form != "type" or name not in self.forms:
            self.forms[name] = form
        self.definitions.append(Definition(name, form, whole, name_node, body))

    def declare(self, node: Node, scope: Scope) -> str | None:
        """Bind a declaration's name. Returns its qualified name, if it is a symbol."""
        name = text_of(node.child_by_field_name("name"))
        qualified = None if scope.prefix is None or not name else scope.prefix + name
        scope.bind(name, [LOCAL, qualified] if qualified else [])
        return qualified

    def bind_pattern(
        self, pattern: Node | None, holder: Node, scope: Scope, into: Scope, value: Node | None
    ) -> None:
        annotation = holder.child_by_field_name("type")
        for name, members in bound_names(pattern):
            meaning: Meaning = None
            if members is not None and annotation is not None:
                meaning = partial(_typed_member, annotation, scope, members)
            elif members is not None and not into.binds(name):
                meaning = partial(_member, value, scope, members)
            into.bind(name, meaning)
            if annotation is not None:
                self.typed.add(into.find(name))

    def variable(self, node: Node, declaration: Node, scope: Scope) -> None:
        pattern, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        into = scope
        while declaration.type == "variable_declaration" and not into.is_function and into.parent:
            into = into.parent
        if scope.prefix is not None and pattern is not None and pattern.type == "identifier":
            name = scope.prefix + text_of(pattern)
            whole = _whole(declaration) if declaration.named_child_count == 1 else node
            if self.define_value(name, value, whole, pattern, scope):
                into.bind(text_of(pattern), [LOCAL, name])
                self.visit([node.child_by_field_name("type")], scope)
                return
        self.bind_pattern(pattern, node, scope, into, value)
        self.enter(node, scope)

    def variables(self, node: Node, scope: Scope) -> None:
        for declarator in reversed(parts(node)):
            self.variable(declarator, node, scope)

    def define_value(
        self,
        name: str,
        value: Node | None,
        whole: Node,
        name_node: Node | None,
        scope: Scope,
        this: Meaning = None,
    ) -> bool:
        """Give a name to a function, class or object literal, and visit it. False for any other value."""
        if value is None:
            return False
        *wrappers, value = _wrapping(unwrapped(value)) or [unwrapped(value)]
        for call in wrappers:
            self.called(call.children[0], scope)
            self.visit(parts(call.child_by_field_name("arguments"))[1:], scope)
        if value.type in FUNCTIONS or value.type in _METHODS:
            self.define(
                name, "method" if this else "function", whole, name_node, value.child_by_field_name("body")
            )
            self.function(value, scope, name, this)
        elif value.type == "class":
            self.define(name, "class", whole, name_node)
            self.class_body(value, scope, name)
        elif value.type == "object" and name.count(".") < _OBJECT_NESTING:
            self.forms.setdefault(name, "object")
            for member in parts(value):
                self.property(member, f"{name}.", scope, [LOCAL, name])
        else:
            return False
        return True

    def property(self, node: Node, prefix: str, scope: Scope, this: Meaning) -> tuple[str, Meaning]:
        """One member of an object literal: its key, if it has a plain one, and its meaning."""
        key_node = node.child_by_field_name("key") or node.child_by_field_name("name") or node
        key = "" if node.type == "spread_element" else key_of(key_node)
        value = node.child_by_field_name("value") or node
        if key and self.define_value(prefix + key, value, node, key_node, scope, this):
            return key, [LOCAL, prefix + key]
        self.visit([node], scope)
        meaning = partial(evaluate, value, scope)
        if key and prefix and value.type.endswith(("identifier", "expression")):
            self.entries[f"value:{prefix}{key}"] = Binding(meaning)
        return key, meaning

    def function_declaration(self, node: Node, scope: Scope) -> None:
        if name := self.declare(node, scope):
            self.define(
                name,
                "function",
                _whole(node),
                node.child_by_field_name("name"),
                node.child_by_field_name("body"),
            )
        self.function(node, scope, name)

    def function(self, node: Node, scope: Scope, name: str | None = None, this: Meaning = None) -> None:
        inner = Scope(scope, is_function=True)
        if node.type != "arrow_function":
            inner.bind("this", this)
        if node.type in FUNCTIONS and (own := node.child_by_field_name("name")):
            inner.bind(text_of(own), [LOCAL, name] if name else None)
        self._bind_type_parameters(node, inner)
        listed = parts(node.child_by_field_name("parameters")) + node.children_by_field_name("parameter")
        for parameter in listed:
            self.bind_pattern(
                parameter.child_by_field_name("pattern") or parameter, parameter, inner, inner, None
            )
        if name and (returned := node.child_by_field_name("return_type")):
            key, result = f"result:{name}", partial(instance_of, returned, inner)
            self.entries[key] = Binding(None if key in self.entries else result)  # overloads may differ
        self.enter(node, inner)

    def _bind_type_parameters(self, node: Node, scope: Scope) -> None:
        for parameter in parts(node.child_by_field_name("type_parameters")):
            scope.bind(text_of(parameter.child_by_field_name("name")), None)

    def class_declaration(self, node: Node, scope: Scope) -> None:
        if name := self.declare(node, scope):
            form = "type" if node.type == "interface_declaration" else "class"
            self.define(name, form, _whole(node), node.child_by_field_name("name"))
        self.class_body(node, scope, name)

    def class_body(self, node: Node, scope: Scope, name: str | None = None) -> None:
        inner = Scope(scope)
        if node.type == "class" and (own := node.child_by_field_name("name")):
            inner.bind(text_of(own), [LOCAL, name] if name else None)
        self._bind_type_parameters(node, inner)
        inner.bind("this", [LOCAL, name, INSTANCE] if name else None)
        inner.bind("super", [LOCAL, name, SUPER] if name else None)
        body = node.child_by_field_name("body")
        if name is None:
            self.enter(node, inner)
            return
        self.visit((child for child in node.named_children if child != body), inner)
        self._heritage(node, name, inner)
        for member in parts(body):
            self._class_member(member, name, inner)

    def _heritage(self, node: Node, name: str, scope: Scope) -> None:
        pending = [child for child in parts(node) if child.type in ("class_heritage", "extends_type_clause")]
        inherited = 0
        while pending:
            clause = pending.pop(0)
            for base in parts(clause):
                if base.type in ("extends_clause", "implements_clause"):
                    pending.append(base)
                elif base.type != "type_arguments":
                    self.bases.append((name, base, scope))
                    if clause.type != "implements_clause":
                        self.entries[f"base:{name}:{inherited}"] = Binding(partial(evaluate, base, scope))
                        inherited += 1

    def _class_member(self, node: Node, owner: str, scope: Scope) -> None:
        name_node = node.child_by_field_name("name") or node.child_by_field_name("property")
        key = key_of(name_node)
        this = (
            [LOCAL, owner]
            if any(child.type == "static" for child in node.children)
            else [LOCAL, owner, INSTANCE]
        )
        value = node if node.type in _METHODS else node.child_by_field_name("value")
        is_code = value is not None and (value.type in FUNCTIONS or value.type in _METHODS)
        if key and is_code:
            self.define_value(f"{owner}.{key}", value, node, name_node, scope, this)
            if any(child.type == "get" for child in node.children):
                returned = node.child_by_field_name("return_type")
                self.entries[f"value:{owner}.{key}"] = Binding(partial(instance_of, returned, scope))
            if key == "constructor":
                self._parameter_properties(node, owner, scope)
            return
        if node.type in _METHODS:
            self.function(node, scope, None, this)
            return
        if key and node.type in _FIELDS:
            self._field(f"{owner}.{key}", node, value, scope)
        self.visit([node], scope)

    def _field(self, name: str, node: Node, value: Node | None, scope: Scope) -> None:
        if annotation := node.child_by_field_name("type"):
            binding = self.entries[f"value:{name}"] = Binding(partial(instance_of, annotation, scope))
            self.typed.add(binding)
        elif value is not None:
            self.entries[f"value:{name}"] = Binding(partial(evaluate, value, scope))

    def _parameter_properties(self, constructor: Node, owner: str, scope: Scope) -> None:
        for parameter in parts(constructor.child_by_field_name("parameters")):
            if any(child.type in ("accessibility_modifier", "readonly") for child in parameter.children):
                self._field(
                    f"{owner}.{text_of(parameter.child_by_field_name('pattern'))}", parameter, None, scope
                )

    def type_declaration(self, node: Node, scope: Scope) -> None:
        name_node = node.child_by_field_name("name")
        if scope.prefix is not None:
            self.define(scope.prefix + text_of(name_node), "type", _whole(node), name_node)
        if not scope.binds(text_of(name_node)):  # a value of the same name is what calls mean
            self.declare(node, scope)
        self.enter(node, scope)

    def namespace(self, node: Node, scope: Scope) -> None:
        name_node, prefix = node.child_by_field_name("name"), None
        if scope.prefix is not None and name_node is not None and name_node.type != "string":
            prefix = scope.prefix
            for part in text_of(name_node).split("."):
                if prefix == scope.prefix:
                    scope.bind(part.strip(), [LOCAL, prefix + part.strip()])
                self.forms.setdefault(prefix + part.strip(), "object")
                prefix += f"{part.strip()}."
        self.visit(parts(node.child_by_field_name("body")), Scope(scope, prefix, is_function=True))

    def loop_or_catch(self, node: Node, scope: Scope) -> None:
        inner = Scope(scope)
        is_over_values = text_of(node.child_by_field_name("operator")) == "of"
        source = node.child_by_field_name("right") if is_over_values else None
        for name, members in bound_names(
            node.child_by_field_name("left") or node.child_by_field_name("parameter")
        ):
            inner.bind(name, None if members is None else partial(_member, source, scope, [UNWRAP, *members]))
        self.enter(node, inner)
