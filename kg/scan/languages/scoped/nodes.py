"""Small questions about the nodes of a syntax tree."""

from collections.abc import Callable, Sequence

from tree_sitter import Node

from kg.scan.syntax import Grammar, Syntax, text_of


def blank(text: str) -> str:
    """Spaces that take up as many bytes and lines."""
    return "\n".join(" " * len(line.encode("utf-8", "replace")) for line in text.split("\n"))


def parse_as(grammar: Grammar, text: str, respelled: str) -> Syntax:
    """Parse a spelling that suits the grammar and moves no byte. Symbols keep the text that was written."""
    return Syntax(grammar, text, lambda _: respelled.encode("utf-8", "replace"))


def parse_or_respell(grammar: Grammar, text: str, respell: Callable[[str], str]) -> Syntax:
    """Parse a text as it is, or else respelled, if only that is free of errors."""
    syntax = Syntax(grammar, text)
    if syntax.root.has_error and (respelled := respell(text)) != text:
        second = parse_as(grammar, text, respelled)
        return syntax if second.root.has_error else second
    return syntax


def name_of(node: Node | None) -> str:
    return text_of(node).strip("`").removeprefix("@")


def children(node: Node | None, *types: str) -> list[Node]:
    """The named children of the given types; with none given, all but comments."""
    if node is None:
        return []
    return [c for c in node.named_children if (c.type in types if types else not c.type.endswith("comment"))]


def child(node: Node | None, *types: str) -> Node | None:
    return next(iter(children(node, *types)), None)


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node is not None else None


def has_token(node: Node | None, token: str) -> bool:
    return node is not None and any(c.type == token for c in node.children)


def dotted_name(node: Node, leaves: Sequence[str], branches: Sequence[str]) -> tuple[str, Sequence[Node]]:
    """The names under nested `branches`, joined, and whatever else stands among them."""
    parts, inside, pending = [], [], [node]
    while pending:
        each = pending.pop()
        if each.type in leaves:
            parts.append(name_of(each))
        elif each.type in branches:
            pending += reversed(children(each))
        else:
            inside.append(each)
    return ".".join(parts), inside
