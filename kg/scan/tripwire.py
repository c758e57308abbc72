"""Linux's word that nothing in some folders has changed, which spares a look at every file."""

import ctypes
import errno
import os
import sys
import weakref
from collections.abc import Iterable

# inotify(7): modify, attrib, close_write, moved_from, moved_to, create, delete, delete_self, move_self.
_CHANGES = 0x2 | 0x4 | 0x8 | 0x40 | 0x80 | 0x100 | 0x200 | 0x400 | 0x800
# statfs(2): ext, xfs, btrfs, tmpfs, overlay, f2fs, zfs. A network or shared folder changes unannounced.
_LOCAL = {0xEF53, 0x58465342, 0x9123683E, 0x01021994, 0x794C7630, 0xF2F52010, 0x2FC12FC1}
_MOST_FOLDERS = 4_000  # watches are rationed per user, and editors need theirs


class Tripwire:
    """The kernel queues a change before the call that made it returns, so silence is never late."""

    def __init__(self, folders: Iterable[str]) -> None:
        self._queue = _watching(list(folders))
        self._is_new = True
        if self._queue is not None:
            weakref.finalize(self, os.close, self._queue)

    def is_quiet(self) -> bool:
        """Since the last call. False the first time, and always where the system cannot tell."""
        was_quiet, self._is_new = not self._is_new, False
        if self._queue is None:
            return False
        try:
            while os.read(self._queue, 65_536):
                was_quiet = False
        except BlockingIOError:
            return was_quiet
        return False


def _watching(folders: list[str]) -> int | None:
    """A queue of changes to all of the folders, or None."""
    if sys.platform != "linux" or len(folders) > _MOST_FOLDERS:
        return None
    libc = ctypes.CDLL(None, use_errno=True)
    queue: int = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
    if queue < 0:
        return None
    about = (ctypes.c_ulong * 32)()  # a `struct statfs`, which starts with the file system's type
    for path in map(os.fsencode, folders):
        if libc.inotify_add_watch(queue, path, _CHANGES) < 0:
            if ctypes.get_errno() in (errno.ENOENT, errno.ENOTDIR):
                continue  # its parent tells when it appears
        elif libc.statfs(path, about) == 0 and about[0] in _LOCAL:
            continue
        os.close(queue)
        return None
    return queue
