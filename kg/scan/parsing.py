"""The first half of a scan: one file, hashed and parsed on its own."""

import json
import os
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from kg.checkout import text
from kg.model import limits, names
from kg.model.errors import KgError
from kg.scan import registry
from kg.scan.listing import LINK
from kg.scan.marks import Settings, is_listed, mark_for
from kg.scan.reader import Parsed, Place, Symbol

TOO_DEEP = "nested too deeply to read"


class Packed(NamedTuple):
    """A parse as the cache holds it. The outline stands alone, since other files' links load only that."""

    outline: bytes
    rest: bytes


class Stamped(NamedTuple):
    path: str
    stamp: str
    hash: str  # as the cache has it; "" for a new file


class Examined(NamedTuple):
    """A file as a scan found it."""

    path: str
    stamp: str
    hash: str
    reader: str = ""  # "" if none takes it, or could
    mark: str = ""
    problem: str = ""  # why it was skipped or, with a reader, read only in part
    packed: Packed | None = None
    declares: Sequence[str] = ()


def pack_part(value: object) -> bytes:
    return zlib.compress(json.dumps(value, separators=(",", ":")).encode(), 1)


def unpack_part(part: bytes) -> Any:
    return json.loads(zlib.decompress(part))


def unpack(packed: Packed | None) -> Parsed:
    if packed is None:
        return Parsed()
    symbols, references, declares = unpack_part(packed.rest)
    return Parsed(list(map(_symbol, symbols)), unpack_part(packed.outline), references, declares)


def _symbol(row: Sequence[Any]) -> Symbol:
    *fields, signature, doc = row
    return Symbol._make([*fields, signature and Place(*signature), doc and Place(*doc)])


def file_hash(root: str, path: str) -> str:
    """The hash that a scan would give a file now, or "" if it is not there."""
    return hash_on_disk(root, path) if os.path.isfile(os.path.join(root, path)) else ""


def hash_on_disk(root: str, path: str) -> str:
    return _read(root, path)[1]


def _read(
    root: str, path: str, real: Callable[[str], str] = os.path.realpath
) -> tuple[bytes | text.Unreadable, str]:
    full = os.path.normpath(os.path.join(root, path))
    folder = os.path.dirname(full)
    try:
        if os.path.islink(full) or real(folder) != folder:
            raise text.Unreadable("reached through a link, which a scan does not follow")
        content = text.read_bytes(full, registry.most_bytes(path))
    except text.Unreadable as error:
        try:
            status = os.lstat(full)
        except OSError:
            return error, names.digest(error.reason)
        return error, names.digest(error.reason, str(status.st_size), str(status.st_mtime_ns))
    return content, names.text_hash(content)


def examine(root: str, settings: Settings, files: Sequence[Stamped], *, parse: bool = True) -> list[Examined]:
    """Hash files, find their readers, and parse them. One that still has its known hash is only hashed."""
    examined = []
    real_folder = cache(os.path.realpath)
    for path, stamp, known_hash in files:
        content, hash_ = _read(root, path, real_folder)
        file = Examined(path, stamp, hash_)
        if hash_ == known_hash or is_listed(path, settings, "exclude"):
            examined.append(file)
        elif isinstance(content, bytes):
            examined.append(_read_content(file, content, settings, parse=parse))
        else:
            is_source = registry.reader_for(path) or (
                stamp == LINK and os.path.isdir(os.path.join(root, path))
            )
            examined.append(file._replace(problem=content.reason if is_source else ""))
    return examined


def parse_proposed(path: str, content: bytes, settings: Settings) -> Examined:
    """Contents that are not on disk. One that is too large, or excluded, gets no reader."""
    file = Examined(path, "", "")
    if len(content) > limits.SOURCE_BYTES or is_listed(path, settings, "exclude"):
        return file
    return _read_content(file, content, settings, parse=True)


def _read_content(file: Examined, content: bytes, settings: Settings, *, parse: bool) -> Examined:
    reader = registry.reader_for(file.path, content[:200].partition(b"\n")[0])
    if not reader and file.path.endswith(".json") and _has_compiler_options(content):
        reader = "tsconfig"  # a config that another extends may have any name
    if not reader:
        return file
    try:
        source = text.decode(content)
        mark = mark_for(file.path, source, settings)
        if not parse:
            return file._replace(reader=reader, mark=mark)
        parsed = registry.load(reader).parse(file.path, source)
        declares = sorted(set(parsed.declares))
        packed = Packed(pack_part(parsed.outline), pack_part([parsed.symbols, parsed.references, declares]))
    except text.Unreadable as error:
        return file._replace(problem=error.reason)
    except RecursionError:
        return file._replace(problem=TOO_DEEP)
    except Exception as error:
        return file._replace(problem=reader_fault(reader, error))
    return file._replace(reader=reader, mark=mark, problem=parsed.problem, packed=packed, declares=declares)


def _has_compiler_options(content: bytes) -> bool:
    with suppress(text.Unreadable):
        return '"compilerOptions"' in text.decode(content)
    return False


def reader_fault(reader: str, error: Exception) -> str:
    """A reader's bug costs one file, not the build. `KG_DEBUG` lets it through."""
    if os.environ.get("KG_DEBUG") or isinstance(error, KgError):
        raise error
    return f"kg's {reader} reader failed on it ({type(error).__name__}); please report this"
