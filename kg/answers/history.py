"""What happened to a fact, from the journal, and how the validated share has moved."""

import math
from collections.abc import Iterable, Iterator

from kg.code_graph import timeline
from kg.model.claims import Fact
from kg.model.events import Event, Json
from kg.model.evidence import REFUTES
from kg.model.payloads import payload_of
from kg.store import journal, versions
from kg.store.state import State

Step = Json  # seq, at, actor, text

_MOST_POINTS = 400


def history_of(state: State, fact: Fact) -> list[Step]:
    """What has happened to a fact, oldest first."""
    needles = [fact.id, *(record.id for record in state.records_about("contradiction", fact.id))]
    paths = {
        item.detail["file"] for item in state.evidence_for([fact.id]).get(fact.id, ()) if item.is_sighting
    }
    return _histories(state, timeline.events_holding(state, needles), paths).get(fact.id, [])


def histories(state: State) -> dict[str, list[Step]]:
    """By claim id, for every claim."""
    return _histories(state, journal.events(state), versions.scanned_paths(state))


def _histories(state: State, events: Iterable[Event], paths: Iterable[str]) -> dict[str, list[Step]]:
    found: dict[str, list[Step]] = {}
    contradictions: dict[str, Json] = {}

    def add(claim: str, event: Event, text: str) -> None:
        step = {"seq": event.seq, "at": event.at, "actor": event.actor, "text": text}
        if step not in (steps := found.setdefault(claim, []))[-1:]:
            steps.append(step)

    for path in sorted(paths):
        for event, claim, lines in versions.sighting_changes(state, path):
            line = lines.partition(",")[0]
            add(claim, event, f"Seen at {path}:{line}" if line else f"No longer seen in {path}")
    for event in events:
        for claim, text in _happenings(event.type, payload_of(event), contradictions):
            add(claim, event, text)
    return {claim: sorted(steps, key=lambda step: step["seq"]) for claim, steps in found.items()}


def _happenings(type_: str, payload: Json, contradictions: dict[str, Json]) -> Iterator[tuple[str, str]]:
    if type_ == "evidence.added":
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
