"""Reading the journal: its head, its events, its chain, and the state that it gave at any point."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from kg.model.events import Event, Head, sha256
from kg.store import effects
from kg.store.database import Database, read_script
from kg.store.state import State

_PAGE = 200


class Break(NamedTuple):
    """The first event at which the chain does not hold."""

    seq: int
    reason: str


def head(database: Database) -> Head:
    row = database.row("SELECT seq, hash, at FROM event ORDER BY seq DESC LIMIT 1")
    return Head(*row) if row else Head()


def holds(database: Database, seq: int, hash_: str) -> bool:
    """Whether a position that a view remembered is part of this journal."""
    return seq == 0 or bool(database.value("SELECT hash FROM event WHERE seq = ?", seq) == hash_)


def events(database: Database, after: int = 0, until: int | None = None) -> Iterator[Event]:
    """Read in pages, so that writers go on meanwhile."""
    last = head(database).seq if until is None else until
    query = "SELECT * FROM event WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ?"
    while page := database.rows(query, after, last, _PAGE):
        yield from map(Event._make, page)
        after = page[-1][0]


def first_break(database: Database) -> Break | None:
    previous = Head()
    for event in events(database):
        if event.seq != previous.seq + 1:
            return Break(previous.seq + 1, "the event is missing")
        if not isinstance(event.payload, str) or sha256(event.payload) != event.payload_hash:
            return Break(event.seq, "its payload was changed")
        if any(isinstance(field, bytes) for field in event) or event.expected_hash() != event.hash:
            return Break(event.seq, "it was changed or moved")
        if event.previous_hash != previous.hash:
            return Break(event.seq, "it does not follow the event before it")
        previous = Head(event.seq, event.hash)
    # The state remembers the last events that changed it, so a journal cut short shows.
    newest = " UNION ALL ".join(
        f"SELECT max(seq) AS seq FROM {table}" for table in ("entity", "claim", "record", "verb")
    )
    if database.value(f"SELECT max(seq) > (SELECT ifnull(max(seq), 0) FROM event) FROM ({newest})"):
        return Break(previous.seq + 1, "the journal ends before events that the state has seen")
    return None


def append(state: State, event: Event) -> None:
    state.run("INSERT INTO event VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *event)


def replay(database: Database, until: int | None = None) -> State:
    """The state that the journal alone gives, in a temporary database. The caller closes it."""
    state = State("")
    state.run_script(read_script("journal.sql") + read_script("state.sql"))
    catch_up(state, database, until)
    return state


def catch_up(replayed: State, database: Database, until: int | None = None) -> None:
    with replayed.transaction():
        for event in events(database, head(replayed).seq, until):
            append(replayed, event._replace(payload=""))
            effects.apply(replayed, event, json.loads(event.payload))
