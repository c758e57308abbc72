"""Locks between processes, which the system releases when their holder dies."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from kg.model.errors import StoreError, unwritable
from kg.store import progress

LONG_WAIT = 600.0  # seconds, for a lock that is held through a scan or work of that size

if sys.platform == "win32":
    import msvcrt

    def _take(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _take(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


class Busy(StoreError):
    """A lock was not free in time."""


@contextmanager
def locked(folder: str, name: str, wait: float) -> Iterator[int]:
    """Hold `name`'s lock. It is not re-entrant. Take them in this order: scan, graph, write."""
    descriptor = _open(folder, name)
    try:
        start, pause, is_told = time.monotonic(), 0.001, False
        while not _try(descriptor):
            if (waited := time.monotonic() - start) >= wait:
                raise Busy(
                    "store_busy", f"Another kg process has held the {name} lock for {wait:g} s. Try again."
                )
            if waited >= progress.SILENT_WAIT and not is_told:
                progress.report(
                    f"Waiting up to {wait:g} s for another kg process, which has the {name} lock."
                )
                is_told = True
            time.sleep(pause)
            pause = min(pause * 1.5, 0.004)  # any longer, and newcomers would keep getting in first
        yield descriptor  # a child that inherits it keeps the lock
    finally:
        os.close(descriptor)


def is_held(folder: str, name: str) -> bool:
    """Whether someone has `name`'s lock at this moment."""
    try:
        with locked(folder, name, 0):
            return False
    except Busy:
        return True


def _open(folder: str, name: str) -> int:
    path = os.path.join(folder, f"{name}.lock")
    try:
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        with suppress(OSError):
            return os.open(path, os.O_RDONLY)  # the holder may find that it has nothing to write
        raise unwritable(folder, error) from None


def _try(descriptor: int) -> bool:
    try:
        _take(descriptor)
    except (BlockingIOError, PermissionError):
        return False
    return True
