"""Keeping the verbs that users add, and the settings of a store."""

from kg.model import names
from kg.model.actors import Actor
from kg.model.changes import TREE_HASH
from kg.model.errors import Refused
from kg.model.payloads import SettingChanged, VerbAdded
from kg.model.vocabulary import BUILT_IN, JOINABLE, Verb, check_new_verb, joined
from kg.store.derivation import Derivation
from kg.store.state import State


def admit_verb(state: State, actor: Actor, type_: str, payload: VerbAdded) -> VerbAdded | None:
    """An added verb may be widened. Narrowing it could outlaw facts that are already stored."""
    verb = Verb(payload["name"], tuple(payload["domain"]), tuple(payload["range"]), payload["definition"])
    check_new_verb(verb)
    if verb.name in BUILT_IN and verb.name not in JOINABLE:
        raise Refused("ontology_violation", f"`{verb.name}` is built in and cannot be changed.")
    old, verb = state.verbs().get(verb.name), joined(verb)
    if old and not (set(old.domain) <= set(verb.domain) and set(old.range) <= set(verb.range)):
        joins = f"{','.join(old.domain)} to {','.join(old.range)}"
        raise Refused("ontology_violation", f"`{verb.name}` already joins {joins}; it can only be widened.")
    return None if old == verb else payload


def apply_verb(derivation: Derivation, payload: VerbAdded) -> None:
    derivation.state.run(
        "REPLACE INTO verb VALUES (?, ?, ?, ?, ?)",
        *(payload["name"], " ".join(payload["domain"]), " ".join(payload["range"]), payload["definition"]),
        derivation.event.seq,
    )


def admit_setting(state: State, actor: Actor, type_: str, payload: SettingChanged) -> SettingChanged | None:
    return None if state.setting(payload["key"]) == payload["value"] else payload


def apply_setting(derivation: Derivation, payload: SettingChanged) -> None:
    derivation.state.run("REPLACE INTO setting VALUES (?, ?)", payload["key"], payload["value"])
    if payload["key"] == TREE_HASH:
        derivation.texts_changed([names.WHOLE_TREE])
