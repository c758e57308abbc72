"""`entities.renamed` and `stubs.joined`: what was learned under one name passes to another."""

from collections.abc import Mapping

from kg.model import names
from kg.model.actors import Actor
from kg.model.claims import Fact
from kg.model.events import canonical
from kg.model.evidence import EVIDENCE_KINDS
from kg.model.payloads import NamesMoved
from kg.model.record_types import RECORD_TYPES
from kg.model.records import LINKING_TYPES, values_of
from kg.store.database import LIST, listed
from kg.store.derivation import Derivation
from kg.store.effects.evidence import keep_latest_verdict
from kg.store.effects.records import rewrite
from kg.store.state import State

_UNPINNED_PROOF = ("doc", "human")


def _facts_naming(state: State, old_names: Mapping[str, str]) -> list[Fact]:
    wanted = listed(old_names)
    return state.with_evidence(sorted(state.facts(f"subject IN {LIST} OR object IN {LIST}", wanted, wanted)))


def admit(state: State, actor: Actor, type_: str, payload: NamesMoved) -> NamesMoved | None:
    moves = {old: new for old, new in payload["names"].items() if state.entity(old) and state.entity(new)}
    if type_ == "entities.renamed":  # most renamed code has nothing to pass on
        vouched = any(
            item.kind in _UNPINNED_PROOF and not item.withdrawn
            for fact in _facts_naming(state, moves)
            for item in fact.evidence
        )
        if not vouched and not state.row(
            f"SELECT 1 FROM link WHERE target IN {LIST} AND kind = 'note'", listed(moves)
        ):
            return None
    return {"names": moves} if moves else None


def apply_renamed(derivation: Derivation, payload: NamesMoved) -> None:
    moves = payload["names"]
    for fact in _facts_naming(derivation.state, moves):
        kept = [item.id for item in fact.evidence if item.kind in _UNPINNED_PROOF and not item.withdrawn]
        if kept:
            _pass_evidence(derivation, fact, moves, kept)
    _repoint_records(derivation, moves, only_kind="note")


def apply_joined(derivation: Derivation, payload: NamesMoved) -> None:
    state, moves = derivation.state, payload["names"]
    facts = _facts_naming(state, moves)
    new_ids = {
        fact.id: _pass_evidence(derivation, fact, moves, [item.id for item in fact.evidence])
        for fact in facts
    }
    state.run_many(
        "UPDATE claim SET merged_into = ? WHERE id = ?", [(new, old) for old, new in new_ids.items()]
    )
    derivation.shift_tally([fact.status for fact in facts], [])
    state.run_many(
        "UPDATE entity SET merged_into = ?, seq = ? WHERE name = ?",
        [(real, derivation.event.seq, stub) for stub, real in moves.items()],
    )
    _repoint_records(derivation, moves | new_ids)


def _pass_evidence(derivation: Derivation, fact: Fact, moves: Mapping[str, str], ids: list[str]) -> str:
    """Copy evidence to the fact under its new names, withdraw it from the old, and return the new id."""
    state = derivation.state
    triple = (moves.get(fact.subject, fact.subject), fact.predicate, moves.get(fact.object, fact.object))
    new_id = names.fact_id(*triple)
    derivation.touch(new_id, triple)
    derivation.touch(fact.id)
    # Proof given to a stub is pinned to the text that the real entity has when it is found.
    texts = state.text_hashes(moves[name] for name in (fact.subject, fact.object) if name in moves)
    for item in fact.evidence:
        if item.id not in ids:
            continue
        pin = {**texts, **item.pin} if EVIDENCE_KINDS[item.kind].pinned else item.pin
        stored_pin = canonical(pin) if pin else ""
        state.run(
            "REPLACE INTO evidence SELECT ?, id, kind, ref, polarity, weight, actor, at, live, witnessed, "
            "withdrawn, ?, detail, task, seq FROM evidence WHERE claim = ? AND id = ?",
            *(new_id, stored_pin, fact.id, item.id),
        )
        state.run("UPDATE evidence SET withdrawn = 1, live = 0 WHERE claim = ? AND id = ?", fact.id, item.id)
        state.run_many("INSERT OR IGNORE INTO pin VALUES (?, ?)", [(name, new_id) for name in pin])
        keep_latest_verdict(state, new_id, item.kind, item.ref, stored_pin)
    return new_id


def _repoint_records(derivation: Derivation, moves: Mapping[str, str], only_kind: str = "") -> None:
    linked = f"id IN (SELECT record FROM link WHERE target IN {LIST})"
    for record in derivation.state.records_where(linked, listed(moves)):
        if only_kind in ("", record.kind):
            record_type, data = RECORD_TYPES[record.kind], dict(record.data)
            for field in record_type.fields:
                if field.holds in LINKING_TYPES and (old := values_of(field, data)):
                    new = list(dict.fromkeys(moves.get(value, value) for value in old))
                    data[field.name] = new if field.many else new[0]
            if "seen" in data:
                data["seen"] = {moves.get(name, name): seen for name, seen in data["seen"].items()}
            rewrite(derivation, record_type, record.id, data)
