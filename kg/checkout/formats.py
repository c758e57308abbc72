"""JSON, TOML, YAML and XML from files that nobody vouches for. Each loader raises `Unreadable`."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING, Any

from kg.checkout.text import Unreadable
from kg.model import limits
from kg.model.events import Json

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from yaml import Node

_TOO_DEEP = f"nested deeper than the limit of {limits.DATA_NESTING} levels"
_JSON_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
_TOML_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\."""
_DEEP_TOML_KEY = rf"(?m)(?:^|[\[{{,])(?:{_TOML_KEY_PART}){{{limits.DATA_NESTING + 1}}}"


def _check_depth(value: object) -> None:
    level = [value]
    for _ in range(limits.DATA_NESTING + 1):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
        if not level:
            return
    raise Unreadable(_TOO_DEEP)


def _blank_unless_string(match: re.Match[str]) -> str:
    return match[0] if match[0][0] == '"' else re.sub(r"[^\n]", " ", match[0])


def load_json(text: str) -> Any:
    """JSON, with the comments and trailing commas that config files allow."""
    try:
        try:
            value = json.loads(text)
        except json.JSONDecodeError:
            text = re.sub(_JSON_STRING + r"|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)", _blank_unless_string, text)
            value = json.loads(re.sub(_JSON_STRING + r"|,(?=\s*[}\]])", _blank_unless_string, text))
    except json.JSONDecodeError as error:
        raise Unreadable(f"not valid JSON at line {error.lineno}: {error.msg}") from None
    except ValueError as error:
        raise Unreadable(f"not valid JSON: {error}") from None
    except RecursionError:
        raise Unreadable(_TOO_DEEP) from None
    _check_depth(value)
    return value


def load_toml(text: str) -> Json:
    import tomli

    if re.search(_DEEP_TOML_KEY, text):  # the parser takes time and memory in the square of a key's parts
        raise Unreadable(_TOO_DEEP)
    try:
        value = tomli.loads(text)
    except ValueError as error:
        raise Unreadable(f"not valid TOML: {error}") from None
    except RecursionError:
        raise Unreadable(_TOO_DEEP) from None
    _check_depth(value)
    return value


def compose_yaml(text: str) -> list[Node]:
    """Each document as nodes, which keep their lines and leave unknown tags and scalars as typed."""
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        _check_yaml_size(yaml.parse(text, loader))
        return [node for node in yaml.compose_all(text, loader) if node is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Unreadable(f"not valid YAML at line {line}: {error.problem}") from None
    except yaml.YAMLError as error:
        raise Unreadable(f"not valid YAML: {str(error).splitlines()[0]}") from None


def _check_yaml_size(events: Any) -> None:
    """Count nodes as if aliases were expanded, without expanding them."""
    import yaml

    anchored: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    nodes = 0
    for event in events:
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, nodes))
            anchored[event.anchor] = limits.YAML_NODES  # an alias inside its own anchor never ends
            if len(opened) > limits.DATA_NESTING:
                raise Unreadable(_TOO_DEEP)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchored[anchor] = nodes - before
        nodes += anchored.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if nodes > limits.YAML_NODES:
            raise Unreadable(f"its aliases expand past the limit of {limits.YAML_NODES:,} nodes")


def load_xml(text: str) -> Element:
    """The root element, with namespaces dropped from tags. Entities are never expanded."""
    from defusedxml import DefusedXmlException, ElementTree

    try:
        root: Element = ElementTree.fromstring(re.sub(r"\A\s*<\?xml[^>]*\?>", "", text))
    except DefusedXmlException:
        raise Unreadable("declares XML entities, which kg never expands") from None
    except ElementTree.ParseError as error:
        raise Unreadable(f"not valid XML: {error}") from None
    level = [root]
    for _ in range(limits.DATA_NESTING + 1):
        for element in level:
            element.tag = element.tag.rpartition("}")[2]
        if not (level := [child for element in level for child in element]):
            return root
    raise Unreadable(_TOO_DEEP)
