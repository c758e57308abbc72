"""What every store of a repository has learned, kept under git's common folder.

`git clean`, a stash and a removed worktree leave that folder alone, and no commit can write to it, so what
comes from there keeps its authority.
"""

import json
import os
from typing import NamedTuple

from kg.checkout.git import common_folder
from kg.model.errors import unwritable
from kg.model.events import canonical
from kg.sharing.parcels import Parcel, is_empty
from kg.store.database import Database

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS parcel "
    "(number INTEGER PRIMARY KEY, store TEXT NOT NULL, is_measured INTEGER NOT NULL, content TEXT NOT NULL)"
)
_PAGE = 50


class Bookmark(NamedTuple):
    """A parcel's number, and the store that left it, which tells a file that was made anew."""

    number: int = 0
    store: str = ""


class Kept:
    """Opens its file when that is there, and makes it for the first parcel."""

    def __init__(self, root: str, busy_seconds: float) -> None:
        folder = common_folder(root)
        self.path = os.path.join(folder, "kg", "learned.db") if folder else ""
        self._busy_seconds = busy_seconds
        self._database: Database | None = None

    def _open(self) -> Database:
        self._database = self._database or Database(self.path, self._busy_seconds)
        return self._database

    def _rows(self, sql: str, *parameters: object) -> list[tuple[int, str]]:
        is_made = os.path.isfile(self.path) and os.path.getsize(self.path)
        return self._open().rows(sql, *parameters) if is_made else []

    def last(self) -> Bookmark:
        rows = self._rows("SELECT number, store FROM parcel ORDER BY number DESC LIMIT 1")
        return Bookmark(*rows[0]) if rows else Bookmark()

    def holds(self, bookmark: Bookmark) -> bool:
        query = "SELECT number, store FROM parcel WHERE number = ?"
        return not bookmark.number or self._rows(query, bookmark.number) == [bookmark]

    def add(self, store: str, said: Parcel, measured: Parcel) -> None:
        rows = [(store, one is measured, canonical(one)) for one in (measured, said) if not is_empty(one)]
        if not rows:
            return
        try:
            os.makedirs(os.path.dirname(self.path), 0o700, exist_ok=True)
        except OSError as error:
            raise unwritable(self.path, error) from None
        with self._open().transaction():
            self._open().run(_SCHEMA)
            self._open().run_many("INSERT INTO parcel VALUES (NULL, ?, ?, ?)", rows)

    def page(self, after: int, until: int, store: str, *, with_measured: bool) -> dict[int, Parcel]:
        """The next few parcels that other stores left, by number."""
        rows = self._rows(
            "SELECT number, content FROM parcel WHERE number > ? AND number <= ? AND store != ? "
            "AND is_measured <= ? ORDER BY number LIMIT ?",
            *(after, until, store, with_measured, _PAGE),
        )
        return {number: json.loads(content) for number, content in rows}

    def close(self) -> None:
        if self._database:
            self._database.close()
