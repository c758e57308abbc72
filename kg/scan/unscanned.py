"""What has changed on disk since the last scan, found by looking only where a question leads."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Mapping
from typing import Any

from kg.checkout.git import STORE_FOLDER
from kg.model.names import is_storable
from kg.scan.cache import ScanCache
from kg.scan.listing import list_files, stamp
from kg.scan.parsing import Examined, examine
from kg.store.workspace import Workspace

MOST_CHANGED = 40
_SCAN_NANOSECONDS = 30 * 10**9  # a scan lists the tree up to about this long before it last writes
_NEVER_SCANNED = frozenset({".git", STORE_FOLDER, "__pycache__", "node_modules"})


class TooMuchChanged(BaseException):
    """A real scan is now quicker. It is no `Exception`, so that it passes through a reader's `link`."""


class Unscanned:
    def __init__(
        self, workspace: Workspace, cache: ScanCache, settings: Mapping[str, Any], most: int | None
    ) -> None:
        self.changed: dict[str, Examined | None] = {}  # None for a file that is gone
        self.unlinked: set[str] = set()  # parsed by a scan that has not yet stored what they show
        self.ignored: set[str] = set()
        self._workspace, self._cache, self._settings, self._most = workspace, cache, settings, most
        self._now = time.time_ns()
        # What is older than this, and not in the cache, was left out on purpose.
        self._listed_at = os.stat(cache.path).st_mtime_ns - _SCAN_NANOSECONDS
        self._files: set[str] = set()
        self._folders: set[str] = set()

    def look_at(self, path: str) -> None:
        """A file that the scan may know. `look_in` finds the others."""
        if path not in self._files and (
            row := self._cache.row("SELECT stamp, hash, dirty FROM file WHERE path = ?", path)
        ):
            self._compare(path, *row)

    def _compare(self, path: str, known_stamp: str = "", known_hash: str = "", dirty: int = 0) -> None:
        if path in self._files or path in self.ignored:
            return
        self._files.add(path)
        if dirty:
            self.unlinked.add(path)
        now = stamp(f"{self._workspace.root}/{path}", self._now)
        if now is None:
            if known_hash:
                self.changed[path] = None
        elif not now or now != known_stamp:
            (file,) = examine(self._workspace.root, self._settings, [(path, now, known_hash)])
            if file.hash != known_hash:
                self.changed[path] = file
        if self._most and len(self.changed) > self._most:
            raise TooMuchChanged

    def look_in(self, folder: str) -> None:
        """Find the files that came to a folder or left it, and all that is in its new sub-folders."""
        pending = [folder]
        while pending:
            folder = pending.pop()
            if folder in self._folders:
                continue
            self._folders.add(folder)
            if not self._is_recent(folder):
                continue
            prefix, known = f"{folder}/" if folder else "", set(self._cache.files_in(folder))
            for entry in self._entries(folder):
                path = prefix + entry.name
                if path in known:
                    known.remove(path)
                elif entry.name in _NEVER_SCANNED or "::" in path or not is_storable(path):
                    continue
                elif not entry.is_dir(follow_symlinks=False):
                    if self._is_recent(path):
                        self._compare(path)
                elif not self._cache.has_folder(path) and not self._is_installed(path):
                    pending.append(path)
            for path in known:
                self.look_at(path)

    def _is_recent(self, path: str) -> bool:
        try:
            return os.lstat(os.path.join(self._workspace.root, path)).st_ctime_ns >= self._listed_at
        except (OSError, ValueError):
            return self._cache.has_folder(path)  # it was removed

    def _is_installed(self, folder: str) -> bool:
        full = self._workspace.path_of(folder)
        signs = (".git", "pyvenv.cfg", "CACHEDIR.TAG")
        return full == self._workspace.folder or any(os.path.exists(f"{full}/{sign}") for sign in signs)

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        full = os.path.normpath(self._workspace.path_of(folder))
        if os.path.realpath(full) != full or folder.startswith(("/", "..")):
            return []
        try:
            return list(os.scandir(full))
        except OSError:
            return []

    def look_everywhere(self) -> None:
        """List the tree as a scan would. This takes longer as the tree grows."""
        rows = self._cache.rows("SELECT path, stamp, hash, dirty FROM file")
        listed = list_files(
            self._workspace.root, self._workspace.folder, lambda: (row[0] for row in rows)
        ).stamps
        for path, *known in rows:
            if listed.pop(path, None) != known[0] or not known[0] or known[2]:
                self._compare(path, *known)
        for path in listed:
            self._compare(path)

    def leave_out(self, paths: Iterable[str]) -> None:
        """These turn out to be ignored by git."""
        for path in paths:
            self.ignored.add(path)
            self.changed.pop(path, None)
