"""What kg remembers of one conversation. It is bookkeeping, not knowledge, so it stays out of the journal."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self, TypeVar

from kg.model import names
from kg.store.locks import locked
from kg.store.side_files import read_side_file, side_folder, write_side_file

WATCH = "watch"  # the part that says what it has been told of, and how its start went
IDLE = "idle"  # in that part: the agent waits for a prompt, and all that it did has been judged
TO_AGENT = "agent"
TO_PERSON = "person"

_FOLDER = "conversations"
_UNDO = "undo"  # the part that says what the others held before the resident's latest request
_MOST_CONVERSATIONS = 200
_MOST_ENTRIES = 400
_MOST_ITEMS = 60
_MOST_HELD = 3
_LOCK_SECONDS = 2.0

T = TypeVar("T")
Memory = dict[str, Any]


class Conversation:
    """One conversation's memory, which its hooks share.

    Each part is a small JSON file, so that a hook reads only what it needs.
    """

    def __init__(self, store_folder: str, key: str) -> None:
        self.key = key
        self._store_folder = store_folder
        self._request_id = ""
        self._before: dict[str, str] = {}

    @classmethod
    def with_id(cls, store_folder: str, id_: str) -> Self:
        """A host's id may be any text, so files are named by its hash."""
        return cls(store_folder, names.digest(id_))

    def _path(self, part: str) -> str:
        return os.path.join(side_folder(self._store_folder, _FOLDER), f"{self.key}.{part}.json")

    def recall(self, part: str) -> Memory:
        try:
            memory = json.loads(read_side_file(self._path(part)))
        except ValueError:
            return {}
        return memory if isinstance(memory, dict) else {}

    @contextmanager
    def revise(self, part: str) -> Iterator[Memory]:
        """Hooks run in parallel, so the block holds a lock and must be brief."""
        with locked(self._store_folder, _FOLDER, _LOCK_SECONDS):
            memory = self.recall(part)
            before = json.dumps(memory)
            yield memory
            if (after := json.dumps(memory)) == before:
                return
            if self._request_id and part not in self._before:
                self._before[part] = before
                write_side_file(self._path(_UNDO), json.dumps({self._request_id: self._before}).encode())
            write_side_file(self._path(part), after.encode())

    def keep_undo(self, request_id: str) -> None:
        """For the resident, which may die after noting that something was told and before telling it."""
        self._request_id = request_id

    def undo(self, request_id: str) -> None:
        """Take back what the resident noted during a request that it never answered."""
        for part, before in self.recall(_UNDO).get(request_id, {}).items():
            with self.revise(part) as memory:
                memory.clear()
                memory.update(json.loads(before))

    def is_news(self, topic: str, content: str, listener: str = "") -> bool:
        """True once for each content of a topic. A subagent is a listener of its own."""
        key, value = names.digest(listener, topic), names.digest(content)
        if self.recall("told").get(key) == value:
            return False
        with self.revise("told") as told:
            is_new = told.get(key) != value
            keep_latest(told, key, value)
        return is_new

    def untold(self, topic: str, items: Iterable[T], listener: str = "") -> set[T]:
        """The items of a topic that are told for the first time now."""
        key, by_hash = names.digest(listener, topic), {names.digest(repr(item))[:8]: item for item in items}
        if by_hash.keys() <= set(self.recall("told").get(key, ())):
            return set()
        with self.revise("told") as told:
            before = told.get(key, [])
            new = [hash_ for hash_ in by_hash if hash_ not in before]
            keep_latest(told, key, [*before, *new][-_MOST_ITEMS:])
        return {by_hash[hash_] for hash_ in new}

    def forget(self, part: str) -> None:
        with self.revise(part) as memory:
            memory.clear()

    def hold(self, audience: str, text: str) -> None:
        """Keep a message until there is a way to say it."""
        with self.revise("held") as held:
            held[audience] = [*held.get(audience, []), text][-_MOST_HELD:]

    def release(self, audience: str) -> list[str]:
        if audience not in self.recall("held"):
            return []
        with self.revise("held") as held:
            return list(held.pop(audience, []))


def keep_latest(memory: Memory, key: str, value: object, most: int = _MOST_ENTRIES) -> None:
    """Set an entry, and drop the oldest past `most`."""
    memory.pop(key, None)
    memory[key] = value
    for old in list(memory)[:-most]:
        del memory[old]


def forget_old_conversations(store_folder: str) -> None:
    """Remove the memory of all but the latest conversations.

    One that is resumed later is briefed again. Its markers are not taken twice.
    """
    latest: dict[str, float] = {}
    with suppress(OSError):  # another hook is doing the same
        files = list(os.scandir(side_folder(store_folder, _FOLDER)))
        for file in files:
            prefix = file.name.partition(".")[0]
            latest[prefix] = max(latest.get(prefix, 0), file.stat().st_mtime)
        old = set(sorted(latest, key=latest.__getitem__)[:-_MOST_CONVERSATIONS])
        for file in files:
            if file.name.partition(".")[0] in old:
                os.unlink(file.path)
