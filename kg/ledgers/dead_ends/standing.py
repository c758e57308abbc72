"""Whether a dead end still applies, and how briefs and the digest tell of it. Hooks load this."""

import os
from collections.abc import Iterable
from functools import cached_property

from kg.checkout.git import git_text, head_commit
from kg.model import names
from kg.model.errors import Refused
from kg.model.record_types.dead_ends import ACTIVE, LAPSED, line
from kg.model.records import Record
from kg.scan.listing import list_files
from kg.scan.parsing import Stamped, examine, file_hash, unpack
from kg.store.state import State
from kg.store.workspace import Workspace

_ABSENT = "absent"
_ID_LENGTHS = {"": (40, 64), "commit": (40, 64), "tree": (40, 64), "sha256": (64,), "surface": (64,)}


def artifact_id(root: str, typed: str) -> str:
    """An id that cannot move. A name such as HEAD becomes its commit's."""
    kind, _, digits = typed.strip().lower().rpartition(":")
    if len(digits) in _ID_LENGTHS.get(kind, ()) and not digits.strip("0123456789abcdef"):
        return digits if kind in ("", "commit") else f"{kind}:{digits}"
    name = typed.strip().removeprefix("commit:")
    if commit := git_text(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"):
        return commit
    raise Refused(
        "bad_artifact", f"{typed!r} names no commit here. Give a git ref, a whole git id, or sha256:HASH."
    )


class Present:
    """The code as it is now: the working tree, and an artifact, which is HEAD unless one is named."""

    def __init__(self, workspace: Workspace, artifact: str = "") -> None:
        self._workspace = workspace
        self._named = artifact
        self._hashes: dict[str, str] = {}

    @cached_property
    def artifact(self) -> str:
        return self._named or head_commit(self._workspace.root)

    @cached_property
    def _files(self) -> list[str]:
        return sorted(list_files(self._workspace.root, self._workspace.folder).stamps)

    def hashes(self, paths: Iterable[str]) -> dict[str, str]:
        """A folder, which ends in `/`, covers its files that git does not ignore; a symbol, its own text."""
        for path in (paths := list(paths)):
            if path not in self._hashes:
                self._hashes[path] = self._hash(path)
        return {path: self._hashes[path] for path in paths}

    def _hash(self, path: str) -> str:
        if path.endswith("/"):
            inside = self.hashes(name for name in self._files if name.startswith(path.removeprefix("./")))
            return names.digest(*(part for pair in inside.items() for part in pair))
        if "::" in path:
            return self._symbol_hash(path)
        is_outside = os.path.isabs(path) or ".." in path.split("/")  # an import may name anything
        return _ABSENT if is_outside else file_hash(self._workspace.root, path) or _ABSENT

    def _symbol_hash(self, name: str) -> str:
        """From the store while its file is as last scanned; otherwise the file is parsed."""
        workspace, (path, _, qualified) = self._workspace, name.partition("::")
        if (now := self.hashes([path])[path]) == _ABSENT:
            return _ABSENT
        file = workspace.store.entity(path)
        if file and file.reader and file.hash == now:
            symbol = workspace.store.entity(name)
            return symbol.body_hash if symbol and symbol.hash else _ABSENT
        (parsed,) = examine(workspace.root, {}, [Stamped(path, "", "")])
        return next(
            (one.body_hash for one in unpack(parsed.packed).symbols if one.name == qualified), _ABSENT
        )

    def changed(self, record: Record) -> list[str]:
        """What is not as it was when the dead end became active: paths, or else the artifact."""
        if pinned := record.data.get("path_hashes"):
            return [path for path, now in self.hashes(pinned).items() if now != pinned[path]]
        if "artifact_state_id" not in record.data:  # told informally, of no code in particular
            return []
        then = record.data["artifact_state_id"].removeprefix("commit:")
        if then.startswith("tree:") and self.artifact and ":" not in self.artifact:
            tree = git_text(self._workspace.root, "rev-parse", "--verify", "-q", f"{self.artifact}^{{tree}}")
            return [] if then == f"tree:{tree}" else ["artifact"]
        return [] if then == self.artifact else ["artifact"]

    def has_lapsed(self, record: Record) -> bool:
        return record.data["status"] == ACTIVE and bool(self.changed(record))

    def line(self, record: Record, *, short: bool = False) -> str:
        return line(record, LAPSED if self.has_lapsed(record) else "", short=short)


def active(state: State, path: str | None = None) -> list[Record]:
    """The active dead ends, newest first. With a path, those that name it or a folder above it."""
    records = state.records("dead_end", status=ACTIVE)[::-1]
    return records if path is None else [record for record in records if _covers(record, path)]


def _covers(record: Record, path: str) -> bool:
    named = map(names.file_of, record.data.get("applicable_paths", ()))
    return any(one in (path, "./") or (one.endswith("/") and path.startswith(one)) for one in named)


def lines_for_agent(workspace: Workspace, path: str | None, most: int, width: int) -> tuple[list[str], int]:
    """Tell of the active dead ends, or of those about one path.

    The lines, and how many records there are. Those that hold come first. Flagged text is kept out.
    """
    present, records = Present(workspace), active(workspace.store, path)
    shown = sorted((one for one in records if not one.flagged), key=lambda one: bool(present.changed(one)))
    lines = [present.line(one, short=len(present.line(one)) > width) for one in shown[:most]]
    return lines, len(records)
