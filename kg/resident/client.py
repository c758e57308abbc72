"""Handing a command line to the resident. Like `wire`, it imports nothing that costs time."""

import _socket
import os

from kg.resident import wire

# The resident serves one request at a time. This covers a few other hooks, and never a slow question.
BUSY_SECONDS = 0.08
_STORE_FOLDER = ".world-model"


class Cut(Exception):
    """The resident went away with a request in hand, which may be half done."""


def ask(arguments: list[str], payload: bytes | None = None, request_id: str = "") -> int | None:
    """Print the resident's answer and give its exit status, or None if the caller must do the work."""
    try:
        folder = os.getcwd()
        connection = _connect(_store_for(arguments, folder)) if wire.is_allowed() else None
    except OSError:
        return None
    if connection is None:
        return None
    variables = {name: value for name, value in os.environ.items() if wire.is_carried(name)}
    try:
        wire.send(
            connection, wire.REQUEST, request_id, wire.installation(), arguments, folder, variables, payload
        )
        kind, *rest = wire.receive(connection)
        while kind == wire.WARNING:
            _write(2, *rest)
            kind, *rest = wire.receive(connection)
    except OSError:
        raise Cut from None
    finally:
        connection.close()
    if kind == wire.DECLINED:
        return None
    code, output = rest
    _write(1, output)
    return int(code)


def _write(descriptor: int, content: bytes) -> None:
    try:
        with open(descriptor, "wb", closefd=False) as stream:
            stream.write(content)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return


def _store_for(arguments: list[str], folder: str) -> str:
    """Where to look for a resident. A wrong guess costs only time: any resident can do any request."""
    if "--db" in arguments[:-1]:
        return arguments[arguments.index("--db") + 1]
    if named := os.environ.get("KG_DB"):
        return named
    while folder != os.path.dirname(folder):
        if any(os.path.exists(os.path.join(folder, sign)) for sign in (_STORE_FOLDER, ".git/HEAD")):
            break
        folder = os.path.dirname(folder)
    return os.path.join(folder, _STORE_FOLDER)


def _connect(store_folder: str) -> _socket.socket | None:
    """A connection on which the resident has said that it is free."""
    _, path = wire.read_address(store_folder)
    if not path:
        return None
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(BUSY_SECONDS)
        connection.connect(path)
        wire.receive(connection)
    except OSError:
        connection.close()
        return None
    connection.settimeout(None)
    return connection
