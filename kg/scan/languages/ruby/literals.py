"""What Ruby code spells out: constants, and a call's callee and literal arguments."""

from tree_sitter import Node

from kg.scan.syntax import Grammar, text_of

RUBY = Grammar("tree_sitter_ruby")


def constant_of(node: Node | None) -> str:
    """`A::B` or `::A`, if every part is a constant."""
    parts: list[str] = []
    while node is not None and node.type == "scope_resolution":
        parts.append(text_of(node.child_by_field_name("name")))
        if (node := node.child_by_field_name("scope")) is None:
            return "::".join(["", *reversed(parts)])
    return (
        "::".join([text_of(node), *reversed(parts)]) if node is not None and node.type == "constant" else ""
    )


def callee_of(call: Node) -> str:
    """`File.join`; only `.join` if the receiver is no constant."""
    return (
        f"{constant_of(call.child_by_field_name('receiver'))}.{text_of(call.child_by_field_name('method'))}"
    )


def arguments(call: Node) -> list[Node]:
    given = call.child_by_field_name("arguments")
    return [node for node in given.named_children if node.type != "comment"] if given else []


def literal(node: Node | None) -> str | None:
    """The text of a plain string or symbol, frozen or not."""
    if node is not None and node.type == "call" and text_of(node.child_by_field_name("method")) == "freeze":
        node = node.child_by_field_name("receiver")
    if node is None:
        return None
    if node.type in ("simple_symbol", "hash_key_symbol"):
        return text_of(node).removeprefix(":")
    if node.type in ("string", "bare_string", "bare_symbol", "delimited_symbol"):
        parts = node.named_children
        return "".join(map(text_of, parts)) if all(part.type == "string_content" for part in parts) else None
    return None


def literals(node: Node | None) -> list[str]:
    """A literal, or the literals of an array."""
    elements = node.named_children if node is not None and node.type.endswith("array") else [node]
    return [text for text in map(literal, elements) if text is not None]


def options(call: Node) -> dict[str | None, Node | None]:
    pairs = [
        pair for node in arguments(call) for pair in (node.named_children if node.type == "hash" else [node])
    ]
    return {
        literal(pair.child_by_field_name("key")): pair.child_by_field_name("value")
        for pair in pairs
        if pair.type == "pair"
    }
