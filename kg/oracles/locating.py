"""Finding the file of a test from the names that its report gives it."""

import re
from functools import cache, cached_property

from kg.model import names
from kg.model.test_names import is_script
from kg.model.words import one_line
from kg.oracles.paths import Tree
from kg.oracles.report import Case
from kg.oracles.runners import is_test_file

_LONGEST_ID = 1_000
_CLASS_FILES = (".py", ".java", ".kt", ".scala", ".groovy")
_TITLE = re.compile(r"""\b(?:it|test)(?:\.\w+)*\(\s*(['"`])(.{1,300}?)(?<!\\)\1""")


def storable_id(text: str) -> str:
    text = one_line(text)
    return text if len(text) <= _LONGEST_ID else f"{text[:_LONGEST_ID]}…{names.digest(text)}"


class Locator:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._class = cache(self._find_class)

    def locate(self, case: Case, file: str) -> tuple[str, str]:
        """A test's id and file. `file` is the one that the report itself names, if any."""
        path, inner = self._class(case.group or case.name)
        if (path and file in ("", path)) or (path and file.endswith(".py")):
            name = re.sub(r"\(.*", "", case.name) if not path.endswith(".py") else case.name
            return storable_id("::".join([path, *inner, name] if case.group else [path, *inner])), path
        file = file or self._go_file(case) or self._script_file(case)
        return storable_id(f"{file or case.group}::{case.name}".removeprefix("::")), file

    def _find_class(self, dotted: str) -> tuple[str, tuple[str, ...]]:
        """The file of `tests.test_pay.TestRefund` or `com.shop.TillTest$Empty`, and the classes within it."""
        parts = re.split(r"[.$]", dotted)
        for length in range(min(len(parts), 40), 0, -1):
            for suffix in _CLASS_FILES:
                files = self._tree.ending_in("/".join(parts[:length]) + suffix)
                if len(files) == 1 and (suffix != ".py" or length > 1 or is_test_file(files[0])):
                    return files[0], tuple(parts[length - (suffix != ".py") :])
        return "", ()

    @cached_property
    def _go_tests(self) -> dict[str, dict[str, str]]:
        """Each test's file, by its name and then its folder."""
        found: dict[str, dict[str, str]] = {}
        for path in self._tree.paths:
            if path.endswith("_test.go"):
                for name in re.findall(r"^func (\w+)\(", self._tree.text_of(path), re.MULTILINE):
                    found.setdefault(name, {})[path.rpartition("/")[0]] = path
        return found

    def _go_file(self, case: Case) -> str:
        """gotestsum may cut the package's path down to its end, or to `.` for the module itself."""
        files = self._go_tests.get(case.name.partition("/")[0], {})
        if (folder := self._tree.from_go(case.group)) is not None:
            return files.get(folder, "")
        ending = "/" if case.group == "." else f"/{case.group}"
        fitting = [path for folder, path in files.items() if f"/{folder}".endswith(ending)]
        return fitting[0] if case.group and len(fitting) == 1 else ""

    @cached_property
    def _titles(self) -> dict[str, set[str]]:
        titles: dict[str, set[str]] = {}
        for path in self._tree.paths:
            if is_script(path) and is_test_file(path):
                for _, title in _TITLE.findall(self._tree.text_of(path)):
                    titles.setdefault(title.replace("\\", "").strip(), set()).add(path)
        return titles

    def _script_file(self, case: Case) -> str:
        """Vitest gives the path as the class. Jest gives only the titles, joined by spaces."""
        files = set(self._tree.ending_in(case.group))
        words = case.name.replace(" > ", " ").split(" ")[-60:]
        for start in range(len(words)):
            files = files or self._titles.get(" ".join(words[start:]), set())
            if len(files) > 1:
                files = {path for path in files if words[0] in self._tree.text_of(path)}
                break
        return min(files) if len(files) == 1 else ""
