"""The versions of a scanned file, so that a return to one of them need not be spelled out again.

A version is the number of the `file.scanned` event after which the file held it. 0 is no file at all.
"""

from collections.abc import Iterator
from typing import NamedTuple

from kg.model import scans
from kg.model.events import Event, canonical
from kg.model.payloads import payload_of
from kg.model.scans import Definition, FileContent, FileScan
from kg.store.state import State

_OF_FILE = "FROM scan WHERE file = (SELECT number FROM entity WHERE name = ?)"
_MOST_CANDIDATES = 8  # one text has many versions when the files that it names keep changing


class SightingChange(NamedTuple):
    event: Event
    claim: str
    lines: str  # "" when the fact is no longer seen


def symbols_of(state: State, path: str) -> dict[str, Definition]:
    """The file's scanned symbols as they stand, by qualified name."""
    found = {}
    for one in state.symbols_in(path):
        if one.hash:
            name = one.name.removeprefix(f"{path}::")
            found[name] = Definition(
                name, one.form, one.line, one.end_line, one.body_line, one.hash, one.body_hash
            )
    return found


def sightings_of(state: State, path: str) -> dict[str, tuple[str, str]]:
    """The lines and the stored detail of each fact that the file shows now, by claim id."""
    rows = state.rows("SELECT claim, lines, detail FROM sighting WHERE file = ? AND live", path)
    return {claim: (lines, detail) for claim, lines, detail in rows}


def difference(state: State, new: FileContent) -> FileScan | None:
    """What turns the file as it stands into `new`, or None if they are alike."""
    old_symbols = symbols_of(state, new.file)
    symbols = [symbol for name, symbol in new.symbols.items() if old_symbols.pop(name, None) != symbol]
    old_sightings = sightings_of(state, new.file)
    sighted, moved = [], {}
    for claim, seen in new.sightings.items():
        lines, detail = old_sightings.pop(claim, (None, None))
        if detail != (canonical(seen.detail) if seen.detail else ""):
            sighted.append(seen)
        elif lines != seen.lines:
            moved[claim] = seen.lines
    stored = state.row("SELECT hash, form, mark FROM entity WHERE name = ?", new.file)
    about = (new.hash, new.reader, new.mark)
    if stored == about and not (symbols or old_symbols or sighted or moved or old_sightings):
        return None
    return FileScan(new.file, *about, symbols, sorted(old_symbols), sighted, moved, sorted(old_sightings))


def current(state: State, path: str) -> int:
    return state.value(f"SELECT version {_OF_FILE} ORDER BY seq DESC LIMIT 1", path) or 0


def earlier(state: State, content: FileContent) -> int | None:
    """The version in which the file held just this before, if there is one."""
    if not content.hash:
        return 0 if current(state, content.file) else None
    query = f"SELECT seq {_OF_FILE} AND hash = ? ORDER BY seq DESC LIMIT {_MOST_CANDIDATES}"
    candidates = state.column(query, content.file, content.hash)
    return next((seq for seq in candidates if content_at(state, content.file, seq) == content), None)


def path_of(state: State, version: int) -> str:
    return str(state.value("SELECT name FROM scan JOIN entity ON number = file WHERE scan.seq = ?", version))


def content_at(state: State, path: str, version: int) -> FileContent:
    """What the file held in a version. Each scan is a difference, so this reads back to its first."""
    history = []
    while version:
        history.append(scans.from_payload(payload_of(state.event(version))))
        version = state.value(
            f"SELECT version {_OF_FILE} AND seq < ? ORDER BY seq DESC LIMIT 1", path, version
        )
    return scans.content_after(path, history[::-1])


def has_scans(state: State) -> bool:
    return bool(state.row("SELECT 1 FROM scan LIMIT 1"))


def scanned_paths(state: State) -> list[str]:
    return state.column("SELECT name FROM entity WHERE number IN (SELECT file FROM scan)")


def sighting_changes(state: State, path: str) -> Iterator[SightingChange]:
    """Each time that the file began or ceased to show a fact, oldest first."""
    before = 0
    for seq, version in state.rows(f"SELECT seq, version {_OF_FILE} ORDER BY seq", path):
        event = state.event(seq)
        if version == seq:
            scan = scans.from_payload(payload_of(event))
            sighted, withdrawn = scan.sighted, scan.withdrawn
        else:
            old, new = (content_at(state, path, one).sightings for one in (before, version))
            sighted = [seen for claim, seen in new.items() if claim not in old]
            withdrawn = [claim for claim in old if claim not in new]
        yield from (SightingChange(event, seen.claim, seen.lines) for seen in sighted)
        yield from (SightingChange(event, claim, "") for claim in withdrawn)
        before = version
