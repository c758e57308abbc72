"""Which files a scan looks at: those that git lists, tracked or not, and the same without git."""

import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from kg.checkout.git import STORE_FOLDER, relative_to, run_git
from kg.model.names import is_storable
from kg.scan.project import folders_above

# Build products that steer resolution, and so are read even when git ignores them.
ALSO_IGNORED = ("compile_commands.json", "build/compile_commands.json")
_CACHES = frozenset({".git", ".hg", ".svn", STORE_FOLDER, "__pycache__"})
LINK = "link"
_LONGEST_LISTING = 10 * 10**9  # in nanoseconds


class Listing(NamedTuple):
    stamps: dict[str, str]  # by path
    skipped: dict[str, str]  # the reason, by path


def list_files(root: str, store_folder: str, expected: Callable[[], Iterable[str]] = tuple) -> Listing:
    """`expected` gives the paths that were there last time. They are looked at while git walks the tree."""
    skipped: dict[str, str] = {}
    store = relative_to(root, store_folder)
    early: dict[str, str] = {}
    now = time.time_ns()

    def look_ahead() -> None:
        early.update({path: found for path in expected() if (found := stamp(f"{root}/{path}", now))})

    paths = _from_git(root, skipped, look_ahead)
    listed = {*(_walk(root, skipped) if paths is None else paths), *ALSO_IGNORED}
    stamps = {path: found for path, found in early.items() if path in listed}
    now = time.time_ns()
    for path in listed - stamps.keys():
        if store and path.startswith(f"{store}/"):
            continue
        if not is_storable(path):
            skipped[ascii(path)[1:-1]] = "its name is not UTF-8"
        elif "::" in path:
            skipped[path] = "its name holds `::`, which marks a symbol"
        elif (found := stamp(f"{root}/{path}", now)) is not None:
            stamps[path] = found
        elif os.path.exists(f"{root}/{path}/.git"):
            skipped[path] = "another git repository; run kg inside it"
    return Listing(stamps, skipped)


def clock_tick(changed: int) -> int:
    """In nanoseconds. A second write within one tick of the file system's clock leaves the same times."""
    return 50_000_000 if changed % 1_000_000_000 else 2_000_000_000


def stamp(path: str, now: int) -> str | None:
    """What tells that a file is untouched, or "" if it is too fresh to tell. None if it is no file."""
    try:
        status = os.lstat(path)
    except PermissionError:
        return ""
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return LINK if stat.S_ISLNK(status.st_mode) else None
    changed, modified = status.st_ctime_ns, status.st_mtime_ns
    tick = clock_tick(changed)
    # `now` was read before the file was looked at, so a change since then lies ahead of it.
    if -_LONGEST_LISTING < now - changed < tick or abs(now - modified) < tick:
        return ""
    return f"{status.st_size} {modified} {changed}"


def _from_git(root: str, skipped: dict[str, str], meanwhile: Callable[[], None]) -> list[str] | None:
    if not os.path.exists(os.path.join(root, ".git")):
        return None
    meanwhile()
    output = run_git(root, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
    if output is None:
        return None
    rows = os.fsdecode(output).split("\0")[:-1]
    tracked = [row[2:] for row in rows if row[0] != "?"]
    return [
        *tracked,
        *_without_installed(root, [row[2:].rstrip("/") for row in rows if row[0] == "?"], skipped),
    ]


def _without_installed(root: str, untracked: list[str], skipped: dict[str, str]) -> Iterator[str]:
    """Leave out caches and installed packages that nobody told git to ignore."""
    excluded: dict[str, bool] = {"": False}
    for path in untracked:
        folder = path.rpartition("/")[0]
        if folder not in excluded:
            for above in list(folders_above(path))[-2::-1]:
                if above not in excluded:
                    excluded[above] = excluded[above.rpartition("/")[0]] or _is_excluded(root, above, skipped)
        if not excluded[folder]:
            yield path


def _is_excluded(root: str, folder: str, skipped: dict[str, str]) -> bool:
    name = folder.rpartition("/")[2]
    if name == "node_modules" or os.path.exists(f"{root}/{folder}/pyvenv.cfg"):
        skipped[f"{folder}/"] = "installed packages, not tracked by git"
        return True
    return name in _CACHES


def _walk(root: str, skipped: dict[str, str]) -> Iterator[str]:
    pending: list[tuple[str, list[tuple[str, Any]]]] = [("", [])]
    while pending:
        prefix, ignores = pending.pop()
        try:
            entries = list(os.scandir(f"{root}/{prefix}"))
        except OSError as error:
            skipped[prefix or "./"] = f"cannot be read ({error.strerror})"
            continue
        if any(entry.name == ".gitignore" and entry.is_file(follow_symlinks=False) for entry in entries):
            ignores = [(prefix, _read_ignore(f"{root}/{prefix}.gitignore")), *ignores]
        for entry in entries:
            path = prefix + entry.name
            if not entry.is_dir(follow_symlinks=False):
                if not _is_ignored(path, ignores):
                    yield path
            elif not _is_ignored(f"{path}/", ignores) and not _is_excluded(root, path, skipped):
                pending.append((f"{path}/", ignores))


def _read_ignore(path: str) -> Any:
    from pathspec import GitIgnoreSpec

    from kg.checkout.text import Unreadable, read_text
    from kg.model.limits import SOURCE_BYTES

    def is_pattern(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line])
        except ValueError:
            return False  # git passes over such a line too
        return True

    try:
        return GitIgnoreSpec.from_lines(filter(is_pattern, read_text(path, SOURCE_BYTES).splitlines()))
    except Unreadable:
        return GitIgnoreSpec.from_lines([])


def _is_ignored(path: str, ignores: Iterable[tuple[str, Any]]) -> bool:
    """The nearest `.gitignore` that speaks of the path decides."""
    verdicts = (spec.check_file(path[len(prefix) :]).include for prefix, spec in ignores)
    return next((verdict for verdict in verdicts if verdict is not None), False)
