"""What each type of event may hold, and what it does to the state.

`admit` runs once, on the write path: it refuses a bad change and strips what would change nothing.
`apply` also runs on replay, so it reads nothing but the state and the event.
"""

import importlib
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from kg.model.actors import Actor
from kg.model.errors import StoreError
from kg.model.events import SCHEMA_VERSION, Change, Event, Payload
from kg.store.derivation import Derivation
from kg.store.state import State

LAST_APPLIED = "last_event"  # a setting: the hash of the event that the state has reached


class Effect(NamedTuple):
    admit: Callable[[State, Actor, Change], Payload | None]
    apply: Callable[[Derivation, Payload], None]


# The module, its `admit` and its `apply`. Each is loaded on first use, since a hook writes few types or none.
_EFFECTS = {
    "file.scanned": ("scans", "admit", "apply"),
    "evidence.added": ("evidence", "admit_added", "apply_added"),
    "evidence.withdrawn": ("evidence", "admit_withdrawn", "apply_withdrawn"),
    "entities.seen": ("entities", "admit", "apply"),
    "entities.renamed": ("renames", "admit", "apply_renamed"),
    "stubs.joined": ("renames", "admit", "apply_joined"),
    "verb.added": ("settings", "admit_verb", "apply_verb"),
    "setting.changed": ("settings", "admit_setting", "apply_setting"),
}
_RECORD_EFFECT = ("records", "admit", "apply")


def _is_about_a_record(event_type: str) -> bool:
    from kg.model.record_types import RECORD_TYPES

    return event_type.partition(".")[0] in RECORD_TYPES


@cache
def effect_of(event_type: str, version: int = SCHEMA_VERSION) -> Effect:
    if version > SCHEMA_VERSION or not (event_type in _EFFECTS or _is_about_a_record(event_type)):
        raise StoreError("store_too_new", f"This kg does not know `{event_type}` events. Upgrade kg.")
    name, *functions = _EFFECTS.get(event_type, _RECORD_EFFECT)
    module = importlib.import_module(f"{__name__}.{name}")
    return Effect(*(getattr(module, function) for function in functions))


def apply(state: State, event: Event, payload: Payload) -> None:
    derivation = Derivation(state, event)
    effect_of(event.type, event.version).apply(derivation, payload)
    derivation.settle()
    state.run("REPLACE INTO setting VALUES (?, ?)", LAST_APPLIED, event.hash)
