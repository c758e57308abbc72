"""What each type of event may hold, and what it does to the state.

`admit` runs once, on the write path: it refuses a bad change and strips what would change nothing.
`apply` also runs on replay, so it reads nothing but the state and the event.
"""

from collections.abc import Callable
from typing import NamedTuple

from kg.model.actors import Actor
from kg.model.errors import StoreError
from kg.model.events import SCHEMA_VERSION, Change, Event, Payload
from kg.model.record_types import RECORD_TYPES
from kg.store.derivation import Derivation
from kg.store.effects import entities, evidence, records, renames, scans, settings
from kg.store.state import State

LAST_APPLIED = "last_event"  # a setting: the hash of the event that the state has reached


class Effect(NamedTuple):
    admit: Callable[[State, Actor, Change], Payload | None]
    apply: Callable[[Derivation, Payload], None]


_EFFECTS = {
    "file.scanned": Effect(scans.admit, scans.apply),
    "evidence.added": Effect(evidence.admit_added, evidence.apply_added),
    "evidence.withdrawn": Effect(evidence.admit_withdrawn, evidence.apply_withdrawn),
    "entities.seen": Effect(entities.admit, entities.apply),
    "entities.renamed": Effect(renames.admit, renames.apply_renamed),
    "stubs.joined": Effect(renames.admit, renames.apply_joined),
    "verb.added": Effect(settings.admit_verb, settings.apply_verb),
    "setting.changed": Effect(settings.admit_setting, settings.apply_setting),
}
_RECORD_EFFECT = Effect(records.admit, records.apply)


def effect_of(event_type: str, version: int = SCHEMA_VERSION) -> Effect:
    effect = _RECORD_EFFECT if event_type.partition(".")[0] in RECORD_TYPES else _EFFECTS.get(event_type)
    if effect is None or version > SCHEMA_VERSION:
        raise StoreError("store_too_new", f"This kg does not know `{event_type}` events. Upgrade kg.")
    return effect


def apply(state: State, event: Event, payload: Payload) -> None:
    derivation = Derivation(state, event)
    effect_of(event.type, event.version).apply(derivation, payload)
    derivation.settle()
    state.run("REPLACE INTO setting VALUES (?, ?)", LAST_APPLIED, event.hash)
