"""SQLite files beside the journal that only save work. One that is damaged or outdated is made again."""

import os
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TypeVar

from kg.model.errors import StoreError
from kg.store.database import Database

T = TypeVar("T")


def with_cache(store_folder: str, name: str, schema: str, use: Callable[[Database], T]) -> T:
    """Call `use` on a cache. Where the store cannot be written, it gets an empty one in memory."""
    path = os.path.join(store_folder, name)
    try:
        return _use(path, schema, use)
    except StoreError as error:
        if error.code == "store_busy":
            raise
        if error.code == "store_unwritable":
            return _use(":memory:", schema, use)
    except (TypeError, ValueError):
        pass  # SQLite does not notice a damaged value. Any other cause is raised again below.
    for damaged in (path, f"{path}-journal"):
        with suppress(OSError):
            os.unlink(damaged)
    return _use(path, schema, use)


def _use(path: str, schema: str, use: Callable[[Database], T]) -> T:
    if os.path.islink(path):  # a cloned repository can plant one
        raise StoreError("store_damaged", f"{path} is a link. Delete it.")
    version = zlib.crc32(schema.encode()) >> 1
    with closing(Database(path)) as cache:
        if cache.value("PRAGMA user_version") != version:
            with cache.transaction():
                if not cache.value("SELECT count(*) FROM sqlite_master"):
                    cache.run_script(f"{schema}\nPRAGMA user_version = {version};")
            if cache.value("PRAGMA user_version") != version:
                raise StoreError("store_damaged", f"{path} is of another version of kg. Delete it.")
            with suppress(FileNotFoundError):  # it is in memory
                os.chmod(path, 0o600)
        return use(cache)
