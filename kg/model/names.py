"""Entities and how they are named."""

import hashlib
from functools import lru_cache
from typing import NamedTuple

from kg.model import limits
from kg.model.errors import Refused

FILE = "file"
SYMBOL = "symbol"
MODULE = "module"
REFERENT = "referent"
KINDS = (FILE, SYMBOL, MODULE, REFERENT)
VALUE_FORMS = ("variable", "field")  # the forms of symbols that hold a value, and no code
WHOLE_TREE = "."  # in a pin: every file at once

_CONSTRUCTORS = ("__init__", "__new__", "__post_init__", "constructor", "initialize", "__construct", "init")


class Ref(NamedTuple):
    """An entity's kind and its full name."""

    kind: str
    name: str


def file(path: str) -> Ref:
    return Ref(FILE, path)


def symbol(path: str, qualified: str) -> Ref:
    return Ref(SYMBOL, f"{path}::{qualified}")


def symbol_or_file(path: str, qualified: str) -> Ref:
    """The entity that holds some code. Top-level code, which has no qualified name, counts as its file's."""
    return symbol(path, qualified) if qualified else file(path)


def module(folder: str) -> Ref:
    return Ref(MODULE, f"{folder.rstrip('/') or '.'}/")


def referent(name: str) -> Ref:
    return Ref(REFERENT, name)


def standard(module: str) -> Ref:
    """A module of a language's standard library. The prefix keeps `copy` a short name for local code."""
    return Ref(REFERENT, f"std:{module}")


def is_standard(name: str) -> bool:
    return name.startswith("std:") and not name.startswith("std::")


def package(ecosystem: str, name: str) -> Ref:
    """A package's purl with no version. `name` includes the namespace: `@scope/name`, `group/artifact`."""
    if ecosystem == "pypi":
        name = "-".join(filter(None, name.lower().replace("_", "-").replace(".", "-").split("-")))
    elif ecosystem in ("composer", "github", "hex", "pub"):
        name = name.lower()
    from urllib.parse import quote  # slow to load, and few hooks name a package

    return Ref(REFERENT, f"pkg:{ecosystem}/{quote(name, safe='/:')}")


def is_package(name: str) -> bool:
    return name.startswith("pkg:")


def plain_purl(purl: str) -> str:
    """A package's name, from a purl that may have a version, qualifiers or another spelling."""
    ecosystem, _, name = purl[len("pkg:") :].partition("?")[0].partition("#")[0].partition("/")
    namespace, slash, last = name.rpartition("/")
    name = namespace + slash + (last.partition("@")[0] or last)
    from urllib.parse import unquote

    return package(ecosystem.lower(), unquote(name)).name if name else purl


def file_of(name: str) -> str:
    """The path in a file's or a symbol's name."""
    return name.partition("::")[0]


def package_of(path: str) -> str:
    """The package whose files a file sees with no import, or "" outside Go."""
    return module(path.rpartition("/")[0]).name if path.endswith(".go") else ""


def comes_with_package(path: str) -> bool:
    """Whether importing its package brings a file in. A package's tests stay behind."""
    return path.endswith(".go") and not path.endswith("_test.go")


def is_constructor(name: str) -> bool:
    owner, _, member = name.partition("::")[2].rpartition(".")
    return bool(owner) and (member in _CONSTRUCTORS or member == owner.rpartition(".")[2])


def last_part(ref: Ref) -> str:
    """The shortest name that a user may type: `check` for `auth/hash.py::Hasher.check`."""
    name = ref.name.rstrip("/")
    if ref.kind == SYMBOL:
        return name.rpartition("::")[2].rpartition(".")[2]
    if is_standard(name):
        return name
    if ref.kind == REFERENT and "/" not in name:
        return name.rpartition(".")[2]
    return name.rpartition("/")[2]


def digest(*parts: str) -> str:
    """A stable 64-bit id for the given parts."""
    return hashlib.sha256("\0".join(parts).encode("utf-8", "surrogatepass")).hexdigest()[:16]


def id_suffix(kind: str, made: str) -> str:
    """An ending that tells apart two records to which two stores gave one id."""
    return "-" + digest(kind, made)[:6]


def text_hash(content: bytes) -> str:
    """What a pin holds. A BOM or Windows line ends do not make text different."""
    if b"\r" in content:  # far quicker than a replacement that finds nothing
        content = content.replace(b"\r\n", b"\n")
    return hashlib.sha256(content.removeprefix(b"\xef\xbb\xbf")).hexdigest()[:16]


def fact_id(subject: str, predicate: str, object_: str) -> str:
    return _id_prefix(file_of(subject)) + digest(subject, predicate, object_)[:12]


@lru_cache(maxsize=16)
def _id_prefix(path: str) -> str:
    """One file's facts share a prefix, so that its scan writes to few pages of each index."""
    return digest(path)[:4]


def check(name: str) -> None:
    """Refuse a name that cannot be stored."""
    if not name.strip():
        raise Refused("bad_name", "A name cannot be empty.")
    if len(name) > limits.NAME_CHARS:
        raise Refused(
            "too_large", f"A name may have {limits.NAME_CHARS:,} characters; this has {len(name):,}."
        )
    if not is_storable(name):
        raise Refused("bad_name", f"{name!a} holds a NUL or bytes that are not UTF-8.")


def is_storable(text: str) -> bool:
    return "\0" not in text and (text.isascii() or not any("\ud800" <= char <= "\udfff" for char in text))
