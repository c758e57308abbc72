"""Small questions about the syntax tree, which need no scope."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from kg.scan.syntax import parts, text_of

FUNCTIONS = {"function_expression", "generator_function", "arrow_function"}
METHODS = {"method_definition", "method_signature", "abstract_method_signature"}
CASTS = {"parenthesized_expression", "non_null_expression", "satisfies_expression", "as_expression"}
# What compilers wrap around `require` for a default or namespace import.
INTEROP = {"__importDefault", "__importStar", "__toESM", "_interopRequireDefault", "_interopRequireWildcard"}


class Part(NamedTuple):
    """A name or a key in a pattern, with the members that lead to it from the value, where they are known."""

    node: Node
    members: tuple[str, ...] | None
    is_name: bool
    is_key: bool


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


def key_node(member: Node) -> Node:
    """Where a member of a class, a type or an object has its name."""
    fields = (member.child_by_field_name(field) for field in ("name", "key", "property"))
    return next(filter(None, fields), member)


def has_token(node: Node, *tokens: str) -> bool:
    return any(child.type in tokens for child in node.children)


def unwrapped(node: Node) -> Node:
    while node.type in CASTS and (inner := parts(node)):
        node = inner[0]
    return node


def callee_of(call: Node) -> Node | None:
    return call.child_by_field_name("function") or call.child_by_field_name("constructor")


def last_name(node: Node | None) -> str:
    """`c` for `a.b.c`."""
    name = node and (node.child_by_field_name("property") or node)
    return text_of(name) if name and name.type.endswith("identifier") else ""


def dotted(node: Node) -> list[str]:
    """The names in `a.b.c`, or nothing for any other expression."""
    names: list[str] = []
    while node.type == "member_expression" and (inner := parts(node)):
        names.append(text_of(inner[-1]))
        node = inner[0]
    return [text_of(node), *reversed(names)] if node.type in ("identifier", "this") else []


def is_import(call: Node) -> bool:
    callee = call.child_by_field_name("function")
    if callee is None:
        return False
    return callee.type == "import" or (callee.type == "identifier" and callee.text == b"require")


def is_required(value: Node | None) -> bool:
    """Whether a variable is only the name of an import, as in `const a = require("b").a`."""
    while value is not None and value.type in (*CASTS, "member_expression", "await_expression"):
        value = next(iter(parts(value)), None)
    if value is None or value.type != "call_expression":
        return False
    return is_import(value) or last_name(callee_of(value)) in INTEROP


def arguments_of(call: Node) -> list[Node]:
    listed = call.child_by_field_name("arguments")
    return parts(listed) if listed is not None and listed.type == "arguments" else []


def first_argument(call: Node) -> Node | None:
    return next(iter(arguments_of(call)), None)


def parameters_of(function: Node) -> list[Node]:
    listed = parts(function.child_by_field_name("parameters")) + function.children_by_field_name("parameter")
    return [parameter for parameter in listed if parameter.type != "decorator"]


def pattern_of(parameter: Node) -> Node:
    return parameter.child_by_field_name("pattern") or parameter


def pattern_parts(pattern: Node | None) -> Iterator[Part]:
    pending: list[tuple[Node | None, tuple[str, ...] | None]] = [(pattern, ())]
    while pending:
        node, members = pending.pop()
        if node is None:
            continue
        if node.type == "identifier":
            yield Part(node, members, True, False)
        elif node.type == "shorthand_property_identifier_pattern":
            yield Part(node, _then(members, text_of(node)), True, True)
        elif node.type == "pair_pattern":
            inner = _then(members, key_of(key_node(node)))
            yield Part(key_node(node), inner, False, True)
            pending.append((node.child_by_field_name("value"), inner))
        elif node.type in ("assignment_pattern", "object_assignment_pattern"):
            pending.append((node.child_by_field_name("left"), members))
        elif node.type in ("object_pattern", "rest_pattern"):
            pending += [(child, members) for child in parts(node)]
        elif node.type == "array_pattern":
            index = 0
            for child in node.children:
                index += child.type == ","
                pending.append(
                    (child, members if child.type == "rest_pattern" else _then(members, str(index)))
                )


def _then(members: tuple[str, ...] | None, key: str) -> tuple[str, ...] | None:
    return (*members, key) if key and members is not None and len(members) < 16 else None


def bound_names(pattern: Node | None) -> list[str]:
    return [text_of(part.node) for part in pattern_parts(pattern) if part.is_name]
