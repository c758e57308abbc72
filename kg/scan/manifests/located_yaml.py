"""YAML as plain dicts and lists whose strings know their lines, with merge keys applied."""

from typing import Any

from yaml import MappingNode, Node, SequenceNode

from kg.checkout.formats import compose_yaml
from kg.checkout.text import Unreadable


class Text(str):
    """A scalar as typed: `1.10` stays `1.10`, and `on` stays `on`."""

    line = 1


def documents(text: str) -> list[Any]:
    return [_plain(node, {}) for node in compose_yaml(text)]


def mapping(text: str) -> dict[str, Any]:
    """A file whose documents must be mappings, as one. An empty file is an empty mapping."""
    merged: dict[str, Any] = {}
    for document in documents(text):
        if not isinstance(document, dict | None):
            raise Unreadable("not a YAML mapping of keys to values")
        merged |= document or {}
    return merged


def texts(value: object, key: str = "") -> list[Text]:
    """A scalar or a list's scalars. With `key`, a mapping stands for what it has under that key."""
    found: list[Text] = []
    for item in items(value):
        if isinstance(item, dict) and key:
            found += texts(item.get(key))
        elif isinstance(item, list):
            found += texts(item, key)
        elif isinstance(item, Text):
            found.append(item)
    return found


def text_at(value: object, key: str, default: str = "") -> str:
    found = value.get(key) if isinstance(value, dict) else None
    return str(found) if isinstance(found, str) else default


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _plain(node: Node, done: dict[int, Any]) -> Any:
    if id(node) not in done:
        if isinstance(node, MappingNode):
            done[id(node)] = _mapping(node, done)
        elif isinstance(node, SequenceNode):
            done[id(node)] = [] if node.tag == "!reference" else [_plain(item, done) for item in node.value]
        elif node.tag.endswith(":null"):
            done[id(node)] = None
        else:
            text = done[id(node)] = Text(node.value)
            text.line = node.start_mark.line + (2 if getattr(node, "style", "") in ("|", ">") else 1)
    return done[id(node)]


def _mapping(node: MappingNode, done: dict[int, Any]) -> dict[str, Any]:
    own: dict[str, Any] = {}
    merged: dict[str, Any] = {}
    for key_node, value_node in node.value:
        key, value = _plain(key_node, done), _plain(value_node, done)
        if key == "<<":
            for source in reversed(items(value)):
                merged |= source if isinstance(source, dict) else {}
        elif isinstance(key, str):
            own[key] = value
    return merged | own
