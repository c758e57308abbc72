"""What happened to a fact, from the journal, and how the validated share has moved."""

import json
import math
from collections.abc import Iterable, Iterator

from kg.code_graph import timeline
from kg.model import names
from kg.model.claims import Fact
from kg.model.events import Event, Json, canonical
from kg.model.evidence import REFUTES
from kg.store.state import State

Step = Json  # seq, at, actor, text

_MOST_POINTS = 400


def history_of(state: State, fact: Fact) -> list[Step]:
    """Oldest first."""
    needles = [fact.id, *(record.id for record in state.records_about("contradiction", fact.id))]
    sighted = canonical([fact.subject, fact.predicate])[1:-1]
    return histories(timeline.events_holding(state, [*needles, sighted])).get(fact.id, [])


def histories(events: Iterable[Event]) -> dict[str, list[Step]]:
    """By claim id, for every claim that the events speak of."""
    found: dict[str, list[Step]] = {}
    contradictions: dict[str, Json] = {}
    for event in events:
        for claim, text in _happenings(event.type, json.loads(event.payload), contradictions):
            step = {"seq": event.seq, "at": event.at, "actor": event.actor, "text": text}
            if step not in (steps := found.setdefault(claim, []))[-1:]:
                steps.append(step)
    return found


def _happenings(type_: str, payload: Json, contradictions: dict[str, Json]) -> Iterator[tuple[str, str]]:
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


def trend(state: State) -> list[Json]:
    """How many facts had each status over time. A long journal is thinned evenly, keeping its end."""
    rows = timeline.tallies(state)
    # A scan writes an event for each file, which would crowd out all the rest.
    by_second = list({row.at[:19]: row for row in rows}.values())
    rows = rows if len(rows) <= _MOST_POINTS else by_second
    step = math.ceil(len(rows) / _MOST_POINTS) or 1
    return [row._asdict() for row in rows[::-step][::-1]]
