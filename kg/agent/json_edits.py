"""Changing JSON that has comments: only the values that differ are written anew."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from kg.checkout.formats import load_json

_TOKEN = re.compile(r'(//[^\n]*|/\*(?s:.*?)(?:\*/|\Z))|"[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\],:]|[^\s{}\[\],:/"]+')


class _Member(NamedTuple):
    key: str
    start: int
    value_start: int
    end: int
    comma: int  # where the comma after it stands, or 0


def with_values(source: str, wanted: Mapping[str, Any], indent: str = "  ") -> str:
    """The JSON text changed to hold `wanted`, with its comments kept.

    `source` is one valid object, with comments before, in and after it.
    """
    members, opening = _members(source)
    edits: list[tuple[int, int, str]] = []
    kept = [member for member in members if member.key in wanted]
    for member in members:
        old_text = source[member.value_start : member.end]
        if member.key not in wanted:
            start = len(source[: member.start].rstrip(" \t").removesuffix("\n"))
            on_its_own = source[member.end :].lstrip(",")[:1] == "\n"
            edits.append((start if on_its_own else member.start, member.end, ""))
        elif (old := load_json(old_text)) != (new := wanted[member.key]):
            is_nested = isinstance(old, dict) and isinstance(new, dict)
            text = with_values(old_text, new, indent + "  ") if is_nested else _dumped(new, indent)
            edits.append((member.value_start, member.end, text))
        if member.comma and (member not in kept or member == kept[-1] != members[-1]):
            edits.append((member.comma, member.comma + 1, ""))
    present = {member.key for member in members}
    added = [
        f"\n{indent}{json.dumps(key)}: {_dumped(wanted[key], indent)}" for key in wanted if key not in present
    ]
    if added:
        edits.append((opening, opening, ",".join(added) + ("," if kept else "")))
    for start, end, text in sorted(edits, reverse=True):
        source = source[:start] + text + source[end:]
    return source


def _dumped(value: Any, indent: str) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False).replace("\n", f"\n{indent}")


def _members(source: str) -> tuple[list[_Member], int]:
    """The object's members, and where its opening brace ends."""
    opening, *tokens = (token for token in _TOKEN.finditer(source) if not token[1])
    members, depth = [], 0
    pending: list[re.Match[str]] = []
    for token in tokens:
        if depth == 0 and token[0] in ",}":
            if pending:
                spans = (pending[0].start(), pending[2].start(), pending[-1].end())
                members.append(_Member(json.loads(pending[0][0]), *spans, token.start() * (token[0] == ",")))
            pending = []
        else:
            depth += (token[0] in "{[") - (token[0] in "}]")
            pending.append(token)
    return members, opening.end()
