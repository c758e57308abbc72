"""Which files a scan looks at: those that git lists, tracked or not, and the same without git."""

import os
import stat
import time
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from kg.checkout.git import SHARED_FOLDER, is_checkout, relative_to, run_git
from kg.checkout.ignoring import Ignoring, folders_above
from kg.model.names import is_storable

# Build products that steer resolution, and so are read even when git ignores them.
ALSO_IGNORED = ("compile_commands.json", "build/compile_commands.json")
LINK = "link"
_LONGEST_LISTING = 10 * 10**9  # in nanoseconds


class Listing(NamedTuple):
    stamps: dict[str, str]  # by path
    skipped: dict[str, str]  # the reason, by path
    nested: set[str]  # the folders of submodules and other repositories


def list_files(root: str, store_folder: str, within: Collection[str] = ()) -> Listing:
    """The whole tree, or only what is at or below the paths `within`."""
    ignoring, store = Ignoring(root), relative_to(root, store_folder)
    stamps, skipped = {}, ignoring.reasons
    paths = _from_git(root, ignoring, within) if is_checkout(root) else None
    listed = {*(_walk(root, ignoring, within) if paths is None else paths), *ALSO_IGNORED}
    now = time.time_ns()
    found = {path: stamp(f"{root}/{path}", now) for path in listed}
    nested: set[str] = set()
    if paths is not None:  # git names another repository as a whole, and says nothing of a path inside it
        folders = {path for path in listed if found[path] is None}.union(*map(folders_above, within))
        nested = _repositories_among(root, ignoring, folders - {""})
        found |= {path: stamp(f"{root}/{path}", now) for path in _inside(root, ignoring, nested, within)}
    for path, stamped in found.items():
        if (store and path.startswith(f"{store}/")) or path.startswith(f"{SHARED_FOLDER}/"):
            continue
        if not is_storable(path):
            skipped[ascii(path)[1:-1]] = "its name is not UTF-8"
        elif "::" in path:
            skipped[path] = "its name holds `::`, which marks a symbol"
        elif stamped is not None:
            stamps[path] = stamped
    return Listing(stamps, skipped, nested)


def _repositories_among(root: str, ignoring: Ignoring, folders: Iterable[str]) -> set[str]:
    return {name for name in folders if is_checkout(f"{root}/{name}") and not ignoring.skips(name)}


def _inside(root: str, ignoring: Ignoring, nested: set[str], within: Collection[str]) -> set[str]:
    """The files of nested repositories. Their own git is not run: its settings are not to be trusted."""
    wanted = [path for path in within if is_within(path, nested)]
    wanted += [folder for folder in nested if not within or is_within(folder, within)]
    paths = set(_walk(root, ignoring, wanted)) if wanted else set()
    return {path for path in paths - ignoring.ignored(paths) if not path.endswith("/.git")}


def is_within(path: str, roots: Collection[str]) -> bool:
    return path in roots or any(folder in roots for folder in folders_above(path))


def left_out(root: str, paths: Iterable[str]) -> set[str]:
    """Those of these untracked files that no scan would read, if they were there."""
    ignoring, paths = Ignoring(root), set(paths) - set(ALSO_IGNORED)
    return ignoring.ignored(paths) | {path for path in paths if ignoring.skips(path.rpartition("/")[0])}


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
    # A second write within one tick of the file system's clock leaves the same times.
    tick = 50_000_000 if changed % 1_000_000_000 else 2_000_000_000
    # `now` was read before the file was looked at, so a change since then lies ahead of it.
    if -_LONGEST_LISTING < now - changed < tick or abs(now - modified) < tick:
        return ""
    return f"{status.st_size} {modified} {changed}"


def _from_git(root: str, ignoring: Ignoring, within: Collection[str]) -> list[str] | None:
    wanted = ("--cached", "--others", "--exclude-standard", "--", *within)
    if (output := run_git(root, "--literal-pathspecs", "ls-files", "-z", "-t", *wanted)) is None:
        return None
    rows = os.fsdecode(output).split("\0")[:-1]
    untracked = (row[2:].rstrip("/") for row in rows if row[0] == "?")
    tracked = [row[2:] for row in rows if row[0] != "?"]
    return tracked + [path for path in untracked if not ignoring.skips(path.rpartition("/")[0])]


def _walk(root: str, ignoring: Ignoring, within: Collection[str]) -> Iterator[str]:
    on_the_way = {folder for path in within for folder in folders_above(path)}
    pending = [""]
    while pending:
        prefix = pending.pop()
        try:
            entries = list(os.scandir(f"{root}/{prefix}"))
        except OSError as error:
            ignoring.reasons[prefix or "./"] = f"cannot be read ({error.strerror})"
            continue
        for entry in entries:
            path, is_folder = prefix + entry.name, entry.is_dir(follow_symlinks=False)
            is_wanted = not within or (is_folder and path in on_the_way) or is_within(path, within)
            if not is_wanted or ignoring.is_named(path, is_folder):
                continue
            if not is_folder:
                yield path
            elif not ignoring.skips(path):
                pending.append(f"{path}/")
