"""The scan cache: each file's stamp, parse and look-ups. It answers a project's questions."""

import json
import os
import posixpath
import sqlite3
import zlib
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from typing import Any, NamedTuple, TypeVar

from kg.checkout.ignoring import folders_above
from kg.model.errors import StoreError
from kg.scan import project
from kg.scan.parsing import Examined, Packed, pack_part, unpack, unpack_part
from kg.scan.reader import Parsed, Possible, Unresolved
from kg.scan.report import Skipped
from kg.store.database import LIST, Database, listed, read_script

T = TypeVar("T")
_FILE = "scan.db"
_DAMAGED = "scan.damaged"  # left by whoever meets damage, which a scan with little to do would not
_PAGE = 500
_QUESTIONS_PER_QUERY = 200
_AT_OR_BELOW = "(path = {0} OR (path > {0} || '/' AND path < {0} || '0'))"


class Source(NamedTuple):
    """What the store records of a file besides its facts."""

    hash: str
    reader: str
    mark: str


class PackedPossible(NamedTuple):
    """A file's possible uses, as the cache holds them."""

    names: str
    uses: bytes


class Link(NamedTuple):
    """What the cache keeps of a file's link."""

    path: str
    questions: bytes
    unresolved: bytes
    problem: str
    resolved_count: int
    unresolved_count: int
    possible: PackedPossible


class CacheDamaged(StoreError):
    """Nothing is lost: a scan answers this by starting a new cache."""


def pack_possible(uses: Sequence[Possible]) -> PackedPossible:
    return PackedPossible(f" {' '.join(sorted({use.name for use in uses}))} ", pack_part(uses))


def _as_words(questions: bytes) -> str:
    return bytes.hex(questions, " ", 4)


def has_cache(store_folder: str) -> bool:
    return os.path.exists(os.path.join(store_folder, _FILE))


def was_recorded(store_folder: str) -> bool:
    """Whether a scan has come as far as storing its facts, since the cache was made."""
    if has_cache(store_folder):
        with suppress(CacheDamaged), closing(ScanCache(store_folder)) as cache:
            return bool(cache.value("SELECT count(*) FROM sqlite_master") and cache.meta("journal"))
    return False


def discard_cache(store_folder: str) -> None:
    for name in (_FILE, f"{_FILE}-journal", _DAMAGED):
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(store_folder, name))


def counts_by_reader(store_folder: str) -> dict[str, dict[str, int]]:
    """Files, and their resolved and unresolved references. Empty if the cache is missing or damaged."""
    query = (
        "SELECT reader, count(*), sum(resolved), sum(unresolved) FROM file "
        "WHERE reader != '' AND NOT dirty GROUP BY 1 ORDER BY 2 DESC"
    )
    if has_cache(store_folder):
        with suppress(CacheDamaged), closing(ScanCache(store_folder)) as cache:
            return {
                reader: {"files": files, "resolved": resolved, "unresolved": unresolved}
                for reader, files, resolved, unresolved in cache.rows(query)
            }
    return {}


