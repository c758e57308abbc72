"""The store's folder: making it, and telling a missing store from a damaged or a newer one."""

import os
import re
import zlib
from contextlib import closing
from functools import cache

from kg.checkout.git import STORE_FOLDER
from kg.checkout.text import replace_file
from kg.model.errors import Refused, StoreError, unwritable
from kg.store.database import Database, read_script
from kg.store.locks import locked

FORMAT_VERSION = 2
DATABASE = "journal.db"
_NOT_STATE = ("event", "spooled", "layout")
_APPLICATION_ID = int.from_bytes(b"kgwm")
# Written once the database is whole, so that a database lost later is never mistaken for a new store.
_MARKER = "created"
# What a hook, a creation that was cut short, or the system may have left in the folder.
_BEFORE_A_STORE = (
    r"conversations|hook-faults\.log.*|\w+\.lock|\.gitignore|journal\.db\.new.*|lost\+found|\.DS_Store"
)


def exists(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in (DATABASE, _MARKER))


def prepare(folder: str, *, create: bool) -> str:
    """The path of the database, made first if need be."""
    path = os.path.join(folder, DATABASE)
    if not exists(folder):
        if not create:
            raise StoreError("store_missing", f"There is no store at {folder}. Run `kg build` to make one.")
        _create(folder, path)
    if not os.path.isfile(path) or not os.path.getsize(path):
        raise StoreError("store_damaged", f"{path} is missing or empty. {what_is_lost(folder)}")
    return path


def what_is_lost(folder: str) -> str:
    return (
        "Restore its notes, rules and evidence from a backup (`kg restore FILE`). "
        f"Or move {folder} away and run `kg build`: only what git's folder has kept comes back."
    )


def _create(folder: str, path: str) -> None:
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        _refuse_if_in_use(folder)
        with locked(folder, "write", 30):
            if os.path.exists(path):
                return
            _write_if_absent(os.path.join(folder, ".gitignore"), "*\n")
            scratch = f"{path}.new"
            os.close(os.open(scratch, os.O_CREAT | os.O_TRUNC | os.O_WRONLY, 0o600))
            with closing(Database(scratch)) as database:
                initialise(database)
            replace_file(scratch, path)
            _write_if_absent(os.path.join(folder, _MARKER), "")
    except OSError as error:
        raise unwritable(folder, error) from None


def _refuse_if_in_use(folder: str) -> None:
    """A store hides its whole folder from git, and deletes whatever is in the way of its own files."""
    others = [name for name in os.listdir(folder) if not re.fullmatch(_BEFORE_A_STORE, name)]
    if others and os.path.basename(folder) != STORE_FOLDER and not exists(folder):
        raise Refused(
            "not_empty", f"{folder} is no store, and holds {min(others)}. Name a new or empty folder."
        )


def initialise(database: Database) -> None:
    with database.transaction():
        database.run_script(read_script("journal.sql"))
        database.run(f"PRAGMA application_id = {_APPLICATION_ID}")
        start_state(database)


def state_tables(database: Database) -> list[str]:
    """The tables that follow from the events, without those that FTS5 and SQLite keep for themselves."""
    tables = database.column("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name")
    return [name for name in tables if name not in _NOT_STATE and not name.startswith(("search_", "sqlite_"))]


def start_state(database: Database) -> None:
    """Replace the state with the empty tables of today's format."""
    for view in database.column("SELECT name FROM sqlite_master WHERE type = 'view'"):
        database.run(f'DROP VIEW "{view}"')
    for table in state_tables(database):
        database.run(f'DROP TABLE "{table}"')
    database.run_script(read_script("state.sql"))
    database.run("CREATE TABLE IF NOT EXISTS layout (id INTEGER PRIMARY KEY, checksum INTEGER NOT NULL)")
    database.run("REPLACE INTO layout VALUES (1, ?)", _state_checksum())
    database.run(f"PRAGMA user_version = {FORMAT_VERSION}")


def is_current(database: Database) -> bool:
    """Whether the state needs no rebuilding. A foreign or a newer database is refused."""
    version = check_format(database)
    return version == FORMAT_VERSION and database.value("SELECT checksum FROM layout") == _state_checksum()


@cache
def _state_checksum() -> int:
    """Of the statements in `state.sql`, whatever its comments and spacing."""
    lines = read_script("state.sql").splitlines()
    return zlib.crc32("".join(word for line in lines for word in line.partition("--")[0].split()).encode())


def _write_if_absent(path: str, text: str) -> None:
    if text and os.path.isfile(path) and not os.path.getsize(path):  # a full disk or a kill left it so
        os.unlink(path)
    if not os.path.lexists(path):
        with open(path, "x", encoding="utf-8") as stream:
            stream.write(text)


def check_format(database: Database) -> int:
    if database.value("PRAGMA application_id") != _APPLICATION_ID:
        raise StoreError(
            "store_damaged", f"{database.path} is not a kg store. Name another folder with --db."
        )
    version: int = database.value("PRAGMA user_version")
    if version > FORMAT_VERSION:
        raise StoreError(
            "store_too_new",
            f"{database.path} has format {version}, and this kg reads up to {FORMAT_VERSION}. Upgrade kg.",
        )
    return version
