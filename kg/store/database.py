"""A SQLite connection that reads whole results and turns its failures into ours."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from kg.model.errors import StoreError, unwritable
from kg.store import progress

BUSY_SECONDS = 30.0
# For `WHERE x IN {LIST}`, with `listed(values)` as the parameter: any number of values in one statement.
LIST = "(SELECT value FROM json_each(?))"


def listed(values: Iterable[object]) -> str:
    return json.dumps(list(values))


def read_script(name: str, beside: str = __file__) -> str:
    with open(os.path.join(os.path.dirname(beside), name), encoding="utf-8") as script:
        return script.read()


def _is_busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))


class Database:
    """A connection that leaves no cursor open, since an open one blocks every writer."""

    def __init__(self, path: str, busy_seconds: float = BUSY_SECONDS) -> None:
        self.path = path
        self._silent_wait = min(busy_seconds, progress.SILENT_WAIT)
        self._told_wait = busy_seconds - self._silent_wait
        try:
            self.connection = sqlite3.connect(path, timeout=self._silent_wait, isolation_level=None)
        except sqlite3.Error as error:
            raise self.explain(error) from None

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        try:
            return self.connection.execute(sql, parameters).fetchall()
        except sqlite3.DatabaseError as error:
            if not (self._told_wait and _is_busy(error)):
                raise self.explain(error) from None
        return self._rows_after_waiting(sql, parameters)

    def _rows_after_waiting(self, sql: str, parameters: Sequence[object]) -> list[Any]:
        """SQLite waits in silence, so the wait is made in two parts, with a word between them."""
        progress.report(f"Waiting up to {self._told_wait:g} s for another process, which uses {self.path}.")
        self.connection.execute(f"PRAGMA busy_timeout = {self._told_wait * 1000:.0f}")
        try:
            return self.connection.execute(sql, parameters).fetchall()
        except sqlite3.DatabaseError as error:
            raise self.explain(error) from None
        finally:
            self.connection.execute(f"PRAGMA busy_timeout = {self._silent_wait * 1000:.0f}")

    def row(self, sql: str, *parameters: object) -> Any:
        rows = self.rows(sql, *parameters)
        return rows[0] if rows else None

    def value(self, sql: str, *parameters: object) -> Any:
        row = self.row(sql, *parameters)
        return row[0] if row else None

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def run(self, sql: str, *parameters: object) -> None:
        self.rows(sql, *parameters)

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        try:
            # The rows can be read only once, so any wait must come before them.
            with nullcontext() if self.connection.in_transaction else self.transaction():
                self.connection.executemany(sql, rows)
        except sqlite3.DatabaseError as error:
            raise self.explain(error) from None

    def run_script(self, script: str) -> None:
        """Run several statements. Unlike `executescript`, this stays inside the open transaction."""
        statement = ""
        for line in script.splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                self.run(statement)
                statement = ""

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        """All or nothing. Inside another transaction, only this part is undone on failure."""
        nested = self.connection.in_transaction
        self.run("SAVEPOINT part" if nested else f"BEGIN {mode}")
        try:
            yield
            self.run("RELEASE part" if nested else "COMMIT")
        except BaseException:
            if self.connection.in_transaction:
                self.run_script("ROLLBACK TO part;\nRELEASE part;" if nested else "ROLLBACK;")
            raise

    def copy_into(self, target: "Database") -> None:
        """Copy in one step, so the copy is of one moment and the target is never seen half written."""
        try:
            self.connection.backup(target.connection)
        except sqlite3.Error as error:  # a temporary database has no name to give
            raise (target if target.path else self).explain(error) from None

    def close(self) -> None:
        self.connection.close()

    def explain(self, error: sqlite3.Error) -> StoreError:
        if _is_busy(error):
            return StoreError("store_busy", f"{self.path} is in use by another process. Try again.")
        name = getattr(error, "sqlite_errorname", "")
        if name.removeprefix("SQLITE_").startswith(("FULL", "IOERR", "READONLY", "CANTOPEN", "PERM")):
            return unwritable(self.path, error)
        return StoreError("store_damaged", f"{self.path}: {error}. Run `kg doctor`.")
