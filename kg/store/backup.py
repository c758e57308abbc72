"""A copy of the store as one file, and putting it back. Both work while others write."""

import os
from contextlib import closing, suppress

from kg.checkout.text import replace_file
from kg.model.errors import Refused, StoreError
from kg.model.events import Head, timestamp
from kg.store import journal, layout, migration
from kg.store.database import BUSY_SECONDS, Database
from kg.store.locks import locked
from kg.store.state import State
from kg.store.store import Store


def copy_to_file(source: Database, path: str) -> Head:
    scratch = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        os.close(os.open(scratch, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        with closing(Database(scratch)) as copy:
            source.copy_into(copy)
            head = journal.head(copy)
        replace_file(scratch, path)
    except OSError as error:
        raise Refused("unwritable_file", f"{path} cannot be written ({error.strerror}).") from None
    finally:
        with suppress(OSError):
            os.unlink(scratch)
    return head


def back_up(store: Store, path: str) -> Head:
    if os.path.lexists(path):
        raise Refused("file_exists", f"{path} exists. Name a new file; a backup overwrites nothing.")
    return copy_to_file(store, path)


def restore(folder: str, path: str) -> tuple[Head, str]:
    """The restored head, and where the database that it replaced was kept ("" if there was none)."""
    if not os.path.isfile(path):
        raise Refused("unreadable_file", f"{path} is not a file. `kg backup FILE` makes one.")
    target = os.path.join(folder, layout.DATABASE)
    if os.path.exists(target) and os.path.samefile(path, target):
        raise Refused("bad_backup", f"{path} is the store itself.")
    with closing(Database(path)) as original, closing(State("")) as backup:
        _check(original)
        original.copy_into(backup)
        migration.upgrade(backup)  # in the copy: the file stays as it is, and no process meets an old format
        had_store = layout.exists(folder)
        if not had_store:
            layout.prepare(folder, create=True)
        kept = os.path.join(folder, f"replaced-{timestamp().replace(':', '')}.db") if had_store else ""
        with locked(folder, "scan", BUSY_SECONDS), locked(folder, "write", BUSY_SECONDS):
            _replace(backup, target, kept)
        return journal.head(backup), kept if os.path.exists(kept) else ""


def _check(backup: Database) -> None:
    try:
        layout.check_format(backup)
        problem = backup.value("PRAGMA integrity_check(1)")
        broken = journal.first_break(backup)
    except StoreError as error:
        if error.code != "store_damaged":
            raise
        raise Refused("bad_backup", f"{backup.path} is not a whole kg backup. Nothing was changed.") from None
    if problem != "ok" or broken:
        cause = f"event {broken.seq}: {broken.reason}" if broken else " ".join(problem.split())
        raise Refused("bad_backup", f"{backup.path} is damaged ({cause}). Nothing was changed.")


def _replace(backup: Database, target: str, kept: str) -> None:
    """A sound database is overwritten in place, so that processes connected to it see the change."""
    if os.path.exists(target):
        try:
            with closing(Database(target)) as current:
                if kept:
                    copy_to_file(current, kept)
                backup.copy_into(current)
            return
        except StoreError as error:
            if error.code != "store_damaged":
                raise
        for suffix in ("", "-journal"):
            with suppress(FileNotFoundError):
                replace_file(target + suffix, (kept or f"{target}.damaged") + suffix)
    copy_to_file(backup, target)
