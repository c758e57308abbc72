"""What a caller and the resident send each other, and how the caller finds it.

Every hook loads this before anything else, so it imports only what Python has loaded already: `socket`,
`json` and `typing` would each cost more than the resident's whole answer.
"""

import marshal
import os
import sys
from _socket import socket

ADDRESS_FILE = "resident"  # in the store's folder: the process's id and the socket's path, a line each
SOCKET_NAME = "kg.socket"

# Each message is a tuple that starts with one of these.
READY = "ready"  # the resident is free, and takes one request
REQUEST = "request"  # id, installation, arguments, folder, variables, a hook's payload
WARNING = "warning"  # bytes for stderr
DONE = "done"  # exit status, bytes for stdout
DECLINED = "declined"  # nothing was done, and the caller is to do the work

_VARIABLE_PREFIXES = ("KG_", "CLAUDE", "CODEX_", "COPILOT_", "CURSOR_", "GEMINI_", "XDG_")
# These give git another repository or index than the one that the resident watches.
_GIT_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_LENGTH_BYTES = 8


def is_allowed() -> bool:
    redirected = any(name in os.environ for name in _GIT_REDIRECTS)
    return sys.platform != "win32" and os.environ.get("KG_RESIDENT") != "0" and not redirected


def is_carried(variable: str) -> bool:
    """Whether kg reads this variable, so that a request must bring the caller's value."""
    return variable == "HOME" or variable.startswith(_VARIABLE_PREFIXES)


def installation() -> str:
    """Tells one installed kg from another. A resident serves only its own."""
    return f"{sys.prefix} {__file__}"


def read_address(store_folder: str) -> tuple[int, str]:
    """The process id and socket that the store names, or 0 and "" if it names none of this user's."""
    try:
        with open(os.path.join(store_folder, ADDRESS_FILE), "rb") as stream:
            pid, path = os.fsdecode(stream.read(4096)).split("\n")
        is_own = os.path.basename(path) == SOCKET_NAME and os.lstat(path).st_uid == os.getuid()
        return (int(pid), path) if is_own else (0, "")
    except (OSError, ValueError):
        return 0, ""


def send(connection: socket, *message: object) -> None:
    content = marshal.dumps(message)  # type: ignore[arg-type]
    connection.sendall(len(content).to_bytes(_LENGTH_BYTES) + content)


def receive(connection: socket) -> tuple:  # type: ignore[type-arg]
    """Raises `OSError` if the other side goes away first."""
    length = int.from_bytes(_exactly(connection, _LENGTH_BYTES))
    return tuple(marshal.loads(_exactly(connection, length)))


def _exactly(connection: socket, length: int) -> bytearray:
    content = bytearray()
    while len(content) < length:
        if not (part := connection.recv(min(length - len(content), 1 << 20))):
            raise ConnectionResetError
        content += part
    return content
