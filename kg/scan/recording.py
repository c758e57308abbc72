"""Writing linked files to the store: one event for each file, holding only what differs."""

from collections.abc import Container, Iterable, Mapping, Sequence

from kg.model import changes, names
from kg.model.actors import SCANNER
from kg.model.claims import Entity
from kg.model.events import Change, Payload, canonical
from kg.scan.batches import Scanned
from kg.scan.cache import ScanCache
from kg.scan.reader import Symbol
from kg.scan.renames import Renames
from kg.store import lookup
from kg.store.store import Store


class Recorder:
    """Counts what one scan adds and withdraws."""

    def __init__(self, store: Store, cache: ScanCache, created: Container[str]) -> None:
        self._store, self._created = store, created
        store.run("PRAGMA cache_size = -16000")  # in KiB: a scan comes back to the same index pages
        self._renames = Renames(cache) if store.row("SELECT 1 FROM sighting LIMIT 1") else None
        self._missing: set[str] = set()
        self.changed: list[str] = []
        self.entities_added = 0
        self.sighted = 0
        self.withdrawn = 0

    def record(self, files: Iterable[tuple[Scanned, Sequence[str]]]) -> None:
        """One transaction. Each file comes with its hash, reader and mark."""
        with self._store.write(SCANNER) as writer:
            before = self._entity_count()
            for file, (hash_, reader, mark) in files:
                payload = {"file": file.path, "hash": hash_, "reader": reader, "mark": mark}
                differences = self._symbols(file, hash_) | self._sightings(file)
                differences["created"] = file.path in self._created
                payload |= {key: value for key, value in differences.items() if value}
                if writer.append(Change("file.scanned", payload)):
                    self.changed.append(file.path)
            self.entities_added += self._entity_count() - before
            if self._renames:
                self._renames.save()

    def _entity_count(self) -> int:
        return self._store.value("SELECT max(number) FROM entity") or 0

    def _scanned_symbols(self, path: str) -> list[Entity]:
        return [symbol for symbol in self._store.symbols_in(path) if symbol.hash]

    def _symbols(self, file: Scanned, hash_: str) -> Payload:
        old = {entity.name.partition("::")[2]: entity for entity in self._scanned_symbols(file.path)}
        changed = []
        for row in file.symbols:
            was = old.pop(row[0], None)
            if was is None and self._renames:
                symbol = Symbol(*row)
                self._renames.appeared(names.symbol(file.path, symbol.name).name, symbol.body_hash)
            if not was or row[1:] != (
                was.form,
                was.line,
                was.end_line,
                was.body_line,
                was.hash,
                was.body_hash,
            ):
                changed.append(row)
        if self._renames:
            for entity in old.values():
                self._renames.vanished(entity.name, entity.body_hash)
            if hash_ and not self._store.text_hashes([file.path]):
                self._renames.appeared(file.path, hash_)
        return {"symbols": changed, "gone": sorted(old)}

    def _sightings(self, file: Scanned) -> Payload:
        query = "SELECT claim, lines, detail FROM sighting WHERE file = ? AND live"
        old = {claim: rest for claim, *rest in self._store.rows(query, file.path)}
        sighted, moved = [], {}
        for claim, row in file.sightings.items():
            was, (lines, detail) = old.pop(claim, None), row[-2:]
            if was is None or was[1] != (canonical(detail) if detail else ""):
                sighted.append(row)
                self.sighted += was is None
            elif was[0] != lines:
                moved[claim] = lines
        self.withdrawn += len(old)
        return {"sighted": sighted, "moved": moved, "withdrawn": sorted(old)}

    def note_missing(self, paths: Iterable[str]) -> None:
        """Deleted files may have been renamed, whether or not this scan prunes them."""
        self._missing = set(paths)
        if self._renames:
            for path, hash_ in self._store.text_hashes(self._missing).items():
                self._renames.vanished(path, hash_)
                for symbol in self._scanned_symbols(path):
                    self._renames.vanished(symbol.name, symbol.body_hash)

    def _is_back(self, name: str, there: Mapping[str, str]) -> bool:
        return name in there and names.file_of(name) not in self._missing

    def pass_on_what_was_learned(self, *, is_complete: bool) -> None:
        """Follow renames, and join each stub that now has a real entity."""
        if self._renames:
            # A killed scan may have seen a move that has been undone since.
            pairs = self._renames.pairs()
            there = self._store.text_hashes([*pairs, *pairs.values()])
            moved = {old: new for old, new in pairs.items() if new in there and not self._is_back(old, there)}
            if moved:
                self._store.submit(SCANNER, changes.rename_entities(moved))
            if is_complete:
                self._renames.forget()
        if joins := lookup.stubs_now_found(self._store):
            self._store.submit(SCANNER, changes.join_stubs(joins))
