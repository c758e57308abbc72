"""A scan, step by step: list, parse what changed, link what that affects, record the differences.

Each step is stored before the next begins, and a file stays dirty in the cache until the store holds its
sightings, so a scan that is killed goes on where it stopped.
"""

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import starmap
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from kg.model import changes, names
from kg.model.actors import SCANNER
from kg.model.errors import StoreError
from kg.model.events import Head
from kg.scan import own_texts, registry
from kg.scan.batches import Scanned, link_cached, link_in_worker
from kg.scan.cache import CacheDamaged, Link, ScanCache, Source, discard_cache, has_cache
from kg.scan.listing import is_within
from kg.scan.marks import Settings, check_settings, is_listed
from kg.scan.parsing import examine, file_hash
from kg.scan.project import Project
from kg.scan.recording import Recorder
from kg.scan.report import BuildReport, Skipped
from kg.scan.snapshot import Snapshot
from kg.scan.tree import hash_of
from kg.store import journal, premises
from kg.store.database import LIST, listed
from kg.store.locks import LONG_WAIT, Busy, locked
from kg.store.progress import Progress, in_batches, report
from kg.store.workspace import Workspace

if TYPE_CHECKING:
    from kg.scan.workers import Workers

T = TypeVar("T")
_MOST_UNSCANNED = 40  # changed files; past these, to scan is quicker than to parse them for each question
_FACTS_PER_TRANSACTION = 3_000  # about as long as a hook waits
_BATCH = 24
_WORTH_WORKERS = 96
_PARSES_AHEAD = 24  # batches; one of large files must not leave the other workers idle
_LINKS_AHEAD = 4
_LOOK_AGAIN = 0.5  # seconds


class Options(NamedTuple):
    prune: bool = False
    under: str = ""  # record only this file or folder; the rest is still read, for linking
    max_files: int | None = None
    progress: Progress = report
    wait: float = LONG_WAIT


def refresh(workspace: Workspace, wait: float = LONG_WAIT) -> BuildReport:
    """Bring the store up to date with the tree. The graph catches up when it is next used."""
    return scan(workspace, Options(prune=True, wait=wait))


def scan(workspace: Workspace, options: Options, settings: Settings | None = None) -> BuildReport:
    """`settings` stand in for `[scan]` of kg.toml."""
    settings = workspace.config.get("scan", {}) if settings is None else settings
    check_settings(settings)
    workspace.create_store()
    with locked(workspace.folder, "scan", options.wait):
        try:
            return _scan_with_cache(workspace, options, settings)
        except CacheDamaged:
            discard_cache(workspace.folder)
            return _scan_with_cache(workspace, options, settings)


def with_snapshot(workspace: Workspace, settings: Settings, ask: Callable[[Snapshot], T], wait: float) -> T:
    """Answer from the tree as it is now. This scans only if the cache is of no use, or far behind.

    Another process's scan is waited for only until it has parsed the files, which is its first step.
    """
    deadline, too_old = time.monotonic() + wait, ""
    while True:
        if workspace.has_store and has_cache(workspace.folder):
            with suppress(CacheDamaged), closing(ScanCache(workspace.folder)) as cache:
                if cache.fits(*_made_for(workspace, settings)) and cache.version() not in ("", too_old):
                    snapshot = Snapshot(workspace, cache, settings)
                    if len(snapshot.changed) + len(snapshot.removed) <= _MOST_UNSCANNED:
                        return ask(snapshot)
                    too_old = snapshot.version
        try:
            scan(workspace, Options(prune=True, wait=min(wait, _LOOK_AGAIN)), settings)
            break
        except Busy:
            if time.monotonic() >= deadline:
                raise Busy("store_busy", f"Another kg process is still scanning after {wait:g} s.") from None
    with closing(ScanCache(workspace.folder)) as cache:
        return ask(Snapshot(workspace, cache, settings))


def read_cache(workspace: Workspace, read: Callable[[ScanCache], T]) -> T:
    """Read what the last scan kept. If that is damaged, a scan makes it again."""
    with suppress(CacheDamaged), closing(ScanCache(workspace.folder)) as cache:
        return read(cache)
    refresh(workspace)
    with closing(ScanCache(workspace.folder)) as cache:
        return read(cache)


def forget_parses(workspace: Workspace) -> None:
    """Have the next scan read every file again."""
    with locked(workspace.folder, "scan", LONG_WAIT):
        discard_cache(workspace.folder)


def _made_for(workspace: Workspace, settings: Settings) -> tuple[str, str]:
    """What a cache must have been made for: the readers and settings, and the root's name as a package."""
    is_package = os.path.isfile(workspace.path_of("__init__.py"))
    signature = json.dumps([registry.source_hash(), settings], default=str)
    return signature, os.path.basename(workspace.root) if is_package else ""


def _scan_with_cache(workspace: Workspace, options: Options, settings: Settings) -> BuildReport:
    with closing(ScanCache(workspace.folder)) as cache, ExitStack() as cleanup:
        cache.prepare(*_made_for(workspace, settings))
        return _Scan(Snapshot(workspace, cache, settings), options, cleanup).run()


