"""The languages in which a review can be certain. Each is loaded when a file first needs it."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kg.review.sources.source import Source

_MODULES = {
    "python": "python",
    **dict.fromkeys(("javascript", "typescript", "vue", "svelte", "astro"), "script"),
    "go": "go",
    "java": "java",
}


def source_of(reader: str, path: str, text: str) -> "Source | None":
    """None for another language."""
    if reader not in _MODULES:
        return None
    source: Source = importlib.import_module(f"kg.review.sources.{_MODULES[reader]}").read(path, text)
    return source
