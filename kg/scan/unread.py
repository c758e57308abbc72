"""The code that a scan did not read in full, and whether an answer could depend on it."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from kg.checkout.git import is_checkout, relative_to, run_git
from kg.checkout.ignoring import INSTALLED, Ignoring
from kg.checkout.text import Unreadable, read_bytes
from kg.model import limits, names
from kg.model.words import one_line
from kg.scan import registry
from kg.scan.build import read_cache
from kg.scan.marks import is_listed
from kg.scan.report import Skipped
from kg.store.workspace import Workspace

IGNORED = "git ignores it"
_MOST_NAMED = 3
# An ignored folder of these names, or a hidden one, holds copies of the code or what was made from it.
_OUTPUT_FOLDERS = frozenset(
    {"build", "_build", "dist", "out", "target", "coverage", "htmlcov", "site-packages"}
)
# Code in one of these can hold a value whose class another defines.
_FAMILIES = (
    {"javascript", "typescript", "vue", "svelte", "astro"},
    {"java", "kotlin", "scala"},
    {"c", "cpp"},
)
_NAMED_BY_FOLDER = ("__init__", "index", "mod")


def unread_files(workspace: Workspace) -> list[Skipped]:
    """Those skipped, read in part, or ignored by git. What `[scan] exclude` leaves out is not missed."""
    settings = workspace.config.get("scan", {})
    found = read_cache(workspace, lambda cache: cache.problems() + cache.unlisted()) + _ignored_code(
        workspace
    )
    return sorted(
        item
        for item in found
        if item.reason != INSTALLED
        and not is_listed(item.path, settings, "exclude")
        and not _is_link_within(workspace, item.path)
    )


def _is_link_within(workspace: Workspace, path: str) -> bool:
    """Its target is scanned under its own name."""
    full = workspace.path_of(path)
    return os.path.islink(full) and relative_to(workspace.root, os.path.realpath(full)) is not None


class _IgnoredPaths:
    """Git's list of what it ignores, which a watcher keeps until anything changes. A scan comes first."""

    def __init__(self) -> None:
        self.known: tuple[int, list[str]] = (0, [])

    def of(self, workspace: Workspace) -> list[str]:
        since, paths = self.known
        moment, changed = workspace.watcher.changes_known_since(since) if workspace.watcher else (0, None)
        if changed is None or changed:
            wanted = ("--others", "--ignored", "--exclude-standard", "--directory")
            paths = os.fsdecode(run_git(workspace.root, "ls-files", "-z", *wanted) or b"").split("\0")[:-1]
        self.known = (moment, paths)
        return paths


def _ignored_code(workspace: Workspace) -> list[Skipped]:
    if not is_checkout(workspace.root):
        return []
    listed = (workspace.watcher.kept(_IgnoredPaths) if workspace.watcher else _IgnoredPaths()).of(workspace)
    paths = islice(_files_below(workspace.root, listed), limits.IGNORED_FILES)
    return [Skipped(path, IGNORED, False) for path in sorted(set(paths)) if registry.is_code(path)]


def _files_below(root: str, listed: Iterable[str]) -> Iterator[str]:
    """Shallowest first, so that a large folder cannot crowd out the rest."""
    ignoring, level = Ignoring(root), [path.rstrip("/") for path in listed]
    while level:
        inner: list[str] = []
        for path in filter(names.is_storable, level):
            full, name = f"{root}/{path}", path.rpartition("/")[2]
            if (
                os.path.islink(full)
                or name.startswith(".")
                or not _OUTPUT_FOLDERS.isdisjoint(path.split("/"))
            ):
                continue
            if not os.path.isdir(full):
                yield path
            elif not (ignoring.skips(path) or is_checkout(full)) and os.access(full, os.R_OK):
                inner += (f"{path}/{name}" for name in os.listdir(full))
        level = inner


