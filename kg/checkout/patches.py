"""Replacements, unified diffs and the patches of Codex's `apply_patch`, applied to text in memory."""

import re
import textwrap
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

from kg.model import limits

BEGIN = "*** Begin Patch"
_RANGES = r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d"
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
    after: int | None = None  # how many lines come before it, where the diff tells


class FilePatch(NamedTuple):
    action: str  # add, delete or update
    path: str
    hunks: list[Hunk]
    moved_to: str = ""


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


def parse_diff(text: str) -> list[FilePatch]:
    """A patch of either format, with or without its headers. Empty for any other text."""
    text = text.lstrip("\n")
    if text.startswith((BEGIN, *_HEADERS)):
        return parse_patch(text)
    if not text.startswith(("diff ", "--- ", "Index: ", "@@ ", "@@\n")):
        return []
    lines, files = text.rstrip("\n").split("\n"), [FilePatch("update", "", [])]
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        hunks = files[-1].hunks
        if line.startswith("--- ") and following.startswith("+++ "):
            files.append(_diffed_file(line, following))
        elif line.startswith("@@"):
            ranges = re.match(_RANGES, line)
            hunks.append(
                Hunk("", [], [], after=max(0, int(ranges[1]) - (ranges[2] != "0")) if ranges else None)
            )
        elif hunks:
            _add_line(hunks, line)
    return [file for file in files if file.hunks]


def _diffed_file(*headers: str) -> FilePatch:
    old, new = (header[4:].partition("\t")[0].strip().strip('"') for header in headers)
    if new == "/dev/null":
        return FilePatch("delete", old.removeprefix("a/"), [])
    path = new.removeprefix("b/") if old.startswith(("a/", "/dev/null")) else new
    return FilePatch("add" if old == "/dev/null" else "update", path, [])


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
        for level, likeness in enumerate(_LIKENESSES):
            text, starts = self._view(level)
            found = text.find("\n".join(["", *map(likeness, wanted), ""]), starts[start])
            if found >= 0:
                return bisect_left(starts, found)
        return None


def replaced(text: str, old: str, new: str, everywhere: bool) -> str | None:
    if not old:
        return None if text.strip() else new
    if old in text:
        times = text.count(old) if everywhere else 1
        fits = len(text) + times * (len(new) - len(old)) <= limits.HOOK_PAYLOAD_BYTES
        return text.replace(old, new, times) if fits else None
    lines, wanted = text.split("\n"), old.removesuffix("\n").split("\n")
    if (found := Lines(lines).find(wanted)) is None:
        return None
    indent = lines[found][: len(lines[found]) - len(lines[found].lstrip())]
    indented = textwrap.indent(textwrap.dedent(new.removesuffix("\n")), indent)
    return "\n".join([*lines[:found], indented, *lines[found + len(wanted) :]])


def patched(text: str, hunks: Sequence[Hunk]) -> str | None:
    """The text with the hunks applied, or None if one fits nowhere."""
    lines = text.removesuffix("\n").split("\n") if text else []
    finder, result, appended = Lines(lines), [], []
    copied = position = 0
    for anchor, old, new, at_end, after in hunks:
        if anchor:
            if (found := finder.find([anchor], position)) is None:
                return None
            position = found + 1
        if after is not None and position <= after <= len(lines) and lines[after : after + len(old)] == old:
            found = after
        elif old:
            found = finder.find(old, max(position, len(lines) - len(old)) if at_end else position)
        else:
            appended += new
            continue
        if found is None and old[-1] == "" and len(old) > 1:  # a blank line between hunks
            old, new = old[:-1], new[:-1] if new[-1:] == [""] else new
            found = finder.find(old, position)
        if found is None:
            return None
        result += [*lines[copied:found], *new]
        copied = position = found + len(old)
    return "".join(f"{line}\n" for line in (*result, *lines[copied:], *appended))
