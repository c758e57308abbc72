"""For a process that lives on: scanning only when the stamps of files and folders say that it is needed."""

import os
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from typing import NamedTuple

from kg.checkout.git import CONFIG_FILE, STORE_FOLDER
from kg.scan.build import refresh
from kg.scan.cache import ScanCache
from kg.scan.project import folders_above
from kg.scan.tripwire import Tripwire
from kg.store import journal
from kg.store.workspace import Workspace

_FOLDERS_WITHOUT_CODE = 300  # the shallowest of them are looked at every time
_SECONDS_FOR_THE_REST = 10.0
_NEVER_SCANNED = (".git", STORE_FOLDER, "__pycache__")

Stamps = Mapping[str, tuple[int, int, int]]


class _Snapshot(NamedTuple):
    near: Stamps  # source files, settings, and the folders where a new source file is likely
    far: Stamps
    position: tuple[int, str]  # of the journal
    tripwire: Tripwire  # on the folders that hold what is near


class Watch:
    """It keeps no store open, and threads may share it."""

    def __init__(self) -> None:
        self._snapshot: _Snapshot | None = None
        self._looked_far = 0.0
        self._lock = threading.Lock()

    def refresh(self, workspace: Workspace) -> None:
        with self._lock:
            known, self._snapshot = self._snapshot, None  # so that a failure here forces a scan next time
            if known and self._is_still(workspace, known):
                self._snapshot = known
            else:
                started = time.time_ns()
                refresh(workspace)
                self._snapshot, self._looked_far = _snapshot(workspace, started), time.monotonic()

    def _is_still(self, workspace: Workspace, known: _Snapshot) -> bool:
        if not (workspace.has_store and journal.holds(workspace.store, *known.position)):
            return False
        is_quiet = known.tripwire.is_quiet()
        if time.monotonic() - self._looked_far > _SECONDS_FOR_THE_REST:
            if _stamps(known.far) != known.far:
                return False
            self._looked_far = time.monotonic()
            is_quiet = False  # a write through a hard link in another folder trips nothing
        return is_quiet or _stamps(known.near) == known.near


def _stamps(paths: Iterable[str]) -> Stamps:
    found = {}
    for path in paths:
        try:
            status = os.lstat(path)
            found[path] = (status.st_ctime_ns, status.st_mtime_ns, status.st_size)
        except OSError:
            found[path] = (0, 0, 0)
    return found


def _snapshot(workspace: Workspace, scan_started: int) -> _Snapshot | None:
    """None if something changed so near the scan that the scan may have missed it."""
    with closing(ScanCache(workspace.folder)) as cache:
        readers = dict(cache.rows("SELECT path, reader FROM file"))
    named = workspace.store.column("SELECT name FROM entity WHERE kind = 'file' AND NOT gone AND NOT stub")
    code = {path for path, reader in readers.items() if reader or path.endswith(".gitignore")}
    code_folders = {"", *(folder for path in code for folder in folders_above(path))}
    folders = code_folders | {folder for path in readers for folder in folders_above(path)}
    others = sorted(folders - code_folders, key=lambda folder: (folder.count("/"), folder))
    likely = {*code_folders, *others[:_FOLDERS_WITHOUT_CODE]}
    unlisted = dict(_unlisted(workspace, folders))
    empty = {path for path, is_empty in unlisted.items() if is_empty}
    watched = {*code, *named, CONFIG_FILE, *likely, *empty}
    rest = {*readers, *folders, *unlisted} - watched
    near, far = (_stamps(map(workspace.path_of, paths)) for paths in (watched, rest))

    def is_fresh(changed: int) -> bool:
        return changed > scan_started - 50_000_000

    if any(is_fresh(stamp[0]) for stamp in near.values()):
        return None
    far = {path: (-1, -1, -1) if is_fresh(stamp[0]) else stamp for path, stamp in far.items()}
    head = journal.head(workspace.store)
    holders = {*likely, *empty, *(folder for path in watched for folder in folders_above(path))}
    return _Snapshot(near, far, (head.seq, head.hash), Tripwire(map(workspace.path_of, holders)))


def _unlisted(workspace: Workspace, listed: set[str]) -> Iterator[tuple[str, bool]]:
    """Folders with no scanned file, and whether each holds no file at all.

    One that holds some is ignored by git, and may be written to all the time. It is not entered.
    """
    pending = list(listed)
    while pending:
        folder = pending.pop()
        with suppress(OSError), os.scandir(workspace.path_of(folder)) as found:
            entries = list(found)
            inner = [entry for entry in entries if entry.is_dir(follow_symlinks=False)]
            is_empty = len(inner) == len(entries)
            if folder not in listed:
                yield folder, is_empty
            for entry in inner if folder in listed or is_empty else ():
                path = f"{folder}/{entry.name}".lstrip("/")
                if path not in listed and entry.name not in _NEVER_SCANNED and entry.path != workspace.folder:
                    pending.append(path)
