"""The scan cache: each file's stamp, parse and look-ups. It answers a project's questions."""

import os
import sqlite3
import zlib
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from typing import Any, NamedTuple, TypeVar

from kg.model.errors import StoreError
from kg.scan import project
from kg.scan.parsing import Examined, Packed, pack_part, unpack, unpack_part
from kg.scan.reader import Parsed, Possible, Unresolved
from kg.store.database import LIST, Database, listed, read_script

T = TypeVar("T")
_FILE = "scan.db"
_DAMAGED = "scan.damaged"  # left by whoever meets damage, which a scan with little to do would not
_PAGE = 500
_FEW_QUESTIONS = 8


class CacheDamaged(StoreError):
    """Nothing is lost: a scan answers this by starting a new cache."""


class PackedPossible(NamedTuple):
    """A file's possible uses, as the cache holds them."""

    names: str
    uses: bytes


def pack_possible(uses: Sequence[Possible]) -> PackedPossible:
    return PackedPossible(f" {' '.join(sorted({use.name for use in uses}))} ", pack_part(uses))


def has_cache(store_folder: str) -> bool:
    return os.path.exists(os.path.join(store_folder, _FILE))


def discard_cache(store_folder: str) -> None:
    for name in (_FILE, f"{_FILE}-journal", _DAMAGED):
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(store_folder, name))


def rows_if_any(store_folder: str, query: str) -> list[Any]:
    """For a reader that can do without the cache, should it be missing or damaged."""
    if has_cache(store_folder):
        with suppress(CacheDamaged), closing(ScanCache(store_folder)) as cache:
            return cache.rows(query)
    return []