class _InStep:
    """When the store last agreed with the cache in every file. A watcher keeps it, under the scan lock."""

    def __init__(self) -> None:
        self.version: str | None = None  # of the cache
        self.position = Head()
        self.unlisted: set[str] = set()  # files that the store knows and no listing names
        self.tree_hash = ""  # if it was needed


class _Scan:
    def __init__(self, snapshot: Snapshot, options: Options, cleanup: ExitStack) -> None:
        self.snapshot, self.options = snapshot, options
        self.workspace, self.cache, self.store = snapshot.workspace, snapshot.cache, snapshot.workspace.store
        self._cleanup = cleanup
        self._in_step = self.workspace.watcher.kept(_InStep) if self.workspace.watcher else _InStep()
        self._workers: Workers | None = None
        self._created: set[str] = set()  # since the last scan; a first one cannot tell

    def run(self) -> BuildReport:
        position = journal.head(self.store)
        in_doubt = self._files_in_doubt()
        self._in_step.version = None
        self._parse_changed()
        self._record_listing()
        sources = self.cache.sources(in_doubt)
        missing = self._compare_with_store(sources, in_doubt)
        dirty = list(filter(self._in_scope, self.cache.dirty_files()))
        postponed = dirty[self.options.max_files :] if self.options.max_files is not None else []
        recorder = self._record(dirty[: self.options.max_files], missing, is_complete=not postponed)
        if in_doubt is None or self.cache.version() != self.snapshot.version:
            self._in_step.tree_hash = ""
        self._record_other_texts(sources, in_doubt)
        if not self.options.under and (self.options.prune or not missing):
            self._in_step.version, self._in_step.position = self.cache.version(), position
        skipped = self.snapshot.skipped | dict.fromkeys(
            postponed, "past --max-files; the next build takes it"
        )
        return self._report(recorder, skipped, 0 if self.options.prune else len(missing))

    def _files_in_doubt(self) -> set[str] | None:
        """The files in which the store may differ from the tree; None for all."""
        last = self._in_step
        is_same_store = journal.holds(self.store, last.position.seq, last.position.hash)
        if last.version != self.snapshot.version or not is_same_store:
            return None
        query = "SELECT name FROM entity INDEXED BY entity_by_seq WHERE seq > ? AND kind = 'file'"
        written = self.store.column(query, last.position.seq)
        return {*self.snapshot.touched, *self.snapshot.removed, *written, *last.unlisted}

    def _stored_hashes(self, where: str, paths: set[str] | None) -> dict[str, str]:
        query = f"SELECT name, hash FROM entity WHERE kind = 'file' AND {where}"
        if paths is None:
            return dict(self.store.rows(query))
        return dict(self.store.rows(f"{query} AND name IN {LIST}", listed(paths)))

    def _in_scope(self, path: str) -> bool:
        under = self.options.under
        return not under or path == under or path.startswith(f"{under}/")

    def _workers_for(self, file_count: int) -> "Workers | None":
        if file_count < _WORTH_WORKERS:
            return None
        from kg.scan.workers import Workers, core_count  # no hook of one edit needs them

        if self._workers is None and core_count() > 1:
            self._workers = self._cleanup.enter_context(Workers(min(core_count(), file_count // _BATCH)))
        return self._workers

    def _batches(self, step: str, items: Sequence[T]) -> Iterator[Sequence[T]]:
        return in_batches(step, items, _BATCH, self.options.progress)

    def _parse_changed(self) -> None:
        """Bring the cache up to date."""
        touched, removed = self.snapshot.touched, sorted(self.snapshot.removed)
        if not touched and not removed:
            return
        added = [file.path for file in touched.values() if not file.hash]
        if self.cache.meta("journal"):
            self._created = set(added)
        batches = self._batches("Parsing", sorted(touched.values()))
        calls = ((self.workspace.root, self.snapshot.settings, batch) for batch in batches)
        workers = self._workers_for(len(touched))
        results = workers.map(examine, calls, _PARSES_AHEAD) if workers else starmap(examine, calls)
        examined = [file for batch in results for file in batch]
        changed = [file for file in examined if file.hash != touched[file.path].hash]
        try:
            with self.cache.transaction():
                self.cache.restamp(file for file in examined if file.hash == touched[file.path].hash)
                if changed or removed:
                    self.cache.update(changed, removed, added)
        except StoreError as error:
            if changed or removed or error.code != "store_unwritable":  # new stamps only save time
                raise
        self.snapshot.note_cached()

    def _record_listing(self) -> None:
        """Answers name what could not be listed, and rules pass over nested repositories."""
        with suppress(StoreError):  # a read-only store can still be asked
            self.cache.keep_unlisted(self.snapshot.skipped)
        nested = json.dumps(sorted(self.snapshot.nested)) if self.snapshot.nested else ""
        if nested != self.store.setting(changes.NESTED_REPOSITORIES):
            self.store.submit(SCANNER, changes.change_setting(changes.NESTED_REPOSITORIES, nested))

    def _marked(self, path: str, source: Source) -> Source:
        is_nested = bool(self.snapshot.nested) and is_within(path, self.snapshot.nested)
        is_vendored = is_nested and not is_listed(path, self.snapshot.settings, "own")
        return source._replace(mark="vendored") if is_vendored else source

    def _compare_with_store(self, sources: dict[str, Source], in_doubt: set[str] | None) -> list[str]:
        """Mark what the store has wrong as dirty, and return the scanned files that are no longer there."""
        seq, _, hash_ = self.cache.meta("journal").partition(" ")
        if seq and not journal.holds(self.store, int(seq), hash_):  # restored from a backup, or replaced
            self.cache.mark_dirty(self.cache.parsed_under(""))
        stored = self._stored_hashes("NOT gone AND form != ''", in_doubt)
        self.cache.mark_dirty(
            path
            for path, source in sources.items()
            if (in_doubt is None or path in in_doubt)
            and stored.get(path) != (source.hash if source.reader else None)
        )
        return sorted(filter(self._in_scope, stored.keys() - sources.keys()))

    def _link(self, paths: Sequence[str]) -> Iterator[Scanned]:
        batches = self._batches("Linking", paths)
        if workers := self._workers_for(len(paths)):
            workers.leave_a_core()  # this process is about to be as busy, recording
            calls = ((self.workspace.folder, batch) for batch in batches)
            results = workers.map(link_in_worker, calls, _LINKS_AHEAD)
        else:
            project = Project(self.cache)
            results = (link_cached(self.cache, project, batch) for batch in batches)
        return (file for batch in results for file in batch)

    def _record(self, dirty: Sequence[str], missing: Sequence[str], *, is_complete: bool) -> Recorder | None:
        pruned = missing if self.options.prune else []
        if not dirty and not pruned:
            return None
        recorder = Recorder(self.store, self.cache, self.workspace.root, self._created)
        recorder.note_missing(missing)
        sources = {path: self._marked(path, source) for path, source in self.cache.sources(dirty).items()}
        links = []
        for group in _in_transactions(self._link([*dirty, *pruned])):
            recorder.record((file, sources.get(file.path, Source("", "", ""))) for file in group)
            links += [_link_of(file) for file in group if file.path in sources]
        recorder.pass_on_what_was_learned(is_complete=is_complete)
        head = journal.head(self.store)
        with self.cache.transaction():
            self.cache.keep_links(links)
            self.cache.set_meta("journal", f"{head.seq} {head.hash}")
        return recorder

    def _record_other_texts(self, sources: dict[str, Source], in_doubt: set[str] | None) -> None:
        """Evidence may be pinned to a file that no reader takes, the whole tree, or a file's own lines."""
        stored = self._stored_hashes("form = '' AND merged_into IS NULL", in_doubt)
        self._in_step.unlisted = stored.keys() - sources.keys()
        now = {path: sources[path].hash if path in sources else self._unlisted_hash(path) for path in stored}
        proposed = []
        if texts := {path: hash_ for path, hash_ in now.items() if hash_ != stored[path]}:
            proposed.append(changes.see_entities([names.file(path) for path in texts if texts[path]], texts))
        if premises.is_pinned(self.store, names.WHOLE_TREE):
            tree = self._in_step.tree_hash = self._in_step.tree_hash or hash_of(self.cache.hashes().items())
            if tree != self.store.setting(changes.TREE_HASH):
                proposed.append(changes.change_setting(changes.TREE_HASH, tree))
        if unknown := premises.with_unknown_own_texts(self.store, in_doubt):
            proposed.append(own_texts.hashing(self.store, self.workspace.root, unknown))
        if proposed:
            self.store.submit(SCANNER, *proposed)

    def _unlisted_hash(self, path: str) -> str:
        return file_hash(self.workspace.root, path) if self.workspace.name_of(path) == path else ""

    def _report(self, recorder: Recorder | None, skipped: dict[str, str], missing: int) -> BuildReport:
        problems = [Skipped(path, reason, False) for path, reason in skipped.items()] + self.cache.problems()
        files, unresolved = self.cache.totals(self.options.under)
        counts = (recorder.entities_added, recorder.sighted, recorder.withdrawn) if recorder else (0, 0, 0)
        in_scope = sorted(item for item in problems if self._in_scope(item.path))
        changed = recorder.changed if recorder else []
        return BuildReport(files, *counts, unresolved, in_scope, missing, changed)


def _link_of(file: Scanned) -> Link:
    resolved = len(file.sightings) - len(file.symbols)
    return Link(
        file.path,
        file.questions,
        file.unresolved,
        file.problem,
        resolved,
        file.unresolved_count,
        file.possible,
    )


def _in_transactions(files: Iterator[Scanned]) -> Iterator[list[Scanned]]:
    """The first are short, so that recording starts while the linker is still warming up."""
    group: list[Scanned] = []
    facts, most = 0, _FACTS_PER_TRANSACTION // 8
    for file in files:
        group.append(file)
        facts += len(file.sightings) + 1
        if facts >= most:
            yield group
            group, facts, most = [], 0, min(2 * most, _FACTS_PER_TRANSACTION)
    if group:
        yield group
