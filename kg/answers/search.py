"""Ranked full-text search over facts, notes and other records, now or at any earlier point."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

from kg.code_graph import text_index, timeline
from kg.code_graph.facts import naming, with_status
from kg.code_graph.records import by_id
from kg.code_graph.text_index import Hit
from kg.ledgers.dead_ends.standing import Present
from kg.model import describe
from kg.model.claims import Fact
from kg.model.confidence import CONTRADICTED, STALE, STATUSES, UNVERIFIED, VALIDATED
from kg.model.errors import Refused
from kg.model.events import Json, timestamp
from kg.model.record_types.dead_ends import LAPSED
from kg.model.records import Record
from kg.model.words import words
from kg.oracles.runners import is_test_file
from kg.store import journal, lookup
from kg.store.state import State
from kg.store.workspace import Workspace

_FILLER = frozenset(
    words(
        "a about an and any are as at be by can do does for from has have how i in is it me of on or our "
        "that the there this to was we what when where which who why with"
    )
)
_ENDINGS = ("", "e", "s", "es", "ed", "ing", "er", "ers")
_MOST_WORDS = 32
_URGENCY = {CONTRADICTED: 0, VALIDATED: 1, UNVERIFIED: 2, STALE: 3}


class Found(NamedTuple):
    facts: Sequence[Fact]
    notes: Sequence[Record]
    records: Sequence[Record]  # rules, dead ends, decisions, tasks
    omitted: int
    lapsed: Sequence[str] = ()  # the ids of active dead ends whose code has changed
    partial: Mapping[str, float] = {}  # by id: the share of the words held by a match that lacks some

    def to_json(self) -> Json:
        lists = {
            name: [item.to_json() for item in getattr(self, name)] for name in ("facts", "notes", "records")
        }
        for record in lists["records"]:
            if record["id"] in self.lapsed:
                record["applies"] = False
        items = [item for held in lists.values() for item in held]
        for item in items:
            if item["id"] in self.partial:
                item["partial"] = True
        is_partial = bool(items) and all("partial" in item for item in items)
        return {**lists, "omitted": self.omitted, "partial": is_partial}

    def lines(self) -> Iterator[str]:
        for record in (*self.notes, *self.records):
            lapsed = f"  ({LAPSED})" if record.id in self.lapsed else ""
            yield (
                describe.record_line(record)
                + lapsed
                + ("  (partial match)" if record.id in self.partial else "")
            )
        if self.facts and self.facts[0].id in self.partial:
            yield "No fact has every word, so these are partial matches. `kg context` searches the code."
        yield from map(describe.fact_line, self.facts)
        yield from describe.omitted(self.omitted, "narrow the search, or raise --limit")
        if not (self.facts or self.notes or self.records or self.omitted):
            yield "Nothing matches."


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
    return [record.id for record in filter(Present(workspace).has_lapsed, dead_ends)]


def _scope(workspace: Workspace, touching: str | None, past: State | None = None) -> str | None:
    if touching is None or lookup.is_root(workspace, touching):  # the root holds everything
        return None
    return lookup.resolve_scope(workspace, touching, past)


def _position(state: State, as_of: str) -> int:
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
    return timeline.last_event_by(state, at)


def telling_words(text: str, *, or_all: bool = True) -> list[str]:
    """Each word once, without filler. With `or_all`, filler counts if there is nothing else."""
    said = list(dict.fromkeys(words(text)))
    return [word for word in said if word not in _FILLER] or (said if or_all else [])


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
    hits = text_index.hits(state, asked, with_entities=with_facts)
    facts, most = _facts(state, asked, hits.entities, scope, status, keep) if with_facts else ([], 0)
    records = _records(state, asked, hits.records, scope, status)
    notes = [record for record in records if record.kind == "note"]
    others = [record for record in records if record.kind != "note"]
    left_out = sum(len(items) - len(items[:limit]) for items in (facts, notes, others))
    held = {fact.id: most for fact in facts[:limit]}
    held |= {record.id: len(hits.records.get(record.id, Hit()).words) for record in records}
    partial = {id_: count / len(asked) for id_, count in held.items() if count < len(asked)}
    return Found(state.with_evidence(facts[:limit]), notes[:limit], others[:limit], left_out, partial=partial)


def _has_status(actual: str, wanted: str | None) -> bool:
    return actual == wanted if wanted else actual != STALE


def _facts(
    state: State,
    asked: Sequence[str],
    by_name: dict[str, Hit],
    scope: str | None,
    status: str | None,
    keep: Callable[[Fact], bool] | None,
) -> tuple[list[Fact], int]:
    """Those that hold the most of the words, and how many that is."""
    verb_words = {verb: _words_naming(verb, asked) for verb in state.verbs()}
    if scope is not None:
        facts = state.facts_touching(scope, stale=True)
    elif not asked:
        facts = with_status(state, status)
    else:
        verbs = [verb for verb, held in verb_words.items() if len(held) == len(asked)]
        facts = naming(state, list(by_name), verbs)
    marked, is_test = state.marked_files(), cache(is_test_file)
    ranked = []
    for fact in filter(keep, facts):
        if _has_status(fact.status, status):
            subject, object_ = by_name.get(fact.subject, Hit()), by_name.get(fact.object, Hit())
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
            ranked.append((held, rank, fact.sentence, fact))
    most = max((held for held, *_ in ranked), default=0)
    return [fact for held, _, _, fact in sorted(ranked) if held == most and (held or not asked)], most


def _words_naming(verb: str, asked: Sequence[str]) -> frozenset[str]:
    stem = verb.partition("_")[0].removesuffix("s").removesuffix("ed").removesuffix("e")
    return frozenset(word for word in asked if word.startswith(stem) and word[len(stem) :] in _ENDINGS)


def _records(
    state: State, asked: Sequence[str], hits: dict[str, Hit], scope: str | None, status: str | None
) -> list[Record]:
    if scope is not None:
        found = [
            record for record in text_index.searchable_about(state, scope) if not asked or record.id in hits
        ]
    else:
        found = by_id(state, hits) if asked else state.records("note")
    records = [record for record in reversed(found) if _has_status(record.status, status)]
    if not asked:
        return records
    most = max((len(hits[record.id].words) for record in records), default=0)
    close = [record for record in records if 2 * len(hits[record.id].words) > most]
    return sorted(close, key=lambda record: (-len(hits[record.id].words), -hits[record.id].score))
