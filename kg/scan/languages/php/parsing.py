"""One PHP file: its definitions, and each name that it uses, made absolute."""

from typing import Any, NamedTuple

from tree_sitter import Node

from kg.scan.reader import Parsed
from kg.scan.syntax import Definition, Grammar, Syntax, line_of, symbols, text_of

_PHP = Grammar("tree_sitter_php", "language_php")
_CLASSES = {
    "class_declaration": "class",
    "trait_declaration": "class",
    "enum_declaration": "class",
    "interface_declaration": "type",
}
_NAMES = ("name", "qualified_name", "relative_name")
_INCLUDES = ("include_expression", "include_once_expression", "require_expression", "require_once_expression")
_NOT_CLASSES = frozenset(
    {"self", "static", "parent", "mixed", "never", "object", "iterable", "null", "false", "true"}
)
_FIRST_CHILD_IS_CLASS = (
    "named_type",
    "attribute",
    "class_constant_access_expression",
    "scoped_property_access_expression",
)

# Starts an include's path when that is anchored at the file's own folder.
OWN_FOLDER = "\0"


class _Scope(NamedTuple):
    symbol: str = ""  # what the code here counts as
    owner: str = ""  # the absolute name of the class that `$this` is; "" in an anonymous one
    types: dict[str, str] | None = None  # each variable's class; "" if it has none, or several


def grammar(path: str) -> Grammar:
    return _PHP


def parse(path: str, text: str) -> Parsed:
    syntax = Syntax(_PHP, text)
    file = _File()
    file.read(syntax.root)
    declares = [f"php:{key}" for key in file.outline if key.startswith(("class ", "function "))]
    return Parsed(
        symbols(syntax, file.definitions), file.outline, file.references(), declares, syntax.problem()
    )


