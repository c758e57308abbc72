"""What is written before an item: its attributes and its visibility."""

import re

from tree_sitter import Node

from kg.scan.syntax import parts, text_of


def attributes_of(item: Node) -> list[Node]:
    found, node = [], item.prev_named_sibling
    while node is not None and (node.type == "attribute_item" or node.is_extra):
        found += [] if node.is_extra else parts(node)
        node = node.prev_named_sibling
    return found


def has_attribute(item: Node, word: bytes) -> bool:
    return any(word in (attribute.text or b"") for attribute in attributes_of(item))


def is_test(function: Node) -> bool:
    """`#[test]`, `#[tokio::test]`, `#[rstest]` and their like."""
    last = (text_of(attribute.children[0]).rpartition("::")[2] for attribute in attributes_of(function))
    return any(name in ("test", "rstest", "test_case", "quickcheck", "wasm_bindgen_test") for name in last)


def is_public(item: Node) -> bool:
    return item.children[0].type == "visibility_modifier"


def string_of(node: Node | None) -> str:
    return (
        "".join(text_of(part) for part in parts(node))
        if node and node.type.endswith("string_literal")
        else ""
    )


def paths_of(module: Node) -> list[str]:
    """A module's `#[path]`s. "" stands for the usual file, which a `cfg_attr` leaves possible."""
    found = [""]
    for attribute in attributes_of(module):
        name = text_of(attribute.children[0])
        if name == "path":
            return [string_of(attribute.child_by_field_name("value"))]
        if name == "cfg_attr":
            found += re.findall(r'\bpath\s*=\s*"([^"]+)"', text_of(attribute))
    return found
