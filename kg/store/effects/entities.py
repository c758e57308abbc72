"""`entities.seen`: entities with no fact about them, and the text of files that no scan has read."""

from kg.model import names
from kg.model.actors import Actor
from kg.model.errors import Refused
from kg.model.payloads import EntitiesSeen
from kg.store.database import LIST, listed
from kg.store.derivation import Derivation
from kg.store.state import State


def admit(state: State, actor: Actor, type_: str, payload: EntitiesSeen) -> EntitiesSeen | None:
    refs = {name: kind for kind, name in payload["refs"]}
    for name, kind in refs.items():
        names.check(name)
        if kind not in names.KINDS:
            raise Refused("ontology_violation", f"{kind!r} is not one of: {', '.join(names.KINDS)}.")
    stub, hashes = payload["stub"], payload["hashes"]
    rows = state.rows(
        f"SELECT name, stub, hash, form FROM entity WHERE name IN {LIST}", listed({*refs, *hashes})
    )
    settled = {name for name, was_stub, _, _ in rows if stub or not was_stub}
    new = [(kind, name) for name, kind in refs.items() if name not in settled]
    # A scanned file's text changes with its symbols', in a scan, or pins would disagree.
    fixed = {name for name, _, old, reader in rows if reader or old == hashes.get(name)}
    known = {*refs, *(name for name, *_ in rows)}
    hashes = {name: value for name, value in hashes.items() if name in known and name not in fixed}
    return {"refs": new, "hashes": hashes, "stub": stub} if new or hashes else None


def apply(derivation: Derivation, payload: EntitiesSeen) -> None:
    derivation.ensure_entities({name: kind for kind, name in payload["refs"]}, stub=payload["stub"])
    derivation.state.run_many(
        "UPDATE entity SET hash = ?, gone = ?, seq = ? WHERE name = ?",
        [(value, not value, derivation.event.seq, name) for name, value in payload["hashes"].items()],
    )
    derivation.texts_changed(payload["hashes"])
