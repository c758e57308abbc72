"""Which tests to run after a change."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_TEST_FILE = re.compile(
    r"(^|/)(test_[^/]*|tests\.py|[^/]*(_test|_spec|\.test|\.spec|[a-z0-9]Tests?|[a-z0-9]Spec)\.\w+)$|(^|/)__tests__/"
)


class AffectedTest(NamedTuple):
    name: str
    basis: str  # "coverage" or "graph"


def is_test_file(path: str) -> bool:
    return _TEST_FILE.search(path) is not None


def from_graph(reached: Iterable[str]) -> list[AffectedTest]:
    """The test files among those that import the change, directly or not. Nearest first."""
    return [AffectedTest(path, "graph") for path in reached if is_test_file(path)]
