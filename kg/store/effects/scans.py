"""`file.scanned`: the difference between what a file held and what it holds now.

The payload has `file`, `hash` ("" once the file is removed), `reader` and `mark`, and where not empty:
`symbols` (new or changed), `gone` (symbols' names), `sighted` (new, or with new detail), `moved`
(claim id -> lines), `withdrawn` (claim ids) and `created` (the scan before did not find the file).
"""

from collections.abc import Mapping, Sequence
from typing import Any

from kg.model import names
from kg.model.actors import Actor
from kg.model.events import Change, Payload, canonical
from kg.model.names import Ref
from kg.model.vocabulary import check_triple
from kg.store.database import LIST, listed
from kg.store.derivation import Derivation
from kg.store.state import State

DIFFERENCES = ("symbols", "gone", "sighted", "moved", "withdrawn")


def admit(state: State, actor: Actor, change: Change) -> Payload | None:
    payload, verbs = change.payload, state.verbs()
    one_of_each_shape = {(row[0], row[2], row[3]): row for row in payload.get("sighted", ())}
    for subject_kind, subject, predicate, object_kind, object_, _, _ in one_of_each_shape.values():
        check_triple(verbs, Ref(subject_kind, subject), predicate, Ref(object_kind, object_))
    stored = state.row("SELECT hash, form, mark FROM entity WHERE name = ?", payload["file"])
    same_file = stored == (payload["hash"], payload["reader"], payload["mark"])
    return None if same_file and not any(key in payload for key in DIFFERENCES) else payload


def apply(derivation: Derivation, payload: Payload) -> None:
    path = payload["file"]
    kinds = {}
    for subject_kind, subject, _, object_kind, object_, _, _ in payload.get("sighted", ()):
        kinds[subject], kinds[object_] = subject_kind, object_kind
    symbols = {names.symbol(path, row[0]).name: row[1:] for row in payload.get("symbols", ())}
    derivation.ensure_entities(kinds | dict.fromkeys(symbols, names.SYMBOL) | {path: names.FILE}, stub=False)
    _apply_file(derivation, payload)
    _apply_symbols(derivation, symbols, [names.symbol(path, name).name for name in payload.get("gone", ())])
    _apply_sightings(derivation, payload)


def _apply_file(derivation: Derivation, payload: Payload) -> None:
    state, event, path = derivation.state, derivation.event, payload["file"]
    old_hash, was_gone = state.row("SELECT hash, gone FROM entity WHERE name = ?", path)
    state.run(
        "UPDATE entity SET kind = 'file', hash = ?, form = ?, mark = ?, gone = ?, seq = ? WHERE name = ?",
        *(payload["hash"], payload["reader"], payload["mark"], not payload["hash"], event.seq, path),
    )
    if old_hash != payload["hash"]:
        derivation.texts_changed([path])
        if old_hash or was_gone or payload.get("created") or derivation.task:
            state.run(
                "INSERT INTO file_change VALUES (?, ?, ?, ?)", event.seq, path, event.at, derivation.task
            )


def _apply_symbols(derivation: Derivation, changed: Mapping[str, Sequence[Any]], gone: list[str]) -> None:
    if not changed and not gone:
        return
    state, seq = derivation.state, derivation.event.seq
    query = f"SELECT name, hash FROM entity WHERE name IN (SELECT name FROM pin WHERE name IN {LIST})"
    pinned = dict(state.rows(query, listed([*changed, *gone])))
    state.run_many(
        "UPDATE entity SET form = ?, line = ?, end_line = ?, body_line = ?, hash = ?, body_hash = ?, "
        "gone = 0, seq = ? WHERE name = ?",
        [(*rest, seq, name) for name, rest in changed.items()],
    )
    state.run_many(
        "UPDATE entity SET gone = 1, hash = '', seq = ? WHERE name = ?", [(seq, name) for name in gone]
    )
    if lapsed := [name for name, old in pinned.items() if name not in changed or old != changed[name][4]]:
        derivation.texts_changed(lapsed)


def _apply_sightings(derivation: Derivation, payload: Payload) -> None:
    state, seq, path = derivation.state, derivation.event.seq, payload["file"]
    sighted = []
    for _, subject, predicate, _, object_, lines, detail in payload.get("sighted", ()):
        claim = names.fact_id(subject, predicate, object_)
        derivation.touch(claim, (subject, predicate, object_))
        sighted.append((claim, path, lines, canonical(detail) if detail else "", seq))
    state.run_many("REPLACE INTO sighting VALUES (?, ?, ?, ?, 1, ?)", sighted)
    moved, withdrawn = payload.get("moved", {}), payload.get("withdrawn", ())
    where = "WHERE claim = ? AND file = ?"
    state.run_many(f"UPDATE sighting SET lines = ? {where}", [(moved[claim], claim, path) for claim in moved])
    state.run_many(f"UPDATE sighting SET live = 0 {where}", [(claim, path) for claim in withdrawn])
    for claim in (*moved, *withdrawn):
        derivation.touch(claim)
