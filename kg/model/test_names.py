"""How the graph tells tests that no file name gives away: JavaScript's blocks, and Rust's inline tests.

A block's symbol is named like `test(Cart > adds an item)`. The brackets keep a title from being taken for
the short name of the function that it tests.
"""

import re
from collections.abc import Collection, Iterator, Sequence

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


def is_script_suite(name: str) -> bool:
    return name.startswith("describe(")


def titles_of(name: str) -> list[str] | None:
    """The titles in a test's name, given without its file. None for any other symbol, a suite too."""
    found = re.fullmatch(r"test\((.*)\)", name)
    return found[1].split(_BETWEEN) if found else None


def outermost_tests(symbols: Collection[str]) -> Iterator[str]:
    """The tests among these full names, without subtests, which count as parts of the test around them."""
    for symbol in symbols:
        path, _, name = symbol.partition("::")
        if titles := titles_of(name):
            around = (f"{path}::{script_test(titles[:length])}" for length in range(1, len(titles)))
            if not any(outer in symbols for outer in around):
                yield symbol


def is_script(path: str) -> bool:
    return re.search(r"\.[cm]?[jt]sx?$", path) is not None


def is_go_test(symbol: str) -> bool:
    """Whether `go test -run` can name the function of this full name."""
    return re.search(r"_test\.go::(?!TestMain$)(Test|Fuzz|Example)(?![a-z])\w*$", symbol) is not None


def _joined(titles: Sequence[str]) -> str:
    return _BETWEEN.join(" ".join(title.split()) for title in titles)
