"""Reading inside macro calls, whose arguments the grammar leaves as bare tokens. Nothing is expanded."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from kg.scan.syntax import Grammar, Syntax, parts, text_of

_RUST = Grammar("tree_sitter_rust")
_WRAPPER_NESTING = 4
_SEGMENTS = ("identifier", "self", "super", "crate")


def grammar(path: str) -> Grammar:
    return _RUST


def read(text: str) -> Syntax:
    """A file in which items wrapped in a macro, as by `cfg_if!`, stand bare at their own positions."""
    syntax = Syntax(_RUST, text)
    for _ in range(_WRAPPER_NESTING):
        source = bytearray(syntax.source)
        for call in _item_macros(syntax.root):
            if bodies := _wrapped_items(call):
                source[call.start_byte : call.end_byte] = re.sub(rb"[^\n]", b" ", call.text or b"")
                for body in bodies:
                    inside = slice(body.start_byte + 1, body.end_byte - 1)
                    source[inside] = syntax.source[inside]
        if source == syntax.source:
            break
        syntax = Syntax(_RUST, source.decode("utf-8", "replace"))
    return syntax


def _item_macros(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        for child in pending.pop().named_children:
            if child.type == "macro_invocation":
                yield child
            elif child.type in ("mod_item", "impl_item", "declaration_list", "expression_statement"):
                pending.append(child)


def _wrapped_items(call: Node) -> list[Node]:
    arguments = call.children[-1]
    if text_of(call.child_by_field_name("macro")).endswith(("cfg_if", "cfg_select")):
        return [child for child in parts(arguments) if child.child_count and child.children[0].type == "{"]
    if arguments.type != "token_tree":
        return []
    inside = Syntax(_RUST, text_of(arguments)[1:-1]).root
    forms = [child.type for child in parts(inside)]
    are_items = all(
        kind.endswith(("_item", "_declaration", "macro_invocation", "macro_definition")) for kind in forms
    )
    return [arguments] if are_items and not inside.has_error else []


def formatted_in(tokens: Node) -> Iterator[tuple[Node, str]]:
    """Each string directly in a token tree, with each constant that it formats, as in `"{MAX:>4}"`."""
    for child in parts(tokens):
        if child.type.endswith("string_literal"):
            for constant in re.findall(r"\{([A-Z][A-Z\d_]*)[:}]", text_of(child).replace("{{", "")):
                yield child, constant


def paths_in(tokens: Node) -> Iterator[tuple[list[Node], list[Node], str]]:
    """Each `a::b.c` directly in a token tree: its path, the members after it, and the next token's type."""
    children = tokens.children
    index = 0
    while index < len(children):
        if children[index].type not in _SEGMENTS or (
            index and children[index - 1].type in (".", "::", "$", "#", "fn")
        ):
            index += 1
            continue
        path: list[Node] = [children[index]]
        members: list[Node] = []
        index += 1
        for joint, found in (("::", path), (".", members)):
            while (
                index + 1 < len(children)
                and children[index].type == joint
                and children[index + 1].type in (*_SEGMENTS, "primitive_type")  # a method may be `char`
            ):
                found.append(children[index + 1])
                index += 2
        following = children[min(index, len(children) - 1)]
        yield path, members, (following.children[0] if following.child_count else following).type
