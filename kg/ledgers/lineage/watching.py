"""Recording a write that a hook saw, from the files and URLs that its conversation had opened."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from kg.checkout import text
from kg.checkout.git import run_git
from kg.ledgers.lineage.key import key_for
from kg.ledgers.lineage.recording import Source, Write, prepare, versions_of
from kg.model import limits
from kg.model.instructions import instruction_name
from kg.store.workspace import Workspace

_SOURCE_BUDGET = 3_000_000  # characters compared for one write, so that a hook ends in time
_WRITE_WAIT = 0.5

Replacement = tuple[str, str, bool]  # old, new, everywhere


def record_write(
    workspace: Workspace,
    path: str,
    read: Sequence[str],
    fetched: Sequence[str],
    replacements: Sequence[Replacement] = (),
) -> None:
    """Store what an instruction file now holds as a version, unless it is the latest.

    Paths are names in the tree, or absolute outside it. `read` and `fetched` come oldest first.
    """
    if (after := _text_of(workspace, path)) is None:
        return
    name = _name_for(workspace, path)
    earlier, key = versions_of(workspace.store, name), key_for(workspace.folder)
    if earlier and earlier[-1].data["fingerprint"] == key.fingerprint(after):
        return
    before = _undone(after, replacements)
    # The lines of a version from another store, such as the main checkout's, are not known here.
    if before is None and not (earlier and earlier[-1].data["key_id"] == key.id):
        before = _committed(workspace, path)
    files = list(_latest_files(workspace, [other for other in read if other != path]))[::-1]
    saw_outside = bool(fetched) or any(os.path.isabs(file.name) for file in files)
    write = Write(name, after, before, [*files, *map(Source, fetched)], path, saw_outside)
    workspace.store.submit_or_spool(workspace.actor, prepare(workspace, write)[0], _WRITE_WAIT)


def _name_for(workspace: Workspace, path: str) -> str:
    """A skill goes by its name, unless a skill in another place has taken it."""
    name = instruction_name(path)
    paths = (version.data.get("path", "") for version in versions_of(workspace.store, name))
    return path if any(other != path and instruction_name(other) == name for other in paths) else name


def _text_of(workspace: Workspace, path: str) -> str | None:
    full = workspace.path_of(path)
    with suppress(text.Unreadable):
        return text.read_text(full, limits.SOURCE_BYTES) if os.path.isfile(full) else None
    return None


def _latest_files(workspace: Workspace, paths: Sequence[str]) -> Iterator[Source]:
    """As they are now. One that is gone, or past the budget, is still named."""
    left = _SOURCE_BUDGET
    for path in reversed(paths):
        content = (_text_of(workspace, path) or "") if left > 0 else ""
        left -= len(content)
        yield Source(path, content)


def _undone(after: str, replacements: Sequence[Replacement]) -> str | None:
    """The text before an edit, where the edit itself tells."""
    for old, new, everywhere in reversed(replacements):
        new = new.replace("\r\n", "\n")
        times = after.count(new) if new else 0
        if not times or (times > 1 and not everywhere) or times * len(old) > limits.SOURCE_BYTES:
            return None
        after = after.replace(new, old)
    return after if replacements else None


def _committed(workspace: Workspace, path: str) -> str:
    content = None if os.path.isabs(path) else run_git(workspace.root, "cat-file", "blob", f"HEAD:./{path}")
    with suppress(text.Unreadable):
        return text.decode(content or b"")
    return ""