class _File:
    def __init__(self) -> None:
        self.definitions: list[Definition] = []
        self.outline: dict[str, Any] = {}
        self._references: list[list[Any]] = []  # kind, symbol, line, then what the kind needs
        self._on_variables: list[tuple[_Scope, int, str, str]] = []
        self._namespace = ""
        self._imported: dict[tuple[str, str], str] = {}

    def read(self, root: Node) -> None:
        pending = [(root, _Scope(types={}))]
        while pending:
            node, scope = pending.pop()
            if visit := _VISITORS.get(node.type):
                scope = visit(self, node, scope) or scope
            pending += [(child, scope) for child in reversed(node.named_children)]

    def references(self) -> list[list[Any]]:
        """A call on a variable is settled last, when all that is assigned to the variable is known."""
        return self._references + [
            ["method", scope.symbol, line, (scope.types or {}).get(variable, ""), "", method]
            for scope, line, variable, method in self._on_variables
        ]

    def _note(self, kind: str, node: Node, scope: _Scope, *rest: Any) -> None:
        self._references.append([kind, scope.symbol, line_of(node), *rest])

    def _within(self, name: str) -> str:
        return f"{self._namespace}\\{name}" if self._namespace else name

    def _absolute(self, node: Node | None, scope: _Scope) -> str:
        name = text_of(node) if node is not None and node.type in (*_NAMES, "relative_scope") else ""
        first, slash, rest = name.partition("\\")
        if name.lower() in ("self", "static"):
            return scope.owner
        if not first or name.lower() in _NOT_CLASSES:
            return rest
        if first.lower() == "namespace":
            return self._within(rest)
        imported = self._imported.get(("class", first.lower()))
        return imported + slash + rest if imported else self._within(name)

    def _class_of(self, type_node: Node | None, scope: _Scope) -> str:
        """The one class that a declared type allows, null aside."""
        if type_node is None:
            return ""
        parts = [type_node] if type_node.type == "named_type" else type_node.named_children
        parts = [part for part in parts if text_of(part).lower() != "null"]
        return (
            self._absolute(parts[0].named_child(0), scope)
            if len(parts) == 1 and parts[0].named_children
            else ""
        )

    def namespace(self, node: Node, scope: _Scope) -> None:
        self._namespace, self._imported = text_of(node.child_by_field_name("name")), {}

    def use(self, node: Node, scope: _Scope) -> None:
        group = node.child_by_field_name("body")
        prefix = "".join(f"{text_of(c)}\\" for c in node.named_children if c.type == "namespace_name")
        for clause in (group or node).named_children:
            if clause.type == "namespace_use_clause":
                kind = text_of(clause.child_by_field_name("type") or node.child_by_field_name("type")).lower()
                name = (prefix + text_of(clause.named_child(0))).lstrip("\\")
                alias = text_of(clause.child_by_field_name("alias")) or name.rpartition("\\")[2]
                self._imported[kind or "class", alias.lower()] = name
                self._note("use", clause, scope, kind or "class", name)

    def named_class(self, node: Node, scope: _Scope) -> _Scope:
        name_node = node.child_by_field_name("name")
        name = text_of(name_node)
        self.definitions.append(Definition(name, _CLASSES[node.type], node, name_node, None))
        inner = _Scope(name, self._within(name))
        self.outline[f"class {inner.owner.lower()}"] = name
        body = node.child_by_field_name("body")
        bases: dict[str, list[str]] = {"use_declaration": [], "base_clause": [], "class_interface_clause": []}
        for clause in (*node.named_children, *(body.named_children if body else ())):
            for base in clause.named_children if clause.type in bases else ():
                if absolute := self._absolute(base, inner):
                    bases[clause.type].append(absolute)
                    self._note("base", base, inner, absolute)
        self.outline[f"bases {inner.owner.lower()}"] = [base for group in bases.values() for base in group]
        self.outline[f"parent {inner.owner.lower()}"] = bases["base_clause"][:1]
        return inner

    def anonymous_class(self, node: Node, scope: _Scope) -> _Scope:
        return _Scope(scope.symbol)

    def function(self, node: Node, scope: _Scope) -> _Scope:
        name_node = node.child_by_field_name("name")
        name, body = text_of(name_node), node.child_by_field_name("body")
        if node.type == "method_declaration" and scope.owner:
            qualified = f"{scope.symbol}.{name}"
            self.definitions.append(Definition(qualified, "method", node, name_node, body))
            self.outline[f"method {scope.owner}::{name}".lower()] = qualified
            return _Scope(qualified, scope.owner, {})
        if node.type == "function_definition":  # global even when it is nested
            self.definitions.append(Definition(name, "function", node, name_node, body))
            self.outline[f"function {self._within(name).lower()}"] = name
            return _Scope(name, "", {})
        return scope._replace(types={})

    def parameter(self, node: Node, scope: _Scope) -> None:
        declared = self._class_of(node.child_by_field_name("type"), scope)
        variable = text_of(node.child_by_field_name("name"))
        self._bind(scope, variable, "" if node.type == "variadic_parameter" else declared)
        if node.type == "property_promotion_parameter" and declared:
            self.outline[f"property {scope.owner.lower()}::{variable[1:]}"] = declared

    def property(self, node: Node, scope: _Scope) -> None:
        if declared := self._class_of(node.child_by_field_name("type"), scope):
            for element in (child for child in node.named_children if child.type == "property_element"):
                name = text_of(element.child_by_field_name("name"))[1:]
                self.outline[f"property {scope.owner.lower()}::{name}"] = declared

    def assignment(self, node: Node, scope: _Scope) -> None:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if left is not None and left.type == "variable_name":
            self._bind(scope, text_of(left), self._created(right, scope))
        elif left is not None and left.type == "list_literal":
            self._forget(left.named_children, scope)

    def loop(self, node: Node, scope: _Scope) -> None:
        self._forget([c for c in node.named_children[1:] if c != node.child_by_field_name("body")], scope)

    def _forget(self, targets: list[Node], scope: _Scope) -> None:
        while targets:
            if (target := targets.pop()).type == "variable_name":
                self._bind(scope, text_of(target), "")
            targets += target.named_children

    @staticmethod
    def _bind(scope: _Scope, variable: str, class_name: str) -> None:
        if scope.types is not None and scope.types.setdefault(variable, class_name) != class_name:
            scope.types[variable] = ""

    def _created(self, node: Node | None, scope: _Scope) -> str:
        if node is not None and node.type == "parenthesized_expression":
            node = node.named_child(0)
        is_new = node is not None and node.type == "object_creation_expression"
        return self._absolute(node.named_child(0), scope) if node and is_new else ""

    def class_name(self, node: Node, scope: _Scope) -> None:
        if node.type == "binary_expression":
            is_test = text_of(node.child_by_field_name("operator")).lower() == "instanceof"
            named = [node.child_by_field_name("right")] if is_test else []
        else:
            named = [*node.named_children[: 1 if node.type in _FIRST_CHILD_IS_CLASS else None]]
        for name in filter(None, (self._absolute(child, scope) for child in named)):
            self._note("class", node, scope, name)

    def new(self, node: Node, scope: _Scope) -> None:
        if node.named_children and node.named_children[0].type != "anonymous_class":
            self._note("new", node, scope, self._created(node, scope))

    def function_call(self, node: Node, scope: _Scope) -> None:
        callee = node.child_by_field_name("function")
        name = text_of(callee) if callee is not None and callee.type in _NAMES else ""
        if not name or "\\" in name:
            candidates = [self._absolute(callee, scope)]
        elif imported := self._imported.get(("function", name.lower())):
            candidates = [imported]
        else:
            candidates = [self._within(name), name]
        self._note("function", node, scope, candidates)

    def static_call(self, node: Node, scope: _Scope) -> None:
        receiver = node.child_by_field_name("scope")
        if (
            receiver is not None
            and receiver.type == "relative_scope"
            and text_of(receiver).lower() == "parent"
        ):
            self._note("parent", node, scope, scope.owner, _method_name(node))
        else:
            self._note("static", node, scope, self._absolute(receiver, scope), _method_name(node))

    def method_call(self, node: Node, scope: _Scope) -> None:
        receiver, method = node.child_by_field_name("object"), _method_name(node)
        place = node.child_by_field_name("name") or node
        if receiver is None:
            return
        if _is_this(receiver):
            self._note("method", place, scope, scope.owner, "", method)
        elif receiver.type == "variable_name":
            self._on_variables.append((scope, line_of(place), text_of(receiver), method))
        elif receiver.type.endswith("member_access_expression") and _is_this(receiver.named_children[0]):
            self._note("method", place, scope, scope.owner, _method_name(receiver) or "?", method)
        else:
            self._note("method", place, scope, self._created(receiver, scope), "", method)

    def include(self, node: Node, scope: _Scope) -> None:
        self._note("include", node, scope, _path(node.named_child(0)))


