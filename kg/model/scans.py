"""What a scan finds in a file, and the difference from the scan before, as the journal holds it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kg.model import names
from kg.model.events import Json, Payload

SCANNED, RESTORED = "file.scanned", "file.restored"
_OPTIONAL = ("symbols", "gone", "moved", "withdrawn", "created")


class Definition(NamedTuple):
    """The part of a reader's symbol that the journal keeps."""

    name: str  # qualified within its file
    form: str
    line: int
    end_line: int
    body_line: int
    text_hash: str
    body_hash: str


class Sighted(NamedTuple):
    """A fact as one file shows it."""

    subject_kind: str
    subject: str
    predicate: str
    object_kind: str
    object: str
    lines: str  # numbers joined by commas
    detail: Payload

    @property
    def claim(self) -> str:
        return names.fact_id(self.subject, self.predicate, self.object)


class FileScan(NamedTuple):
    """The difference between what a file held and what it holds now."""

    file: str
    hash: str  # "" once the file is removed
    reader: str
    mark: str
    symbols: Sequence[Definition] = ()  # new or changed
    gone: Sequence[str] = ()  # symbols' qualified names
    sighted: Sequence[Sighted] = ()  # new, or with new detail
    moved: Mapping[str, str] = {}  # lines by claim id
    withdrawn: Sequence[str] = ()  # claim ids
    created: bool = False  # the scan before did not find the file

    def to_payload(self) -> Json:
        """Sightings refer by index to one list of entities, where the file's own symbols lack its path."""
        index: dict[tuple[str, str], int] = {}
        sighted = []
        for seen in self.sighted:
            subject = index.setdefault((seen.subject_kind, seen.subject), len(index))
            object_ = index.setdefault((seen.object_kind, seen.object), len(index))
            row = (subject, seen.predicate, object_, seen.lines)
            sighted.append((*row, seen.detail) if seen.detail else row)
        own = f"{self.file}::"
        entities = [
            name.removeprefix(own) if kind == names.SYMBOL and name.startswith(own) else (kind, name)
            for kind, name in index
        ]
        parts = {key: getattr(self, key) for key in _OPTIONAL} | {"entities": entities, "sighted": sighted}
        always = {"file": self.file, "hash": self.hash, "reader": self.reader, "mark": self.mark}
        return always | {key: part for key, part in parts.items() if part}


def from_payload(payload: Payload) -> FileScan:
    entities = [
        names.symbol(payload["file"], entity) if isinstance(entity, str) else entity
        for entity in payload.get("entities", ())
    ]
    sighted = [
        Sighted._make((*entities[subject], predicate, *entities[object_], lines, detail[0] if detail else {}))
        for subject, predicate, object_, lines, *detail in payload.get("sighted", ())
    ]
    symbols = [Definition(*row) for row in payload.get("symbols", ())]
    rest = {key: part for key, part in payload.items() if key not in ("entities", "sighted", "symbols")}
    return FileScan(**rest, symbols=symbols, sighted=sighted)


def from_version_1(payload: Json) -> Json:
    """Version 1 spelled out both entities of every sighting."""
    sighted = [Sighted(*row) for row in payload.get("sighted", ())]
    return FileScan(**payload)._replace(sighted=sighted).to_payload()


class FileContent(NamedTuple):
    """All that a scan finds in one file."""

    file: str
    hash: str
    reader: str
    mark: str
    symbols: dict[str, Definition]  # by qualified name
    sightings: dict[str, Sighted]  # by claim id


def content_after(path: str, history: Sequence[FileScan]) -> FileContent:
    """What a file holds after these scans, the first of which found it new. With none, it holds nothing."""
    symbols: dict[str, Definition] = {}
    sightings: dict[str, Sighted] = {}
    last = FileScan(path, "", "", "")
    for last in history:
        symbols.update((symbol.name, symbol) for symbol in last.symbols)
        sightings.update((seen.claim, seen) for seen in last.sighted)
        for claim in last.moved.keys() & sightings.keys():
            sightings[claim] = sightings[claim]._replace(lines=last.moved[claim])
        for name in last.gone:
            symbols.pop(name, None)
        for claim in last.withdrawn:
            sightings.pop(claim, None)
    return FileContent(path, last.hash, last.reader, last.mark, symbols, sightings)
