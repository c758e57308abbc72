"""Small files beside the journal. A cloned repository can plant links there, so none is followed."""

import os
from contextlib import suppress

from kg.checkout.text import replace_file

_NO_LINK = getattr(os, "O_NOFOLLOW", 0)


def _open_unless_link(path: str, flags: int) -> int:
    return os.open(path, flags | _NO_LINK, 0o600)


def side_folder(store_folder: str, name: str) -> str:
    path = os.path.join(store_folder, name)
    if os.path.islink(path):
        os.unlink(path)
    if not os.path.isdir(path):
        os.makedirs(path, 0o700, exist_ok=True)
    return path


def read_side_file(path: str) -> bytes:
    """The file's content, which is empty if it cannot be read."""
    with suppress(OSError), open(path, "rb", opener=_open_unless_link) as stream:
        return stream.read()
    return b""


def write_side_file(path: str, content: bytes) -> None:
    """Whole or not at all, but not synced: a power cut may lose it."""
    scratch = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(scratch, "xb", opener=_open_unless_link) as stream:
            stream.write(content)
        replace_file(scratch, path)
    except OSError:
        with suppress(OSError):
            os.unlink(scratch)
        raise


def append_to_side_file(path: str, line: str) -> None:
    with open(path, "ab", buffering=0, opener=_open_unless_link) as stream:
        stream.write(f"{line}\n".encode())
