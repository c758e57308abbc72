"""The tree as it is now: the last scan, and what differs from it. Nothing else decides what has changed.

With no watcher, every file is looked at. With one, only the paths that it names are.
"""

import os
import time
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from kg.scan.cache import ScanCache
from kg.scan.listing import ALSO_IGNORED, Listing, is_within, list_files, stamp
from kg.scan.marks import Settings
from kg.scan.parsing import Examined, Stamped, examine, hash_on_disk
from kg.store.workspace import Workspace

_MOST_PATHS_FOR_GIT = 100


class _Look(NamedTuple):
    """How the tree stood against one version of the cache, at one of the watcher's moments."""

    moment: int
    version: str
    touched: dict[str, Stamped]
    removed: set[str]
    skipped: dict[str, str]
    nested: set[str]


class _Memory:
    """What a watcher keeps between snapshots. Threads share it, so `look` is replaced and never changed."""

    def __init__(self) -> None:
        self.look = _Look(0, "", {}, set(), {}, set())
        self.examined: dict[str, Examined] = {}


class Snapshot:
    """It takes no lock and writes nothing. Files are read and parsed only when they are asked for."""

    def __init__(self, workspace: Workspace, cache: ScanCache, settings: Settings) -> None:
        self.workspace, self.cache, self.settings = workspace, cache, settings
        self.version = cache.version()
        watcher = workspace.watcher
        self._memory = watcher.kept(_Memory) if watcher else _Memory()
        last = self._memory.look
        since = last.moment if last.version == self.version else 0
        self._moment, paths = watcher.changes_since(since) if watcher else (0, None)
        self.touched: dict[str, Stamped] = {}  # new files, and those whose stamp is not the cache's
        self.removed: set[str] = set()
        self.skipped: dict[str, str] = {}  # the reason, by path
        self.nested: set[str] = set()  # the folders of submodules and other repositories
        if paths is None or not self._look_at(paths | set(ALSO_IGNORED), last):
            self._compare(list_files(workspace.root, workspace.folder), cache.stamps())
            if watcher:
                watcher.discount_reads()
        self._memory.look = _Look(
            self._moment, self.version, self.touched, self.removed, self.skipped, self.nested
        )

    def _look_at(self, paths: set[str], last: _Look) -> bool:
        """Carry the last look over, but for these paths. False if a look at everything is as quick."""
        root, known, now = self.workspace.root, self.cache.stamps(paths), time.time_ns()
        # Which files are listed changes only with the ignore files and the index, and then all are looked at.
        listed = (paths & {*known, *last.touched, *ALSO_IGNORED}) - (last.removed - set(ALSO_IGNORED))
        stamps = {path: found for path in listed if (found := stamp(f"{root}/{path}", now)) is not None}
        unknown = {path for path in paths - stamps.keys() if os.path.lexists(f"{root}/{path}")}
        if len(unknown) > _MOST_PATHS_FOR_GIT:
            return False
        listing = list_files(root, self.workspace.folder, unknown) if unknown else Listing({}, {}, set())
        self.touched = {path: file for path, file in last.touched.items() if not is_within(path, paths)}
        self.removed = {path for path in last.removed if not is_within(path, paths)}
        self.skipped = {path: why for path, why in last.skipped.items() if not is_within(path, paths)}
        self.nested = {path for path in last.nested if not is_within(path, paths)}
        self._compare(listing._replace(stamps=listing.stamps | stamps), known)
        return True

    def _compare(self, listing: Listing, known: Mapping[str, str]) -> None:
        self.skipped |= listing.skipped
        self.nested |= listing.nested
        self.removed |= known.keys() - listing.stamps.keys()
        touched = {path: now for path, now in listing.stamps.items() if not now or now != known.get(path)}
        hashes = self.cache.hashes(touched.keys() & known.keys()) if touched else {}
        self.touched |= {path: Stamped(path, now, hashes.get(path, "")) for path, now in touched.items()}

    def note_cached(self) -> None:
        """A scan has put all the differences into the cache."""
        self._memory.look = _Look(self._moment, self.cache.version(), {}, set(), self.skipped, self.nested)
        self._memory.examined = {}

    @cached_property
    def changed(self) -> dict[str, str]:
        """The hash of each file that is new, or whose content is not the cache's."""
        hashes = {path: hash_on_disk(self.workspace.root, path) for path in self.touched}
        return {path: now for path, now in hashes.items() if now != self.touched[path].hash}

    @cached_property
    def unrecorded(self) -> set[str]:
        """The files that a scan has parsed, and whose facts it has not yet stored."""
        return set(self.cache.dirty_files())

    def examined(self, path: str) -> Examined:
        """One of the changed files, parsed."""
        file = self._memory.examined.get(path)
        if file is None or file.hash != self.changed[path]:
            (file,) = examine(self.workspace.root, self.settings, [self.touched[path]._replace(hash="")])
            self._memory.examined[path] = file
        return file

    def hashes(self) -> dict[str, str]:
        """Every file's hash, by path."""
        cached = self.cache.hashes()
        return {path: was for path, was in cached.items() if path not in self.removed} | self.changed
