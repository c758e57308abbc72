"""Replaying the dead ends' events, and the exports that may be made only from a sound ledger."""

import json
from collections.abc import Iterator

from kg.graph.repository import iris_of
from kg.ledgers.dead_ends.recording import DEAD_ENDS
from kg.model.errors import Refused, StoreError
from kg.model.events import GENESIS, Event, Json, canonical, sha256
from kg.model.injection import injection_sign
from kg.model.lifecycle import check_choice
from kg.model.payloads import payload_of
from kg.model.record_types import RECORD_TYPES
from kg.model.record_types.dead_ends import DRAFTS, line, missing
from kg.model.records import Record
from kg.store import journal
from kg.store.effects.records import is_whole_version, merged
from kg.store.state import State
from kg.store.workspace import Workspace

FORMATS = ("full", "memory-note")


def _replayed(state: State) -> Iterator[tuple[Event, str, Json | None, Json]]:
    """Each event, with its record's id and that record's fields before and after it."""
    latest: dict[str, Json] = {}
    for event in map(state.event, journal.numbers_of_type(state, "dead_end")):
        payload = payload_of(event)
        before = latest.get(payload["id"])
        latest[payload["id"]] = merged(before or {}, payload["fields"])
        yield event, payload["id"], before, latest[payload["id"]]


def _journalled(data: Json) -> Json:
    """Without `about`, which changes with no event of the dead end's when a stub joins its file."""
    return {name: value for name, value in data.items() if name != "about"}


def doctor(workspace: Workspace) -> Json:
    """Check the dead ends against their events. It repairs nothing."""
    store = workspace.store
    if broken := journal.first_break(store):
        issues = [{"seq": broken.seq, "message": f"the journal is broken: {broken.reason}"}]
    else:
        with store.transaction("DEFERRED"):
            issues = list(_issues(store))
    records = len(list(store.record_texts("dead_end")))
    return {"ok": not issues, "records": records, "issues": issues}


def _issues(state: State) -> Iterator[Json]:
    record_type, latest = RECORD_TYPES["dead_end"], {}
    for event, id_, before, after in _replayed(state):
        latest[id_] = event.seq, _journalled(after)
        try:
            record_type.check(after)
            if record_type.guard:
                record_type.guard(None if is_whole_version(event.type) else before, after)
        except Refused as error:
            yield {"seq": event.seq, "message": f"{id_}: {error.detail}"}
    stored = dict(state.record_texts("dead_end"))
    for id_ in sorted({*stored, *latest}):
        seq, data = latest.get(id_, (None, None))
        try:
            is_same = _journalled(json.loads(stored[id_])) == data
        except (KeyError, ValueError, AttributeError):
            is_same = False
        if not is_same:
            yield {"seq": seq, "message": f"{id_} differs from its events; `kg doctor` rebuilds it"}


def require_sound(workspace: Workspace) -> None:
    if issues := doctor(workspace)["issues"]:
        raise StoreError("store_damaged", f"The dead ends cannot be trusted: {issues[0]['message']}.")


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _bars_to_admission(record: Record) -> list[str]:
    data = record.data
    bars = [f"its status is {data['status']}"] if data["status"] in DRAFTS else []
    bars += [f"it lacks {name}" for name in missing(data)]
    if not {"applicable_paths", "surface"} & set(data):
        bars.append("it has neither applicable_paths nor surface")
    # A note carries the whole record, so its sources, criteria and history are judged as well.
    sign = record.flagged or injection_sign("\n".join(_texts(data)))
    return [*bars, f"its text {sign}"] if sign else bars


def export(workspace: Workspace, id_: str, format_: str = "full") -> Json:
    """The same ledger always gives the same bytes. A memory note must pass the admission gate."""
    check_choice("format", format_, FORMATS)
    require_sound(workspace)
    record = DEAD_ENDS.find(workspace.store, id_)
    bars = _bars_to_admission(record)
    if bars and format_ == "memory-note":
        raise Refused("not_admissible", f"{record.id} cannot become a memory note: {'; '.join(bars)}.")
    repository = record.data.get("repository_id") or iris_of(workspace).repository
    projection: Json = {}
    fingerprints: list[str | None] = [None]
    chain = GENESIS
    for event, event_id, _, data in _replayed(workspace.store):
        if event_id == record.id:
            chain = sha256(f"kg-dead-end-events/1\n{chain}\n{event.hash}")
            projection = {"neg_id": record.id, "status": data["status"], "repository_id": repository}
            projection |= {"record": _journalled(data), "event_chain_fingerprint": chain}
            fingerprints.append(sha256(f"kg-dead-end-projection/1\n{canonical(projection)}"))
    exported = {"format": format_, **projection, "projection_fingerprint": fingerprints[-1]}
    exported["prior_projection_fingerprint"] = fingerprints[-2]
    return exported | ({"summary": line(record)} if format_ == "memory-note" else {"admissible": not bars})
