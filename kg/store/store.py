"""The store and its one write path: validate, attribute, append, derive."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from kg.model import events, limits
from kg.model.actors import Actor
from kg.model.errors import Refused, StoreError
from kg.model.events import Change, Event
from kg.model.payloads import version_of
from kg.store import effects, journal, layout, migration
from kg.store.database import BUSY_SECONDS, LIST, listed
from kg.store.locks import LONG_WAIT, Busy, locked
from kg.store.spool import Spool
from kg.store.state import State

_SPOOLED_PER_TRANSACTION = 50  # so that a long spool shrinks even if each process that tries it is killed


class Writer:
    """An open transaction. Reads on the store see what it has appended so far."""

    def __init__(self, state: State, actor: Actor) -> None:
        self._state = state
        self.actor = actor

    def append(self, change: Change, *, actor: Actor | None = None, at: str = "") -> Event | None:
        """The change as an event, or None if it would change nothing. A refusal leaves no trace."""
        actor = actor or self.actor
        try:
            payload = effects.effect_of(change.type).admit(self._state, actor, change.type, change.payload)
            if payload is None:
                return None
            event = self._next(at or events.timestamp(), str(actor), Change(change.type, payload))
        except UnicodeEncodeError:
            raise Refused("bad_text", "The text holds bytes that are not UTF-8.") from None
        if len(event.payload) > limits.EVENT_BYTES:
            raise Refused("too_large", f"One change may have {limits.EVENT_BYTES:,} bytes. Send it in parts.")
        journal.append(self._state, event, payload)
        return event

    def copy(self, change: Change) -> None:
        """Take a change that another store of this repository has admitted."""
        journal.append(self._state, self._next(events.timestamp(), str(self.actor), change), change.payload)

    def _next(self, at: str, actor: str, change: Change) -> Event:
        return events.follow(journal.head(self._state), at, actor, change, version_of(change.type))


class Store(State):
    def __init__(self, folder: str, *, create: bool = False, busy_seconds: float = BUSY_SECONDS) -> None:
        self.folder = folder
        self.spool = Spool(folder)
        self._busy_seconds = busy_seconds
        self._writing = False
        super().__init__(layout.prepare(folder, create=create), busy_seconds)
        try:
            # WAL can lose an acknowledged write when a connected process opens and closes the file.
            self.run("PRAGMA synchronous = EXTRA")
            is_hurried = busy_seconds < BUSY_SECONDS  # as a hook is
            migration.bring_forward(self, folder, busy_seconds if is_hurried else LONG_WAIT)
            if self.spool.waiting():
                self._try_spool(is_hurried=is_hurried)
        except StoreError:
            self.close()
            raise

    def _try_spool(self, *, is_hurried: bool) -> None:
        """Only a hook, or a reader of a store that cannot be written, goes on without the spool."""
        waiting, deadline = set(self.spool.waiting()), time.monotonic() + self._busy_seconds
        try:
            # Any writer takes the spool in, so there is no need to win the lock.
            while not waiting.isdisjoint(self.spool.waiting()):
                try:
                    with self.write(Actor("spool"), 0):
                        return
                except Busy:
                    if is_hurried:
                        return
                    if time.monotonic() > deadline:
                        raise StoreError(
                            "store_busy", f"Writes wait in {self.spool.folder}. Try again."
                        ) from None
                    time.sleep(0.01)
        except StoreError as error:
            if error.code != "store_unwritable":
                raise

    @contextmanager
    def write(self, actor: Actor, wait: float | None = None) -> Iterator[Writer]:
        """All of the block's changes are stored, or none. Blocks may nest."""
        if self._writing:
            with self.transaction():
                yield Writer(self, actor)
            return
        with locked(self.folder, "write", self._busy_seconds if wait is None else wait):
            self._take_in_spool()
            self._writing = True
            try:
                with self.transaction():
                    yield Writer(self, actor)
            finally:
                self._writing = False

    def submit(self, actor: Actor, *changes: Change) -> list[Event]:
        with self.write(actor) as writer:
            return [event for change in changes if (event := writer.append(change))]

    def submit_or_spool(self, actor: Actor, changes: Sequence[Change], wait: float) -> None:
        """Write now, or leave the changes for later, since a hook must not keep the host waiting."""
        try:
            with self.write(actor, wait) as writer:
                for change in changes:
                    writer.append(change)
        except StoreError as error:
            if error.code != "store_busy":
                raise
            self.spool.leave(actor, changes)

    def _take_in_spool(self) -> None:
        waiting = self.spool.waiting()
        for start in range(0, len(waiting), _SPOOLED_PER_TRANSACTION):
            self._take_in_some(waiting[start:])

    def _take_in_some(self, waiting: Sequence[str]) -> None:
        refused, some = [], waiting[:_SPOOLED_PER_TRANSACTION]
        with self.transaction():
            self.run(f"DELETE FROM spooled WHERE name NOT IN {LIST}", listed(waiting))
            for name in sorted(set(some) - set(self.column("SELECT name FROM spooled"))):
                try:
                    self._take_in(name)
                except (Refused, ValueError, TypeError, KeyError):
                    refused.append(name)
        for name in some:
            (self.spool.set_aside if name in refused else self.spool.remove)(name)

    def _take_in(self, name: str) -> None:
        actor, at, changes = self.spool.read(name)
        with self.transaction():
            for change in changes:
                Writer(self, actor).append(change, at=at)
            self.run("INSERT INTO spooled VALUES (?)", name)

    def size_in_bytes(self) -> int:
        sizes = []
        for folder, _, files in os.walk(self.folder):
            for name in files:
                with suppress(OSError):  # another process may be removing its scratch files
                    sizes.append(os.path.getsize(os.path.join(folder, name)))
        return sum(sizes)
