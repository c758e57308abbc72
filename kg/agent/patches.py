"""The patch format of Codex's `apply_patch`: reading it, and applying its hunks to text in memory."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from kg.agent.events import ToolCall

APPLIERS = ("apply_patch", "applypatch")
_HEADERS = {"*** Add File: ": "add", "*** Delete File: ": "delete", "*** Update File: ": "update"}
_MOVE = "*** Move to: "
_TYPOGRAPHY = str.maketrans("‘’‚‛“”„‟‐‑‒–—―−\u00a0", "''''\"\"\"\"------- ")
# Hosts forgive ever more when the text is not found as given, so the gate must find it too.
_LIKENESSES: tuple[Callable[[str], str], ...] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: line.translate(_TYPOGRAPHY).strip(),
)


class Hunk(NamedTuple):
    anchor: str  # a line that comes before it, or ""
    old: list[str]
    new: list[str]
    at_end: bool = False


class FilePatch(NamedTuple):
    action: str  # add, delete or update
    path: str
    hunks: list[Hunk]
    moved_to: str = ""


def patches_of(cwd: str, tool: ToolCall) -> list[FilePatch]:
    """What a tool call patches, itself or through its shell line, with each path from `cwd` or absolute."""
    files = parse_patch(tool.patch)
    if any(name in tool.command for name in APPLIERS):  # other lines are spared a parse
        from kg.agent.shell_patches import patches_in

        for folder, patch in patches_in(tool.command, os.path.join(cwd, tool.folder)):
            for file in parse_patch(patch):
                moved_to = file.moved_to and os.path.join(folder, file.moved_to)
                files.append(file._replace(path=os.path.join(folder, file.path), moved_to=moved_to))
    return files


def parse_patch(patch: str) -> list[FilePatch]:
    """Lines that fit nowhere are passed over: the host, not kg, refuses a bad patch."""
    files: list[FilePatch] = []
    for line in patch.replace("\r\n", "\n").rstrip("\n").split("\n"):
        in_update = bool(files) and files[-1].action == "update"
        bare = line.rstrip() if in_update else line.strip()
        if header := next((header for header in _HEADERS if bare.startswith(header)), ""):
            files.append(FilePatch(_HEADERS[header], bare[len(header) :].strip(), []))
        elif bare == "*** End Patch":
            break
        elif in_update and bare.startswith(_MOVE):
            files[-1] = files[-1]._replace(moved_to=bare[len(_MOVE) :].strip())
        elif files:
            _add_line(files[-1].hunks, line)
    return files


def _add_line(hunks: list[Hunk], line: str) -> None:
    if line.startswith("@@"):
        hunks.append(Hunk(line[2:].strip(), [], []))
    elif line.rstrip() == "*** End of File" and hunks:
        hunks[-1] = hunks[-1]._replace(at_end=True)
    elif line[:1] in " +-":
        if not hunks:
            hunks.append(Hunk("", [], []))
        if line[:1] != "+":
            hunks[-1].old.append(line[1:])
        if line[:1] != "-":
            hunks[-1].new.append(line[1:])


class Lines:
    """A text's lines, in which runs of lines are found in linear time."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self._views: dict[int, tuple[str, list[int]]] = {}

    def _view(self, level: int) -> tuple[str, list[int]]:
        """The lines at one level of likeness, each between line ends, and where each begins."""
        if level not in self._views:
            alike, starts = [*map(_LIKENESSES[level], self._lines)], [0]
            for line in alike:
                starts.append(starts[-1] + len(line) + 1)
            self._views[level] = "\n".join(["", *alike, ""]), starts
        return self._views[level]

    def find(self, wanted: Sequence[str], start: int = 0) -> int | None:
        from bisect import bisect_left

        for level, likeness in enumerate(_LIKENESSES):
            text, starts = self._view(level)
            found = text.find("\n".join(["", *map(likeness, wanted), ""]), starts[start])
            if found >= 0:
                return bisect_left(starts, found)
        return None


def patched(text: str, hunks: Sequence[Hunk]) -> str | None:
    """None if a hunk fits nowhere."""
    lines = text.removesuffix("\n").split("\n") if text else []
    finder, result, appended = Lines(lines), [], []
    copied = position = 0
    for anchor, old, new, at_end in hunks:
        if anchor:
            if (found := finder.find([anchor], position)) is None:
                return None
            position = found + 1
        if not old:
            appended += new
            continue
        found = finder.find(old, max(position, len(lines) - len(old)) if at_end else position)
        if found is None and old[-1] == "" and len(old) > 1:  # a blank line between hunks
            old, new = old[:-1], new[:-1] if new[-1:] == [""] else new
            found = finder.find(old, position)
        if found is None:
            return None
        result += [*lines[copied:found], *new]
        copied = position = found + len(old)
    return "".join(f"{line}\n" for line in (*result, *lines[copied:], *appended))
