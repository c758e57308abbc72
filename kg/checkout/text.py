"""Files as people really save them, read as text, and files written whole or not at all."""

import codecs
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from kg.model.errors import Refused

_IN_USE = (5, 32)  # Windows's ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION
_PAUSES = (0.005, 0.02, 0.05, 0.1, 0.2, 0.4, 0.5, 0.7)  # seconds
_PROBE = 8000  # how far git, too, looks for the NUL that shows a binary file
# A few accents fit dozens of code pages, so only these are guessed at. The Western one is by far the most
# common, and another must read much better to be taken instead.
_CODE_PAGES = ("cp1252", "cp932", "cp1251", "latin_1", "utf_16")
_WESTERN_HEAD_START = 0.5


class Unreadable(Refused):
    """A file that cannot be used. `reason` is the cause alone, for a caller that names the file itself."""

    def __init__(self, reason: str, path: str = "") -> None:
        super().__init__("unreadable_file", f"{path}: {reason}" if path else reason)
        self.reason = reason


def _recognise(content: bytes) -> tuple[str, str]:
    """The text and its encoding."""
    # Valid UTF-8 is never put to the guess, which takes `x="→"` for Cyrillic and `a+-b` for UTF-16.
    with suppress(UnicodeDecodeError):
        if b"\0" not in content[:_PROBE]:
            return content.decode("utf-8-sig"), "utf-8-sig" if content.startswith(
                codecs.BOM_UTF8
            ) else "utf-8"
    from charset_normalizer import CharsetMatch, from_bytes
    from charset_normalizer.utils import any_specified_encoding

    declared = any_specified_encoding(content) or "utf_8"

    def unlikeliness(match: CharsetMatch) -> tuple[bool, float]:
        head_start = _WESTERN_HEAD_START if "cp1252" in match.could_be_from_charset else 0
        return declared not in match.could_be_from_charset, match.chaos - head_start

    # With a NUL it is UTF-16, UTF-32 or binary. With none it is text, however odd it looks.
    among, most_chaos = ([], 0.2) if b"\0" in content[:_PROBE] else ([declared, *_CODE_PAGES], 9.0)
    matches = from_bytes(content.removeprefix(codecs.BOM_UTF8), cp_isolation=among, threshold=most_chaos)
    best = min(matches, key=unlikeliness, default=None)
    if best is None or "\0" in str(best)[:_PROBE]:
        raise Unreadable("binary, not text in any known encoding")
    return str(best), best.encoding


def encoding_of(content: bytes) -> str:
    """The encoding in which to write an edited file back. A code page gives way to UTF-8."""
    _, encoding = _recognise(content)
    return encoding if encoding.startswith("utf") else "utf-8"


def decode(content: bytes) -> str:
    """Text with `\\n` line ends."""
    text, _ = _recognise(content)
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


def replace_file(source: str, target: str) -> None:
    """`os.replace`, which on Windows fails for as long as another process has either file open."""
    for pause in _PAUSES:
        try:
            return os.replace(source, target)
        except PermissionError as error:
            if getattr(error, "winerror", 0) not in _IN_USE:
                raise
        time.sleep(pause)
    return os.replace(source, target)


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
        replace_file(scratch, target)
    except OSError as error:
        raise Refused("unwritable_file", f"{path} cannot be written ({error.strerror}).") from None
    finally:
        if os.path.exists(scratch):
            os.unlink(scratch)
