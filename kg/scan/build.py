"""A scan, step by step: list, parse what changed, link what that affects, record the differences.

Each step is stored before the next begins, and a file stays dirty in the cache until the store holds its
sightings, so a scan that is killed goes on where it stopped.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from kg import __version__
from kg.model import changes, names
from kg.model.actors import SCANNER
from kg.model.errors import StoreError
from kg.scan import registry
from kg.scan.cache import CacheDamaged, ScanCache, discard_cache
from kg.scan.listing import Listing, list_files
from kg.scan.marks import check_settings
from kg.scan.parsing import Examined, examine, file_hash
from kg.scan.project import Project
from kg.scan.report import BuildReport, Skipped
from kg.store import journal
from kg.store.database import LIST, listed
from kg.store.locks import LONG_WAIT, locked
from kg.store.workspace import Workspace

if TYPE_CHECKING:
    from kg.scan.batches import Scanned
    from kg.scan.recording import Recorder
    from kg.scan.workers import Workers

_FACTS_PER_TRANSACTION = 3_000  # about as long as a hook waits
_BATCH = 24
_WORTH_WORKERS = 96
_PARSES_AHEAD = 24  # batches; one of large files must not leave the other workers idle
_LINKS_AHEAD = 4

Progress = Callable[[str, int, int], None]  # the step, files done, files in all


class Options(NamedTuple):
    prune: bool = False
    under: str = ""  # record only this file or folder; the rest is still read, for linking
    max_files: int | None = None
    progress: Progress = lambda step, done, total: None
    wait: float = LONG_WAIT
    more_to_come: Callable[[], None] = lambda: None  # as a long first scan records, around each commit


def refresh(workspace: Workspace, wait: float = LONG_WAIT) -> BuildReport:
    """Bring the store up to date with the tree. The graph catches up when it is next used."""
    return scan(workspace, Options(prune=True, wait=wait))


def scan(workspace: Workspace, options: Options) -> BuildReport:
    settings = workspace.config.get("scan", {})
    check_settings(settings)
    signature = json.dumps([__version__, registry.READERS, settings], default=str)
    workspace.create_store()
    with locked(workspace.folder, "scan", options.wait):
        try:
            return _scan_with_cache(workspace, options, signature)
        except CacheDamaged:
            discard_cache(workspace.folder)
            return _scan_with_cache(workspace, options, signature)


def forget_parses(workspace: Workspace) -> None:
    """Have the next scan read every file again."""
    with locked(workspace.folder, "scan", LONG_WAIT):
        discard_cache(workspace.folder)


def _scan_with_cache(workspace: Workspace, options: Options, signature: str) -> BuildReport:
    with closing(ScanCache(workspace.folder)) as cache, ExitStack() as cleanup:
        is_package = os.path.isfile(workspace.path_of("__init__.py"))
        cache.prepare(signature, os.path.basename(workspace.root) if is_package else "")
        return _Scan(workspace, options, cache, cleanup).run()


class _Scan:
    def __init__(self, workspace: Workspace, options: Options, cache: ScanCache, cleanup: ExitStack) -> None:
        self.workspace, self.options, self.cache = workspace, options, cache
        self.store = workspace.store
        self._cleanup = cleanup
        self._workers: Workers | None = None
        self._created: set[str] = set()  # since the last scan; a first one cannot tell

    def run(self) -> BuildReport:
        listing = list_files(self.workspace.root, self.workspace.folder, lambda: self._known[0])
        hashes = self._parse_changed(listing)
        missing = self._compare_with_store(hashes)
        dirty = list(
            filter(self._in_scope, self.cache.column("SELECT path FROM file WHERE dirty ORDER BY path"))
        )
        postponed = dirty[self.options.max_files :] if self.options.max_files is not None else []
        recorder = self._record(dirty[: self.options.max_files], missing, is_complete=not postponed)
        self._watch_other_texts(hashes)
        skipped = listing.skipped | dict.fromkeys(postponed, "past --max-files; the next build takes it")
        return self._report(recorder, skipped, 0 if self.options.prune else len(missing))

    @cached_property
    def _known(self) -> tuple[dict[str, str], dict[str, str]]:
        """Each file's stamp and hash, as the scan before left them."""
        rows = self.cache.rows("SELECT path, stamp, hash FROM file")
        return {path: stamp for path, stamp, _ in rows}, {path: hash_ for path, _, hash_ in rows}

    def _in_scope(self, path: str) -> bool:
        under = self.options.under
        return not under or path == under or path.startswith(f"{under}/")

    def _workers_for(self, file_count: int) -> Workers | None:
        if file_count < _WORTH_WORKERS:
            return None
        from kg.scan.workers import Workers, core_count

        if self._workers is None and core_count() > 1:
            self._workers = self._cleanup.enter_context(Workers(min(core_count(), file_count // _BATCH)))
        return self._workers

    def _batches(self, step: str, items: Sequence[Any]) -> Iterator[Sequence[Any]]:
        for start in range(0, len(items), _BATCH):
            self.options.progress(step, start, len(items))
            yield items[start : start + _BATCH]

    def _parse_changed(self, listing: Listing) -> dict[str, str]:
        """Bring the cache up to date, and return every file's hash."""
        stamps, hashes = self._known
        if stamps == listing.stamps and all(stamps.values()):
            return hashes
        removed = sorted(hashes.keys() - listing.stamps.keys())
        if self.cache.meta("journal"):
            self._created = listing.stamps.keys() - hashes.keys()
        touched = [
            (p, s, hashes.get(p, "")) for p, s in listing.stamps.items() if not s or stamps.get(p) != s
        ]
        settings = self.workspace.config.get("scan", {})
        calls = (
            (self.workspace.root, settings, batch) for batch in self._batches("Parsing", sorted(touched))
        )
        workers = self._workers_for(len(touched))
        batches = (
            workers.map(examine, calls, _PARSES_AHEAD) if workers else (examine(*call) for call in calls)
        )
        examined: list[Examined] = [file for batch in batches for file in batch]
        changed = [file for file in examined if file.hash != hashes.get(file.path)]
        restamped = [
            (file.stamp, file.path) for file in examined if file.stamp != stamps.get(file.path, file.stamp)
        ]
        try:
            with self.cache.transaction():
                self.cache.run_many("UPDATE file SET stamp = ? WHERE path = ?", restamped)
                if changed or removed:
                    self.cache.update(changed, removed, [f.path for f in changed if f.path not in hashes])
        except StoreError as error:
            if changed or removed or error.code != "store_unwritable":  # new stamps only save time
                raise
        for path in removed:
            del hashes[path]
        return hashes | {file.path: file.hash for file in changed}

    def _compare_with_store(self, hashes: dict[str, str]) -> list[str]:
        """Mark what the store has wrong as dirty, and return the scanned files that are no longer there."""
        seq, _, hash_ = self.cache.meta("journal").partition(" ")
        if seq and not journal.holds(self.store, int(seq), hash_):  # restored from a backup, or replaced
            self.cache.run("UPDATE file SET dirty = 1 WHERE reader != ''")
        stored = dict(
            self.store.rows("SELECT name, hash FROM entity WHERE kind = 'file' AND NOT gone AND form != ''")
        )
        read = set(self.cache.column("SELECT path FROM file WHERE reader != ''"))
        wrong = [
            p for p in read | stored.keys() if p in hashes and (p not in read or stored.get(p) != hashes[p])
        ]
        if wrong:
            self.cache.mark_dirty(wrong)
        return sorted(filter(self._in_scope, stored.keys() - hashes.keys()))

    def _link(self, paths: Sequence[str]) -> Iterator[Scanned]:
        from kg.scan.batches import link_cached, link_in_worker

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
        from kg.scan.recording import Recorder

        recorder = Recorder(self.store, self.cache, self._created)
        recorder.note_missing(missing)
        rows = self.cache.rows(
            f"SELECT path, hash, reader, mark FROM file WHERE path IN {LIST}", listed(dirty)
        )
        about = {path: rest for path, *rest in rows}
        links, possible, counts = [], [], []
        is_long_and_first = len(dirty) >= _WORTH_WORKERS and not self.cache.meta("journal")
        more_to_come = self.options.more_to_come if is_long_and_first else lambda: None
        more_to_come()
        for group in _in_transactions(self._link([*dirty, *pruned])):
            recorder.record((file, about.get(file.path, ("", "", ""))) for file in group)
            more_to_come()
            for file in (file for file in group if file.path in about):
                links.append((file.path, file.questions, file.unresolved))
                possible.append((file.path, *file.possible))
                resolved = len(file.sightings) - len(file.symbols)
                counts.append((file.problem, resolved, file.unresolved_count, file.path))
        recorder.pass_on_what_was_learned(is_complete=is_complete)
        head = journal.head(self.store)
        with self.cache.transaction():
            self.cache.run_many("REPLACE INTO link VALUES (?, ?, ?)", links)
            self.cache.run_many("REPLACE INTO possible VALUES (?, ?, ?)", possible)
            self.cache.run_many(
                "UPDATE file SET dirty = 0, link_problem = ?, resolved = ?, unresolved = ? WHERE path = ?",
                counts,
            )
            self.cache.set_meta("journal", f"{head.seq} {head.hash}")
        return recorder

    def _watch_other_texts(self, hashes: dict[str, str]) -> None:
        """Evidence may be pinned to a file that no reader takes, or to the whole tree."""
        query = "SELECT name, hash FROM entity WHERE kind = 'file' AND form = '' AND merged_into IS NULL"
        texts = {}
        for path, stored in self.store.rows(query):
            now = hashes.get(path) or (
                file_hash(self.workspace.root, path) if self.workspace.name_of(path) == path else ""
            )
            if now != stored:
                texts[path] = now
        proposed = (
            [changes.see_entities([names.file(path) for path in texts if texts[path]], texts)]
            if texts
            else []
        )
        if self.store.row("SELECT 1 FROM pin WHERE name = ? LIMIT 1", names.WHOLE_TREE):
            from kg.scan.tree import hash_of

            if (tree := hash_of(hashes.items())) != self.store.setting(changes.TREE_HASH):
                proposed.append(changes.change_setting(changes.TREE_HASH, tree))
        if proposed:
            self.store.submit(SCANNER, *proposed)

    def _report(self, recorder: Recorder | None, skipped: dict[str, str], missing: int) -> BuildReport:
        problems = [Skipped(path, reason, False) for path, reason in skipped.items()]
        files = unresolved = 0
        for path, reader, problem, link_problem, count, dirty in self.cache.rows(
            "SELECT path, reader, problem, link_problem, unresolved, dirty FROM file "
            "WHERE reader != '' OR problem != ''"
        ):
            if problem or link_problem:
                problems.append(Skipped(path, problem or link_problem, bool(reader)))
            if reader and not dirty and self._in_scope(path):
                files += 1
                unresolved += count
        counts = (recorder.entities_added, recorder.sighted, recorder.withdrawn) if recorder else (0, 0, 0)
        in_scope = sorted(item for item in problems if self._in_scope(item.path))
        return BuildReport(
            files, *counts, unresolved, in_scope, missing, recorder.changed if recorder else []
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
