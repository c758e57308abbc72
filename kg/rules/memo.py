"""Small JSON files in the store's folder that only save work. Losing one loses nothing."""

import json
import os
from contextlib import suppress
from typing import Any

from kg import __version__


def _path(store_folder: str, name: str) -> str:
    return os.path.join(store_folder, "rules", f"{name}.json")


def recall(store_folder: str, name: str, key: str = "") -> Any:
    """What this version of kg kept under the name and key, or None."""
    try:
        with open(_path(store_folder, name), encoding="utf-8") as stream:
            version, kept_key, value = json.load(stream)
    except (OSError, ValueError, TypeError):
        return None
    return value if (version, kept_key) == (__version__, key) else None


def keep(store_folder: str, name: str, value: Any, key: str = "") -> None:
    path = _path(store_folder, name)
    scratch = f"{path}.{os.urandom(4).hex()}.tmp"
    with suppress(OSError):
        with suppress(FileExistsError):
            os.mkdir(os.path.dirname(path), 0o700)
        with open(
            scratch, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)
        ) as out:
            out.write(json.dumps([__version__, key, value]))
        os.replace(scratch, path)
