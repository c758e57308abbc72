"""How code is laid out in folders, and which of it is the product."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from kg.checkout.ignoring import folders_above

_TEST_FOLDER = r"(?i)(?:^|/)(?:tests|__tests__|testdata|spec|e2e|fixtures)/|^(?:src/)?test/|/src/\w*test/"
_ASIDE_FOLDER = r"(?i)^(?:docs?|examples?|samples?|demos?|bench(?:marks?)?|scripts?|\.[^/]+)/"


def tests_folder_of(path: str) -> str:
    """The outermost folder of tests around a path, with its `/`; "" if there is none."""
    found = re.search(_TEST_FOLDER, path)
    return path[: found.end()] if found else ""


def is_among_tests(path: str) -> bool:
    return bool(tests_folder_of(path))


def is_aside(path: str) -> bool:
    """Docs, examples and tools, which are not shipped."""
    return re.match(_ASIDE_FOLDER, path) is not None


class Parting(NamedTuple):
    """Where two paths part: their last common folder, and the child of it that holds each."""

    folder: str
    first: str
    second: str


class Layout:
    """A folder's name ends in `/`, but for the root, which is ""."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.children: dict[str, dict[str, int]] = {}  # of each folder, with how many files each holds
        for path in paths:
            child = path
            for above in folders_above(path):
                folder = above and f"{above}/"
                sizes = self.children.setdefault(folder, {})
                sizes[child] = sizes.get(child, 0) + 1
                child = folder

    def size(self, name: str) -> int:
        return sum(self.children[name].values()) if name in self.children else 1

    def depth(self, folder: str) -> int:
        """How many folders above it branch. `src/main/java/com/shop/` is one step down, like `shop/`."""
        above = (name and f"{name}/" for name in folders_above(folder.removesuffix("/")))
        return sum(len(list(filter(self._counts, self.children.get(name, ())))) > 1 for name in above)

    @staticmethod
    def _counts(child: str) -> bool:
        return child.endswith("/") and not is_among_tests(child) and not is_aside(child)

    @staticmethod
    def parting(first: str, second: str) -> Parting | None:
        """None if one holds the other, as a Go package does its own files."""
        folder = ""
        for one, other in zip(re.findall("[^/]+/?", first), re.findall("[^/]+/?", second), strict=False):
            if one != other:
                return None if other == "./" else Parting(folder, folder + one, folder + other)
            folder += one
        return None
