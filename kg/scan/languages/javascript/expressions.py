"""What an expression, a type or a pattern stands for, as far as its own file tells."""

from collections.abc import Iterator

from tree_sitter import Node

from kg.scan.languages.lexical import INSTANCE, MAX_STEPS, RESULT, UNWRAP, WRAP, Scope, Target, step
from kg.scan.syntax import parts, text_of

# Where a target starts: at a definition of this file, a module's specifier, or a name bound nowhere.
LOCAL, IMPORT, GLOBAL = "local", "import", "global"
SUPER = "<super>"

FUNCTIONS = {"function_expression", "generator_function", "arrow_function"}
_NAMES = {"identifier", "type_identifier", "shorthand_property_identifier", "this", "super"}
_MEMBERS = {"member_expression", "nested_identifier", "nested_type_identifier"}
_WRAPPERS = {"parenthesized_expression", "non_null_expression", "satisfies_expression", "as_expression"}
_LITERALS = {"string", "template_string", "array", "regex", "number", "tuple_type"}
_BUILT_IN: Target = [GLOBAL, "Object"]
# What compilers wrap around `require` for a default or namespace import.
_INTEROP = {"__importDefault", "__importStar", "__toESM", "_interopRequireDefault", "_interopRequireWildcard"}


def string_of(node: Node | None) -> str | None:
    if node is None or node.type not in ("string", "template_string"):
        return None
    if any(child.type == "template_substitution" for child in node.named_children):
        return None
    return text_of(node)[1:-1]


def key_of(node: Node | None) -> str:
    """The name of a property or an export, or "" if it is computed or could not be part of a name."""
    name = string_of(node) or text_of(node)
    return name if name.replace("$", "_").replace("-", "_").lstrip("#").isidentifier() else ""


def unwrapped(node: Node) -> Node:
    while node.type in _WRAPPERS and (inner := parts(node)):
        node = inner[0]
    return node


def is_import(call: Node) -> bool:
    callee = call.child_by_field_name("function")
    if callee is None:
        return False
    return callee.type == "import" or (callee.type == "identifier" and callee.text == b"require")


def first_argument(call: Node) -> Node | None:
    return next(iter(parts(call.child_by_field_name("arguments"))), None)


def evaluate(node: Node | None, scope: Scope, depth: int = 0) -> Target | None:
    if node is None or depth > MAX_STEPS:
        return None
    kind = node.type
    if kind in _NAMES:
        name = text_of(node)
        if binding := scope.find(name):
            return binding.target()
        return None if kind in ("this", "super") else [GLOBAL, name]
    if kind in _LITERALS or kind in FUNCTIONS:
        return _BUILT_IN if kind in _LITERALS else []
    inner = parts(node)
    if not inner:
        return None
    if kind in _MEMBERS:
        return step(evaluate(inner[0], scope, depth + 1), text_of(inner[-1]))
    if kind == "call_expression":
        return _result(node, scope, depth + 1)
    if kind in ("new_expression", "subscript_expression"):
        return step(evaluate(inner[0], scope, depth + 1), INSTANCE if kind == "new_expression" else UNWRAP)
    if kind == "as_expression" and len(inner) > 1:
        return instance_of(inner[1], scope)
    if kind in _WRAPPERS or kind in ("await_expression", "generic_type", "instantiation_expression"):
        return evaluate(inner[0], scope, depth + 1)
    if kind in ("sequence_expression", "assignment_expression"):
        return evaluate(inner[-1], scope, depth + 1)
    return None


def _result(call: Node, scope: Scope, depth: int) -> Target | None:
    if is_import(call):
        specifier = string_of(first_argument(call))
        return [IMPORT, specifier] if specifier else None
    callee = call.child_by_field_name("function")
    if callee is not None and callee.type == "identifier" and text_of(callee) in _INTEROP:
        return evaluate(first_argument(call), scope, depth)
    return step(evaluate(callee, scope, depth), RESULT)


def instance_of(annotation: Node | None, scope: Scope) -> Target | None:
    """A value of the annotated type. `null` and `undefined` in a union change nothing."""
    pending, types = [annotation] if annotation else [], []
    while pending:
        node = pending.pop()
        if node.type in ("type_annotation", "union_type", "parenthesized_type", "readonly_type"):
            pending += parts(node)
        elif node.type != "literal_type":
            types.append(node)
    if len(types) != 1:
        return None
    if types[0].type == "array_type":
        return step(instance_of(types[0].children[0], scope), WRAP) or _BUILT_IN
    if types[0].type == "this_type":
        return binding.target() if (binding := scope.find("this")) else None
    if types[0].type == "predefined_type":
        return _BUILT_IN if types[0].text in (b"string", b"number", b"boolean") else None
    return step(evaluate(types[0], scope), INSTANCE)


def bound_names(pattern: Node | None) -> Iterator[tuple[str, list[str] | None]]:
    """Each name in a pattern, with the members that lead to it from the value, where they are known."""
    pending: list[tuple[Node | None, list[str] | None]] = [(pattern, [])]
    while pending:
        node, members = pending.pop()
        if node is None:
            continue
        if node.type == "identifier":
            yield text_of(node), members
        elif node.type == "shorthand_property_identifier_pattern":
            yield text_of(node), None if members is None else [*members, text_of(node)]
        elif node.type == "pair_pattern":
            key = key_of(node.child_by_field_name("key"))
            inner = [*members, key] if key and members is not None else None
            pending.append((node.child_by_field_name("value"), inner))
        elif node.type in ("assignment_pattern", "object_assignment_pattern"):
            pending.append((node.child_by_field_name("left"), members))
        elif node.type in ("object_pattern", "array_pattern", "rest_pattern"):
            pending += [(child, members if node.type == "object_pattern" else None) for child in parts(node)]
