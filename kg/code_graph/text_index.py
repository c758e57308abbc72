"""Which entities and records hold some words, from the full-text index."""

from collections.abc import Sequence
from typing import NamedTuple

from kg.model.records import Record
from kg.model.words import words
from kg.store.database import LIST, listed
from kg.store.state import State, within


class Hit(NamedTuple):
    """Which of the asked words something holds, and how well."""

    words: frozenset[str] = frozenset()
    score: float = 0.0


class Hits(NamedTuple):
    entities: dict[str, Hit]  # by name
    records: dict[str, Hit]  # by id


def hits(state: State, asked: Sequence[str], *, with_entities: bool) -> Hits:
    """A word in an entity's own name counts for more than one in its path."""
    ranked = "SELECT rowid, -bm25(search, 8.0, 1.0) FROM search WHERE search MATCH ?"
    ranked += "" if with_entities else " AND rowid < 0"
    by_row: dict[int, Hit] = {}
    for word in asked:
        for number, score in state.rows(ranked, f'"{word}"') or state.rows(ranked, f'"{word}"*'):
            known = by_row.get(number, Hit())
            by_row[number] = Hit(known.words | {word}, known.score + score)
    entities = state.rows(f"SELECT number, name, short FROM entity WHERE number IN {LIST}", listed(by_row))
    records = state.rows(f"SELECT number, id FROM record WHERE number IN {LIST}", listed(-n for n in by_row))
    found = Hits({}, {id_: by_row[-number] for number, id_ in records})
    for number, name, short in entities:
        hit, is_exact = by_row[number], set(words(short)) <= set(asked)  # that outranks a longer name
        found.entities[name] = hit._replace(score=3 * hit.score) if is_exact else hit
    return found


def searchable_about(state: State, name: str) -> list[Record]:
    """The records in the index that link to an entity or into it, oldest first."""
    named, parameters = within("target", name)
    linked = f"id IN (SELECT record FROM link WHERE {named})"
    return state.records_where(
        f"-number IN (SELECT rowid FROM search WHERE rowid < 0) AND {linked}", *parameters
    )
