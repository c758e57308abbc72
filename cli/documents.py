"""Text and JSON that a command reads from a file or from stdin, or prints as its answer."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from kg.checkout import formats, text

from .common import Reply


def read_content(path: str, limit: int) -> bytes:
    """`-` stands for stdin."""
    with _naming(path):
        if path != "-":
            return text.read_bytes(path, limit)
        if sys.stdin is None:
            raise text.Unreadable("closed")
        if len(content := sys.stdin.buffer.read(limit + 1)) > limit:
            raise text.Unreadable(f"larger than the limit of {limit:,} bytes")
        return content


def read_document(path: str, limit: int) -> str:
    with _naming(path):
        return text.decode(read_content(path, limit))


def read_json(path: str, limit: int) -> Any:
    with _naming(path):
        return formats.load_json(read_document(path, limit))


@contextmanager
def _naming(path: str) -> Iterator[None]:
    try:
        yield
    except text.Unreadable as error:
        raise text.Unreadable(error.reason, "stdin" if path == "-" else path) from None


def json_reply(data: Mapping[str, Any]) -> Reply:
    """For an answer that is meant to be saved, and so is JSON with or without --json."""
    return Reply(data, json.dumps(data, indent=2).splitlines())


def flag_lines(found: Mapping[str, Any]) -> list[str]:
    sign = found.get("flagged")
    return [f"  ! flagged, and kept out of briefs: the text {sign}"] if sign else []
