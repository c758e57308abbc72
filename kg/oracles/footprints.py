"""The full map from tests to the code that they ran, kept beside the journal since it is large."""

import os
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache, cached_property
from typing import NamedTuple

from kg.model.bits import bits_of, numbers_in, packed, unpacked
from kg.model.errors import StoreError
from kg.oracles.report import FAILED, FLAKY, PASSED
from kg.store import journal
from kg.store.database import LIST, Database, listed, read_script
from kg.store.workspace import Workspace

RECENT_VERDICTS = 20
_FILE = "tests.db"
_VERSION = 2
_BRANCHES_KEPT = 6
_INITIALS = {PASSED: "P", FAILED: "F", FLAKY: "K"}


class Known(NamedTuple):
    """A test that some run has reported."""

    id: str
    file: str
    holder: str  # the entity that holds its text
    recent: str = ""
    last_failure: str = ""
    spawns: bool = False
    ran: int = 0  # 0 if it was never measured

    @property
    def is_red(self) -> bool:
        return self.recent.endswith(("F", "K"))

    def after(self, verdict: str, at: str) -> "Known":
        """A skipped test has no verdict to remember."""
        recent = (self.recent + _INITIALS.get(verdict, ""))[-RECENT_VERDICTS:]
        return self._replace(
            recent=recent, last_failure=at if verdict in (FAILED, FLAKY) else self.last_failure
        )


class Pass(NamedTuple):
    tree: str
    ran: int


class Rested(NamedTuple):
    """What a test's verdict rested on when it was last measured."""

    passed: bool  # or else it was skipped
    texts: int


def has_footprints(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, _FILE))


def _checksum(row: Sequence[object]) -> int:
    return zlib.crc32(repr(tuple(row)).encode())


def open_footprints(workspace: Workspace) -> "Footprints":
    """Open the map, or make an empty one.

    A damaged map could hide a test that must run, so it is dropped. Another run makes it again.
    """
    path = os.path.join(workspace.folder, _FILE)
    footprints = Footprints(path)
    try:
        is_sound = footprints.prepare()
    except UnicodeDecodeError:  # SQLite's own message quotes the damaged bytes
        is_sound = False
    except StoreError as error:
        is_sound = False
        if error.code != "store_damaged":
            footprints.close()
            raise
    if not is_sound:
        footprints.close()
        with suppress(FileNotFoundError):
            os.remove(path)
        workspace.warn(f"{path} was damaged, and is dropped. `kg run --coverage` makes it again.")
        footprints = Footprints(path)
        footprints.prepare()
    return footprints


@contextmanager
def reading_footprints(workspace: Workspace) -> Iterator["Footprints"]:
    """The map as it is at one moment, while a run may be writing to it."""
    with closing(open_footprints(workspace)) as footprints, footprints.transaction("DEFERRED"):
        yield footprints


