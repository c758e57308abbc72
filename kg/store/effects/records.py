"""`KIND.ACTION` for every record type: make a record, or change some of its fields."""

import json

from kg.model import names
from kg.model.actors import Actor
from kg.model.errors import Refused
from kg.model.events import Json, canonical
from kg.model.evidence import ORACLE_KINDS
from kg.model.injection import injection_sign
from kg.model.payloads import RecordPut
from kg.model.premises import KIND as PREMISES
from kg.model.premises import sets_in
from kg.model.record_types import RECORD_TYPES
from kg.model.records import FLAGGED, LINKING_TYPES, Fields, RecordType, Surroundings, values_of
from kg.model.words import indexed_words
from kg.store import premises
from kg.store.derivation import Derivation
from kg.store.state import State, loaded


def merged(old: Fields, fields: Fields) -> Json:
    return {key: value for key, value in {**old, **fields}.items() if value is not None}


def is_whole_version(event_type: str) -> bool:
    """Whether the event brings a version from elsewhere, which need not follow from the one before it."""
    return event_type.endswith((".shared", ".kept"))


def admit(state: State, actor: Actor, type_: str, payload: RecordPut) -> RecordPut | None:
    record_type, id_ = RECORD_TYPES[type_.partition(".")[0]], payload["id"]
    names.check(id_)
    stored = state.record(id_)
    if stored and stored.kind != record_type.kind:
        raise Refused("duplicate_id", f"{id_} is already the id of a {stored.kind}.")
    old = stored.data if stored else {}
    proposed = json.loads(json.dumps(payload["fields"]))
    proposed.pop(FLAGGED.name, None)
    fields = {key: value for key, value in proposed.items() if old.get(key) != value}
    if stored and not fields:
        return None
    data = merged(old, fields)
    record_type.check(data)
    if record_type.guard:
        record_type.guard(stored.data if stored and not is_whole_version(type_) else None, data)
    if record_type.linked_guard:
        imported = type_.endswith(".imported")
        around = Surroundings(state.record, lambda kind: state.records_about(kind, id_), imported)
        record_type.linked_guard(around, stored.data if stored else None, data)
    vouched = (
        {item.kind for item in stored.evidence if item.live and item.kind in ORACLE_KINDS}
        if stored
        else set()
    )
    if ("human" in vouched and not actor.is_user) or (vouched and not actor.may_settle_rules):
        raise Refused(
            "untrusted_channel", f"{id_} is a person's or kg.toml's; this channel cannot change it."
        )
    _check_targets(state, record_type, merged({}, fields))
    return {**payload, "fields": fields | _flag(record_type, fields, data)}


def _flag(record_type: RecordType, changed: Fields, data: Fields) -> Json:
    """The change to `flagged` that new text brings. Every record's searched text is judged here."""
    if not any(field.name in changed for field in record_type.prose):
        return {}
    sign = injection_sign("\n".join(text for field in record_type.prose for text in values_of(field, data)))
    return {} if sign == data.get(FLAGGED.name, "") else {FLAGGED.name: sign or None}


def _check_targets(state: State, record_type: RecordType, fields: Fields) -> None:
    for field in record_type.fields:
        targets = values_of(field, fields) if field.holds in LINKING_TYPES else []
        if targets and (missing := set(targets) - state.existing(field.holds, targets)):
            unknown = f"`{field.name}` names {min(missing)!r}, which is no known {field.holds}."
            raise Refused("unknown_name", unknown)


def apply(derivation: Derivation, payload: RecordPut) -> None:
    state, event, id_ = derivation.state, derivation.event, payload["id"]
    record_type = RECORD_TYPES[event.type.partition(".")[0]]
    state.run(
        "INSERT OR IGNORE INTO record (kind, id, data, actor, at, changed_at, task, seq) "
        "VALUES (?, ?, '', ?, ?, '', ?, 0)",
        *(
            record_type.kind,
            id_,
            payload.get("actor", event.actor),
            payload.get("at", event.at),
            payload.get("task", derivation.task),
        ),
    )
    old = loaded(state.value("SELECT data FROM record WHERE id = ?", id_))
    rewrite(derivation, record_type, id_, merged(old, payload["fields"]))
    if record_type.kind == PREMISES:
        derivation.texts_changed(
            premises.add(state, sets_in(payload["fields"]), state.text_hashes, event.seq)
        )
    if "changed_at" in payload:
        state.run("UPDATE record SET changed_at = ? WHERE id = ?", payload["changed_at"], id_)


def rewrite(derivation: Derivation, record_type: RecordType, id_: str, data: Fields) -> None:
    """Store a record's fields, with its links and its words for search."""
    state, event = derivation.state, derivation.event
    state.run(
        "UPDATE record SET data = ?, changed_at = ?, seq = ? WHERE id = ?",
        canonical(data),
        event.at,
        event.seq,
        id_,
    )
    for field in record_type.fields:
        if field.holds == "claim":
            linked = state.column("SELECT target FROM link WHERE record = ? AND field = ?", id_, field.name)
            for claim in (*linked, *values_of(field, data)):
                derivation.touch(claim)
    state.run("DELETE FROM link WHERE record = ?", id_)
    linking = [field for field in record_type.fields if field.holds in LINKING_TYPES]
    state.run_many(
        "INSERT OR IGNORE INTO link VALUES (?, ?, ?, ?)",
        [
            (target, record_type.kind, field.name, id_)
            for field in linking
            for target in values_of(field, data)
        ],
    )
    if searched := [
        str(value) for field in record_type.fields if field.searched for value in values_of(field, data)
    ]:
        number = state.value("SELECT number FROM record WHERE id = ?", id_)
        state.run(
            "REPLACE INTO search (rowid, title, context) VALUES (?, '', ?)",
            -number,
            indexed_words(" ".join(searched)),
        )
    if record_type.is_claim:
        derivation.touch(id_)
