"""Telling vendored and generated code from a project's own."""

from collections.abc import Mapping
from typing import Any

_VENDOR_FOLDERS = frozenset({"vendor", "vendored", "_vendor", "third_party", "node_modules"})


def mark_for(path: str, text: str, settings: Mapping[str, Any]) -> str:
    """`vendored`, `generated` or "". `settings` is `[scan]` of kg.toml. `Unreadable` skips the file."""
    if _VENDOR_FOLDERS.intersection(path.split("/")[:-1]):
        return "vendored"
    return "generated" if "@generated" in text[:1000] else ""
