"""What each type of event may hold, and what it does to the state.

`admit` runs once, on the write path: it refuses a bad change and strips what would change nothing.
`apply` also runs on replay, so it reads nothing but the state, the event and the events before it.
"""

from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from kg.model.actors import Actor
from kg.model.events import Event, Payload
from kg.model.payloads import unknown_event
from kg.model.record_types import RECORD_TYPES
from kg.model.scans import RESTORED, SCANNED
from kg.store.derivation import Derivation
from kg.store.effects import entities, evidence, own_texts, records, renames, scans, settings
from kg.store.state import State

LAST_APPLIED = "last_event"  # a setting: the hash of the event that the state has reached

P = TypeVar("P", bound=Payload)


class Effect(NamedTuple, Generic[P]):
    admit: Callable[[State, Actor, str, P], P | None]  # the text is the event's type
    apply: Callable[[Derivation, P], None]


_EFFECTS: dict[str, Effect[Any]] = {
    SCANNED: Effect(scans.admit_scanned, scans.apply_scanned),
    RESTORED: Effect(scans.admit_restored, scans.apply_restored),
    "evidence.added": Effect(evidence.admit_added, evidence.apply_added),
    "evidence.withdrawn": Effect(evidence.admit_withdrawn, evidence.apply_withdrawn),
    "entities.seen": Effect(entities.admit, entities.apply),
    "own_texts.hashed": Effect(own_texts.admit, own_texts.apply),
    "entities.renamed": Effect(renames.admit, renames.apply_renamed),
    "stubs.joined": Effect(renames.admit, renames.apply_joined),
    "verb.added": Effect(settings.admit_verb, settings.apply_verb),
    "setting.changed": Effect(settings.admit_setting, settings.apply_setting),
}
_RECORD_EFFECT: Effect[Any] = Effect(records.admit, records.apply)


def effect_of(event_type: str) -> Effect[Payload]:
    if event_type not in _EFFECTS and event_type.partition(".")[0] not in RECORD_TYPES:
        raise unknown_event(event_type)
    return _EFFECTS.get(event_type, _RECORD_EFFECT)


def apply(state: State, event: Event, payload: Payload) -> None:
    derivation = Derivation(state, event)
    effect_of(event.type).apply(derivation, payload)
    derivation.settle()
    state.run("REPLACE INTO setting VALUES (?, ?)", LAST_APPLIED, event.hash)
