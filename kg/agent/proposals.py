"""What the files would hold if a tool's edits or patch were applied. Nothing is written."""

import os

from kg.agent.events import Edit, ToolCall
from kg.agent.loose_edits import files_meant, loosely_replaced
from kg.agent.roots import name_in
from kg.agent.shell_patches import patches_of
from kg.checkout.git import BASELINE_FILE, CONFIG_FILE
from kg.checkout.patches import FilePatch, patched, replaced
from kg.checkout.text import Unreadable, read_text
from kg.model import limits


class _Draft:
    def __init__(self, root: str, cwd: str) -> None:
        self._root, self._cwd = root, cwd
        self.texts: dict[str, str | None] = {}

    def read(self, path: str) -> str | None:
        """Empty for a file that is not there yet; None for one that is outside the tree or is not text."""
        if not (name := name_in(self._root, self._cwd, path)):
            return None
        if name in self.texts:
            return self.texts[name] or ""
        full = os.path.join(self._root, name)
        if not os.path.lexists(full):
            return ""
        try:
            return read_text(full, limits.SOURCE_BYTES) if os.path.isfile(full) else None
        except Unreadable:
            return None

    def write(self, path: str, text: str | None) -> None:
        if name := name_in(self._root, self._cwd, path):
            self.texts[name] = text

    def misfit(self, path: str) -> None:
        """A host may still fit the edit by looser matching, so a guarded file counts as changed."""
        name = name_in(self._root, self._cwd, path)
        if name.lower() in (CONFIG_FILE, BASELINE_FILE) and (text := self.read(path)) is not None:
            self.write(path, f"{text}\n")


def proposed_contents(root: str, cwd: str, tool: ToolCall) -> dict[str, bytes | None]:
    """What each file would hold after a tool call.

    By name in the tree; None removes a file. An edit that does not fit its file is left out.
    """
    draft = _Draft(root, cwd)
    for edit in tool.edits:
        replaces_text = any(old for old, _, _ in edit.replacements)
        for path in files_meant(root, cwd, edit.path) if edit.loose and replaces_text else [edit.path]:
            _apply_edit(draft, edit._replace(path=path))
    for file in patches_of(cwd, tool):
        _apply_patch(draft, file)
    return {
        name: None if text is None else text.encode("utf-8", "replace") for name, text in draft.texts.items()
    }


def _apply_edit(draft: _Draft, edit: Edit) -> None:
    if edit.removes or edit.content is not None:
        draft.write(edit.path, edit.content)
        return
    text = draft.read(edit.path) if edit.replacements else None
    for old, new, everywhere in edit.replacements:
        if text is not None:
            old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
            fitted = replaced(text, old, new, everywhere)
            text = loosely_replaced(text, old, new) if fitted is None and edit.loose and old else fitted
    if text is not None:
        draft.write(edit.path, text)
    else:
        draft.misfit(edit.path)


def _apply_patch(draft: _Draft, file: FilePatch) -> None:
    if file.action == "delete":
        draft.write(file.path, None)
    elif file.action == "add":
        draft.write(file.path, "".join(f"{line}\n" for hunk in file.hunks for line in hunk.new))
    elif (old := draft.read(file.path)) is not None and (new := patched(old, file.hunks)) is not None:
        draft.write(file.path, None)
        draft.write(file.moved_to or file.path, new)
    else:
        draft.misfit(file.path)
