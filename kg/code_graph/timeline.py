"""What changed when: the questions that rules and answers ask of the order of events."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kg.code_graph.paging import paged
from kg.model.events import Event
from kg.store import journal
from kg.store.database import LIST, listed
from kg.store.state import State

_EVENTS_PER_READ = 25  # one file's scan can be large


class Tally(NamedTuple):
    """How many facts had each status after an event."""

    seq: int
    at: str
    validated: int
    unverified: int
    contradicted: int


def tallies(state: State) -> list[Tally]:
    return list(map(Tally._make, paged(state, "tally", "seq", ", ".join(Tally._fields[1:]), "1")))


def telling_tallies(state: State) -> list[Tally]:
    """Those at the end of each day, and just after each of the latest test runs."""
    rows = state.rows(
        f"SELECT {', '.join(Tally._fields)} FROM tally WHERE seq IN "
        "(SELECT max(seq) FROM tally GROUP BY substr(at, 1, 10) UNION "
        "SELECT (SELECT max(seq) FROM tally WHERE tally.seq <= run.seq) "
        "FROM (SELECT seq FROM record WHERE kind = 'run' ORDER BY seq DESC LIMIT 20) AS run) ORDER BY seq"
    )
    return list(map(Tally._make, rows))


def last_event_by(state: State, at: str) -> int:
    return state.value("SELECT seq FROM event WHERE at <= ? ORDER BY seq DESC LIMIT 1", at) or 0


def events_holding(state: State, texts: Iterable[str]) -> Iterator[Event]:
    """The events whose payload holds one of the texts, oldest first."""
    holds = "EXISTS (SELECT 1 FROM json_each(?3) WHERE instr(payload, value))"
    query, wanted = f"SELECT * FROM event WHERE seq > ?1 AND seq <= ?1 + ?2 AND {holds}", listed(texts)
    for after in range(0, journal.head(state).seq, _EVENTS_PER_READ):
        yield from map(Event._make, state.rows(query, after, _EVENTS_PER_READ, wanted))


def has_learned(state: State) -> bool:
    """Whether the store knows more than a scan of a fresh clone would."""
    return bool(state.row("SELECT 1 FROM event WHERE actor != 'scanner' AND actor != 'config' LIMIT 1"))


class Changes(NamedTuple):
    """What is different since an event."""

    subjects: dict[str, set[str]]  # by verb: those that gained or lost a fact. Moving a line is neither
    files: set[str]  # edited, made or removed
    beliefs: set[str]  # the ids of rules and notes whose standing changed
    contradicted: dict[str, set[str]]  # by rule id: where a contradiction with a changed member begins, or ""
    is_any: bool  # whether the journal has grown at all


def changes_since(state: State, seq: int) -> Changes:
    sightings = "SELECT 1 FROM sighting WHERE sighting.claim = claim.id"
    gained_or_lost = state.rows(
        "SELECT ifnull(predicate, ''), ifnull(subject, id) FROM claim WHERE seq > ?1 AND "
        f"(NOT EXISTS ({sightings} AND live AND sighting.seq <= ?1) "
        f"OR EXISTS ({sightings} AND (sighting.seq > ?1 OR NOT live)))",
        seq,
    )
    holding = state.rows(
        "SELECT json_extract(data, '$.rule_id'), ifnull(json_extract(data, '$.about[0]'), '') "
        "FROM claim CROSS JOIN link ON target = claim.id JOIN record ON record.id = link.record "
        "WHERE claim.seq > ? AND link.kind = 'contradiction'",
        seq,
    )
    files = files_changed_since(state, seq)
    subjects = _grouped(gained_or_lost)
    return Changes(
        subjects, set(files), subjects.pop("", set()), _grouped(holding), journal.head(state).seq > seq
    )


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    groups: dict[str, set[str]] = {}
    for key, value in pairs:
        groups.setdefault(key, set()).add(value)
    return groups


def any_changed(state: State, claim_ids: Iterable[str], after: int) -> bool:
    return bool(state.row(f"SELECT 1 FROM claim WHERE id IN {LIST} AND seq > ?", listed(claim_ids), after))


def last_said(state: State, claim_id: str) -> int:
    """The latest event that gave a claim evidence which is still live."""
    said = (f"SELECT seq FROM {table} WHERE claim = ?1 AND live" for table in ("evidence", "sighting"))
    return int(state.value(f"SELECT ifnull(max(seq), 0) FROM ({' UNION ALL '.join(said)})", claim_id))


def last_sighted(state: State, claim_ids: Iterable[str]) -> int:
    """The latest scan that newly saw one of these facts, or 0."""
    return (
        state.value(f"SELECT max(seq) FROM sighting WHERE claim IN {LIST} AND live", listed(claim_ids)) or 0
    )


def sighted_by(state: State, path: str, seq: int) -> set[str]:
    """The ids of the facts that a file has shown ever since an event."""
    return set(state.column("SELECT claim FROM sighting WHERE file = ? AND live AND seq <= ?", path, seq))


def entity_changed_at(state: State, name: str) -> int:
    return state.value("SELECT seq FROM entity WHERE name = ?", name) or 0


def record_changed_at(state: State, id_: str) -> int:
    return state.value("SELECT seq FROM record WHERE id = ?", id_) or 0


def is_edit(state: State, seq: int) -> bool:
    """Whether a file's scan is no part of the first one, which a rule may be older than."""
    first_scan = "SELECT seq FROM event WHERE type = 'file.scanned' LIMIT 1"
    between = f"SELECT 1 FROM event WHERE seq > ({first_scan}) AND seq < ?1 AND actor != 'scanner'"
    return bool(state.row(f"SELECT 1 FROM file_change WHERE seq = ?1 UNION ALL {between} LIMIT 1", seq))


def files_changed_since(state: State, seq: int) -> list[str]:
    """Edited, made or removed."""
    return state.column(
        "SELECT name FROM entity INDEXED BY entity_by_seq WHERE seq > ? AND kind = 'file'", seq
    )


def files_edited_since(state: State, seq: int) -> list[str]:
    scanned = state.rows("SELECT name, seq FROM entity WHERE seq > ? AND kind = 'file' AND form != ''", seq)
    return [path for path, scan in scanned if is_edit(state, scan)]