class ScanCache(Database):
    """Only the holder of the scan lock writes to it."""

    def __init__(self, store_folder: str) -> None:
        super().__init__(os.path.join(store_folder, _FILE))
        self._outlines: dict[str, project.Outline] = {}

    @property
    def _damage_notice(self) -> str:
        return os.path.join(os.path.dirname(self.path), _DAMAGED)

    def explain(self, error: sqlite3.Error) -> StoreError:
        explained = super().explain(error)
        return self._damaged(error) if explained.code == "store_damaged" else explained

    def _damaged(self, cause: object) -> CacheDamaged:
        with suppress(OSError):
            os.close(os.open(self._damage_notice, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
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
        if not self.value("SELECT count(*) FROM sqlite_master"):
            with self.transaction():
                self.run_script(read_script("cache.sql", beside=__file__))
                self.set_meta("signature", signature)
                self.set_meta("root package", root_package)
            os.chmod(self.path, 0o600)
        if not self.fits(signature, root_package):
            raise CacheDamaged("store_damaged", f"{self.path} is out of date. `kg build` makes it again.")

    def fits(self, signature: str, root_package: str) -> bool:
        if os.path.lexists(self._damage_notice) or not self.value("SELECT count(*) FROM sqlite_master"):
            return False
        return (self.meta("signature"), self.root_package()) == (signature, root_package)

    def version(self) -> str:
        """Text that is new whenever a file came, went or changed here. "" before the first."""
        return self.meta("version")

    def meta(self, key: str) -> str:
        return self.value("SELECT value FROM meta WHERE key = ?", key) or ""

    def set_meta(self, key: str, value: str) -> None:
        self.run("REPLACE INTO meta VALUES (?, ?)", key, value)

    def root_package(self) -> str:
        return self.meta("root package")

    def _at_or_below(self, columns: str, roots: Iterable[str] | None) -> list[Any]:
        if roots is None:
            return self.rows(f"SELECT {columns} FROM file")
        inside = _AT_OR_BELOW.format("root.value")
        query = f"SELECT {columns} FROM (SELECT value FROM json_each(?)) AS root CROSS JOIN file ON {inside}"
        return self.rows(query, listed(roots))

    def stamps(self, roots: Iterable[str] | None = None) -> dict[str, str]:
        """Of the files at or below these paths, or of all."""
        return dict(self._at_or_below("path, stamp", roots))

    def hashes(self, roots: Iterable[str] | None = None) -> dict[str, str]:
        return dict(self._at_or_below("path, hash", roots))

    def sources(self, roots: Iterable[str] | None) -> dict[str, Source]:
        return {path: Source(*rest) for path, *rest in self._at_or_below("path, hash, reader, mark", roots)}

    def parsed_under(self, root: str) -> list[str]:
        return [
            path for path, reader in self._at_or_below("path, reader", [root] if root else None) if reader
        ]

    def dirty_files(self) -> list[str]:
        return self.column("SELECT path FROM file INDEXED BY file_dirty WHERE dirty ORDER BY path")

    def problems(self) -> list[Skipped]:
        query = "SELECT path, problem, link_problem, reader FROM file INDEXED BY file_with_problem"
        rows = self.rows(f"{query} WHERE problem != '' OR link_problem != ''")
        return [Skipped(path, in_parse or in_link, bool(reader)) for path, in_parse, in_link, reader in rows]

    def keep_unlisted(self, reasons: Mapping[str, str]) -> None:
        """The paths that the listing had to leave out, and why."""
        if (text := json.dumps(reasons, sort_keys=True)) != (self.meta("unlisted") or "{}"):
            self.set_meta("unlisted", text)

    def unlisted(self) -> list[Skipped]:
        reasons = self._decoded(json.loads, self.meta("unlisted") or "{}")
        return [Skipped(path, reason, False) for path, reason in reasons.items()]

    def totals(self, root: str) -> tuple[int, int]:
        """How many files the store has from here, and how many references in them are unresolved."""
        query = "SELECT count(*), ifnull(sum(unresolved), 0) FROM file WHERE reader != '' AND NOT dirty"
        row = self.row(f"{query} AND {_AT_OR_BELOW.format('?1')}", root) if root else self.row(query)
        return row[0], row[1]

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

    def outline(self, path: str) -> project.Outline:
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

    def asking(self, questions: Iterable[int]) -> set[str]:
        """The files whose link made one of these look-ups."""
        words = _as_words(array("I", questions).tobytes()).split()
        query = "SELECT path FROM link WHERE number IN (SELECT rowid FROM asked WHERE asked MATCH ?)"
        starts = range(0, len(words), _QUESTIONS_PER_QUERY)
        wanted = (" OR ".join(words[start : start + _QUESTIONS_PER_QUERY]) for start in starts)
        return {path for any_of in wanted for path in self.column(query, any_of)}

    def keep_links(self, links: Sequence[Link]) -> None:
        """The store now holds these files' facts."""
        self._drop_links(link.path for link in links)
        for link in links:
            self.run("INSERT INTO link VALUES (NULL, ?, ?, ?)", link.path, link.questions, link.unresolved)
            query = "INSERT INTO asked (rowid, questions) VALUES (last_insert_rowid(), ?)"
            self.run(query, _as_words(link.questions))
        self.run_many(
            "REPLACE INTO possible VALUES (?, ?, ?)", [(link.path, *link.possible) for link in links]
        )
        self.run_many(
            "UPDATE file SET dirty = 0, link_problem = ?, resolved = ?, unresolved = ? WHERE path = ?",
            [(link.problem, link.resolved_count, link.unresolved_count, link.path) for link in links],
        )

    def _drop_links(self, paths: Iterable[str]) -> None:
        query = f"DELETE FROM link WHERE path IN {LIST} RETURNING number, questions"
        dropped = sorted(self.rows(query, listed(paths)))
        self.run_many(
            "INSERT INTO asked (asked, rowid, questions) VALUES ('delete', ?, ?)",
            [(number, self._decoded(_as_words, questions)) for number, questions in dropped],
        )

    def restamp(self, files: Iterable[Examined]) -> None:
        query = "UPDATE file SET stamp = ?1 WHERE path = ?2 AND stamp != ?1"
        self.run_many(query, [(file.stamp, file.path) for file in files])

    def update(self, changed: Sequence[Examined], removed: Sequence[str], added: Sequence[str]) -> None:
        """Store new parses, and mark as dirty each file whose link could now come out differently."""
        paths = [*(file.path for file in changed), *removed]
        anyone_linked = bool(self.row("SELECT 1 FROM link LIMIT 1"))
        questions = self._questions(changed, removed, added) if anyone_linked else set()
        come_or_gone = (*added, *removed) if anyone_linked else ()
        folders = {folder for path in come_or_gone for folder in folders_above(path)}
        folders_before = set(filter(self.has_folder, folders))
        self._drop_links(paths)
        self.set_meta("version", os.urandom(8).hex())
        for table in ("file", "parse", "possible", "declared"):
            self.run(f"DELETE FROM {table} WHERE path IN {LIST}", listed(paths))
        self.run_many(
            "INSERT INTO file (path, stamp, hash, reader, mark, problem, folder, name, dirty) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (
                    f.path,
                    f.stamp,
                    f.hash,
                    f.reader,
                    f.mark,
                    f.problem,
                    *posixpath.split(f.path),
                    bool(f.reader),
                )
                for f in changed
            ],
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
        self.mark_dirty(self.asking(questions))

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
        if paths := list(paths):
            self.run(f"UPDATE file SET dirty = 1 WHERE path IN {LIST}", listed(paths))
