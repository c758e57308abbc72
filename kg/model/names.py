"""Entities and how they are named."""

import hashlib
from typing import NamedTuple

FILE = "file"
SYMBOL = "symbol"
MODULE = "module"
REFERENT = "referent"
KINDS = (FILE, SYMBOL, MODULE, REFERENT)

_PURL_SAFE = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_~/:")


class Ref(NamedTuple):
    """An entity's kind and its full name."""

    kind: str
    name: str


def file(path: str) -> Ref:
    return Ref(FILE, path)


def symbol(path: str, qualified: str) -> Ref:
    return Ref(SYMBOL, f"{path}::{qualified}")


def symbol_or_file(path: str, qualified: str) -> Ref:
    """Top-level code, which has no qualified name, counts as its file's."""
    return symbol(path, qualified) if qualified else file(path)


def module(folder: str) -> Ref:
    return Ref(MODULE, f"{folder.rstrip('/') or '.'}/")


def referent(name: str) -> Ref:
    return Ref(REFERENT, name)


def package(ecosystem: str, name: str) -> Ref:
    """A package's purl with no version. `name` includes the namespace: `@scope/name`, `group/artifact`."""
    if ecosystem == "pypi":
        name = "-".join(filter(None, name.lower().replace("_", "-").replace(".", "-").split("-")))
    elif ecosystem in ("composer", "github", "hex", "pub"):
        name = name.lower()
    quoted = "".join(chr(byte) if byte in _PURL_SAFE else f"%{byte:02X}" for byte in name.encode())
    return Ref(REFERENT, f"pkg:{ecosystem}/{quoted}")


def is_package(name: str) -> bool:
    return name.startswith("pkg:")


def file_of(name: str) -> str:
    """The path in a file's or a symbol's name."""
    return name.partition("::")[0]


def last_part(ref: Ref) -> str:
    """The shortest form that a user may type: `check` for `auth/hash.py::Hasher.check`."""
    name = ref.name.rstrip("/")
    if ref.kind == SYMBOL:
        return name.rpartition("::")[2].rpartition(".")[2]
    if ref.kind == REFERENT and "/" not in name:
        return name.rpartition(".")[2]
    return name.rpartition("/")[2]


def digest(*parts: str) -> str:
    """A stable 64-bit id for the given parts."""
    return hashlib.sha256("\0".join(parts).encode("utf-8", "surrogatepass")).hexdigest()[:16]


def text_hash(content: bytes) -> str:
    """What a pin holds. A BOM or Windows line ends do not make text different."""
    return hashlib.sha256(content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")).hexdigest()[:16]


def fact_id(subject: str, predicate: str, object_: str) -> str:
    return digest(subject, predicate, object_)
