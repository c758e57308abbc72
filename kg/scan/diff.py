"""What differs between a commit and the working tree, down to the symbol."""

import io
import os
import re
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from kg.checkout import text
from kg.checkout.git import (
    BASELINE_FILE,
    CONFIG_FILE,
    SHARED_FOLDER,
    git_text,
    is_checkout,
    is_refused,
    run_git,
)
from kg.checkout.ignoring import Ignoring
from kg.code_graph.edges import Edge, Verbs
from kg.code_graph.stored import StoredEdges
from kg.code_graph.verbs import SYMBOL_VERBS
from kg.model import names
from kg.model.errors import Refused
from kg.model.instructions import is_host_setting
from kg.model.vocabulary import FILE_VERBS
from kg.scan import registry
from kg.scan.build import with_snapshot
from kg.scan.marks import Settings
from kg.scan.overlay import Overlay, content_on_disk
from kg.scan.parsing import parse_proposed, unpack
from kg.scan.reader import Symbol
from kg.scan.snapshot import Snapshot
from kg.store.locks import LONG_WAIT
from kg.store.state import State
from kg.store.workspace import Workspace

_MAY_RUN_CODE = re.compile(r"[(`]|;\s*\w|\bnew\b")  # a call, a tagged template, or a second statement


class FileDiff(NamedTuple):
    path: str
    symbols: list[str]  # full names of those added, removed, or changed outside their members
    beyond_symbols: bool  # top-level code changed, the file came or went, or no reader takes it


class Difference(NamedTuple):
    old: dict[str, bytes | None]  # what the commit has at each path that differs; None for no file
    files: list[FileDiff]  # those of them that differ in more than blank lines


def changed_since(workspace: Workspace, ref: str) -> list[FileDiff]:
    return difference(workspace, commit_for(workspace.root, ref)).files


def difference(workspace: Workspace, commit: str) -> Difference:
    old = contents_at(workspace.root, commit, differing_paths(workspace.root, commit))
    settings = workspace.config.get("scan", {})
    diffs = (_compare(path, content, _on_disk(workspace, path), settings) for path, content in old.items())
    return Difference(old, [diff for diff in diffs if diff.symbols or diff.beyond_symbols])


def differing_paths(root: str, commit: str) -> list[str]:
    """Untracked files count."""
    changed = run_git(root, "diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", commit, "--") or b""
    untracked = run_git(root, "ls-files", "-z", "--others", "--exclude-standard") or b""
    new_files, ignoring = set(os.fsdecode(untracked).split("\0")), Ignoring(root)
    return [
        path
        for path in sorted(set(os.fsdecode(changed + untracked).split("\0")[:-1]))
        if names.is_storable(path)
        and not (path in new_files and ignoring.skips(path.rpartition("/")[0]))
        and not _is_tooling(path, new_files)
        and not path.startswith(f"{SHARED_FOLDER}/")
    ]


def contents_at(root: str, commit: str, paths: Iterable[str]) -> dict[str, bytes | None]:
    """In one call of git. None where the commit has no such file."""
    contents: dict[str, bytes | None] = dict.fromkeys(paths)
    asked = [path for path in contents if "\n" not in path and "\r" not in path]
    given = os.fsencode("".join(f"{commit}:{path}\n" for path in asked))
    answers = io.BytesIO((given and run_git(root, "cat-file", "--batch", given=given)) or b"")
    for path in asked:
        if header := re.fullmatch(rb"[0-9a-f]+ (\w+) (\d+)\n", answers.readline()):
            content = answers.read(int(header[2]) + 1)[:-1]
            contents[path] = content if header[1] == b"blob" else None
    for path in contents.keys() - set(asked):
        contents[path] = run_git(root, "cat-file", "blob", f"{commit}:{path}")
    return contents


class WithLostEdges(StoredEdges):
    """The store, and the edges that led to what a change removed. A store made since never saw those."""

    def __init__(self, state: State, removed: Container[str], lost: Mapping[str, list[Edge]]) -> None:
        super().__init__(state, removed=removed)
        self._lost = lost

    def entering(self, name: str, verbs: Verbs) -> list[Edge]:
        stored = super().entering(name, verbs)
        known = {edge.id for edge in stored}
        return stored + [e for e in self._lost.get(name, ()) if e.predicate in verbs and e.id not in known]


