"""`own_texts.hashed`: the hashes of the lines that belong to a file or a class, and to nothing within it."""

from kg.model.actors import Actor
from kg.model.payloads import OwnTextsHashed
from kg.store import premises
from kg.store.derivation import Derivation
from kg.store.state import State


def admit(state: State, actor: Actor, type_: str, payload: OwnTextsHashed) -> OwnTextsHashed | None:
    files = {
        path: one
        for path, one in payload["files"].items()
        if not premises.knows_own_texts(state, path, one[0])
    }
    return {"files": files} if files else None


def apply(derivation: Derivation, payload: OwnTextsHashed) -> None:
    for path, (file_hash, hashes) in payload["files"].items():
        premises.keep_own_texts(derivation.state, path, file_hash, hashes)
        derivation.texts_changed(premises.own_names_in(derivation.state, path))
