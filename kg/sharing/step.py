"""Keeping a store in step with its repository's other stores and with `kg-shared/`, around any work.

Every hook pays for the check, so it is a few small reads, and RDF is loaded only when a file has changed.
"""

import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from kg.checkout.git import SHARED_FOLDER, STORE_FOLDER, main_checkout
from kg.model import describe
from kg.model.errors import KgError, Refused, StoreError
from kg.model.events import GENESIS, Head
from kg.scan.listing import stamp
from kg.scan.parsing import hash_on_disk
from kg.sharing import parcels
from kg.sharing.kept import Bookmark, Kept
from kg.sharing.unpacking import unpack
from kg.store import journal, layout
from kg.store.locks import locked
from kg.store.side_files import read_side_file, write_side_file
from kg.store.state import State
from kg.store.workspace import Workspace

_FILE = "step.json"
_MOST_NAMED = 3


class Progress:
    """How far a store has come. Losing it costs time, and nothing else."""

    def __init__(self) -> None:
        self.store = os.urandom(8).hex()
        self.kept = (0, GENESIS)  # the last event that git's folder has
        self.taken: tuple[int, str] | None = None  # the last parcel from there; None for a new store
        self.written: tuple[int, str] | None = None  # the last event that `kg-shared/` was offered
        self.folder_stamp = ""
        self.files: dict[str, list[str]] = {}  # each one's stamp and hash, by name
        self.skipped: dict[str, str] = {}  # why, by name


class Outcome(NamedTuple):
    written: Sequence[str] = ()
    taken_in: Sequence[str] = ()
    skipped: Mapping[str, str] = {}


@contextmanager
def in_step(workspace: Workspace) -> Iterator[None]:
    """Take in what others learned before the block, and give out what it learns. Blocks may nest."""
    if workspace.is_in_step or not workspace.has_own_store_folder:
        yield
        return
    was_open = workspace.is_open
    skipped = [f"{name} was skipped: {why}" for name, why in _try_step(workspace).skipped.items()]
    for line in (*skipped[:_MOST_NAMED], *describe.omitted(len(skipped) - _MOST_NAMED, "see `kg share`")):
        workspace.warn(line)
    if not was_open and workspace.actor.channel != "hook":
        workspace.close()  # the block may be a server, which outlives this store
    workspace.is_in_step = True
    try:
        yield
    finally:
        workspace.is_in_step = False
    if workspace.is_open:
        _try_step(workspace)


def _try_step(workspace: Workspace) -> Outcome:
    """A fault of the store is for the work itself to report. What is left undone waits for the next step."""
    try:
        return step(workspace)
    except (Refused, OSError) as error:
        workspace.warn(f"{SHARED_FOLDER}/ and the store are not in step: {getattr(error, 'detail', error)}")
    except KgError:
        pass
    return Outcome()


def step(workspace: Workspace, *, everything: bool = False) -> Outcome:
    """`everything` also writes to `kg-shared/` what was learned earlier and is not there."""
    with closing(Kept(workspace.root, workspace.busy_seconds)) as kept:
        if not workspace.has_store:
            if not _has_something_to_start_from(workspace, kept):
                return Outcome()
            workspace.had_no_store = True
        store = workspace.create_store()
        if not everything and _is_done(workspace, progress := _read_progress(store.folder), kept):
            return Outcome(skipped=progress.skipped)
        with locked(store.folder, "step", workspace.busy_seconds):
            return _Step(workspace, kept).run(everything)


def _has_something_to_start_from(workspace: Workspace, kept: Kept) -> bool:
    return os.path.isfile(kept.path) or has_folder(workspace) or bool(_main_store(workspace))


def has_folder(workspace: Workspace) -> bool:
    folder = workspace.path_of(SHARED_FOLDER)
    return os.path.isdir(folder) and not os.path.islink(folder)


def _main_store(workspace: Workspace) -> str:
    """The folder of the main checkout's store, if this is a linked worktree and there is one."""
    main = workspace.from_git(main_checkout)
    folder = os.path.join(main, STORE_FOLDER)
    return folder if main and layout.exists(folder) and not os.path.islink(folder) else ""


def _read_progress(store_folder: str) -> Progress:
    progress = Progress()
    with suppress(ValueError, TypeError):
        vars(progress).update(json.loads(read_side_file(os.path.join(store_folder, _FILE))))
    return progress


def _is_done(workspace: Workspace, progress: Progress, kept: Kept) -> bool:
    head = journal.head(workspace.store)[:2]
    with suppress(StoreError):
        return (
            head == tuple(progress.written or ()) == tuple(progress.kept)
            and kept.last() == tuple(progress.taken or ())
            and _listing(workspace, progress) == (progress.folder_stamp, progress.files)
        )
    return False


