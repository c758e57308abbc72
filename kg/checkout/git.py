"""Asking git, and finding the repository without it."""

import os
from collections.abc import Callable

STORE_FOLDER = ".world-model"
CONFIG_FILE = "kg.toml"
BASELINE_FILE = "kg-baseline.json"
_MOST_INDEX_BYTES = 8_000_000


def run_git(root: str, *arguments: str, meanwhile: Callable[[], object] = lambda: None) -> bytes | None:
    """Git's output, or None if git is missing or fails. It runs no program that the repository names."""
    import subprocess

    command = ["git", "-c", "core.fsmonitor=false", "--no-optional-locks", *arguments]
    try:
        process = subprocess.Popen(
            command, cwd=root, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
    except (OSError, ValueError):
        return None
    with process:
        try:
            meanwhile()
            output, _ = process.communicate()
        except BaseException:
            process.kill()
            raise
    return output if process.returncode == 0 else None


def git_text(root: str, *arguments: str) -> str:
    return (run_git(root, *arguments) or b"").decode("utf-8", "replace").strip()


def head_commit(root: str) -> str:
    return git_text(root, "rev-parse", "--verify", "--quiet", "HEAD")


def find_root(start: str) -> str:
    """The top of the git checkout; without one, the nearest folder with a store or a `kg.toml`."""
    start = os.path.realpath(start)
    folders = [start]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    for signs in ((".git",), (STORE_FOLDER, CONFIG_FILE)):
        for folder in folders:
            if any(os.path.exists(os.path.join(folder, sign)) for sign in signs):
                return folder
    return start


def main_checkout(root: str) -> str:
    """The top of the checkout of which `root` is a linked worktree; "" if it is none."""
    pointer = os.path.join(root, ".git")
    if not os.path.isfile(pointer):
        return ""
    try:
        own = os.path.join(root, _first_line(pointer).removeprefix("gitdir: "))
        common = os.path.realpath(os.path.join(own, _first_line(os.path.join(own, "commondir"))))
        # Git points back, which a `.git` file that came in an archive cannot arrange.
        is_linked = os.path.samefile(os.path.join(own, _first_line(os.path.join(own, "gitdir"))), pointer)
    except (OSError, ValueError):
        return ""
    return os.path.dirname(common) if is_linked and os.path.basename(common) == ".git" else ""


def has_committed_store(root: str) -> bool:
    """Whether git tracks anything in the store's folder but its `.gitignore`."""
    if not os.path.exists(os.path.join(root, STORE_FOLDER)) or not _index_may_name_store(root):
        return False
    tracked = run_git(root, "ls-files", "-z", "--", f":(icase){STORE_FOLDER}") or b""
    return bool(set(os.fsdecode(tracked).split("\0")) - {"", f"{STORE_FOLDER}/.gitignore"})


def _index_may_name_store(root: str) -> bool:
    """A look at git's index spares nearly every hook the cost of running git."""
    folder = os.path.join(root, ".git")
    try:
        if os.path.isfile(folder):
            folder = os.path.join(root, _first_line(folder).removeprefix("gitdir: "))
        with open(os.path.join(folder, "index"), "rb") as stream:
            index = stream.read(_MOST_INDEX_BYTES)
        is_split = any(name.startswith("sharedindex.") for name in os.listdir(folder))
    except (OSError, ValueError):
        return False
    # Only versions 2 and 3 spell each path out.
    is_whole = index[4:8] in (b"\0\0\0\2", b"\0\0\0\3") and len(index) < _MOST_INDEX_BYTES and not is_split
    return not is_whole or STORE_FOLDER.encode() in index.lower()


def _first_line(path: str) -> str:
    with open(path, "rb") as stream:
        return os.fsdecode(stream.readline(8192).rstrip(b"\r\n"))


def relative_to(root: str, path: str) -> str | None:
    """An absolute path as a name in the tree ("" for the root), or None if it lies outside."""
    inside = os.path.join(root, "")
    for form in (os.path.normpath(path), os.path.realpath(path)):
        if form == root or form.startswith(inside):
            return form[len(inside) :].replace(os.sep, "/")
    return None


def links_out_of(root: str, path: str) -> bool:
    return os.path.islink(path) and relative_to(root, os.path.realpath(path)) is None
