"""How the graph tells tests that no file name gives away: JavaScript's blocks, and Rust's inline tests.

A block's symbol is named like `test(Cart > adds an item)`. The brackets keep a title from being taken for
the short name of the function that it tests.
"""

import re
from collections.abc import Sequence

# Each Rust function with `#[test]`, or with an attribute that stands for it, `uses` this.
RUST_TEST = "std.prelude.test"
_BETWEEN = " > "


def script_test(titles: Sequence[str]) -> str:
    """The name of an `it` or `test` block, from its own title and those around it, outermost first."""
    return f"test({_joined(titles)})"


def script_suite(titles: Sequence[str]) -> str:
    """The name of a `describe` or `suite` block."""
    return f"describe({_joined(titles)})"


def is_script_block(name: str) -> bool:
    """Whether a name, given without its file, is a test's or a suite's."""
    return name.startswith(("test(", "describe("))


def titles_of(name: str) -> list[str] | None:
    """The titles in a test's name, given without its file. None for any other symbol, a suite too."""
    found = re.fullmatch(r"test\((.*)\)", name)
    return found[1].split(_BETWEEN) if found else None


def _joined(titles: Sequence[str]) -> str:
    return _BETWEEN.join(" ".join(title.split()) for title in titles)
