"""Recognising a rename: a body that vanished under one name and appeared under another."""

import json
from collections.abc import Callable, Hashable

from kg.model.names import digest, text_hash
from kg.scan.cache import ScanCache

_SAVED = "key LIKE 'renames %'"
_EMPTY = (text_hash(b""), text_hash(b"\n"))


def _own_name(name: str) -> str:
    return name.rpartition("::")[2].rpartition("/")[2]


class Renames:
    """What came and went is kept in the cache until it is paired, so a killed scan forgets none of it."""

    def __init__(self, cache: ScanCache) -> None:
        self._cache = cache
        self._vanished: dict[str, str] = {}
        self._appeared: dict[str, str] = {}
        self._unsaved: list[tuple[bool, str, str]] = []
        for saved in cache.column(f"SELECT value FROM meta WHERE {_SAVED}"):
            for is_new, name, body_hash in json.loads(saved):
                (self._appeared if is_new else self._vanished)[name] = body_hash

    def vanished(self, name: str, body_hash: str) -> None:
        self._vanished[name] = body_hash
        self._unsaved.append((False, name, body_hash))

    def appeared(self, name: str, body_hash: str) -> None:
        if body_hash not in _EMPTY:
            self._appeared[name] = body_hash
            self._unsaved.append((True, name, body_hash))

    def save(self) -> None:
        if self._unsaved:
            saved = json.dumps(self._unsaved)
            self._cache.set_meta(f"renames {digest(saved)}", saved)
            self._unsaved.clear()

    def forget(self) -> None:
        self._cache.run(f"DELETE FROM meta WHERE {_SAVED}")

    def pairs(self) -> dict[str, str]:
        """New names by old. Where several bodies are alike, only an unchanged name settles it."""
        renamed = self._unique_pairs(lambda name, body: ("::" in name, body))
        renamed |= self._unique_pairs(lambda name, body: (_own_name(name), body))
        for old in sorted(self._vanished.keys() - renamed.keys()):  # owners sort before their members
            separator = "." if "." in old.partition("::")[2] else "::"
            owner, _, member = old.rpartition(separator)
            if owner in renamed and (new := f"{renamed[owner]}{separator}{member}") in self._appeared:
                renamed[old] = new
        return renamed

    def _unique_pairs(self, key: Callable[[str, str], Hashable]) -> dict[str, str]:
        sides: dict[Hashable, tuple[list[str], list[str]]] = {}
        for side, bodies in enumerate((self._vanished, self._appeared)):
            for name, body in bodies.items():
                sides.setdefault(key(name, body), ([], []))[side].append(name)
        return {old[0]: new[0] for old, new in sides.values() if len(old) == len(new) == 1}
