"""Checking the state against a replay of the journal, and replacing it with that replay."""

from contextlib import closing
from hashlib import sha256

from kg.model.actors import Actor
from kg.store import journal
from kg.store.database import Database, read_script
from kg.store.store import Store

_JOURNAL_TABLES = ("event", "spooled")


def _state_tables(database: Database) -> list[str]:
    """Without the shadow tables that FTS5 keeps for itself."""
    tables = database.column("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name")
    return [
        name for name in tables if name not in _JOURNAL_TABLES and not name.startswith(("search_", "sqlite_"))
    ]


def _columns(database: Database, table: str) -> str:
    columns = database.column("SELECT name FROM pragma_table_info(?)", table)
    return ", ".join(["rowid", *columns] if table == "search" else columns)


def fingerprints(database: Database) -> dict[str, int]:
    """For each state table, a hash of its rows that ignores their order."""
    return {
        table: sum(
            int.from_bytes(sha256(repr(row).encode()).digest())
            for row in database.connection.execute(f"SELECT {_columns(database, table)} FROM {table}")
        )
        for table in _state_tables(database)
    }


def mend_state(store: Store) -> list[str]:
    """The tables that differed from the journal's replay, which has now replaced them.

    The long replay runs beside other writers; only its last events and the comparison hold the lock.
    """
    with closing(journal.replay(store)) as replayed, store.write(Actor("doctor")):
        journal.catch_up(replayed, store)
        right, actual = fingerprints(replayed), fingerprints(store)
        wrong = [table for table in right if actual.get(table) != right[table]]
        if wrong:
            for table in actual:
                store.run(f"DROP TABLE {table}")
            store.run_script(read_script("state.sql"))
            for table in right:
                columns = _columns(replayed, table)
                blanks = ", ".join("?" for _ in columns.split(","))
                rows = replayed.connection.execute(f"SELECT {columns} FROM {table}")
                store.run_many(f"INSERT INTO {table} ({columns}) VALUES ({blanks})", rows)
    return wrong