def word_for(name: str) -> str:
    """The word that code must hold to use an entity: its own last name, or its class's for a constructor."""
    if "::" in name:
        used = name.rpartition(".")[0] if names.is_constructor(name) else name
        return names.last_part(names.Ref(names.SYMBOL, used))
    if "/" not in name and not registry.reader_for(name):
        return name.rpartition(".")[2]
    folder, _, last = name.rstrip("/").rpartition("/")
    stem = last.partition(".")[0] or last
    return folder.rpartition("/")[2] or stem if stem in _NAMED_BY_FOLDER else stem


def words_in(workspace: Workspace, path: str, words: Collection[str]) -> set[str]:
    """Which of the words a file holds. All of them, if it cannot be searched."""
    full = workspace.path_of(path)
    if os.path.realpath(full) != full or not os.path.isfile(full):
        return set(words)
    try:
        content = read_bytes(full, limits.SEARCHED_BYTES).replace(b"\0", b"")  # so that UTF-16 matches too
    except Unreadable:
        return set(words)
    present = (word for word in words if word.encode() in content)
    return {word for word in present if re.search(rb"(?<!\w)%b(?!\w)" % re.escape(word.encode()), content)}


def unread_for(workspace: Workspace, asked: Collection[str], *, is_typed: bool = True) -> list[Skipped]:
    """The files that could change an answer about some entities, and that were not read in full.

    Of a file whose name was typed, it is also worth saying that it is no code.
    """
    found = (*not_scanned(workspace, asked if is_typed else ()), *unread_using(workspace, asked))
    return list({item.path: item for item in found}.values())


def unread_using(workspace: Workspace, used: Iterable[str]) -> list[Skipped]:
    """The unread code that could use one of these entities, and each such file that is asked about."""
    used = set(used)
    words_by_home: dict[str, set[str]] = {}  # any language may name a file or a package
    for name in used:
        words_by_home.setdefault(names.file_of(name) if "::" in name else "", set()).add(word_for(name))

    def holds_a_name(path: str) -> bool:
        homes = (home for home in words_by_home if may_share_values(path, home))
        words = {word for home in homes for word in words_by_home[home]}
        return bool(words and words_in(workspace, path, words))

    unread = unread_files(workspace)
    return [item for item in unread if item.path in used or (_may_be_code(item) and holds_a_name(item.path))]


def may_share_values(path: str, other: str) -> bool:
    """Whether the code of two files, by their languages, can use each other's symbols."""
    if not (os.path.splitext(path)[1] and os.path.splitext(other)[1]):  # a script, of any language
        return True
    readers = {registry.reader_for(name).replace("notebook", "python") for name in (path, other)}
    return len(readers) == 1 or any(readers <= family for family in _FAMILIES)


def _may_be_code(item: Skipped) -> bool:
    """A script, a link to a folder and a folder that cannot be read have no suffix."""
    return registry.is_code(item.path) or "." not in item.path.rstrip("/").rpartition("/")[2]


def not_scanned(workspace: Workspace, asked: Iterable[str]) -> list[Skipped]:
    """The files among some names that are on disk and that no reader took, each with the reason."""
    paths = [name for name in asked if "::" not in name and os.path.isfile(workspace.path_of(name))]
    if not paths:
        return []
    sources, problems = read_cache(workspace, lambda cache: (cache.sources(paths), cache.problems()))
    reasons = {item.path: item.reason for item in problems}

    def reason_for(path: str) -> str:
        if is_listed(path, workspace.config.get("scan", {}), "exclude"):
            return "`[scan] exclude` leaves it out"
        if path in sources:
            return "kg has no reader for its type"
        return "it is ignored, or lies among installed packages or in a worktree"

    unread = (path for path in paths if path not in sources or not sources[path].reader)
    return [Skipped(path, reasons.get(path) or reason_for(path), False) for path in unread]


def unread_lines(unread: Collection[Skipped]) -> Iterator[str]:
    """What an answer says of the files that could change it."""
    for item in islice(unread, _MOST_NAMED):
        how = "was read only in part" if item.partial else "was not scanned"
        yield one_line(f"! {item.path} {how} ({item.reason}), so this answer may lack something.")
    if len(unread) > _MOST_NAMED:
        yield f"! So were {len(unread) - _MOST_NAMED:,} more; --json lists them."
