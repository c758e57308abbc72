"""Whether code that seems gone may live on unseen: generated, compiled, ignored or unreadable."""

import os
import posixpath
import re
from functools import cache, cached_property

from kg.checkout.git import run_git
from kg.checkout.ignoring import Ignoring
from kg.review.comparison import Comparison
from kg.scan.project import in_folder

# A file with one of these endings may be what a module of the same name is now built from.
_BUILT_FROM = r"\.(?:pyx|so|pyd|node|wasm|c|cpp|rs|groovy|coffee|res|proto|thrift|g4|y|in|tmpl|template|j2)$"
_SHARE_A_FOLDER = (".go", ".java")  # in the other languages, a name belongs to one file


class Hiding:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self._unseen_in = cache(self._list_unseen)

    def may_hide_file(self, path: str) -> bool:
        if path not in self._comparison.deleted:
            return False
        if path.startswith(self._submodules):
            return True
        stem = posixpath.splitext(path)[0]
        has_twin = any(f"{one}.".startswith(f"{stem}.") for one in self._unseen_in(posixpath.dirname(path)))
        return has_twin or path in self._ignored or posixpath.basename(stem) in self._built_stems

    def may_hide_package(self, folder: str) -> bool:
        return any(path.endswith(".go") for path in self._unseen_in(folder.removesuffix("/")))

    def may_hide_name(self, path: str, word: str) -> bool:
        """For a name that a file has lost."""
        suffix = posixpath.splitext(path)[1]
        mates = self._unseen_in(posixpath.dirname(path)) if suffix in _SHARE_A_FOLDER else []
        is_held = any(mate.endswith(suffix) and word in self._comparison.words(mate) for mate in mates)
        return is_held or self.may_hide_file(path)

    @cached_property
    def _submodules(self) -> tuple[str, ...]:
        """Their folders. A fresh clone leaves them empty."""
        asked = ("config", "--file", ".gitmodules", "-z", "--get-regexp", r"^submodule\..*\.path$")
        entries = os.fsdecode(run_git(self._comparison.snapshot.workspace.root, *asked) or b"").split("\0")
        return tuple(entry.partition("\n")[2] + "/" for entry in entries if entry)

    @cached_property
    def _ignored(self) -> set[str]:
        return Ignoring(self._comparison.snapshot.workspace.root).ignored(self._comparison.deleted)

    @cached_property
    def _built_stems(self) -> set[str]:
        paths = (path for path in self._comparison.after.files.all_files() if re.search(_BUILT_FROM, path))
        return {posixpath.basename(path).partition(".")[0] for path in paths}

    def _list_unseen(self, folder: str) -> list[str]:
        comparison = self._comparison
        try:
            present = os.listdir(comparison.snapshot.workspace.path_of(folder))
        except OSError:
            return []
        read = set(comparison.after.files.files_in(folder)) - comparison.unread
        return sorted({in_folder(folder, name) for name in present} - read)
