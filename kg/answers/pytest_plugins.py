"""The tests that a pytest plugin of the project serves, though they import nothing of it."""

import re
from collections.abc import Iterable
from functools import cache, cached_property

from kg.code_graph.graph import CodeGraph
from kg.code_graph.traversal import reach
from kg.oracles.paths import Tree
from kg.oracles.runners import is_conftest, is_test_file

_DECORATORS = ("pytest.fixture", "pytest_asyncio.fixture")
_FIXTURE = re.compile(r"@[\w.]*fixture\b(?P<options>.*?)\bdef (?P<name>\w+)", re.DOTALL)
_RENAMED = re.compile(r"""\bname\s*=\s*["'](\w+)""")


class Plugins:
    """A plugin is any file besides tests and conftest.py that defines a fixture or one of pytest's hooks."""

    def __init__(
        self, root: str, graph: CodeGraph, entity_names: Iterable[str], test_files: set[str]
    ) -> None:
        self._graph, self._names = graph, entity_names
        self._test_files = sorted(path for path in test_files if path.endswith(".py"))
        self._text = cache(Tree(root, ()).text_of)
        self._words = cache(lambda path: set(re.findall(r"\w+", self._text(path))))

    @cached_property
    def _with_fixtures(self) -> set[str]:
        return {edge.file for name in _DECORATORS for edge in self._graph.entering(name, ["uses"])}

    @cached_property
    def _with_hooks(self) -> set[str]:
        return {name.partition("::")[0] for name in self._names if ".py::pytest_" in name}

    def served_by(self, path: str, *, is_loading_affected: bool) -> list[str]:
        """The test files that ask for its fixtures, directly or through others. A hook serves them all."""
        if is_test_file(path) or is_conftest(path) or not path.endswith(".py"):
            return []
        if path not in self._with_fixtures and path not in self._with_hooks:
            return []
        holders = list(reach([path], self._holders_asking).distance)
        shared = (holder for holder in holders if not is_test_file(holder))
        if (
            is_loading_affected
            or path in self._with_hooks
            or any("autouse" in self._words(h) for h in shared)
        ):
            return self._test_files
        fixtures = set().union(*map(self._fixtures_in, holders))
        return [file for file in self._test_files if fixtures & self._words(file)]

    def _fixtures_in(self, path: str) -> set[str]:
        found = _FIXTURE.finditer(self._text(path))
        return {name for one in found for name in (one["name"], *_RENAMED.findall(one["options"]))}

    def _holders_asking(self, path: str) -> list[str]:
        fixtures = self._fixtures_in(path)
        others = (file for file in sorted(self._with_fixtures) if not is_test_file(file))
        return [file for file in others if fixtures & self._words(file)]
