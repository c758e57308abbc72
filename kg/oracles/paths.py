"""Finding the files that a report names, though it was written on another machine."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from kg.checkout.git import relative_to
from kg.checkout.text import Unreadable, read_text
from kg.model import limits

_INSTALLED = re.compile(r".*/(site-packages|dist-packages|node_modules)/")


class Tree:
    def __init__(self, root: str, paths: Iterable[str]) -> None:
        self.root = root
        self.paths = set(paths)
        self._by_ending: dict[str, list[str]] = {}
        for path in sorted(self.paths):
            parts = path.split("/")
            for start in range(len(parts)):
                self._by_ending.setdefault("/".join(parts[start:]), []).append(path)

    def text_of(self, path: str) -> str:
        full = os.path.join(self.root, path)
        try:
            return "" if os.path.islink(full) else read_text(full, limits.SOURCE_BYTES)
        except Unreadable:
            return ""

    def ending_in(self, ending: str) -> list[str]:
        return [ending] if ending in self.paths else self._by_ending.get(ending, [])

    @cached_property
    def go_modules(self) -> list[tuple[str, str]]:
        found = [
            (module[1], path.removesuffix("go.mod"))
            for path in self._by_ending.get("go.mod", [])
            if (module := re.search(r'^module\s+"?([^\s"]+)', self.text_of(path), re.MULTILINE))
        ]
        return sorted(found, reverse=True)

    def from_go(self, import_path: str) -> str | None:
        """Where the tree holds a path that starts with the name of one of its Go modules."""
        for module, folder in self.go_modules:
            if f"{import_path}/".startswith(f"{module}/"):
                return (folder + import_path[len(module) + 1 :]).rstrip("/")
        return None

    def map(self, reported: Iterable[str], roots: Sequence[str] = (), near: str = "") -> dict[str, str]:
        """Each reported path's file, where just one fits. Relative paths may start at or above `near`."""
        found: dict[str, str] = {}
        guessed: dict[str, tuple[str, str]] = {}
        for path in reported:
            spellings = [_normal(path)]
            if not _is_absolute(spellings[0]):
                spellings = [_normal(f"{root}/{path}") for root in roots] + spellings
            here = [name for spelling in spellings if (name := self._here(spelling, near)) is not None]
            if known := [name for name in here if name in self.paths]:
                found[path] = known[0]
            elif guess := next(filter(None, map(self._by_longest_ending, spellings)), None):
                guessed[path] = guess
        # Where most files lie under /build/, /build/gen/util.py is not the tree's util.py.
        votes = Counter(start for start, _ in guessed.values())
        outvoted = {
            start
            for start in votes
            for other, count in votes.most_common(20)
            if other and (start.startswith(other) or other.startswith(start))
            if (count, -len(other)) > (votes[start], -len(start))
            and start
            and not _INSTALLED.fullmatch(start)
        }
        return found | {path: name for path, (start, name) in guessed.items() if start not in outvoted}

    def _here(self, path: str, near: str) -> str | None:
        if _is_absolute(path):
            return relative_to(self.root, path) if "\0" not in path else None
        while near and posixpath.normpath(f"{near}/{path}") not in self.paths:
            near = near.rpartition("/")[0]
        return posixpath.normpath(f"{near}/{path}") if near else self.from_go(path) or path

    def _by_longest_ending(self, path: str) -> tuple[str, str] | None:
        """The start that the tree lacks, and the file."""
        installed = _INSTALLED.match(f"/{path}")
        if not installed and path.startswith(f"{_normal(self.root)}/"):
            return None  # it is here, and git ignores it
        parts = path.split("/")
        for position in range(max(0, len(parts) - 40), len(parts)):
            ending = "/".join(parts[position:])
            start = path[: len(path) - len(ending)]
            if installed and len(start) >= installed.end():
                return None  # another package's file of the same name
            if files := self.ending_in(ending):
                is_sure = files == [ending] or not start or "/" in ending
                return (start, files[0]) if len(files) == 1 and is_sure else None
        return None


def _normal(path: str) -> str:
    """With forward slashes, and a drive as `C:`, however it was written."""
    slashed = posixpath.normpath(path.removeprefix("file://").replace("\\", "/"))
    return re.sub(r"^/?([A-Za-z]):(?=/)", lambda drive: f"{drive[1].upper()}:", slashed)


def _is_absolute(path: str) -> bool:
    return bool(re.match(r"/|[A-Za-z]:/", path))
