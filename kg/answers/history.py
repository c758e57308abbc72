"""What happened to a fact, from the journal, and how the validated share has moved."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from kg.answers.architecture import paged
from kg.model import names
from kg.model.claims import Fact
from kg.model.confidence import LIVE_STATUSES
from kg.model.events import Event, canonical
from kg.model.evidence import REFUTES
from kg.store import journal
from kg.store.database import listed
from kg.store.state import State

Step = dict[str, Any]  # seq, at, actor, text

_PAGE = 25  # events; one file's scan can be large
_MOST_POINTS = 400


def history_of(state: State, fact: Fact) -> list[Step]:
    """Oldest first."""
    needles = [fact.id, *(record.id for record in state.records_about("contradiction", fact.id))]
    sighted = canonical([fact.subject, fact.predicate])[1:-1]
    query = (
        "SELECT * FROM event WHERE seq > ?1 AND seq <= ?1 + ?2 AND "
        "EXISTS (SELECT 1 FROM json_each(?3) WHERE instr(payload, value))"
    )
    events = (
        Event._make(row)
        for after in range(0, journal.head(state).seq, _PAGE)
        for row in state.rows(query, after, _PAGE, listed([*needles, sighted]))
    )
    return histories(events).get(fact.id, [])


def histories(events: Iterable[Event]) -> dict[str, list[Step]]:
    """By claim id, for every claim that the events speak of."""
    found: dict[str, list[Step]] = {}
    contradictions: dict[str, dict[str, Any]] = {}
    for event in events:
        for claim, text in _happenings(event.type, json.loads(event.payload), contradictions):
            step = {"seq": event.seq, "at": event.at, "actor": event.actor, "text": text}
            if step not in (steps := found.setdefault(claim, []))[-1:]:
                steps.append(step)
    return found


def _happenings(
    type_: str, payload: dict[str, Any], contradictions: dict[str, dict[str, Any]]
) -> Iterator[tuple[str, str]]:
    if type_ == "file.scanned":
        for _, subject, predicate, _, object_, lines, _ in payload.get("sighted", ()):
            line = str(lines).partition(",")[0]
            yield names.fact_id(subject, predicate, object_), f"Seen at {payload['file']}:{line}"
        for claim in payload.get("withdrawn", ()):
            yield claim, f"No longer seen in {payload['file']}"
    elif type_ == "evidence.added":
        for item in payload["items"]:
            said = "Refuted" if item["polarity"] == REFUTES else "Supported"
            yield item["claim"], f"{said} by {item['kind']} {item['ref']}".strip()
    elif type_ == "evidence.withdrawn":
        for claim, _ in payload["items"]:
            yield claim, f"Evidence withdrawn: {payload['reason']}"
    elif type_.startswith("contradiction."):
        fields = contradictions.setdefault(payload["id"], {})
        was = set(fields.get("members") or ()) if fields.get("open") else set()
        fields.update(payload["fields"])
        now = set(fields.get("members") or ()) if fields.get("open") else set()
        yield from ((claim, f"Found to break {fields.get('rule')}") for claim in now - was)
        outcome = (fields.get("resolution") or "no longer part of it").replace("_", " ")
        yield from (
            (claim, f"Contradiction of {fields.get('rule')} closed: {outcome}") for claim in was - now
        )


def trend(state: State) -> list[dict[str, Any]]:
    """How many facts had each status over time. A long journal is thinned evenly, keeping its end."""
    rows = list(paged(state, "tally", "seq", f"at, {', '.join(LIVE_STATUSES)}", "1"))
    # A scan writes an event for each file, which would crowd out all the rest.
    by_second = list({row[1][:19]: row for row in rows}.values())
    rows = rows if len(rows) <= _MOST_POINTS else by_second
    step = -(-len(rows) // _MOST_POINTS) or 1
    return [dict(zip(("seq", "at", *LIVE_STATUSES), row, strict=True)) for row in rows[::-step][::-1]]
