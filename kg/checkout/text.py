"""Files as people really save them, read as text, and files written whole or not at all."""

import codecs
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from kg.model.errors import Refused

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class Unreadable(Refused):
    """A file that cannot be used. `reason` is the cause alone, for a caller that names the file itself."""

    def __init__(self, reason: str, path: str = "") -> None:
        super().__init__("unreadable_file", f"{path}: {reason}" if path else reason)
        self.reason = reason


def encoding_of(content: bytes) -> str:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    head = content[:256]
    if len(head) >= 4 and len(content) % 2 == 0:
        even, odd = head[0::2].count(0), head[1::2].count(0)
        if min(even, odd) == 0 and max(even, odd) > len(head) * 0.4:
            return "utf-16-be" if even else "utf-16-le"
    return "utf-8"


def decode(content: bytes) -> str:
    """Text with `\\n` line ends, from UTF-8, -16 or -32, or else Windows-1252."""
    encoding = encoding_of(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        if not encoding.startswith("utf-8"):
            raise Unreadable(f"not valid {encoding}; save it as UTF-8") from None
        text = content.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
    if "\0" in text[:8000]:
        raise Unreadable("binary, not text")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_bytes(path: str, limit: int) -> bytes:
    try:
        if stat.S_ISDIR(os.stat(path).st_mode):
            raise Unreadable("a folder, not a file", path)
        with open(path, "rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            too_large = size > limit
            # A read first reserves all that it asks for, and a limit may be far above the file's size.
            content = b"" if too_large else stream.read(size + 1)
            while size < len(content) <= limit and (more := stream.read(max(len(content), 65_536))):
                content += more  # a pipe, or a file that is growing
    except (OSError, ValueError) as error:
        raise Unreadable(f"cannot be read ({getattr(error, 'strerror', None) or error})", path) from None
    if too_large or len(content) > limit:
        raise Unreadable(f"larger than the limit of {limit:,} bytes", path)
    return content


def read_text(path: str, limit: int) -> str:
    content = read_bytes(path, limit)
    try:
        return decode(content)
    except Unreadable as error:
        raise Unreadable(error.reason, path) from None


def write_atomically(path: str, content: bytes, mode: int = 0o666) -> None:
    with replacing(path, mode) as stream:
        stream.write(content)


@contextmanager
def replacing(path: str, mode: int = 0o666) -> Iterator[IO[bytes]]:
    """Replace a file in one step. An existing file keeps its permissions, and a link stays a link."""
    target = os.path.realpath(path)
    scratch = f"{target}.{os.urandom(4).hex()}.tmp"
    try:
        if os.path.exists(target) and not (os.path.isfile(target) or os.path.isdir(target)):
            with open(target, "wb") as device:  # a pipe or /dev/stdout cannot be replaced
                yield device
            return
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if os.path.isfile(target):
            os.chmod(scratch, stat.S_IMODE(os.stat(target).st_mode))
        os.replace(scratch, target)
    except OSError as error:
        raise Refused("unwritable_file", f"{path} cannot be written ({error.strerror}).") from None
    finally:
        if os.path.exists(scratch):
            os.unlink(scratch)
