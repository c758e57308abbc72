"""Starting and stopping a checkout's resident, and telling whether one runs."""

import os
import socket
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import NamedTuple

from kg.model.errors import Refused, StoreError
from kg.model.events import Json
from kg.model.interpreter import python_running
from kg.resident import wire
from kg.store.locks import Busy, is_held, locked
from kg.store.side_files import write_side_file

_LOCK = "resident"  # held from before a resident starts until it has ended, however it ends
_PATIENCE_SECONDS = 60.0
_LONGEST_TEMP_FOLDER = 70  # bytes: a socket's whole path may have about 100


class Status(NamedTuple):
    running: bool
    pid: int | None

    def to_json(self) -> Json:
        return self._asdict()

    def lines(self) -> Iterator[str]:
        yield f"A resident runs, as process {self.pid}." if self.running else "No resident runs."


def status(store_folder: str) -> Status:
    pid = wire.read_address(store_folder)[0] if sys.platform != "win32" else 0
    return Status(True, pid) if pid and is_held(store_folder, _LOCK) else Status(False, None)


def try_to_start(root: str, store_folder: str) -> None:
    """For a hook, which neither waits for it nor minds if none can start."""
    with suppress(OSError, StoreError):
        _launch(root, store_folder)


def _launch(root: str, store_folder: str) -> None:
    """Start one unless one runs. The socket is made here, so where sockets are refused no process starts."""
    with suppress(Busy), locked(store_folder, _LOCK, 0) as lock, socket.socket(socket.AF_UNIX) as listener:
        remove_socket(wire.read_address(store_folder)[1])  # of one that was killed
        with ExitStack() as on_failure:
            path = _new_socket_path()
            on_failure.callback(remove_socket, path)
            listener.bind(path)
            os.chmod(path, 0o600)
            pid = _spawn(root, store_folder, listener.fileno(), lock)
            write_side_file(os.path.join(store_folder, wire.ADDRESS_FILE), os.fsencode(f"{pid}\n{path}"))
            on_failure.pop_all()


def _new_socket_path() -> str:
    """In a folder that only its owner can enter, and outside the tree, where a socket would break copies."""
    is_short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMP_FOLDER
    return os.path.join(tempfile.mkdtemp(prefix="kg-", dir=None if is_short else "/tmp"), wire.SOCKET_NAME)


def _spawn(root: str, store_folder: str, listener: int, lock: int) -> int:
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):  # it is meant to run on
        return subprocess.Popen(
            python_running("kg.cli.resident", root, store_folder, str(listener)),
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=(listener, lock),
            start_new_session=True,
        ).pid


def start(root: str, store_folder: str) -> Status:
    """Start one unless one runs, and wait until it answers."""
    if not wire.is_allowed():
        why = "Windows has none" if sys.platform == "win32" else "KG_RESIDENT=0 or a GIT_DIR forbids one"
        raise Refused("no_resident", f"No resident was started: {why}. kg works without it.")
    try:
        _launch(root, store_folder)
    except OSError as error:
        raise Refused("no_resident", f"No resident can start here ({error}). kg works without it.") from None
    for _ in _until_patience_ends("The resident does not answer"):
        if _greets(wire.read_address(store_folder)[1]):
            break
        if not is_held(store_folder, _LOCK):
            raise StoreError("no_resident", "The resident ended as it started. `kg doctor` shows why.")
    return status(store_folder)


def stop(store_folder: str) -> Status:
    """A resident ends when its address is gone. It finishes the request in hand first."""
    if sys.platform != "win32" and os.path.isdir(store_folder):
        for _ in _until_patience_ends("The resident is still at work"):
            _, path = wire.read_address(store_folder)
            _remove_address(store_folder)
            _greets(path)  # wakes it
            remove_socket(path)
            if not is_held(store_folder, _LOCK):
                break
    return Status(False, None)


def _greets(path: str) -> bool:
    with suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(1)
        connection.connect(path)
        return wire.receive(connection) == (wire.READY,)
    return False


def _until_patience_ends(complaint: str) -> Iterator[None]:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(0.01)
    raise Busy("store_busy", f"{complaint} after {_PATIENCE_SECONDS:g} s. Try again.")


def _remove_address(store_folder: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(os.path.join(store_folder, wire.ADDRESS_FILE))


def remove_socket(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)
    with suppress(OSError):
        os.rmdir(os.path.dirname(path))
