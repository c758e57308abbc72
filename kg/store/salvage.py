"""Saving the events that can still be read from a damaged database, as a file that `restore` takes."""

import os
from contextlib import closing, suppress

from kg.model.errors import StoreError
from kg.model.events import Event, Head
from kg.model.payloads import payload_of
from kg.store import backup, journal, layout
from kg.store.database import Database
from kg.store.state import State

FILE = "salvaged.db"


def salvage(folder: str) -> Head:
    """The last event saved. Nothing is written if there is none, and the database is never changed."""
    path = os.path.join(folder, layout.DATABASE)
    if not os.path.isfile(path):
        return Head()
    with closing(Database(path)) as damaged, closing(State("")) as saved:
        layout.initialise(saved)
        with saved.transaction():
            while event := _following(damaged, journal.head(saved)):
                journal.append(saved, event, payload_of(event))
        if not journal.head(saved).seq:
            return Head()
        return backup.copy_to_file(saved, os.path.join(folder, FILE))


def _following(damaged: Database, previous: Head) -> Event | None:
    with suppress(StoreError):
        # Without this, SQLite refuses the whole of a file that is shorter than its header says.
        damaged.run("PRAGMA writable_schema = ON")
        row = damaged.row("SELECT * FROM event WHERE seq = ?", previous.seq + 1)
        if row and len(row) == len(Event._fields) and not journal.fault_in(Event._make(row), previous):
            return Event._make(row)
    return None
