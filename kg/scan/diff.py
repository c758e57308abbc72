"""What differs between a commit and the working tree, down to the symbol."""

import os
import re
from typing import NamedTuple

from kg.checkout import text
from kg.checkout.git import BASELINE_FILE, CONFIG_FILE, git_text, run_git
from kg.checkout.ignoring import Ignoring
from kg.model import names
from kg.model.errors import Refused
from kg.model.instructions import is_host_setting
from kg.scan import registry
from kg.scan.marks import Settings
from kg.scan.overlay import content_on_disk
from kg.scan.parsing import parse_proposed, unpack
from kg.store.workspace import Workspace


class FileDiff(NamedTuple):
    path: str
    symbols: list[str]  # full names of those added, removed, or changed outside their members
    beyond_symbols: bool  # top-level code changed, the file came or went, or no reader takes it


def changed_since(workspace: Workspace, ref: str) -> list[FileDiff]:
    """Untracked files count. `A...` compares with the commit at which HEAD left A."""
    root, commit = workspace.root, _commit(workspace.root, ref)
    changed = run_git(root, "diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", commit, "--") or b""
    untracked = run_git(root, "ls-files", "-z", "--others", "--exclude-standard") or b""
    paths = sorted(set(os.fsdecode(changed + untracked).split("\0")[:-1]))
    settings = workspace.config.get("scan", {})
    new_files = set(os.fsdecode(untracked).split("\0"))
    diffs, ignoring = [], Ignoring(root)
    for path in paths:
        is_skipped = path in new_files and ignoring.skips(path.rpartition("/")[0])
        if names.is_storable(path) and not is_skipped and not _is_tooling(path, new_files):
            old = None if path in new_files else run_git(root, "cat-file", "blob", f"{commit}:{path}")
            diffs.append(_compare(path, old, _on_disk(workspace, path), settings))
    return [diff for diff in diffs if diff.symbols or diff.beyond_symbols]


def _is_tooling(path: str, untracked: set[str]) -> bool:
    """What installing kg leaves uncommitted would be part of every diff, and call for every test."""
    if path in (CONFIG_FILE, BASELINE_FILE):
        return path in untracked
    return is_host_setting(path) and not registry.is_language(registry.reader_for(path))


def _commit(root: str, ref: str) -> str:
    base = re.sub(r"\.{2,3}(?:HEAD)?$", "", ref)
    commit = git_text(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{base}^{{commit}}")
    if commit and ref.startswith(f"{base}..."):
        commit = git_text(root, "merge-base", commit, "HEAD")
    if not commit:
        raise Refused("bad_ref", f"git knows no commit {ref!r} here. Give one such as HEAD, main or main...")
    return commit


def _on_disk(workspace: Workspace, path: str) -> bytes | None:
    return None if os.path.islink(workspace.path_of(path)) else content_on_disk(workspace, path)


def _compare(path: str, old: bytes | None, new: bytes | None, settings: Settings) -> FileDiff:
    before, after = (_own_lines(path, content, settings) for content in (old, new))
    differing = {name for name in {*before, *after} if before.get(name) != after.get(name)}
    symbols = sorted(names.symbol(path, name).name for name in differing if name)
    return FileDiff(path, symbols, "" in differing or not before or not after)


def _own_lines(path: str, content: bytes | None, settings: Settings) -> dict[str, list[str]]:
    """Each symbol's lines without its members', and under "" the file's. Empty if it cannot be parsed."""
    if content is None:
        return {}
    examined = parse_proposed(path, content, settings)
    if not examined.reader or examined.problem:
        return {}
    lines = text.decode(content).split("\n")
    # An initialiser is code of its file, class or function.
    symbols = [symbol for symbol in unpack(examined.packed).symbols if symbol.form not in names.VALUE_FORMS]
    owners = [""] * len(lines)
    for symbol in sorted(symbols, key=lambda symbol: symbol.line - symbol.end_line):  # inner ones last
        span = range(symbol.line - 1, min(symbol.end_line, len(lines)))
        owners[span.start : span.stop] = [symbol.name] * len(span)
    # Lines miss decorators and code that shares a line; a function's hash does not.
    own = {"": [], **{s.name: [s.text_hash] if s.form in ("function", "method") else [] for s in symbols}}
    for owner, line in zip(owners, lines, strict=True):
        if line.strip():
            own[owner].append(line)
    return own