def _listing(workspace: Workspace, progress: Progress) -> tuple[str, dict[str, list[str]]]:
    """Git replaces the files that it changes, so a hook need look at no more than their folder."""
    if not has_folder(workspace):
        return "", {}
    folder, now = workspace.path_of(SHARED_FOLDER), time.time_ns()
    changed = os.stat(folder).st_ctime_ns
    folder_stamp = str(changed) if now - changed > 2 * 10**9 else ""  # or a change in the same tick is missed
    if workspace.actor.channel == "hook" and folder_stamp and folder_stamp == progress.folder_stamp:
        return folder_stamp, progress.files
    files = {}
    for name in (f"{SHARED_FOLDER}/{name}" for name in sorted(os.listdir(folder)) if name.endswith(".ttl")):
        stamped, known = stamp(workspace.path_of(name), now) or "", progress.files.get(name)
        is_same = stamped and known and known[0] == stamped
        files[name] = known if known and is_same else [stamped, hash_on_disk(workspace.root, name)]
    return folder_stamp, files


class _Step:
    def __init__(self, workspace: Workspace, kept: Kept) -> None:
        self._workspace, self._store, self._kept = workspace, workspace.store, kept
        self._progress = _read_progress(workspace.folder)
        self._head = journal.head(self._store)

    def run(self, everything: bool) -> Outcome:
        progress, is_kept = self._progress, self._exchange()
        if is_kept:
            progress.kept = self._head[:2]
        try:
            outcome = self._share(everything)
            progress.written = self._past_own_work()[:2]
            if is_kept:
                progress.kept = progress.written
            return outcome
        finally:
            with suppress(OSError):  # a read-only store can still be asked
                write_side_file(os.path.join(self._store.folder, _FILE), json.dumps(vars(progress)).encode())

    def _past_own_work(self) -> Head:
        """The head, unless another process has written meanwhile what this step has not seen."""
        head = journal.head(self._store)
        events = journal.unscanned_events(self._store, self._head.seq, head.seq)
        return head if all(event.actor in parcels.TAKERS for event in events) else self._head

    def _exchange(self) -> bool:
        """With git's folder. False if that lacks something still: a sandbox may forbid writing there."""
        progress, kept = self._progress, self._kept
        if not kept.path:
            progress.taken = Bookmark()
            return True
        try:
            if progress.taken and not kept.holds(Bookmark(*progress.taken)):
                progress.taken, progress.kept = Bookmark(), (0, GENESIS)
            if not self._head.seq:
                self._keep_main_store()
            self._take_parcels()
            _keep(self._store, progress, self._head.seq, kept)
            self._take_parcels()  # which passes over its own
        except StoreError as error:
            if error.code == "store_damaged" and kept.path in error.detail:
                self._workspace.warn(f"{kept.path} is damaged. Delete it, and kg fills it again.")
            return False
        return True

    def _keep_main_store(self) -> None:
        """An earlier kg, or one in a sandbox, may have left the main checkout's store the only copy."""
        if not (folder := _main_store(self._workspace)):
            return
        try:
            with closing(State(layout.prepare(folder, create=False))) as main:
                layout.check_format(main)
                _keep(main, _read_progress(folder), journal.head(main).seq, self._kept)
        except StoreError as error:
            self._workspace.warn(
                f"This worktree starts without the main checkout's latest notes: {error.detail}"
            )

    def _take_parcels(self) -> None:
        """Only a new store takes measurements: they are large, and a hook may be waiting."""
        progress, last = self._progress, self._kept.last()
        after, is_new = (progress.taken or Bookmark())[0], progress.taken is None or not self._head.seq
        while page := self._kept.page(after, last.number, progress.store, with_measured=is_new):
            with self._store.write(parcels.FROM_KEPT) as writer:
                for parcel in page.values():
                    unpack(self._workspace, writer, parcel)
            after = max(page)
        progress.taken = last

    def _share(self, everything: bool) -> Outcome:
        workspace, progress = self._workspace, self._progress
        is_same_store = progress.written is not None and journal.holds(self._store, *progress.written)
        said = None
        if progress.written and is_same_store and has_folder(workspace):
            said, _ = parcels.gather(self._store, progress.written[0], self._head.seq)
        has_news = said is not None and bool(said["records"] or said["evidence"])
        has_taken = journal.head(self._store) != self._head
        before = _hashes(progress.files)
        folder_stamp, files = _listing(workspace, progress)
        is_outdated = _hashes(files) != before or (bool(before) and (has_taken or not is_same_store))
        if not (everything or has_news or is_outdated):
            progress.folder_stamp, progress.files = folder_stamp, files
            return Outcome(skipped=progress.skipped)

        from kg.sharing.folder import SharedFolder  # with an RDF parser and the shapes

        folder = SharedFolder(workspace, _hashes(files))
        written = folder.write(said) if said else []
        written += folder.write_what_is_missing() if everything else []
        taken_in = folder.take_in()
        progress.skipped = folder.skipped
        # The next step looks again at what this one wrote, and at any file that came meanwhile.
        progress.folder_stamp = ""
        progress.files = {name: files.get(name, ["", hash_]) for name, hash_ in folder.hashes.items()}
        return Outcome(written, taken_in, folder.skipped)


def _hashes(files: dict[str, list[str]]) -> dict[str, str]:
    return {name: hash_ for name, (_, hash_) in files.items()}


def _keep(state: State, progress: Progress, until: int, kept: Kept) -> None:
    """After a restore, all is kept again."""
    after = progress.kept[0] if journal.holds(state, *progress.kept) else 0
    if after < until:
        kept.add(progress.store, *parcels.gather(state, after, until))
