"""Which file an `#include` names."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kg.scan.languages.c import headers
from kg.scan.languages.scoped.platform import nearest, words_in
from kg.scan.project import Project, folders_above

_INCLUDE_FOLDERS = ("include", "inc", "includes", "src", "source", "lib", "library")
# Code outside these does not search them. In a collection, each folder is a project of its own.
_SAMPLES = words_in("example examples sample samples test tests")
_COLLECTIONS = words_in("3rdparty contrib deps extern external third-party third_party thirdparty vendor")
_SAMPLED_SOURCES = 200


class _Database(NamedTuple):
    """Include folders with their ranks, as paths in the repository."""

    by_source: dict[str, list[tuple[int, str]]]
    everywhere: list[tuple[int, str]]


def _root(project: Project, sources: Iterable[str]) -> str | None:
    """Where the repository lay when a database was made: the prefix that most of its sources have to lose."""
    votes: Counter[str] = Counter()
    for source in sorted(sources)[:_SAMPLED_SOURCES]:
        starts = (slash.end() for slash in re.finditer("/", source))
        votes.update(source[:start] for start in starts if project.has_file(source[start:]))
    return min(votes, key=lambda root: (-votes[root], len(root))) if votes else None


def _database(project: Project) -> _Database:
    by_source: dict[str, list[tuple[int, str]]] = {}
    everywhere: dict[tuple[int, str], None] = {}
    for path in project.declaring("compile-commands"):
        sources = project.entry(path, "sources")
        if (root := _root(project, sources)) is None:
            continue
        searches = [
            [(rank, folder[len(root) :]) for rank, folder in search if f"{folder}/".startswith(root)]
            for search in project.entry(path, "searches")
        ]
        everywhere.update(dict.fromkeys(folder for search in searches for folder in search))
        for source, index in sources.items():
            by_source.setdefault(source.removeprefix(root), searches[index])
    return _Database(by_source, list(everywhere))


def _existing(project: Project, folders: Iterable[str], name: str) -> list[str]:
    paths = (posixpath.normpath(posixpath.join(folder, name)) for folder in folders)
    return list(dict.fromkeys(filter(project.has_file, paths)))


def _only(paths: Sequence[str]) -> str:
    return paths[0] if len(paths) == 1 else ""


def _by_layout(project: Project, path: str, name: str, quoted: bool) -> str:
    """With no database: the folders above the file, their include folders, then the one file so named."""
    own_folder = posixpath.dirname(path)
    for folder in folders_above(path):
        folders = [folder, *(posixpath.join(folder, each) for each in _INCLUDE_FOLDERS)]
        # `adapters/glib.h` includes the library's <glib.h>, and so do the files beside it.
        if folder and folder == own_folder and "/" not in name and not _is_include_folder(folder):
            del folders[0]
        if found := [other for other in _existing(project, folders, name) if other != path]:
            return found[0]
    named = [p for p in project.files_named(posixpath.basename(name)) if p.endswith(f"/{name}") and p != path]
    public = [other for other in named if _is_include_folder(other.removesuffix(f"/{name}"), 3)]
    if "/" in name:
        return _likeliest(path, name, public or named)
    if name in headers.OFTEN_GENERATED:
        return ""
    return _likeliest(path, name, named if quoted else public)


def _likeliest(path: str, name: str, namesakes: Sequence[str]) -> str:
    """The one header of this name whose folder the file's compiler would be told to search, or ""."""
    near = nearest(path, [header for header in namesakes if not _is_apart(path, header)] or namesakes)
    folders = [header.removesuffix(name) for header in near]
    # `include/shop/till.h` is written with its folder, as is `util/win32/file.h` where `util/file.h` exists.
    folders = [folder for folder in folders if not _is_below_include_folder(folder)] or folders
    outermost = min(folders, key=len, default="")
    return outermost + name if folders and all(folder.startswith(outermost) for folder in folders) else ""


def _is_apart(path: str, header: str) -> bool:
    """Whether a header belongs to tests, examples or a bundled project that the file is no part of."""
    return any(
        not path.startswith(f"{folder}/")
        for folder in folders_above(header)
        if posixpath.basename(folder).lower() in _SAMPLES
        or posixpath.basename(posixpath.dirname(folder)).lower() in _COLLECTIONS
    )


def _is_below_include_folder(folder: str) -> bool:
    return any(_is_include_folder(above, 3) for above in folders_above(folder.rstrip("/")))


def _is_include_folder(folder: str, kinds: int = len(_INCLUDE_FOLDERS)) -> bool:
    return posixpath.basename(folder).lower() in _INCLUDE_FOLDERS[:kinds]


def resolve(project: Project, path: str, spelling: str) -> str:
    """The repository's file that an include names, or ""."""
    name, quoted = spelling[1:-1], spelling[0] == '"'
    if spelling[0] not in '"<' or name.startswith("/"):
        return ""
    if quoted and (found := _existing(project, [posixpath.dirname(path)], name)):
        return found[0]
    database = project.memo("compile commands", lambda: _database(project), _Database({}, []))
    search = database.by_source.get(path, database.everywhere)
    found = [p for p in _existing(project, (f for rank, f in search if rank or quoted), name) if p != path]
    if path in database.by_source:
        return next(iter(found), "")
    if headers.is_standard(name) and not quoted:
        return ""
    if found:  # a header has no command of its own, and is compiled with any of them
        return _only(nearest(path, found))
    found_by_layout = _by_layout(project, path, name, quoted)
    is_above = posixpath.dirname(found_by_layout) in folders_above(path)
    return found_by_layout if is_above or not headers.is_standard(name) else ""


def included(project: Project, path: str) -> Sequence[str]:
    """What each of a file's includes resolves to, in order."""

    def compute() -> list[str]:
        return [resolve(project, path, spelling) for spelling in project.entry(path, "includes") or ()]

    return project.memo(("includes", path), compute, [])