class ScanCache(Database):
    """Only the holder of the scan lock writes to it."""

    def __init__(self, store_folder: str) -> None:
        super().__init__(os.path.join(store_folder, _FILE))
        self._outlines: dict[str, Mapping[str, Any]] = {}

    @property
    def _damage_mark(self) -> str:
        return os.path.join(os.path.dirname(self.path), _DAMAGED)

    def explain(self, error: sqlite3.Error) -> StoreError:
        explained = super().explain(error)
        return self._damaged(error) if explained.code == "store_damaged" else explained

    def _damaged(self, cause: object) -> CacheDamaged:
        with suppress(OSError):
            os.close(os.open(self._damage_mark, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        return CacheDamaged("store_damaged", f"{self.path}: {cause}. `kg build` makes it again.")

    def _decoded(self, decode: Callable[..., T], *stored: object) -> T:
        """SQLite has no checksums, so it hands damaged values over as they are."""
        try:
            return decode(*stored)
        except (zlib.error, ValueError, TypeError) as error:
            raise self._damaged(error) from None

    def verify(self) -> None:
        if (verdict := self.value("PRAGMA quick_check(1)")) != "ok":
            raise self._damaged(" ".join(verdict.split()))
        if not self.value("SELECT count(*) FROM sqlite_master"):
            return
        for table, column in (("parse", "outline"), ("parse", "rest"), ("link", "unresolved")):
            last, query = "", f"SELECT path, {column} FROM {table} WHERE path > ? ORDER BY path LIMIT ?"
            while page := self.rows(query, last, _PAGE):
                for _, packed in page:
                    self._decoded(zlib.decompress, packed)
                last = page[-1][0]

    def prepare(self, signature: str, root_package: str) -> None:
        """Raises `CacheDamaged` too for a cache made by other readers or under other settings."""
        if os.path.lexists(self._damage_mark):
            raise self._damaged("it was found damaged")
        if not self.value("SELECT count(*) FROM sqlite_master"):
            with self.transaction():
                self.run_script(read_script("cache.sql", beside=__file__))
                self.set_meta("signature", signature)
                self.set_meta("root package", root_package)
            os.chmod(self.path, 0o600)
        if (self.meta("signature"), self.root_package()) != (signature, root_package):
            raise CacheDamaged("store_damaged", f"{self.path} is out of date. `kg build` makes it again.")

    def meta(self, key: str) -> str:
        return self.value("SELECT value FROM meta WHERE key = ?", key) or ""

    def set_meta(self, key: str, value: str) -> None:
        self.run("REPLACE INTO meta VALUES (?, ?)", key, value)

    def root_package(self) -> str:
        return self.meta("root package")

    def has_file(self, path: str) -> bool:
        return bool(self.row("SELECT 1 FROM file WHERE path = ?", path))

    def has_folder(self, folder: str) -> bool:
        return not folder or bool(self.files_below(folder, 1))

    def files_below(self, folder: str, most: int) -> Sequence[str]:
        query = "SELECT path FROM file WHERE path > ? AND path < ? LIMIT ?"
        return self.column(query, f"{folder}/", f"{folder}0", most)

    def files_in(self, folder: str) -> Sequence[str]:
        return self.column("SELECT path FROM file WHERE folder = ? ORDER BY path", folder)

    def files_named(self, name: str) -> Sequence[str]:
        return self.column("SELECT path FROM file WHERE name = ? ORDER BY path", name)

    def all_files(self) -> Sequence[str]:
        return self.column("SELECT path FROM file ORDER BY path")

    def declaring(self, key: str) -> Sequence[str]:
        return self.column("SELECT path FROM declared WHERE key = ? ORDER BY path", key)

    def outline(self, path: str) -> Mapping[str, Any]:
        if path not in self._outlines:
            packed = self.value("SELECT outline FROM parse WHERE path = ?", path)
            self._outlines[path] = self._decoded(unpack_part, packed) if packed else {}
        return self._outlines[path]

    def forget_outlines(self) -> None:
        self._outlines.clear()

    def parsed(self, path: str) -> tuple[str, Parsed]:
        """A file's reader and parse; "" and an empty parse if it has none."""
        row = self.row("SELECT reader, outline, rest FROM file JOIN parse USING (path) WHERE path = ?", path)
        return (row[0], self._decoded(unpack, Packed(*row[1:]))) if row else ("", Parsed())

    def unresolved_in(self, paths: Iterable[str]) -> dict[str, list[Unresolved]]:
        rows = self.rows(f"SELECT path, unresolved FROM link WHERE path IN {LIST}", listed(paths))
        return {path: list(map(Unresolved._make, self._decoded(unpack_part, part))) for path, part in rows}

    def possible_uses(self, name: str) -> dict[str, list[Possible]]:
        """By file, each use of a last name on a value of unknown type."""
        query = "SELECT path, uses FROM possible WHERE instr(names, ?) ORDER BY path"
        return {
            path: [use for use in map(Possible._make, self._decoded(unpack_part, uses)) if use.name == name]
            for path, uses in self.rows(query, f" {name} ")
        }

    def asks_any(self, asked: bytes, questions: set[int]) -> bool:
        """Whether a link's stored look-ups include one of these."""
        return not questions.isdisjoint(self._decoded(array, "I", asked))

    def askers(self, questions: set[int]) -> dict[str, bytes]:
        """The files whose link made one of these look-ups, each with all that it made."""
        links = self.rows("SELECT path, questions FROM link") if questions else []
        if len(questions) <= _FEW_QUESTIONS:  # a search of the bytes is far quicker than reading them
            needles = [array("I", [question]).tobytes() for question in questions]
            links = [link for needle in needles for link in links if needle in link[1]]
        return {path: asked for path, asked in dict(links).items() if self.asks_any(asked, questions)}

    def update(self, changed: Sequence[Examined], removed: Sequence[str], added: Sequence[str]) -> None:
        """Store new parses, and mark as dirty each file whose link could now come out differently."""
        paths = [*(file.path for file in changed), *removed]
        anyone_linked = bool(self.row("SELECT 1 FROM link LIMIT 1"))
        questions = self._questions(changed, removed, added) if anyone_linked else set()
        come_or_gone = (*added, *removed) if anyone_linked else ()
        folders = {folder for path in come_or_gone for folder in project.folders_above(path)}
        folders_before = set(filter(self.has_folder, folders))
        for table in ("file", "parse", "link", "possible", "declared"):
            self.run(f"DELETE FROM {table} WHERE path IN {LIST}", listed(paths))
        self.run_many(
            "INSERT INTO file (path, stamp, hash, reader, mark, problem, folder, name, dirty) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(*file[:6], *file.path.rpartition("/")[::2], bool(file.reader)) for file in changed],
        )
        self.run_many(
            "INSERT INTO parse VALUES (?, ?, ?)", [(f.path, *f.packed) for f in changed if f.packed]
        )
        self.run_many(
            "INSERT INTO declared VALUES (?, ?)", [(key, f.path) for f in changed for key in f.declares]
        )
        questions.update(
            map(project.question_on_folder, folders_before ^ set(filter(self.has_folder, folders)))
        )
        self.forget_outlines()
        if questions:
            self.mark_dirty(self.askers(questions))

    def _questions(
        self, changed: Sequence[Examined], removed: Sequence[str], added: Sequence[str]
    ) -> set[int]:
        questions: set[int] = set()
        for path, packed in (
            *((file.path, file.packed) for file in changed),
            *((path, None) for path in removed),
        ):
            questions |= project.questions_on_content(path, self.parsed(path)[1], unpack(packed))
        for path in (*added, *removed):
            questions |= project.questions_on_presence(path)
        return questions

    def mark_dirty(self, paths: Iterable[str]) -> None:
        self.run(f"UPDATE file SET dirty = 1 WHERE path IN {LIST}", listed(paths))