class Footprints(Database):
    def __init__(self, path: str) -> None:
        with suppress(OSError):  # connecting says what is wrong
            os.close(os.open(path, os.O_CREAT | os.O_RDONLY, 0o600))
        super().__init__(path)

    def prepare(self) -> bool:
        """Make the tables of a new file. False if the file is not as it was written."""
        if self.value("PRAGMA user_version") < _VERSION:
            with self.transaction():
                self.run_script(read_script("footprints.sql", __file__))
                self.run(f"PRAGMA user_version = {_VERSION}")
        self.rows("SELECT number, name, hash, started, ended, passed FROM code, command LIMIT 0")
        return self.value("PRAGMA integrity_check(1)") == "ok" and all(
            row[-1] == _checksum(row[:-1])
            for table in ("test", "pass", "import", "premises")
            for row in self.rows(f"SELECT * FROM {table}")
        )

    def _keep(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            slots = "?, " * len(rows[0])
            self.run_many(f"REPLACE INTO {table} VALUES ({slots}?)", [(*row, _checksum(row)) for row in rows])

    @cached_property
    def numbers(self) -> dict[tuple[str, str], int]:
        """Each version of each piece of code, by its name and hash."""
        return {(name, hash_): number for number, name, hash_ in self.rows("SELECT * FROM code")}

    @cached_property
    def _versions(self) -> list[tuple[str, str]]:
        return sorted(self.numbers, key=self.numbers.__getitem__)

    def bit_of(self, name: str, hash_: str) -> int:
        """A version's bit. One that is new is given the next."""
        if (name, hash_) not in self.numbers:
            self.run("INSERT INTO code VALUES (?, ?, ?)", len(self._versions), name, hash_)
            self.numbers[name, hash_] = len(self._versions)
            self._versions.append((name, hash_))
        return 1 << self.numbers[name, hash_]

    def texts_in(self, ran: int) -> dict[str, str]:
        return dict(self._versions[number] for number in numbers_in(ran))

    def differing_from(self, hashes: Mapping[str, str]) -> int:
        """The versions that the tree does not hold now."""
        return bits_of(number for (name, hash_), number in self.numbers.items() if hashes.get(name) != hash_)

    def tests(self) -> dict[str, Known]:
        return {
            row[0]: Known._make((*row[:-2], unpacked(row[-2]))) for row in self.rows("SELECT * FROM test")
        }

    def keep_tests(self, tests: Iterable[Known]) -> None:
        self._keep("test", [(*test[:-2], int(test.spawns), packed(test.ran)) for test in tests])

    def forget_tests(self, ids: Sequence[str]) -> None:
        self.run(f"DELETE FROM test WHERE id IN {LIST}", listed(ids))
        self.run(f"DELETE FROM pass WHERE test IN {LIST}", listed(ids))
        self.forget_premises(ids)

    def passes(self, test: str) -> list[Pass]:
        """The trees on which a test passed, and what it ran there, latest first."""
        rows = self.rows("SELECT tree, ran FROM pass WHERE test = ? ORDER BY at DESC", test)
        return [Pass(tree, unpacked(ran)) for tree, ran in rows]

    def keep_passes(self, branch: str, tree: str, ran_by_test: Mapping[str, int]) -> None:
        now = time.time()
        rows = [(test, branch, tree, now, packed(ran)) for test, ran in ran_by_test.items()]
        self._keep("pass", rows)
        branches = self.column("SELECT place FROM pass GROUP BY place ORDER BY max(at) DESC")
        if old := branches[_BRANCHES_KEPT:]:
            self.run(f"DELETE FROM pass WHERE place IN {LIST}", listed(old))

    def premises(self, store: Database, runner: str) -> dict[str, Rested]:
        """Those of a journal that has since been replaced are left out, since their proof went with it."""
        holds = cache(lambda seq, head: journal.holds(store, seq, head))
        rows = self.rows("SELECT test, passed, texts, seq, head FROM premises WHERE runner = ?", runner)
        return {
            test: Rested(bool(passed), unpacked(texts))
            for test, passed, texts, seq, head in rows
            if holds(seq, head)
        }

    def runners(self) -> list[str]:
        return self.column("SELECT DISTINCT runner FROM premises")

    def keep_premises(self, store: Database, runner: str, by_test: Mapping[str, Rested]) -> None:
        head = journal.head(store)
        rows = [
            (test, runner, int(passed), packed(texts), head.seq, head.hash)
            for test, (passed, texts) in by_test.items()
        ]
        self._keep("premises", rows)

    def forget_premises(self, ids: Iterable[str]) -> None:
        self.run(f"DELETE FROM premises WHERE test IN {LIST}", listed(ids))

    def imports(self) -> dict[str, int]:
        return {file: unpacked(ran) for file, ran, _ in self.rows("SELECT * FROM import")}

    def keep_imports(self, ran_by_file: Mapping[str, int]) -> None:
        self._keep("import", [(file, packed(ran)) for file, ran in ran_by_file.items()])

    def keep_command(self, started: float, ended: float, passed: bool | None) -> None:
        self.run("REPLACE INTO command VALUES (1, ?, ?, ?)", started, ended, passed)

    def verdict_of_command_at(self, times: Sequence[float]) -> bool | None:
        """The last `kg run`'s verdict, if it passed and spans all these times, or failed and spans any."""
        for started, ended, passed in self.rows(
            "SELECT started, ended, passed FROM command WHERE passed NOT NULL"
        ):
            during = [started <= moment <= ended for moment in times]
            if all(during) if passed else any(during):
                return bool(passed)
        return None
