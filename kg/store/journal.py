"""Reading the journal: its head, its events, its chain, and the state that it gave at any point."""

from collections.abc import Iterator
from typing import NamedTuple

from kg.model.events import Event, Head, Payload, sha256
from kg.model.payloads import payload_of
from kg.store import effects, layout
from kg.store.database import Database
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
    """The events in order, read in pages so that writers go on meanwhile."""
    last = head(database).seq if until is None else until
    query = "SELECT * FROM event WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ?"
    while page := database.rows(query, after, last, _PAGE):
        yield from map(Event._make, page)
        after = page[-1][0]


def unscanned_events(state: State, after: int, until: int) -> Iterator[Event]:
    """The events in order, without those that only say what files hold."""
    query = "SELECT seq FROM event WHERE seq > ? AND seq <= ? AND type NOT LIKE 'file.%' ORDER BY seq"
    return map(state.event, state.column(query, after, until))


def hashes(database: Database, until: int) -> list[str]:
    return database.column("SELECT hash FROM event WHERE seq BETWEEN 1 AND ? ORDER BY seq", until)


def numbers_of_type(database: Database, type_: str, after: int = 0) -> list[int]:
    """The numbers of the events of a whole type, of its part before the dot, or with "" of all."""
    matches = "?2 = '' OR type = ?2 OR substr(type, 1, length(?2) + 1) = ?2 || '.'"
    return database.column(f"SELECT seq FROM event WHERE seq > ?1 AND ({matches}) ORDER BY seq", after, type_)


def _text_or_bytes(stored: bytes) -> str | bytes:
    try:
        return stored.decode()
    except UnicodeDecodeError:
        return stored


def first_break(database: Database) -> Break | None:
    database.connection.text_factory = _text_or_bytes  # or a changed byte would fail its whole page
    try:
        return _chain_break(database) or _end_break(database)
    finally:
        database.connection.text_factory = str


def _chain_break(database: Database) -> Break | None:
    previous = Head()
    for event in events(database):
        if event.seq != previous.seq + 1:
            return Break(previous.seq + 1, "the event is missing")
        if fault := fault_in(event, previous):
            return Break(event.seq, fault)
        previous = Head(event.seq, event.hash)
    return None


def fault_in(event: Event, previous: Head) -> str:
    if not isinstance(event.payload, str) or sha256(event.payload) != event.payload_hash:
        return "its payload was changed"
    if any(isinstance(field, bytes) for field in event) or event.expected_hash() != event.hash:
        return "it was changed or moved"
    return "" if event.previous_hash == previous.hash else "it does not follow the event before it"


def _end_break(database: Database) -> Break | None:
    """The state remembers the last event that it took in, so a journal that was cut short shows."""
    first, last, last_hash, applied = database.row(
        "SELECT (SELECT min(seq) FROM event), (SELECT ifnull(max(seq), 0) FROM event), "
        "(SELECT hash FROM event ORDER BY seq DESC LIMIT 1), (SELECT value FROM setting WHERE key = ?)",
        effects.LAST_APPLIED,
    )
    if first is not None and first < 1:
        return Break(first, "it lies before the first event")
    # A state that is merely behind the journal is for `doctor` to rebuild.
    if applied in (None, last_hash) or database.row("SELECT 1 FROM event WHERE hash = ?", applied):
        return None
    return Break(last + 1, "the journal ends before events that the state has seen, or its end was rewritten")


def append(state: State, event: Event, payload: Payload) -> None:
    state.run("INSERT INTO event VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *event)
    effects.apply(state, event, payload)


def replay(database: Database, until: int | None = None) -> State:
    """The state that the journal alone gives, in a temporary database. The caller closes it."""
    state = State("")
    layout.initialise(state)
    catch_up(state, database, until)
    return state


def catch_up(replayed: State, database: Database, until: int | None = None) -> None:
    with replayed.transaction():
        for event in events(database, head(replayed).seq, until):
            append(replayed, event, payload_of(event))


def rebuild_state(state: State) -> None:
    """Make the state again from its own journal. The caller holds a transaction."""
    layout.start_state(state)
    for event in events(state):
        effects.apply(state, event, payload_of(event))
