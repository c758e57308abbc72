"""Ranked full-text search over facts, notes and other records, now or at any earlier point."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cache
from typing import Any, NamedTuple

from kg.model import describe
from kg.model.claims import Fact
from kg.model.confidence import CONTRADICTED, STALE, STATUSES, UNVERIFIED, VALIDATED
from kg.model.errors import Refused
from kg.model.events import timestamp
from kg.model.record_types.dead_ends import LAPSED
from kg.model.records import Record
from kg.model.words import words
from kg.oracles.runners import is_test_file
from kg.store import journal, lookup
from kg.store.database import LIST, listed
from kg.store.state import State, within
from kg.store.workspace import Workspace

_FILLER = frozenset(
    words(
        "a about an and any are as at be by can do does for from has have how i in is it me of on or our "
        "that the there this to was we what when where which who why with"
    )
)
_ENDINGS = ("", "e", "s", "es", "ed", "ing", "er", "ers")
_MOST_WORDS = 32
_NAMES_PER_READ = 100
_URGENCY = {CONTRADICTED: 0, VALIDATED: 1, UNVERIFIED: 2, STALE: 3}


class Found(NamedTuple):
    facts: Sequence[Fact]
    notes: Sequence[Record]
    records: Sequence[Record]  # rules, dead ends, decisions, tasks
    omitted: int
    lapsed: Sequence[str] = ()  # the ids of active dead ends whose code has changed

    def to_json(self) -> dict[str, Any]:
        lists = {
            name: [item.to_json() for item in getattr(self, name)] for name in ("facts", "notes", "records")
        }
        for record in lists["records"]:
            if record["id"] in self.lapsed:
                record["applies"] = False
        return {**lists, "omitted": self.omitted}

    def lines(self) -> Iterator[str]:
        for record in (*self.notes, *self.records):
            yield describe.record_line(record) + f"  ({LAPSED})" * (record.id in self.lapsed)
        yield from map(describe.fact_line, self.facts)
        yield from describe.omitted(self.omitted, "narrow the search, or raise --limit")
        if not (self.facts or self.notes or self.records or self.omitted):
            yield "Nothing matches."


class _Hit(NamedTuple):
    """Which of the query's words something holds, and how well."""

    words: frozenset[str] = frozenset()
    score: float = 0.0


def query(
    workspace: Workspace,
    text: str = "",
    *,
    touching: str | None = None,
    status: str | None = None,
    as_of: str | None = None,
    limit: int | None = None,
    keep: Callable[[Fact], bool] | None = None,
    facts: bool = True,
) -> Found:
    """Facts that hold every word of `text`; if there are none, those that hold the most.

    Only facts that pass `keep` compete. Without `facts`, records alone are searched.
    """
    if status not in (None, *STATUSES):
        raise Refused("bad_usage", f"A status is one of: {', '.join(STATUSES)}.")
    if as_of is None:
        found = _search(workspace.store, text, _scope(workspace, touching), status, limit, keep, facts)
        return found._replace(lapsed=_lapsed(workspace, found.records))
    with closing(journal.replay(workspace.store, until=_position(workspace.store, as_of))) as past:
        return _search(past, text, _scope(workspace, touching, past), status, limit, keep, facts)


def _lapsed(workspace: Workspace, records: Sequence[Record]) -> list[str]:
    if not (dead_ends := [record for record in records if record.kind == "dead_end"]):
        return []
    from kg.ledgers.dead_ends.standing import Present

    return [record.id for record in filter(Present(workspace).has_lapsed, dead_ends)]


def _scope(workspace: Workspace, touching: str | None, past: State | None = None) -> str | None:
    if touching is None or lookup.is_root(workspace, touching):  # the root holds everything
        return None
    return lookup.resolve_scope(workspace, touching, past)


def _position(state: State, as_of: str) -> int:
    from datetime import datetime, timedelta

    if as_of.isascii() and as_of.isdigit() and len(as_of) < 19:
        return int(as_of)
    try:
        moment = datetime.fromisoformat(as_of)
        if len(as_of) <= len("2026-01-31"):
            moment += timedelta(days=1, milliseconds=-1)
        at = timestamp(moment.timestamp() + 0.0005)
    except (ValueError, OverflowError, OSError):
        raise Refused(
            "bad_time", f"{as_of!r} is neither an event's number nor an ISO time such as 2026-01-31T14:00Z."
        ) from None
    return state.value("SELECT seq FROM event WHERE at <= ? ORDER BY seq DESC LIMIT 1", at) or 0


def telling_words(text: str, *, or_all: bool = True) -> list[str]:
    """Each word once, without filler. With `or_all`, filler counts if there is nothing else."""
    said = list(dict.fromkeys(words(text)))
    return [word for word in said if word not in _FILLER] or said * or_all


def _search(
    state: State,
    text: str,
    scope: str | None,
    status: str | None,
    limit: int | None,
    keep: Callable[[Fact], bool] | None,
    with_facts: bool,
) -> Found:
    asked = telling_words(text)[:_MOST_WORDS]
    if text.strip() and not asked:
        return Found([], [], [], 0)
    hits = _hits(state, asked, with_facts)
    facts = _facts(state, asked, hits, scope, status, keep) if with_facts else []
    records = _records(state, asked, hits, scope, status)
    notes = [record for record in records if record.kind == "note"]
    others = [record for record in records if record.kind != "note"]
    left_out = sum(len(items) - len(items[:limit]) for items in (facts, notes, others))
    return Found(state.with_evidence(facts[:limit]), notes[:limit], others[:limit], left_out)


