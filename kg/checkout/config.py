"""`kg.toml`: the settings and rules that a team shares."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from kg.checkout import text
from kg.checkout.formats import load_toml
from kg.checkout.git import CONFIG_FILE, committed_bytes, links_out_of
from kg.model import limits
from kg.model.errors import Refused
from kg.model.events import Json

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

# Each top-level key and its type. The part of kg that uses a key checks what is inside it.
KEYS: dict[str, tuple[type, str]] = {
    "repository": (str, "text"),
    "scan": (dict, "a [scan] table"),
    "verb": (list, "[[verb]] tables"),
    "class": (list, "[[class]] tables"),
    "rule": (list, "[[rule]] tables"),
}


def bad_config(detail: str) -> Refused:
    return Refused("bad_config", f"{CONFIG_FILE}: {detail}")


def _path(root: str) -> str:
    path = os.path.join(root, CONFIG_FILE)
    if links_out_of(root, path):
        raise bad_config("it is a link out of the repository, which kg does not follow.")
    return path


def config_text(root: str) -> str:
    path = _path(root)
    try:
        return text.read_text(path, limits.SOURCE_BYTES) if os.path.exists(path) else ""
    except text.Unreadable as error:
        raise bad_config(error.reason) from None


@lru_cache(maxsize=4)
def parse_config(source: str) -> Json:
    """The result is shared, and must not be changed."""
    if not source:
        return {}
    try:
        config = load_toml(source)
    except text.Unreadable as error:
        raise bad_config(error.reason) from None
    for key, value in config.items():
        if key not in KEYS:
            raise bad_config(f"unknown key `{key}`. Known keys: {', '.join(KEYS)}.")
        if not isinstance(value, KEYS[key][0]):
            raise bad_config(f"`{key}` must be {KEYS[key][1]}.")
    return config


def read_config(root: str) -> Json:
    return parse_config(config_text(root))


def committed_config(root: str) -> Json:
    """As HEAD has it. Empty if it has none, or that cannot be read."""
    try:
        return parse_config(text.decode(committed_bytes(root, CONFIG_FILE)))
    except Refused:
        return {}


def edit_config(root: str, edit: Callable[[TOMLDocument], None]) -> None:
    """Change `kg.toml`, keeping its comments, layout, encoding and line ends."""
    import tomlkit

    path, source = _path(root), config_text(root)
    parse_config(source)
    document = tomlkit.parse(source)
    edit(document)
    edited = tomlkit.dumps(document)
    if edited == source:
        return
    old = text.read_bytes(path, limits.SOURCE_BYTES) if source else b""
    if b"\r\n" in old.replace(b"\0", b""):
        edited = edited.replace("\n", "\r\n")
    text.write_atomically(path, edited.encode(text.encoding_of(old)))
