"""Finding the repository, and asking git about it."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress

STORE_FOLDER = ".world-model"
SHARED_FOLDER = "kg-shared"
CONFIG_FILE = "kg.toml"
BASELINE_FILE = "kg-baseline.json"

_POINTER = b"gitdir:"  # how the `.git` file of a worktree or a submodule starts


def run_git(root: str, *arguments: str, given: bytes = b"") -> bytes | None:
    """Git's output, or None if git is missing or fails. It runs no program that the repository names."""
    command = ["git", "-c", "core.fsmonitor=false", "--no-optional-locks", *arguments]
    try:
        done = subprocess.run(command, cwd=root, input=given, capture_output=True, check=False)
    except (OSError, ValueError):
        return None
    return done.stdout if done.returncode == 0 else None


def is_checkout(root: str) -> bool:
    """Whether its `.git` is a repository or points to one. Sandboxes leave empty ones behind."""
    path = os.path.join(root, ".git")
    if not os.path.isfile(path):
        return os.path.lexists(os.path.join(path, "HEAD"))
    try:
        with open(path, "rb") as stream:
            return stream.read(len(_POINTER)) == _POINTER
    except OSError:
        return False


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
    return next(filter(is_checkout, folders), None) or next(filter(_has_kg_files, folders), start)


def is_refused(root: str) -> bool:
    """Whether git is missing, or will not open this checkout."""
    return is_checkout(root) and run_git(root, "rev-parse", "--git-dir") is None


def is_home(root: str) -> bool:
    return root == os.path.realpath(os.path.expanduser("~"))


def _has_kg_files(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in (STORE_FOLDER, CONFIG_FILE))


def _own_and_common_folder(root: str) -> list[str]:
    """Where git keeps this checkout's index and HEAD, and where it keeps what worktrees share."""
    found = run_git(root, "rev-parse", "--git-dir", "--git-common-dir") if is_checkout(root) else None
    return [os.path.realpath(os.path.join(root, line)) for line in os.fsdecode(found or b"").splitlines()]


def common_folder(root: str) -> str:
    """Where git keeps what worktrees share, or "" outside git. Every hook asks, so git is not run."""
    folder = os.path.join(root, ".git")
    if not is_checkout(root):
        return ""
    if os.path.isfile(folder):
        folder = os.path.join(root, _first_line(folder).removeprefix(_POINTER.decode()).strip())
    folder = os.path.realpath(os.path.join(folder, _first_line(os.path.join(folder, "commondir"))))
    return folder if os.path.lexists(os.path.join(folder, "HEAD")) else ""


def _first_line(path: str) -> str:
    with suppress(OSError), open(path, "rb") as stream:
        return os.fsdecode(stream.readline()).strip()
    return ""


def git_user(root: str) -> str:
    """The name that a commit made here would bear, or ""."""
    name = os.environ.get("GIT_AUTHOR_NAME") or git_text(root, "config", "user.name")
    return name.encode("utf-8", "replace").decode()


def moved_to(root: str, path: str) -> str:
    """Where HEAD's history has moved a file, if that file is still there; else ""."""
    visited = set()
    while not os.path.isfile(os.path.join(root, path)):
        commit = git_text(
            root,
            "--literal-pathspecs",
            "log",
            "-1",
            "--no-renames",
            "--diff-filter=D",
            "--format=%H",
            "--",
            path,
        )
        listed = commit and git_text(
            root, "diff-tree", "-r", "-M", "-z", "--diff-filter=R", "--name-status", "--no-commit-id", commit
        )
        parts = listed.split("\0")
        visited.add(path)
        path = dict(zip(parts[1::3], parts[2::3], strict=False)).get(path, "")
        if not path or path in visited:
            return ""
    return path


def git_folders(root: str) -> Iterator[str]:
    """The folders whose files decide what HEAD is, and what git tracks and ignores."""
    for folder in _own_and_common_folder(root):
        yield folder
        for part in ("info", "reftable", os.path.join("refs", "heads")):
            yield from (inner for inner, _, _ in os.walk(os.path.join(folder, part)))


def global_ignore_file(root: str) -> str:
    default = os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git/ignore")
    return os.path.join(root, git_text(root, "config", "--path", "core.excludesFile") or default)


def worktrees(root: str) -> list[str]:
    """The real path of each checkout of this repository, the main one first."""
    listed = os.fsdecode(run_git(root, "worktree", "list", "--porcelain") or b"").splitlines()
    return [os.path.realpath(line.partition(" ")[2]) for line in listed if line.startswith("worktree ")]


def main_checkout(root: str) -> str:
    """The top of the checkout of which `root` is a linked worktree; "" if it is none."""
    if not os.path.isfile(os.path.join(root, ".git")):
        return ""
    tops = worktrees(root)
    # Git lists it, which a `.git` file that came in an archive cannot arrange.
    return tops[0] if os.path.realpath(root) in tops[1:] and is_checkout(tops[0]) else ""


def has_committed_store(root: str) -> bool:
    """Whether git tracks anything in the store's folder but its `.gitignore`."""
    tracked = run_git(root, "ls-files", "-z", "--", f":(icase){STORE_FOLDER}") if is_checkout(root) else None
    return bool(set(os.fsdecode(tracked or b"").split("\0")) - {"", f"{STORE_FOLDER}/.gitignore"})


def committed_bytes(root: str, name: str) -> bytes:
    """A file as HEAD has it; empty if it has none."""
    return (run_git(root, "cat-file", "blob", f"HEAD:{name}") if is_checkout(root) else None) or b""


def relative_to(root: str, path: str) -> str | None:
    """An absolute path as a name in the tree ("" for the root), or None if it lies outside."""
    inside = os.path.join(root, "")
    for spelling in (os.path.normpath(path), os.path.realpath(path)):
        if spelling == root or spelling.startswith(inside):
            return spelling[len(inside) :].replace(os.sep, "/")
    return None


def links_out_of(root: str, path: str) -> bool:
    return os.path.islink(path) and relative_to(root, os.path.realpath(path)) is None
