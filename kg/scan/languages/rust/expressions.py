"""What a path, an expression or a type stands for, as far as its own file tells.

A target is the inline module that it is written in (as a prefix, "" for the file's own), a path with
`::` between its segments, and then steps.
"""

from collections.abc import Iterator

from tree_sitter import Node

from kg.scan.languages.lexical import INSTANCE, MAX_STEPS, RESULT, UNWRAP, WRAP, Scope, Target, step
from kg.scan.syntax import parts, text_of

# Starts a step to a field, since a field and a method may share a name.
FIELD = "."
# The one step of a macro's call.
MACRO = "!"

_SEGMENTS = {"identifier", "type_identifier", "self", "super", "crate"}
_PATHS = _SEGMENTS | {
    "scoped_identifier",
    "scoped_type_identifier",
    "generic_type",
    "generic_type_with_turbofish",
}
_SAME_AS_LAST = {
    "reference_expression",
    "parenthesized_expression",
    "reference_type",
    "dynamic_type",
    "abstract_type",
}
_POINTERS = ("Box", "Rc", "Arc")


def name_of(node: Node | None) -> str:
    return text_of(node).removeprefix("r#")


def variable(name: str) -> str:
    """Variables are bound under names of their own, since they hide no module or type."""
    return f"let {name}"


def module_of(scope: Scope) -> str:
    while scope.prefix is None and scope.parent:
        scope = scope.parent
    return scope.prefix or ""


def segments(node: Node | None) -> list[str]:
    """A path's names. A leading `::` gives a first name of "", and anything but a path gives none."""
    found: list[str] = []
    while node is not None and node.type in _PATHS:
        if node.type in _SEGMENTS:
            return [name_of(node), *reversed(found)]
        if node.type.startswith("generic"):
            node = node.child_by_field_name("type")
            continue
        found.append(name_of(node.child_by_field_name("name")))
        if (node := node.child_by_field_name("path")) is None:
            return ["", *reversed(found)]
    return []


def path_target(path: list[str], scope: Scope, at: int = 0) -> Target | None:
    if not path:
        return None
    if len(path) == 1 and (binding := scope.find(variable(path[0]), at)):
        return binding.target()
    if not (binding := scope.find(path[0])):
        return [module_of(scope), "::".join(path)]
    start = binding.target()
    if not start:
        return start if len(path) == 1 else None
    return [start[0], "::".join([start[1], *path[1:]])]


def evaluate(node: Node | None, scope: Scope, depth: int = 0) -> Target | None:
    if node is None or depth > MAX_STEPS:
        return None
    if node.type in _PATHS:
        return path_target(segments(node), scope, node.start_byte)
    if node.type == "closure_expression":
        return []
    if not (inner := parts(node)):
        return None
    if node.type in _SAME_AS_LAST:
        return evaluate(inner[-1], scope, depth + 1)
    if node.type == "call_expression" and inner[0].type == "field_expression":
        receiver, *_, method = parts(inner[0])
        if text_of(method) in ("unwrap", "expect"):
            return step(evaluate(receiver, scope, depth + 1), UNWRAP)
    if node.type == "call_expression":
        return step(callee(inner[0], scope, depth + 1), RESULT)
    steps = {
        "field_expression": [FIELD + name_of(inner[-1])],
        "struct_expression": [INSTANCE],
        "try_expression": [UNWRAP],
        "await_expression": [],
    }.get(node.type)
    return None if steps is None else step(evaluate(inner[0], scope, depth + 1), *steps)


def callee(node: Node, scope: Scope, depth: int = 0) -> Target | None:
    if node.type == "generic_function":
        node = node.children[0]
    if node.type == "field_expression":
        return step(evaluate(node.children[0], scope, depth), name_of(node.child_by_field_name("field")))
    return evaluate(node, scope, depth)


def instance_of(node: Node | None, scope: Scope, depth: int = 0) -> Target | None:
    while node is not None and node.type in _SAME_AS_LAST and (inner := parts(node)):
        node = inner[-1]
    if node is not None and node.type == "array_type" and depth < MAX_STEPS:
        return step(instance_of(node.child_by_field_name("element"), scope, depth + 1), WRAP)
    path = segments(node)
    if node is not None and node.type == "generic_type" and path and depth < MAX_STEPS:
        first = next(iter(parts(node.child_by_field_name("type_arguments"))), None)
        if path[-1] in _POINTERS:
            return instance_of(first, scope, depth + 1)
        if path[-1] in ("Option", "Result"):
            return step(instance_of(first, scope, depth + 1), WRAP)
        if path == ["Vec"] and (element := instance_of(first, scope, depth + 1)):
            return step(element, WRAP)
    return step(path_target(path, scope, -1), INSTANCE)


def use_tree(tree: Node | None) -> Iterator[tuple[str, list[str], Node]]:
    """Each leaf of a `use`: the name that it binds (`*` for a glob), its path and its node."""
    pending: list[tuple[Node | None, list[str]]] = [(tree, [])]
    while pending:
        node, above = pending.pop()
        if node is None:
            continue
        if node.type == "use_list":
            pending += [(child, above) for child in reversed(parts(node))]
        elif node.type == "scoped_use_list":
            pending.append(
                (
                    node.child_by_field_name("list"),
                    above + (segments(node.child_by_field_name("path")) or [""]),
                )
            )
        elif node.type == "use_wildcard":
            yield "*", above + segments(next(iter(parts(node)), None)), node
        else:
            is_aliased = node.type == "use_as_clause"
            own = segments(node.child_by_field_name("path") if is_aliased else node)
            if path := above if above and own == ["self"] else above + own:
                yield name_of(node.child_by_field_name("alias")) if is_aliased else path[-1], path, node
