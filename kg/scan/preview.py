"""What a scan would find now, or if some files had other text. Nothing is written, and no lock is taken."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from kg.checkout import text
from kg.model import limits, names
from kg.scan import project, registry
from kg.scan.cache import ScanCache
from kg.scan.linking import Linked, link_file
from kg.scan.parsing import Examined, pack_part, parse_content, unpack
from kg.scan.reader import Parsed
from kg.scan.unscanned import Unscanned

_WORTH_PARING = 30_000  # bytes
# In these languages, what a file says has no bearing on which files and packages another imports.
_IMPORTED_BY_PATH = ("python", "javascript", "typescript", "vue", "svelte")
_BETWEEN_FILES = frozenset({"imports", "includes", "references", "depends_on", "owned_by"})


def may_redirect(path: str, predicates: Sequence[str]) -> bool:
    """Whether a change to a file's text can give other files new edges of these verbs."""
    is_manifest = path.rpartition("/")[2] == "setup.py"
    is_by_path = registry.reader_for(path) in _IMPORTED_BY_PATH and not is_manifest
    return not (is_by_path and _BETWEEN_FILES.issuperset(predicates))


def proposed_file(path: str, content: bytes | None, settings: Mapping[str, Any]) -> Examined | None:
    if content is None:
        return None
    file = Examined(path, "", "")
    return parse_content(file, content, settings) if len(content) <= limits.SOURCE_BYTES else file


def pared_file(
    path: str, old: bytes, new: bytes, cache: ScanCache, settings: Mapping[str, Any]
) -> Examined | None:
    """What an edit of a large, scanned file touches, under the file's whole outline.

    It shows each fact that the edit adds, and few others. None where only the whole text can tell:
    the reader cannot pare, or the edit changes what the rest of the file may rely on.
    """
    if len(old) < _WORTH_PARING or len(new) > limits.SOURCE_BYTES:
        return None
    sound = "SELECT 1 FROM file WHERE path = ? AND hash = ? AND reader != '' AND problem = '' AND NOT dirty"
    if not cache.row(sound, path, names.text_hash(old)):
        return None
    reader, stored = cache.parsed(path)
    if not (pare := getattr(registry.load(reader), "pared", None)):
        return None
    try:
        texts = pare(text.decode(old), text.decode(new), stored.symbols)
    except text.Unreadable:
        return None
    before, after = (parse_content(Examined(path, "", ""), part.encode(), settings) for part in texts)
    if before.problem or after.problem or not (before.packed and after.packed):
        return None
    if before.packed.outline != after.packed.outline:
        return None
    return after._replace(packed=after.packed._replace(outline=pack_part(stored.outline)))


