"""For a process that lives on: which paths of a checkout have changed, without a look at every file."""

import os
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple, TypeVar, cast

from kg.checkout.events import IS_PER_FOLDER, Events, Missed, can_watch
from kg.checkout.git import git_folders, global_ignore_file, is_checkout, relative_to, run_git
from kg.checkout.ignoring import CACHES, STEERING_FILES, Ignoring, folders_above
from kg.model.names import is_storable

T = TypeVar("T")
_MOST_CHANGES = 2_000  # past these, to look at every file is as quick
_MOST_LATE_FOLDERS = 200
_RETRY_SECONDS = 60.0
_CLOCK_TICK = 2 * 10**9  # nanoseconds, on the coarsest file system
_GIT_IGNORES_BY = ("exclude", "config")


class Changes(NamedTuple):
    moment: int  # to ask from next time
    paths: set[str] | None  # files and folders; None if any may have changed


class Watcher:
    """It starts on first use, once the store exists. Where it cannot watch, anything may have changed.

    It does nothing between calls, and threads may share it.
    """

    def __init__(self, root: str, store_folder: str) -> None:
        self.root, self.store_folder = os.path.realpath(root), os.path.abspath(store_folder)
        self._store_name = relative_to(self.root, os.path.realpath(store_folder))
        self._marker_folder = os.path.join(os.path.realpath(store_folder), "watch")
        self._lock = threading.RLock()
        # watchfiles cannot add a folder, so those that come later get a second, small watch.
        self._watches: list[Events] = []
        self._folders: set[str] = set()
        self._late_folders: set[str] = set()
        self._tracked_folders: set[str] = set()
        self._git_folders: set[str] = set()
        self._unwatched_times: dict[str, int] = {}  # of files that decide what is left out, by path
        self._retry_at = 0.0
        self._moment = self._unsure_at = 0
        self._caught_up_at = 0  # in nanoseconds
        self._changed_at: dict[str, int] = {}
        self._git_answers: dict[Hashable, object] = {}
        self._kept: dict[type, object] = {}

    def changes_since(self, moment: int) -> Changes:
        """All that was written before this call is included. The first moment is 0."""
        with self._lock:
            self.catch_up()
            return self.changes_known_since(moment)

    def changes_known_since(self, moment: int) -> Changes:
        """As of the last `catch_up`."""
        with self._lock:
            if not moment or moment < self._unsure_at:
                return Changes(self._moment, None)
            return Changes(self._moment, {path for path, at in self._changed_at.items() if at > moment})

    def from_git(self, question: Hashable, ask: Callable[[], T]) -> T:
        """`ask()`, or its last answer if git's own files were unchanged at the last `catch_up`."""
        with self._lock:
            if question not in self._git_answers:
                self._git_answers[question] = ask()
            return cast(T, self._git_answers[question])

    def kept(self, kind: type[T]) -> T:
        """The one instance of a class that lasts as long as this watcher: for state between requests."""
        with self._lock:
            if kind not in self._kept:
                self._kept[kind] = kind()
            return cast(T, self._kept[kind])

    def discount_reads(self) -> None:
        """Call after listing the whole tree, whose reads would look like an overflow and call for another."""
        with self._lock:
            for watch in self._watches:
                watch.discount_reads()

    def catch_up(self) -> None:
        with self._lock:
            self._moment += 1
            now = time.time_ns()
            try:
                if not self._follow():
                    self._start()
            except BaseException:
                self._stop()
                raise
            self._caught_up_at = now

    def _follow(self) -> bool:
        """Take in the events. False if the watch must start afresh."""
        if not self._watches or any(at != _change_time(path) for path, at in self._unwatched_times.items()):
            return False
        try:
            paths = {path for watch in self._watches for path in watch.take()}
            if max(watch.may_have_overflowed() for watch in self._watches):
                paths |= self._after_overflow()
            self._take_in(paths)
        except (Missed, OSError, RecursionError):
            return False
        return True

    def close(self) -> None:
        with self._lock:
            self._stop()
            self._retry_at = float("inf")

    def _stop(self) -> None:
        while self._watches:
            self._watches.pop().close()
        self._git_answers.clear()
        self._be_unsure()

    def _be_unsure(self) -> None:
        self._unsure_at = self._moment
        self._changed_at.clear()

    def _start(self) -> None:
        self._stop()
        if time.monotonic() < self._retry_at or not self._has_marker_folder():
            return
        try:
            started = time.time_ns()
            self._git_folders = set(git_folders(self.root))
            self._unwatched_times = {path: _change_time(path) for path in _users_git_files(self.root)}
            self._tracked_folders = self._folders_in_index()
            self._folders, self._late_folders = set(), set()
            self._folders = set(self._unwatched_from([""]))
            if not can_watch(self.root, len(self._folders)):
                raise OSError("too many folders, or a shared file system")
            self._watches = [self._watch(self._folders, self._git_folders)]
            # The index, an ignore file or a folder may have changed before the watch began.
            if self._ignore_files_changed(started):
                raise Missed
            self._read_index_again()
            self._take_in(self._made_since(started, self._folders))
            self.discount_reads()
        except (Missed, FileNotFoundError, RecursionError):  # the tree is changing; the next call tries again
            self._stop()
        except OSError:
            self._stop()
            self._retry_at = time.monotonic() + _RETRY_SECONDS

    def _has_marker_folder(self) -> bool:
        """Only in a store that is there: a folder with anything else in it cannot become one."""
        if os.path.islink(self._marker_folder) or not os.path.exists(f"{self.store_folder}/.gitignore"):
            return False
        with suppress(OSError):
            os.mkdir(self._marker_folder, 0o700)
        return os.access(self._marker_folder, os.W_OK)

    def _watch(self, folders: Iterable[str], others: Iterable[str] = ()) -> Events:
        paths = [self._path_of(folder) for folder in folders] if IS_PER_FOLDER else [self.root]
        return Events([*paths, *others], self._marker_folder)

    def _path_of(self, name: str) -> str:
        return os.path.join(self.root, name) if name else self.root

    def _take_in(self, paths: set[str]) -> None:
        names = {name for path in paths if (name := self._name_to_note(path))}
        if self._unsure_at == self._moment:  # the index may now name files in folders that are ignored
            names |= self._tracked_folders - self._folders
        self._changed_at.update(dict.fromkeys(names, self._moment))
        if len(self._changed_at) > _MOST_CHANGES:
            self._be_unsure()
        if replaced := names & self._folders:
            below = tuple(f"{folder}/" for folder in replaced)
            self._folders = {folder for folder in self._folders - replaced if not folder.startswith(below)}
        if meanwhile := self._watch_new(self._unwatched_from(names)):
            self._take_in(meanwhile)

    def _after_overflow(self) -> set[str]:
        """The folders that may have lost their watch. A mere search of a large tree can lead here."""
        since = self._caught_up_at - _CLOCK_TICK
        if self._ignore_files_changed(since):
            raise Missed
        self._git_answers.clear()
        self._read_index_again()
        # A folder that is made or moved changes both its own time and its parent's.
        settled = {name for name in self._folders if _change_time(self._path_of(name)) <= since}
        return self._inner_paths(self._folders - settled, but=settled)

    def _ignore_files_changed(self, since: int) -> bool:
        paths = [os.path.join(self.root, folder, ".gitignore") for folder in self._folders]
        paths += (os.path.join(folder, name) for folder in self._git_folders for name in _GIT_IGNORES_BY)
        return any(_change_time(path) > since for path in paths)

    def _read_index_again(self) -> None:
        self._tracked_folders = self._folders_in_index()
        self._be_unsure()

    def _name_to_note(self, path: str) -> str:
        """The name of a changed file or folder of the tree; "" for anything else."""
        folder, last = os.path.split(path)
        if folder in self._git_folders or path in self._git_folders:
            self._git_answers.clear()
            is_new_folder = (last == "info" or "refs" in folder) and os.path.isdir(path)
            if path in self._git_folders or is_new_folder or last in _GIT_IGNORES_BY:
                raise Missed
            if last == "index":
                self._read_index_again()
            return ""
        name = path[len(self.root) :].replace(os.sep, "/").lstrip("/")
        if name and name.rpartition("/")[0] not in self._folders:
            return ""
        if not name or last in STEERING_FILES:
            raise Missed
        return "" if last in CACHES and name not in self._tracked_folders else name

    def _watch_new(self, found: Iterable[str]) -> set[str]:
        """Watch more folders, and return the paths that changed while that was arranged."""
        started = time.time_ns()
        if not (new := set(found)):
            return set()
        self._folders |= new
        if not IS_PER_FOLDER:
            return self._made_since(started, new)
        self._late_folders = (self._late_folders & self._folders) | new
        if len(self._late_folders) > _MOST_LATE_FOLDERS:
            raise Missed
        self._watches.insert(1, self._watch(self._late_folders))
        paths = self._made_since(started, new)
        if len(self._watches) > 2:
            paths |= self._watches[2].take()
            self._watches.pop().close()
        return paths

    def _made_since(self, started: int, folders: Iterable[str]) -> set[str]:
        """Folders that may have been made in these between the look at them and their watch."""
        recent = (name for name in folders if _change_time(self._path_of(name)) > started - _CLOCK_TICK)
        return self._inner_paths(recent, but=self._folders)

    def _inner_paths(self, folders: Iterable[str], but: set[str]) -> set[str]:
        inner = {name for folder in folders for name in self._folders_in(folder) or ()}
        return set(map(self._path_of, inner - but))

    def _unwatched_from(self, names: Iterable[str]) -> Iterator[str]:
        """Those of these that are folders in which a scan could find a file, and all such below them."""
        ignoring = Ignoring(self.root)
        level = {name for name in names if name not in self._folders and _is_folder(self._path_of(name))}
        while level:
            untracked = level - self._tracked_folders - {""}
            left_out = {name for name in untracked if name == self._store_name or ignoring.skips(name)}
            ignored = ignoring.ignored(untracked)
            # Without its `pyvenv.cfg` a folder is scanned, and no watch would report that.
            signs = (f"{self._path_of(name)}/pyvenv.cfg" for name in left_out - ignored)
            self._unwatched_times |= {path: at for path in signs if (at := _change_time(path))}
            left_out |= ignored
            wanted, level = level - left_out, set()
            for folder in wanted:
                if (inner := self._folders_in(folder)) is not None:
                    yield folder
                    level.update(inner)

    def _folders_in(self, folder: str) -> list[str] | None:
        """None if it cannot be read."""
        try:
            with os.scandir(self._path_of(folder)) as entries:
                inner = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        except OSError:
            return None
        return [f"{folder}/{name}".lstrip("/") for name in inner if name != ".git" and is_storable(name)]

    def _folders_in_index(self) -> set[str]:
        tracked = run_git(self.root, "ls-files", "-z") if is_checkout(self.root) else None
        holders = {path.rpartition("/")[0] for path in os.fsdecode(tracked or b"").split("\0")}
        return set(filter(is_storable, holders.union(*map(folders_above, holders))))


def _users_git_files(root: str) -> list[str]:
    """The user's own ignore file, and the settings that may name another."""
    settings = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/config")
    return [*map(os.path.expanduser, ("~/.gitconfig", settings)), global_ignore_file(root)]


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _change_time(path: str) -> int:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return 0
