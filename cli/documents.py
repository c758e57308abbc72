"""Text and JSON that a command reads from a file or from stdin, or prints as its answer."""

import json
import sys
from collections.abc import Mapping
from typing import Any

from kg.checkout import formats, text

from .common import Reply


def read_document(path: str, limit: int) -> str:
    if path != "-":
        return text.read_text(path, limit)
    content = sys.stdin.buffer.read(limit + 1)
    if len(content) > limit:
        raise text.Unreadable(f"larger than the limit of {limit:,} bytes", "stdin")
    return text.decode(content)


def read_json(path: str, limit: int) -> Any:
    document = read_document(path, limit)
    try:
        return formats.load_json(document)
    except text.Unreadable as error:
        raise text.Unreadable(error.reason, "stdin" if path == "-" else path) from None


def json_reply(data: Mapping[str, Any]) -> Reply:
    """For an answer that is meant to be saved, and so is JSON with or without --json."""
    return Reply(data, json.dumps(data, indent=2).splitlines())


def flag_lines(found: Mapping[str, Any]) -> list[str]:
    sign = found.get("flagged")
    return [f"  ! flagged, and kept out of briefs: the text {sign}"] if sign else []
