"""The types that PHP's doc comments state, as in `@return Till[]`."""

import re
from collections.abc import Callable
from typing import NamedTuple

from tree_sitter import Node

from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.records import Chain
from kg.scan.syntax import text_of

_TAG = re.compile(
    r"@(var|param|return|property(?:-read)?)[ \t]+((?:<[^\n>]{0,200}>|[^\s$*<]){1,200})(?:[ \t]+(\$\w+))?"
)
_TYPE = re.compile(r"\??([\w\\$-]+)(?:<(?:.*,)?\s*([\w\\]+)>|(\[\]))?")


class Tag(NamedTuple):
    tag: str
    type: str
    name: str  # with its `$`; "" if the tag has none


def tags(node: Node) -> list[Tag]:
    """Those of the comment just before a definition or a statement."""
    comment = node.prev_named_sibling
    if comment is None or comment.type != "comment":
        return []
    return [
        Tag(tag, type_, "" if tag == "return" else name)
        for tag, type_, name in _TAG.findall(text_of(comment))
    ]


def value(text: str, absolute: Callable[[str], str]) -> Chain:
    """What a type stands for. Of a union, only one with `null` or `false` is understood."""
    allowed = [each for each in text.split("|") if each.lower() not in ("null", "false")]
    if len(allowed) != 1 or not (match := _TYPE.fullmatch(allowed[0])):
        return records.UNKNOWN
    name, element, brackets = match.groups()
    if name in ("$this", "static") and not brackets:
        return records.OWN_TYPE
    if brackets or (element and name.islower()):  # `Till[]`, `list<Till>`
        return records.built_in(records.ARRAY, value(element or name, absolute))
    is_class = name == "self" or (not name.islower() and len(name) > 1 and not re.match("T[A-Z]", name))
    arguments = [value(element, absolute)] if element else []
    return records.typed(absolute(name), *arguments) if is_class else records.UNKNOWN
