"""The resident's loop. It takes one request at a time, so each can have the process to itself.

A caller that finds it busy does the work in its own process, and so nothing waits behind a slow question.
"""

import io
import os
import resource
import socket
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, closing, contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kg.checkout.watcher import Watcher
from kg.resident import control, wire

IDLE_SECONDS = 30 * 60
_LOOK_SECONDS = 2.0  # how soon an idle resident sees that its store is gone
_CALLER_SECONDS = 5.0  # for a caller to send its request, or to take the reply
_MOST_BYTES = 190_000_000


class Request(NamedTuple):
    id: str
    installation: str
    arguments: list[str]
    folder: str
    variables: Mapping[str, str]
    payload: bytes | None  # of a hook


# It prints the answer and gives the exit status, or gives None to leave the request to the caller.
Work = Callable[[Request, Watcher], int | None]


def serve(root: str, store_folder: str, listener: socket.socket, work: Work) -> None:
    """Returns when the resident should end."""
    path, code_at_start = listener.getsockname(), _code_stamps()
    try:
        with listener, closing(Watcher(root, store_folder)) as watcher:
            most_bytes = max(_MOST_BYTES, 2 * _peak_bytes())  # a large tree needs more from the start
            listener.listen(socket.SOMAXCONN)
            listener.settimeout(_LOOK_SECONDS)
            last_use = time.time()
            # Python keeps memory that it once needed, so only a new process gives it back.
            while time.time() - last_use < IDLE_SECONDS and _peak_bytes() <= most_bytes:
                with _next_caller(listener) as connection:
                    if wire.read_address(store_folder) != (os.getpid(), path) or not os.path.isdir(root):
                        return
                    if connection and _code_stamps() != code_at_start:
                        return
                    if connection and _answer(connection, work, watcher):
                        last_use = time.time()
    finally:
        control.remove_socket(path)


@contextmanager
def _next_caller(listener: socket.socket) -> Iterator[socket.socket | None]:
    try:
        connection, _ = listener.accept()
    except TimeoutError:
        yield None
        return
    with connection:
        connection.settimeout(_CALLER_SECONDS)
        yield connection


def _answer(connection: socket.socket, work: Work, watcher: Watcher) -> bool:
    """Whether any work was done."""
    try:
        wire.send(connection, wire.READY)
        request = Request(*wire.receive(connection)[1:])
        os.stat(request.folder)
    except (OSError, EOFError, ValueError, TypeError):  # the caller has left, or is no kg
        return False
    code, output = None, io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    if request.installation == wire.installation():
        warnings = io.TextIOWrapper(_Warnings(connection), encoding="utf-8", line_buffering=True)
        with chdir(request.folder), redirect_stdout(output), redirect_stderr(warnings), warnings:
            _take_on(request.variables)
            code = work(request, watcher)
    with suppress(OSError):
        if code is None:
            wire.send(connection, wire.DECLINED)
        else:
            output.seek(0)
            wire.send(connection, wire.DONE, code, output.buffer.read())
    return code is not None


class _Warnings(io.BytesIO):
    """Stderr goes to the caller line by line, since it may say what kg is waiting for."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection

    def flush(self) -> None:
        if content := self.getvalue():
            self.seek(0)
            self.truncate()
            with suppress(OSError):
                wire.send(self._connection, wire.WARNING, content)


def _take_on(variables: Mapping[str, str]) -> None:
    for name in filter(wire.is_carried, os.environ.keys() - variables.keys()):
        del os.environ[name]
    os.environ.update({name: value for name, value in variables.items() if wire.is_carried(name)})


@cache
def _own_files() -> list[str]:
    """kg's code and data. An editable install keeps its packages in several folders."""
    packages = (module for name, module in sys.modules.items() if name.partition(".")[0] == "kg")
    folders = {folder for module in packages for folder in getattr(module, "__path__", ())}
    tops = (Path(folder) for folder in folders if os.path.dirname(folder) not in folders)
    return [str(path) for top in tops for path in top.rglob("*.*") if path.suffix != ".pyc"]


def _code_stamps() -> list[tuple[int, int]] | None:
    try:
        return [(status.st_ino, status.st_ctime_ns) for status in map(os.stat, _own_files())]
    except OSError:
        return None


def _peak_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024
