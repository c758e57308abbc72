"""Writing linked files to the store: what differs in each, or only the version that it has returned to."""

from collections.abc import Container, Iterable, Mapping, Sequence
from operator import attrgetter

from kg.model import changes, names
from kg.model.actors import SCANNER
from kg.model.scans import Definition, FileContent, FileScan, Sighted
from kg.scan.batches import Scanned
from kg.scan.cache import ScanCache
from kg.scan.reader import Symbol
from kg.scan.renames import Renames, strays_found
from kg.store import lookup, versions
from kg.store.store import Store

_journalled = attrgetter(*Definition._fields)  # a reader's symbol may hold more, for the scan cache


class Recorder:
    """Counts what one scan adds and withdraws."""

    def __init__(self, store: Store, cache: ScanCache, root: str, created: Container[str]) -> None:
        self._store, self._created = store, created
        store.run("PRAGMA cache_size = -16000")  # in KiB: a scan comes back to the same index pages
        self._renames = Renames(cache, store, root) if versions.has_scans(store) else None
        self._missing: set[str] = set()
        self.changed: list[str] = []
        self.entities_added = 0
        self.sighted = 0
        self.withdrawn = 0

    def record(self, files: Iterable[tuple[Scanned, Sequence[str]]]) -> None:
        """One transaction. Each file comes with its hash, reader and mark."""
        with self._store.write(SCANNER) as writer:
            before, restored = self._store.entity_count(), []
            for file, (hash_, reader, mark) in files:
                symbols = (Definition(*_journalled(Symbol(*row))) for row in file.symbols)
                sightings = {claim: Sighted(*row) for claim, row in file.sightings.items()}
                by_name = {symbol.name: symbol for symbol in symbols}
                content = FileContent(file.path, hash_, reader, mark, by_name, sightings)
                if not (scan := versions.difference(self._store, content)):
                    continue
                self._take_note(scan)
                if (version := versions.earlier(self._store, content)) is None:
                    writer.append(changes.scan_file(scan._replace(created=file.path in self._created)))
                else:
                    restored.append((versions.current(self._store, file.path), version))
            writer.append(changes.restore_files(restored))
            self.entities_added += self._store.entity_count() - before
            if self._renames:
                self._renames.save()

    def _take_note(self, scan: FileScan) -> None:
        """Count what the scan changes, and keep what came and went, before the store takes it."""
        path = scan.file
        live = versions.sightings_of(self._store, path)
        self.changed.append(path)
        self.sighted += sum(seen.claim not in live for seen in scan.sighted) if live else len(scan.sighted)
        self.withdrawn += len(scan.withdrawn)
        if self._renames:
            old = versions.symbols_of(self._store, path)
            for symbol in scan.symbols:
                if symbol.name not in old:
                    self._renames.appeared(names.symbol(path, symbol.name).name, symbol.body_hash)
            for name in scan.gone:
                self._renames.vanished(names.symbol(path, name).name, old[name].body_hash)
            if scan.hash and not self._store.text_hashes([path]):
                self._renames.appeared(path, scan.hash)

    def note_missing(self, paths: Iterable[str]) -> None:
        """Deleted files may have been renamed, whether or not this scan prunes them."""
        self._missing = set(paths)
        if self._renames:
            for path, hash_ in self._store.text_hashes(self._missing).items():
                self._renames.vanished(path, hash_)
                for symbol in versions.symbols_of(self._store, path).values():
                    self._renames.vanished(names.symbol(path, symbol.name).name, symbol.body_hash)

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
        if found := strays_found(self._store):
            self._store.submit(SCANNER, changes.rename_entities(found))
        if joins := lookup.stubs_now_found(self._store):
            self._store.submit(SCANNER, changes.join_stubs(joins))
