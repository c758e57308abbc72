"""`file.scanned`, one file's difference, and `file.restored`, the return of files to earlier versions."""

from kg.model import names, scans
from kg.model.actors import Actor
from kg.model.events import Payload, canonical
from kg.model.names import Ref
from kg.model.payloads import FilesRestored
from kg.model.scans import FileScan
from kg.model.vocabulary import check_triple
from kg.store import premises, versions
from kg.store.database import LIST, listed
from kg.store.derivation import Derivation
from kg.store.state import State


def admit_scanned(state: State, actor: Actor, type_: str, payload: Payload) -> Payload:
    verbs, sighted = state.verbs(), scans.from_payload(payload).sighted
    for seen in {(one.subject_kind, one.predicate, one.object_kind): one for one in sighted}.values():
        subject, object_ = Ref(seen.subject_kind, seen.subject), Ref(seen.object_kind, seen.object)
        check_triple(verbs, subject, seen.predicate, object_)
    return payload


def admit_restored(state: State, actor: Actor, type_: str, payload: FilesRestored) -> FilesRestored | None:
    """Admit any return: its facts were checked when they were first seen."""
    return payload if payload["items"] else None


def apply_scanned(derivation: Derivation, payload: Payload) -> None:
    _apply(derivation, scans.from_payload(payload), derivation.event.seq)


def apply_restored(derivation: Derivation, payload: FilesRestored) -> None:
    state = derivation.state
    for left, version in payload["items"]:
        content = versions.content_at(state, versions.path_of(state, left or version), version)
        if scan := versions.difference(state, content):
            _apply(derivation, scan, version)


def _apply(derivation: Derivation, scan: FileScan, version: int) -> None:
    kinds = {}
    for seen in scan.sighted:
        kinds[seen.subject], kinds[seen.object] = seen.subject_kind, seen.object_kind
    kinds |= {names.symbol(scan.file, symbol.name).name: names.SYMBOL for symbol in scan.symbols}
    derivation.ensure_entities(kinds | {scan.file: names.FILE}, stub=False)
    _apply_file(derivation, scan, version)
    if scan.symbols or scan.gone:
        _apply_symbols(derivation, scan)
    _apply_sightings(derivation, scan)


def _apply_file(derivation: Derivation, scan: FileScan, version: int) -> None:
    state, seq = derivation.state, derivation.event.seq
    number, old_hash, was_gone = state.row("SELECT number, hash, gone FROM entity WHERE name = ?", scan.file)
    state.run(
        "UPDATE entity SET kind = 'file', hash = ?, form = ?, mark = ?, gone = ?, seq = ? WHERE number = ?",
        *(scan.hash, scan.reader, scan.mark, not scan.hash, seq, number),
    )
    if is_new_text := old_hash != scan.hash:
        derivation.texts_changed([scan.file])
        # For a version that is new, an event of their own tells of its own lines, which seldom differ.
        if not scan.hash or premises.knows_own_texts(state, scan.file, scan.hash):
            derivation.texts_changed(premises.own_names_in(state, scan.file))
    is_change = is_new_text and bool(old_hash or was_gone or scan.created or derivation.task)
    state.run(
        "INSERT INTO scan (file, seq, version, hash, is_change, task) VALUES (?, ?, ?, ?, ?, ?)",
        *(number, seq, version, scan.hash if version == seq else None, is_change, derivation.task),
    )


def _apply_symbols(derivation: Derivation, scan: FileScan) -> None:
    state, seq = derivation.state, derivation.event.seq
    changed = {names.symbol(scan.file, symbol.name).name: symbol for symbol in scan.symbols}
    gone = [names.symbol(scan.file, name).name for name in scan.gone]
    before = state.rows(f"SELECT name, hash FROM entity WHERE name IN {LIST}", listed([*changed, *gone]))
    state.run_many(
        "UPDATE entity SET form = ?, line = ?, end_line = ?, body_line = ?, hash = ?, body_hash = ?, "
        "gone = 0, seq = ? WHERE name = ?",
        [
            (one.form, one.line, one.end_line, one.body_line, one.text_hash, one.body_hash, seq, name)
            for name, one in changed.items()
        ],
    )
    state.run_many(
        "UPDATE entity SET gone = 1, hash = '', seq = ? WHERE name = ?", [(seq, name) for name in gone]
    )
    if lapsed := [name for name, old in before if name not in changed or old != changed[name].text_hash]:
        derivation.texts_changed(lapsed)


def _apply_sightings(derivation: Derivation, scan: FileScan) -> None:
    state, seq, path = derivation.state, derivation.event.seq, scan.file
    sighted = []
    for seen in scan.sighted:
        derivation.touch(claim := seen.claim, (seen.subject, seen.predicate, seen.object))
        sighted.append((claim, path, seen.lines, canonical(seen.detail) if seen.detail else "", seq))
    state.run_many(
        "REPLACE INTO sighting (claim, file, lines, detail, seq, live) VALUES (?, ?, ?, ?, ?, 1)", sighted
    )
    where = "WHERE claim = ? AND file = ?"
    moved = [(lines, claim, path) for claim, lines in scan.moved.items()]
    state.run_many(f"UPDATE sighting SET lines = ? {where}", moved)
    state.run_many(f"UPDATE sighting SET live = 0 {where}", [(claim, path) for claim in scan.withdrawn])
    for claim in (*scan.moved, *scan.withdrawn):
        derivation.touch(claim)
