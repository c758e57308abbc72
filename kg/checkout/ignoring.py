"""What kg leaves out of a tree: what git ignores, caches, installed packages and other worktrees."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from kg.checkout.git import STORE_FOLDER, is_checkout, run_git, worktrees
from kg.checkout.text import Unreadable, read_text
from kg.model.limits import SOURCE_BYTES

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

CACHES = frozenset({".git", ".hg", ".svn", STORE_FOLDER, "__pycache__"})
INSTALLED = "installed packages, not tracked by git"
# When one of these comes, goes or changes, other files may be left out than before.
STEERING_FILES = frozenset({".gitignore", ".git", "pyvenv.cfg"})


def folders_above(path: str) -> Iterator[str]:
    """From the path's own folder up to the root, which is ""."""
    while path:
        path = path.rpartition("/")[0]
        yield path


class Ignoring:
    """Judges the untracked paths of one tree at one moment. What git tracks is never left out."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._is_checkout = is_checkout(root)
        self._skipped: dict[str, bool] = {"": False}
        self._specs: dict[str, GitIgnoreSpec | None] = {}
        self.reasons: dict[str, str] = {}  # for the skipped folders that a user would ask about

    def skips(self, folder: str) -> bool:
        """Whether a folder is, or lies in, one that is left out whatever the ignore files say."""
        if folder not in self._skipped:
            for inner in reversed([folder, *folders_above(folder)]):
                if inner not in self._skipped:
                    self._skipped[inner] = self._skipped[inner.rpartition("/")[0]] or self._is_foreign(inner)
        return self._skipped[folder]

    def _is_foreign(self, folder: str) -> bool:
        name = folder.rpartition("/")[2]
        if name in CACHES:
            return True
        if name == "node_modules" or os.path.exists(f"{self._root}/{folder}/pyvenv.cfg"):
            self.reasons[f"{folder}/"] = INSTALLED
            return True
        path = f"{self._root}/{folder}"
        return os.path.lexists(f"{path}/.git") and os.path.realpath(path) in self._worktrees

    @cached_property
    def _worktrees(self) -> set[str]:
        """Other checkouts of this repository, which agents often keep inside it."""
        return set(worktrees(self._root)) if self._is_checkout else set()

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Those of these files and folders that an ignore file names. They need not exist."""
        if self._is_checkout:
            asked = os.fsencode("".join(f"./{path}\0" for path in paths))
            found = asked and run_git(self._root, "check-ignore", "--no-index", "-z", "--stdin", given=asked)
            return {path.removeprefix("./") for path in os.fsdecode(found or b"").split("\0")[:-1]}
        return {path for path in paths if self.is_named(path, os.path.isdir(f"{self._root}/{path}"))}

    def is_named(self, path: str, is_folder: bool) -> bool:
        """Without git: the nearest `.gitignore` that speaks of the path decides."""
        for folder in folders_above(path):
            if spec := self._spec(folder):
                inner = path[len(folder) :].lstrip("/")
                if (verdict := spec.check_file(f"{inner}/" if is_folder else inner).include) is not None:
                    return verdict
        return False

    def _spec(self, folder: str) -> "GitIgnoreSpec | None":
        if folder not in self._specs:
            path = os.path.join(self._root, folder, ".gitignore")
            is_plain_file = os.path.isfile(path) and not os.path.islink(path)
            self._specs[folder] = _read_ignore_file(path) if is_plain_file else None
        return self._specs[folder]


def _read_ignore_file(path: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines([])
    with suppress(Unreadable):
        lines = []
        for line in read_text(path, SOURCE_BYTES).splitlines():
            with suppress(ValueError):  # git passes over such a line too
                GitIgnoreSpec.from_lines([line])
                lines.append(line)
        spec = GitIgnoreSpec.from_lines(lines)
    return spec