def _is_this(node: Node) -> bool:
    return node.type == "variable_name" and text_of(node) == "$this"


def _method_name(call: Node) -> str:
    name = call.child_by_field_name("name")
    return text_of(name) if name is not None and name.type == "name" else ""


def _path(node: Node | None, depth: int = 0) -> str | None:
    """The value of a constant path expression, such as `dirname(__DIR__) . '/boot.php'`."""
    if node is None or depth > 20:
        return None
    parts = node.named_children
    if node.type in ("parenthesized_expression", "argument"):
        return _path(node.named_child(0), depth + 1)
    if node.type in ("string", "encapsed_string"):
        return text_of(node)[1:-1] if all(part.type == "string_content" for part in parts) else None
    if node.type == "name":
        known = {"__DIR__": OWN_FOLDER, "__FILE__": f"{OWN_FOLDER}/_", "DIRECTORY_SEPARATOR": "/"}
        return known.get(text_of(node).upper())
    if node.type == "binary_expression" and text_of(node.child_by_field_name("operator")) == ".":
        left, right = _path(parts[0], depth + 1), _path(parts[-1], depth + 1)
        return None if left is None or right is None else left + right
    if node.type == "function_call_expression" and text_of(parts[0]).lstrip("\\").lower() == "dirname":
        inner, levels = _path(parts[-1].named_child(0), depth + 1), "1"
        if parts[-1].named_child_count > 1:
            levels = text_of(parts[-1].named_children[1])
        return inner + "/.." * int(levels) if inner and levels in list("123456789") else None
    return None


_VISITORS: dict[str, Any] = {
    "namespace_definition": _File.namespace,
    "namespace_use_declaration": _File.use,
    "anonymous_class": _File.anonymous_class,
    "property_declaration": _File.property,
    "foreach_statement": _File.loop,
    "object_creation_expression": _File.new,
    "function_call_expression": _File.function_call,
    "scoped_call_expression": _File.static_call,
    **dict.fromkeys(_CLASSES, _File.named_class),
    **dict.fromkeys(("function_definition", "method_declaration"), _File.function),
    **dict.fromkeys(
        ("simple_parameter", "variadic_parameter", "property_promotion_parameter", "catch_clause"),
        _File.parameter,
    ),
    **dict.fromkeys(
        ("assignment_expression", "reference_assignment_expression", "augmented_assignment_expression"),
        _File.assignment,
    ),
    **dict.fromkeys(("member_call_expression", "nullsafe_member_call_expression"), _File.method_call),
    **dict.fromkeys(
        (
            *_FIRST_CHILD_IS_CLASS,
            "binary_expression",
            "base_clause",
            "class_interface_clause",
            "use_declaration",
        ),
        _File.class_name,
    ),
    **dict.fromkeys(_INCLUDES, _File.include),
}
