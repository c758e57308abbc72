"""The selections of records (contradictions, rules, notes and ledger entries) that rules and answers make."""

from collections.abc import Iterable
from typing import NamedTuple

from kg.code_graph.paging import batches
from kg.model.records import Record
from kg.store.database import LIST, listed
from kg.store.state import PRESENT, State, within

_OPEN = "kind = 'contradiction' AND json_extract(data, '$.open')"
_GRAVEST_FIRST = (
    "CASE json_extract(data, '$.severity') WHEN 'violation' THEN 0 WHEN 'warning' THEN 1 ELSE 2 END, "
    "json_array_length(data, '$.chain') > 2, number DESC"
)
_CONTRADICTS = "json_extract(data, '$.contradicts')"


class Best(NamedTuple):
    """The first few of a ranked selection."""

    records: list[Record]
    total: int


def by_id(state: State, ids: Iterable[str]) -> list[Record]:
    return [
        record
        for batch in batches(ids)
        for record in state.records_where(f"id IN {LIST} AND {PRESENT}", batch)
    ]


def of_kind(state: State, kind: str) -> list[Record]:
    """Oldest first, read in short steps."""
    return by_id(state, state.column("SELECT id FROM record WHERE kind = ? ORDER BY number", kind))


def standing(state: State, kind: str) -> list[Record]:
    """The rules or notes that nobody has withdrawn, oldest first."""
    return state.records_where("kind = ? AND status != 'stale'", kind)


def count_by_kind(state: State) -> dict[str, int]:
    not_withdrawn = f"FROM record LEFT JOIN claim USING (id) WHERE status IS NOT 'stale' AND {PRESENT}"
    return dict(state.rows(f"SELECT kind, count(*) {not_withdrawn} GROUP BY 1"))


def ids_linking_to(state: State, target: str) -> list[str]:
    return state.column("SELECT DISTINCT record FROM link WHERE target = ?", target)


def ids_made_during(state: State, task_id: str) -> list[str]:
    return state.column("SELECT id FROM record WHERE task = ?1 AND id != ?1", task_id)


def _best(state: State, where: str, parameters: Iterable[str], order: str, most: int) -> Best:
    query = f"SELECT id, count(*) OVER () FROM {where} ORDER BY {order} LIMIT ?"
    totals = dict(state.rows(query, *parameters, most))
    found = {record.id: record for record in by_id(state, totals)}
    return Best([found[id_] for id_ in totals], max(totals.values(), default=0))


def best_notes(state: State, most: int, *, about: str = "", contradicting: bool | None = None) -> Best:
    """Validated ones first, then the newest. Flagged text is kept out."""
    where = "kind = 'note' AND status != 'stale' AND json_extract(data, '$.flagged') IS NULL"
    named, parameters = within("target", about) if about else ("", ())
    if about:
        where += f" AND id IN (SELECT record FROM link WHERE {named})"
    if contradicting is not None:
        where += f" AND {_CONTRADICTS}" if contradicting else f" AND {_CONTRADICTS} IS NULL"
    notes = f"record JOIN claim USING (id) WHERE {where}"
    return _best(state, notes, parameters, "normative DESC, number DESC", most)


def _touching(name: str, *ends: str) -> tuple[str, tuple[str, ...]]:
    """A condition: a record links to the name or into it, or to a fact with one of these ends there."""
    named, inside = within("target", name)
    facts = " UNION ALL ".join(f"SELECT id FROM claim WHERE {within(end, name)[0]}" for end in ends)
    links = "SELECT record FROM link WHERE"
    return f"id IN ({links} {named} UNION {links} target IN ({facts}))", inside * (1 + len(ends))


def gravest_contradictions(state: State, most: int, about: str = "") -> Best:
    """The open ones that begin in a file; or with none, all that nobody has deferred."""
    undeferred = "json_extract(data, '$.resolution') IS NOT 'defer'"
    where, parameters = _touching(about, "subject") if about else (undeferred, ())
    return _best(state, f"record WHERE {_OPEN} AND {where}", parameters, _GRAVEST_FIRST, most)


def contradictions(state: State, *, open_only: bool, touching: str) -> list[Record]:
    where, parameters = _touching(touching, "subject", "object") if touching else ("1", ())
    kind = _OPEN if open_only else "kind = 'contradiction'"
    return state.records_where(f"{kind} AND {where}", *parameters)


def contradictions_starting(state: State, id_start: str) -> list[Record]:
    return state.records_where("kind = 'contradiction' AND substr(id, 1, ?) = ?", len(id_start), id_start)


def unsettled_contradictions(
    state: State, ids: Iterable[str], about: Iterable[str], other_than_rules: Iterable[str]
) -> list[Record]:
    """Of the open and the accepted ones: those with an id, those about a name, and all of other rules."""
    return state.records_where(
        "kind = 'contradiction' AND (json_extract(data, '$.open') OR json_extract(data, '$.resolution') = ?) "
        f"AND (id IN {LIST} OR json_extract(data, '$.about[0]') IN {LIST} "
        f"OR ifnull(json_extract(data, '$.rule_id'), '') NOT IN {LIST})",
        *("accept_both", listed(ids), listed(about), listed(other_than_rules)),
    )


def violations_by_edits_after(state: State, seq: int, rule_ids: Iterable[str]) -> list[Record]:
    """The open violations of these rules that an edit scanned after an event has caused."""
    return state.records_where(
        "kind = 'contradiction' AND record.seq > ?1 AND json_extract(data, '$.open') "
        "AND (SELECT max(value) FROM json_each(data, '$.edits')) > ?1 "
        f"AND json_extract(data, '$.severity') = 'violation' AND json_extract(data, '$.rule_id') IN {LIST}",
        seq,
        listed(rule_ids),
    )


def count_open(state: State) -> int:
    return int(state.value(f"SELECT count(*) FROM record WHERE {_OPEN}"))


def count_open_by_rule(state: State) -> dict[str, int]:
    query = f"SELECT json_extract(data, '$.rule_id'), count(*) FROM record WHERE {_OPEN} GROUP BY 1"
    return dict(state.rows(query))