def lost_edges(workspace: Workspace, found: Difference) -> dict[str, list[Edge]]:
    """By each file, Go package or symbol that is gone, the edges that led to it."""
    changed = [name for diff in found.files for name in (diff.path, *diff.symbols)]
    present = workspace.store.text_hashes(changed)
    gone = {name for name in changed if not present.get(name) and registry.reader_for(names.file_of(name))}
    gone |= {names.module(name.rpartition("/")[0]).name for name in gone if name.endswith(".go")}

    def edges(snapshot: Snapshot) -> dict[str, list[Edge]]:
        before, verbs = Overlay(snapshot, found.old), (*FILE_VERBS, *SYMBOL_VERBS)
        lost: dict[str, list[Edge]] = {}
        for path in before.outdated(verbs):
            for edge in before.edges_in(path, verbs) if workspace.store.text_hashes([path]) else ():
                if edge.object in gone and edge.subject not in gone:
                    lost.setdefault(edge.object, []).append(edge)
        return lost

    return with_snapshot(workspace, workspace.config.get("scan", {}), edges, LONG_WAIT) if gone else {}


def _is_tooling(path: str, untracked: set[str]) -> bool:
    """What installing kg leaves uncommitted would be part of every diff, and call for every test."""
    if path in (CONFIG_FILE, BASELINE_FILE):
        return path in untracked
    return is_host_setting(path) and not registry.is_code(path)


def commit_for(root: str, ref: str) -> str:
    """`A...` is the commit at which HEAD left A."""
    base = re.sub(r"\.{2,3}(?:HEAD)?$", "", ref)
    commit = git_text(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{base}^{{commit}}")
    if commit and ref.startswith(f"{base}..."):
        commit = git_text(root, "merge-base", commit, "HEAD")
    if not commit:
        if not is_checkout(root):
            raise Refused("bad_ref", f"{root} has no commit to compare with. Run kg in a git repository.")
        if is_refused(root):
            raise Refused("bad_ref", "git is missing or refuses this repository. `git log` says why.")
        is_shallow = git_text(root, "rev-parse", "--is-shallow-repository") == "true"
        way_out = (
            "This clone is shallow: fetch more." if is_shallow else "Give one such as HEAD, main or main..."
        )
        raise Refused("bad_ref", f"git knows no commit {ref!r} here. {way_out}")
    return commit


def _on_disk(workspace: Workspace, path: str) -> bytes | None:
    return None if os.path.islink(workspace.path_of(path)) else content_on_disk(workspace, path)


class _Texts(NamedTuple):
    """A file's text, shared out by qualified name. Both are empty if it cannot be parsed."""

    code: dict[str, list[str]]  # each symbol's lines without its members', and under "" the file's
    values: dict[str, list[str]]  # of variables and fields


def _compare(path: str, old: bytes | None, new: bytes | None, settings: Settings) -> FileDiff:
    before, after = (_texts(path, content, settings) for content in (old, new))
    differing = _differing(before.code, after.code)
    beyond_symbols = "" in differing or not before.code or not after.code
    if not beyond_symbols:  # else the file stands for its values
        differing |= _differing(before.values, after.values)
    return FileDiff(path, sorted(names.symbol(path, name).name for name in differing if name), beyond_symbols)


def _differing(before: Mapping[str, list[str]], after: Mapping[str, list[str]]) -> set[str]:
    return {name for name in {*before, *after} if before.get(name) != after.get(name)}


def _texts(path: str, content: bytes | None, settings: Settings) -> _Texts:
    if content is None:
        return _Texts({}, {})
    examined = parse_proposed(path, content, settings)
    if not examined.reader or examined.problem:
        return _Texts({}, {})
    lines, found = text.decode(content).split("\n"), unpack(examined.packed).symbols
    # An initialiser is code of its file, class or function, unless it only states a variable's value.
    symbols = [symbol for symbol in found if symbol.form not in names.VALUE_FORMS]
    plain = [symbol for symbol in found if _is_plain_variable(symbol, lines)]
    owners = [""] * len(lines)
    for symbol in sorted([*plain, *symbols], key=lambda one: one.line - one.end_line):  # inner ones last
        span = range(symbol.line - 1, min(symbol.end_line, len(lines)))
        owners[span.start : span.stop] = [symbol.name] * len(span)
    # Lines miss decorators and code that shares a line; a hash does not.
    functions = {one.name: [one.text_hash] for one in symbols if one.form in ("function", "method")}
    code = {symbol.name: functions.get(symbol.name, []) for symbol in symbols}
    code[""] = [symbol.name for symbol in plain]  # their order can set their values, as with Go's `iota`
    # A field that a method sets changes with that method.
    in_functions = {number for number, owner in enumerate(owners, 1) if owner in functions}
    values = {
        one.name: [one.text_hash] for one in found if one.name not in code and one.line not in in_functions
    }
    for owner, line in zip(owners, lines, strict=True):
        if line.strip():
            (code[owner] if owner in code else values.setdefault(owner, [])).append(line)
    return _Texts(code, values)


def _is_plain_variable(symbol: Symbol, lines: Sequence[str]) -> bool:
    spanned = lines[symbol.line - 1 : symbol.end_line]
    return symbol.form == "variable" and not any(map(_MAY_RUN_CODE.search, spanned))