def _hits(state: State, asked: Sequence[str], with_entities: bool) -> dict[int, _Hit]:
    """By search row. A word in an entity's own name counts for more than one in its path."""
    hits: dict[int, _Hit] = {}
    for word in asked:
        ranked = "SELECT rowid, -bm25(search, 8.0, 1.0) FROM search WHERE search MATCH ?"
        ranked += "" if with_entities else " AND rowid < 0"
        for number, score in state.rows(ranked, f'"{word}"') or state.rows(ranked, f'"{word}"*'):
            known = hits.get(number, _Hit())
            hits[number] = _Hit(known.words | {word}, known.score + score)
    return hits


def _has_status(actual: str, wanted: str | None) -> bool:
    return actual == wanted if wanted else actual != STALE


def _facts(
    state: State,
    asked: Sequence[str],
    hits: dict[int, _Hit],
    scope: str | None,
    status: str | None,
    keep: Callable[[Fact], bool] | None,
) -> list[Fact]:
    rows = state.rows(f"SELECT number, name, short FROM entity WHERE number IN {LIST}", listed(hits))
    # A name that is exactly what was asked outranks a longer one that holds it.
    by_name = {
        name: hits[number]._replace(score=hits[number].score * (3 if set(words(short)) <= set(asked) else 1))
        for number, name, short in rows
    }
    verb_words = {verb: _words_naming(verb, asked) for verb in state.verbs()}
    if scope is not None:
        facts = state.facts_touching(scope, stale=True)
    elif not asked:
        facts = state.facts("status = ?", status) if status else state.facts("1")
    else:
        verbs = [verb for verb, held in verb_words.items() if len(held) == len(asked)]
        facts = _facts_naming(state, list(by_name), verbs)
    marked, is_test = state.marked_files(), cache(is_test_file)
    ranked = []
    for fact in filter(keep, facts):
        if _has_status(fact.status, status):
            subject, object_ = by_name.get(fact.subject, _Hit()), by_name.get(fact.object, _Hit())
            held = len(subject.words | object_.words | verb_words[fact.predicate])
            score = max(subject.score, object_.score) + min(subject.score, object_.score) / 4
            if not verb_words["tests"] and is_test(fact.subject.partition("::")[0]):
                score /= 2  # a function's many tests would crowd out the code that uses it
            rank = (
                fact.subject.partition("::")[0] in marked,
                -score,
                _URGENCY[fact.status],
                fact.predicate == "provides",
            )
            ranked.append((held, rank, fact[1:4], fact))
    most = max((held for held, *_ in ranked), default=0)
    return [fact for held, _, _, fact in sorted(ranked) if held == most and (held or not asked)]


def _facts_naming(state: State, entities: Sequence[str], verbs: Sequence[str]) -> list[Fact]:
    """A common word names most of the model, so this reads a little at a time and lets writers in between."""
    found: dict[str, Fact] = {}
    for start in range(0, len(entities), _NAMES_PER_READ):
        named = listed(entities[start : start + _NAMES_PER_READ])
        facts = state.facts(f"subject IN {LIST} OR object IN {LIST}", named, named)
        found.update((fact.id, fact) for fact in facts)
    for digit in "0123456789abcdef" if verbs else "":  # a fact's id is hexadecimal
        facts = state.facts(f"id >= ? AND id < ? AND predicate IN {LIST}", digit, f"{digit}~", listed(verbs))
        found.update((fact.id, fact) for fact in facts)
    return list(found.values())


def _words_naming(verb: str, asked: Sequence[str]) -> frozenset[str]:
    stem = verb.partition("_")[0].removesuffix("s").removesuffix("ed").removesuffix("e")
    return frozenset(word for word in asked if word.startswith(stem) and word[len(stem) :] in _ENDINGS)


def _records(
    state: State, asked: Sequence[str], hits: dict[int, _Hit], scope: str | None, status: str | None
) -> list[Record]:
    where, parameters = "-number IN (SELECT rowid FROM search WHERE rowid < 0)", tuple[str, ...]()
    if asked:
        where, parameters = f"number IN {LIST}", (listed(-number for number in hits if number < 0),)
    elif scope is None:
        where = "kind = 'note'"
    if scope is not None:
        condition, about = within("target", scope)
        where, parameters = (
            f"{where} AND id IN (SELECT record FROM link WHERE {condition})",
            (*parameters, *about),
        )
    records = [
        record
        for record in reversed(state.records_where(where, *parameters))
        if _has_status(record.status, status)
    ]
    if not asked:
        return records
    numbers = dict(
        state.rows(f"SELECT id, number FROM record WHERE id IN {LIST}", listed(r.id for r in records))
    )
    by_id = {id_: hits[-number] for id_, number in numbers.items()}
    most = max((len(hit.words) for hit in by_id.values()), default=0)
    close = [record for record in records if 2 * len(by_id[record.id].words) > most]
    return sorted(close, key=lambda record: (-len(by_id[record.id].words), -by_id[record.id].score))
