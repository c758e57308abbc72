"""Small JSON files in the store's folder that only save work. Losing one loses nothing."""

import json
import os
from contextlib import suppress
from typing import Any

from kg.model.version import __version__
from kg.store.side_files import read_side_file, side_folder, write_side_file

_FOLDER = "rules"


def _path(store_folder: str, name: str) -> str:
    return os.path.join(store_folder, _FOLDER, f"{name}.json")


def recall(store_folder: str, name: str, key: str = "") -> Any:
    """What this version of kg kept under the name and key, or None."""
    try:
        version, kept_key, value = json.loads(read_side_file(_path(store_folder, name)))
    except (ValueError, TypeError):
        return None
    return value if (version, kept_key) == (__version__, key) else None


def keep(store_folder: str, name: str, value: Any, key: str = "") -> None:
    if os.path.isdir(store_folder):
        with suppress(OSError):
            side_folder(store_folder, _FOLDER)
            write_side_file(_path(store_folder, name), json.dumps([__version__, key, value]).encode())
