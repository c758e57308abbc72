"""Checking the state against a replay of the journal, and making it again if they differ."""

from contextlib import closing
from hashlib import sha256

from kg.model.actors import Actor
from kg.store import journal, layout
from kg.store.database import Database
from kg.store.store import Store


def fingerprints(database: Database) -> dict[str, int]:
    """For each state table, a hash of its rows that ignores their order."""
    return {
        table: sum(
            int.from_bytes(sha256(repr(row).encode()).digest())
            for row in database.connection.execute(
                "SELECT rowid, * FROM search" if table == "search" else f"SELECT * FROM {table}"
            )
        )
        for table in layout.state_tables(database)
    }


def mend_state(store: Store) -> list[str]:
    """The tables that differed from the journal's replay, and have now been made again.

    The long replay runs beside other writers. A sound store's lock is held only to finish it and compare.
    """
    with closing(journal.replay(store)) as replayed, store.write(Actor("doctor")):
        journal.catch_up(replayed, store)
        right, actual = fingerprints(replayed), fingerprints(store)
        if wrong := [table for table in right if actual.get(table) != right[table]]:
            journal.rebuild_state(store)
    return wrong
