"""The system's reports of changes in some folders, read up to this moment.

This uses watchfiles' `RustNotify`, whose thread sleeps in the kernel and gathers events until they are asked
for. `watchfiles.watch` would wake every few milliseconds, and may choose to poll.
"""

import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress

# Linux watches each folder by itself. The other systems watch a whole tree at no extra cost.
IS_PER_FOLDER = sys.platform == "linux"
_MARKER_SECONDS = 2.0
_SMALLEST_EVENT_BYTES = 16
_THREADS = "/proc/self/task"
# Another machine can change these with no report to this one.
_SHARED_FILE_SYSTEMS = ("nfs", "cifs", "smb", "9p", "drvfs", "fuse", "virtiofs", "vboxsf", "ceph", "lustre")


class Missed(Exception):
    """Some changes may have gone unreported."""


class Events:
    def __init__(self, folders: Iterable[str], marker_folder: str) -> None:
        from watchfiles._rust_notify import RustNotify

        self._marker_folder = marker_folder
        others = _threads()
        try:
            # No debugging and no polling. To ignore a denied permission would hide every other error too.
            self._notify = RustNotify([*folders, marker_folder], False, False, 0, not IS_PER_FOLDER, False)
        except RuntimeError as error:
            raise OSError(str(error)) from None
        self._threads = _threads() - others
        self._queue_bytes = _SMALLEST_EVENT_BYTES * _inotify_limit("max_queued_events")
        self.discount_reads()

    def take(self) -> set[str]:
        """The paths changed since the last call. Reports are late but in order, so a marker's ends them."""
        marker = os.path.join(self._marker_folder, os.urandom(8).hex())
        paths: set[str] = set()
        deadline = time.monotonic() + _MARKER_SECONDS
        try:
            os.close(os.open(marker, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
            while marker not in paths:
                batch = self._notify.watch(0, 1, int(_MARKER_SECONDS * 1000), None)
                if batch == "signal":
                    raise KeyboardInterrupt
                if isinstance(batch, str) or time.monotonic() > deadline:
                    raise Missed
                paths.update(path for _, path in batch)
        except (OSError, RuntimeError):
            raise Missed from None
        finally:
            with suppress(OSError):
                os.unlink(marker)
        return {path for path in paths if not path.startswith(self._marker_folder)}

    def may_have_overflowed(self) -> bool:
        """Since the last call. watchfiles drops the kernel's notice, so count the bytes that it read."""
        before = self._read
        self.discount_reads()
        return self._read - before >= self._queue_bytes

    def discount_reads(self) -> None:
        self._read = 0
        for thread in self._threads:
            with suppress(OSError):
                self._read += int(_text_of(f"{_THREADS}/{thread}/io").split()[1])  # rchar

    def close(self) -> None:
        self._notify.close()


def can_watch(root: str, folder_count: int) -> bool:
    """Watches are rationed for each user, and editors need theirs."""
    return folder_count <= _inotify_limit("max_user_watches") // 2 and not _is_shared(root)


def _is_shared(root: str) -> bool:
    kind = ""
    with suppress(OSError):
        mounts = [line.split() for line in _text_of("/proc/self/mounts").splitlines()]
        for _, folder, file_system, *_ in sorted(mounts, key=lambda mount: len(mount[1])):
            if f"{root}/".startswith(os.path.join(folder.replace("\\040", " "), "")):
                kind = file_system
    return kind.startswith(_SHARED_FILE_SYSTEMS)


def _inotify_limit(name: str) -> int:
    try:
        return int(_text_of(f"/proc/sys/fs/inotify/{name}"))
    except OSError:
        return sys.maxsize


def _threads() -> set[str]:
    return set(os.listdir(_THREADS)) if os.path.isdir(_THREADS) else set()


def _text_of(path: str) -> str:
    with open(path, "rb", buffering=0) as stream:
        return os.fsdecode(stream.readall())
