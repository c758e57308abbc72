"""The parts of an Elixir call."""

from tree_sitter import Node

from kg.scan.syntax import Grammar, text_of

ELIXIR = Grammar("tree_sitter_elixir")


def target_of(call: Node) -> str:
    """The name of a local call, or "" for any other node."""
    target = call.child_by_field_name("target")
    return text_of(target) if target is not None and target.type == "identifier" else ""


def arguments(call: Node) -> list[Node]:
    given = next((child for child in call.named_children if child.type == "arguments"), None)
    return [node for node in given.named_children if node.type != "comment"] if given else []


def keywords(node: Node | None) -> dict[str, Node]:
    """A keyword list, with or without its brackets."""
    return dict(pairs(node))


def pairs(node: Node | None) -> list[tuple[str, Node]]:
    if node is not None and node.type == "list":
        node = next((child for child in node.named_children if child.type == "keywords"), None)
    found = node.named_children if node is not None and node.type == "keywords" else []
    return [
        (text_of(pair.named_children[0]).strip().removesuffix(":"), pair.named_children[-1])
        for pair in found
        if pair.type == "pair"
    ]


def literal(node: Node | None) -> str:
    """The text of an atom or a plain string; else ""."""
    if node is None or any(part.type != "quoted_content" for part in node.named_children):
        return ""
    return (
        text_of(node).removeprefix(":").strip('"') if node.type in ("atom", "quoted_atom", "string") else ""
    )