class Preview:
    """The last scan, under what has changed on disk since, under `proposed`. It is a project's tree."""

    def __init__(self, cache: ScanCache, disk: Unscanned, proposed: Mapping[str, Examined | None]) -> None:
        self._cache, self._disk, self._proposed = cache, disk, proposed
        self._parses: dict[str, Parsed] = {}
        self._links: dict[str, Linked] = {}
        self._project = project.Project(self)
        self._questions: set[int] = set()
        self._questioned: set[str] = set()

    def _differing(self) -> dict[str, Examined | None]:
        return {**self._disk.changed, **self._proposed}

    def _differs(self, path: str) -> bool:
        if path not in self._proposed:
            self._disk.look_at(path)
        return path in self._proposed or path in self._disk.changed

    def _parsed(self, path: str) -> tuple[str, Parsed]:
        if not self._differs(path):
            return self._cache.parsed(path)
        file = self._differing()[path]
        if path not in self._parses:
            self._parses[path] = unpack(file.packed) if file else Parsed()
        return file.reader if file else "", self._parses[path]

    def link(self, path: str) -> Linked:
        if path not in self._links:
            self._disk.look_in(path.rpartition("/")[0])  # most languages see their neighbours unasked
            self._links[path] = link_file(path, *self._parsed(path), self._project)
        return self._links[path]

    def is_as_stored(self, path: str) -> bool:
        """Whether the store's sightings for a file still hold, as far as files coming and going can tell."""
        if self._differs(path) or path in self._disk.unlinked:
            return False
        for other, file in self._differing().items():
            if other not in self._questioned:
                self._questioned.add(other)
                if (file is None) == self._cache.has_file(other):
                    self._questions |= self._questions_on_coming(other)
                    self._questions |= project.questions_on_content(
                        other, self._cache.parsed(other)[1], self._parsed(other)[1]
                    )
        if not self._questions:
            return True
        asked = self._cache.value("SELECT questions FROM link WHERE path = ?", path)
        return not self._cache.asks_any(asked or b"", self._questions)

    def askers_about(self, paths: Sequence[str], before: Preview) -> list[str]:
        """The other files whose link may not be as in `before`, the likeliest first."""
        pointed: set[int] = set()
        broad: set[int] = set()
        for path in paths:
            pointed |= project.questions_on_content(path, before._parsed(path)[1], self._parsed(path)[1])
            if before.has_file(path) != self.has_file(path):
                pointed.add(project.question_on_file(path))
                broad |= self._questions_on_coming(path)
        if broad:  # a link may have stopped short of this file, at another that was then missing too
            for path, file in list(self._disk.changed.items()):
                if (file is None) == self._cache.has_file(path):
                    broad |= self._questions_on_coming(path)
        if not (pointed or broad):
            return []
        askers = self._cache.askers(pointed | broad)
        unscanned = sorted({*self._disk.changed, *self._disk.unlinked})  # their look-ups are not known
        ranked = sorted(askers, key=lambda path: (not self._cache.asks_any(askers[path], pointed), path))
        return [path for path in dict.fromkeys([*unscanned, *ranked]) if path not in self._proposed]

    def _questions_on_coming(self, path: str) -> set[int]:
        """Or on going."""
        folders = (f for f in project.folders_above(path) if self._cache.has_folder(f) != self.has_folder(f))
        return project.questions_on_presence(path) | set(map(project.question_on_folder, folders))

    def files_under(self, root: str) -> list[str]:
        """The files that have a reader, in a folder or in all below it. `root` may be a file."""
        inside = "(path = ?1 OR (path > ?1 || '/' AND path < ?1 || '0'))" if root else "path > ?1"
        known = self._cache.column(f"SELECT path FROM file WHERE {inside} AND reader != ''", root)
        for folder in {root, root.rpartition("/")[0], *(path.rpartition("/")[0] for path in known)}:
            self._disk.look_in(folder)
        return list(self._merged(known, lambda path: not root or path == root or path.startswith(f"{root}/")))

    def _merged(self, paths: Sequence[str], belongs: Callable[[str], bool]) -> Sequence[str]:
        differing = self._differing()
        own = [path for path, file in differing.items() if file is not None and belongs(path)]
        return sorted([*own, *(path for path in paths if path not in differing)])

    def root_package(self) -> str:
        return self._cache.root_package()

    def has_file(self, path: str) -> bool:
        self._disk.look_in(path.rpartition("/")[0])
        differing = self._differing()
        return differing[path] is not None if path in differing else self._cache.has_file(path)

    def has_folder(self, folder: str) -> bool:
        self._disk.look_in(folder)
        differing = sum(path.startswith(f"{folder}/") for path in self._differing())
        if not differing:
            return self._cache.has_folder(folder)
        known = self._cache.files_below(folder, differing + 1)
        return bool(self._merged(known, lambda path: path.startswith(f"{folder}/")))

    def files_in(self, folder: str) -> Sequence[str]:
        self._disk.look_in(folder)
        return self._merged(self._cache.files_in(folder), lambda path: path.rpartition("/")[0] == folder)

    def files_named(self, name: str) -> Sequence[str]:
        return self._merged(self._cache.files_named(name), lambda path: path.rpartition("/")[2] == name)

    def all_files(self) -> Sequence[str]:
        return self._merged(self._cache.all_files(), lambda path: True)

    def declaring(self, key: str) -> Sequence[str]:
        known = self._cache.declaring(key)
        for path in known:
            self._disk.look_at(path)
        return self._merged(known, lambda path: key in self._parsed(path)[1].declares)

    def outline(self, path: str) -> Mapping[str, Any]:
        return self._parsed(path)[1].outline if self._differs(path) else self._cache.outline(path)
