"""Recognising a rename: code that vanished under one name and appeared under another, perhaps edited."""

import json
import os
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress

from kg.checkout import text
from kg.model import limits, names
from kg.model.claims import Entity
from kg.model.names import digest, file_of, text_hash
from kg.model.record_types.notes import Seen, seen_by
from kg.model.sketches import telling_words
from kg.model.words import words
from kg.scan.cache import ScanCache
from kg.store.database import LIST, listed
from kg.store.state import State

_SAVED = "key LIKE 'renames %'"
_EMPTY = (text_hash(b""), text_hash(b"\n"))
_MOST_COMPARED = 200
# For edited code: the share of its telling words that must remain, and the fewest that it must have had.
_UNDER_ITS_NAME = (0.6, 2)
_UNDER_ANOTHER = (0.75, 5)


def _own_name(name: str) -> str:
    return name.rpartition("::")[2].rpartition("/")[2]


def _last_name(name: str) -> str:
    return _own_name(name).rpartition(".")[2] if "::" in name else _own_name(name)


class Bodies:
    """The telling words of files and symbols, as they are on disk."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._lines: dict[str, list[str]] = {}

    def words(self, entity: Entity) -> set[str]:
        path = file_of(entity.name)
        if path not in self._lines:
            self._lines[path] = []
            with suppress(text.Unreadable):
                self._lines[path] = text.read_text(os.path.join(self._root, path), limits.SOURCE_BYTES).split(
                    "\n"
                )
        if entity.kind != names.SYMBOL:
            return telling_words("\n".join(self._lines[path]))
        first = entity.body_line if entity.line <= entity.body_line <= entity.end_line else entity.line
        body = "\n".join(self._lines[path][first - 1 : entity.end_line])
        return telling_words(body) - {_last_name(entity.name).lower()}


def _seen_by_notes(state: State) -> dict[str, Seen]:
    """Each subject of a standing note that the tree lacks, as the latest such note saw it."""
    lost = "SELECT record FROM link JOIN entity ON name = target WHERE link.kind = 'note' AND hash = ''"
    notes = state.records_where(f"kind = 'note' AND status != 'stale' AND id IN ({lost})")
    seen = {name: one for note in notes for name, one in seen_by(note.data).items()}
    return {name: seen[name] for name in seen.keys() - state.text_hashes(seen).keys()}


def strays_found(state: State) -> dict[str, str]:
    """New names by old, for notes from other stores about symbols that had moved before they came.

    No scan saw the move, so only the very same body counts, under its name or in its file.
    """
    seen = _seen_by_notes(state)
    unknown = state.entities(f"name IN {LIST} AND kind = 'symbol' AND body_hash = ''", listed(seen))
    strays = {one.name: seen[one.name] for one in unknown if seen[one.name].sketch.size >= _UNDER_ITS_NAME[1]}
    hashes = listed(one.hash for one in strays.values())
    alike = state.entities(f"body_hash IN {LIST} AND NOT gone", hashes) if strays else []
    found = {old: [one.name for one in alike if one.body_hash == stray.hash] for old, stray in strays.items()}
    return {
        old: new[0]
        for old, new in found.items()
        if len(new) == 1 and (_own_name(old) == _own_name(new[0]) or file_of(old) == file_of(new[0]))
    }


class Renames:
    """What came and went is kept in the cache until it is paired, so a killed scan forgets none of it."""

    def __init__(self, cache: ScanCache, state: State, root: str) -> None:
        self._cache, self._state, self._bodies = cache, state, Bodies(root)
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
        renamed = self._unique_pairs(lambda name, body: (_own_name(name), body))
        renamed |= self._edited_files(renamed)
        for old, new in self._unique_pairs(lambda name, body: ("::" in name, body)).items():
            if old not in renamed and self._is_telling(old, new, renamed):
                renamed[old] = new
        self._follow_owners(renamed)
        for old, seen in sorted(_seen_by_notes(self._state).items()):
            if old in self._vanished and old not in renamed and (new := self._edited(old, seen, renamed)):
                renamed[old] = new
                self._follow_owners(renamed)
        return renamed

    def _follow_owners(self, renamed: dict[str, str]) -> None:
        for old in sorted(self._vanished.keys() - renamed.keys()):  # owners sort before their members
            separator = "." if "." in old.partition("::")[2] else "::"
            owner, _, member = old.rpartition(separator)
            if owner in renamed and (new := f"{renamed[owner]}{separator}{member}") in self._appeared:
                renamed[old] = new

    def _words(self, name: str) -> set[str]:
        entity = self._state.entity(name)
        return self._bodies.words(entity) if entity else set()

    def _is_telling(self, old: str, new: str, renamed: Mapping[str, str]) -> bool:
        """Whether one body shows that two names are one symbol's. `return True` shows nothing."""
        if "::" not in old or _last_name(old) == _last_name(new):
            return True
        if renamed.get(file_of(old), file_of(old)) != file_of(new):
            return len(self._words(new)) >= _UNDER_ITS_NAME[1]
        return bool(self._words(new) or set(words(_last_name(old))) & set(words(_last_name(new))))

    def _edited_files(self, renamed: Mapping[str, str]) -> dict[str, str]:
        """A file has moved if most of its symbols went, as they were, to one new file."""
        sizes = Counter(file_of(name) for name in self._vanished if "::" in name)
        moves = Counter((file_of(old), file_of(new)) for old, new in renamed.items() if "::" in old)
        return {
            old: new
            for (old, new), count in moves.items()
            if old in self._vanished
            and old not in renamed
            and new in self._appeared
            and 2 * count > sizes[old]
        }

    def _edited(self, old: str, seen: Seen, renamed: Mapping[str, str]) -> str:
        """The one new file or symbol that still has most of the words that a note saw in `old`."""
        home, taken = renamed.get(file_of(old), file_of(old)), set(renamed.values())
        new = [name for name in self._appeared if name not in taken and ("::" in name) == ("::" in old)]
        namesakes = [name for name in new if _last_name(name) == _last_name(old)]
        if "::" in old:
            neighbours = [name for name in new if file_of(name) == home]
        else:
            neighbours = [name for name in new if os.path.splitext(name)[1] == os.path.splitext(old)[1]]
        for candidates, (share, fewest) in ((namesakes, _UNDER_ITS_NAME), (neighbours, _UNDER_ANOTHER)):
            if seen.sketch.size >= fewest and len(candidates) <= _MOST_COMPARED:
                alike = [name for name in candidates if seen.sketch.likeness(self._words(name)) >= share]
                if len(alike) == 1:
                    return alike[0]
        return ""

    def _unique_pairs(self, key: Callable[[str, str], Hashable]) -> dict[str, str]:
        sides: dict[Hashable, tuple[list[str], list[str]]] = {}
        for side, bodies in enumerate((self._vanished, self._appeared)):
            for name, body in bodies.items():
                sides.setdefault(key(name, body), ([], []))[side].append(name)
        return {old[0]: new[0] for old, new in sides.values() if len(old) == len(new) == 1}
