"""YAML as plain dicts and lists whose strings know their lines, with merge keys applied."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from kg.checkout.formats import compose_yaml
from kg.checkout.text import Unreadable
from kg.model.events import Json

if TYPE_CHECKING:
    from yaml import Node


class Text(str):
    """A scalar as typed: `1.10` stays `1.10`, and `on` stays `on`."""

    line = 1


def documents(text: str) -> list[object]:
    return [_plain(node, {}) for node in compose_yaml(text)]


def mapping(text: str) -> Json:
    """A file whose documents must be mappings, as one. An empty file is an empty mapping."""
    merged: Json = {}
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


def _plain(node: Node, done: dict[int, object]) -> object:
    if id(node) not in done:
        if getattr(node, "id", "") == "mapping":
            done[id(node)] = _mapping(node, done)
        elif isinstance(node.value, list):
            done[id(node)] = [] if node.tag == "!reference" else [_plain(item, done) for item in node.value]
        elif node.tag.endswith(":null"):
            done[id(node)] = None
        else:
            text = done[id(node)] = Text(node.value)
            text.line = node.start_mark.line + (2 if getattr(node, "style", "") in ("|", ">") else 1)
    return done[id(node)]


def _mapping(node: Node, done: dict[int, object]) -> Json:
    own: Json = {}
    merged: Json = {}
    for key_node, value_node in node.value:
        key, value = _plain(key_node, done), _plain(value_node, done)
        if key == "<<":
            for source in reversed(items(value)):
                merged |= source if isinstance(source, dict) else {}
        elif isinstance(key, str):
            own[key] = value
    return merged | own
