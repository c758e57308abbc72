"""The text of a JavaScript or TypeScript file in which one function does nothing."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kg.model import names
from kg.model.claims import Entity
from kg.oracles.paths import Tree

if TYPE_CHECKING:
    from tree_sitter import Node

_FUNCTIONS = ("function", "function_declaration", "function_expression", "method_definition")  # by their ends
_ALWAYS = "Math.PI"  # no compiler takes it for true, so the body stays reachable and its types still check


def emptied_text(root: str, function: Entity) -> str | None:
    """The function returns at once. None if it has no body to pass over."""
    path = names.file_of(function.name)
    source = Tree(root, ()).text_of(path).encode()
    found = [
        (node, body)
        for node in _nodes_in(path, source)
        if node.type.endswith(_FUNCTIONS) and function.line <= node.start_point[0] + 1 <= function.end_line
        if (body := node.child_by_field_name("body"))
    ]
    if not found:
        return None
    short = names.last_part(function.ref)
    node, body = next((each for each in found if _name_of(each[0]) == short), found[0])
    nothing = "undefined as never" if path.endswith(("ts", "tsx")) else "undefined"
    start, end = body.start_byte, body.end_byte
    if body.type != "statement_block":
        text = f"({_ALWAYS} ? {nothing} : {_text_of(body)})"
    else:
        # A constructor must still call `super`.
        statements = [each for each in body.named_children if not each.is_extra]
        calls = [each.end_byte for each in statements if _text_of(each).startswith("super(")]
        start = end = calls[0] if calls else start + 1
        if all(each.end_byte <= start for each in statements):
            return None
        has_no_value = short == "constructor" or any(child.type == "set" for child in node.children)
        text = f";if ({_ALWAYS}) return {'' if has_no_value else nothing};"
    return (source[:start] + text.encode() + source[end:]).decode()


def _nodes_in(path: str, source: bytes) -> Iterator["Node"]:
    """In source order. The scan's own reader would be slow to load for every run."""
    from tree_sitter import Language, Parser
    from tree_sitter_typescript import language_tsx, language_typescript

    language = language_typescript() if path.endswith("ts") else language_tsx()
    pending = [Parser(Language(language)).parse(source).root_node]
    while pending:
        yield (node := pending.pop())
        pending.extend(reversed(node.named_children))


def _text_of(node: "Node | None") -> str:
    return (node.text or b"").decode() if node else ""


def _name_of(function: "Node") -> str:
    """Its own, or that of the variable, field or key that holds it."""
    holders = filter(None, (function, function.parent))
    written = (node.child_by_field_name(field) for node in holders for field in ("name", "key", "property"))
    return _text_of(next(filter(None, written), None))
