"""What a file would hold, from what a client proposes for it: its whole text, a diff or a snippet."""

import os
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from kg.checkout.patches import FilePatch, parse_diff, patched, replaced
from kg.checkout.text import Unreadable, read_text
from kg.model import limits
from kg.model.errors import Refused
from kg.model.words import some_of
from kg.scan.parsing import parse_proposed
from kg.store.workspace import Workspace

WHOLE, DIFF, REPLACEMENT, SNIPPET = "whole file", "diff", "replacement", "snippet"


class Draft(NamedTuple):
    content: bytes | None  # None for a file that goes
    read_as: str = WHOLE
    caveats: Sequence[str] = ()  # what a verdict on it does not cover


def draft_of(workspace: Workspace, path: str, proposed: str, *, is_whole: bool, old: str = "") -> Draft:
    """`old` is the text that `proposed` replaces, if the client tells."""
    present, proposed = _present_text(workspace, path), proposed.replace("\r\n", "\n")
    if old:
        draft = _from_replacement(path, present, old.replace("\r\n", "\n"), proposed)
    elif not path.endswith((".diff", ".patch")) and (files := parse_diff(proposed)):
        draft = _from_diff(path, present, files)
    elif not is_whole and _is_snippet(present, proposed):
        draft = _from_snippet(present, proposed)
    else:
        draft = Draft(proposed.encode())
    if len(draft.content or b"") > limits.SOURCE_BYTES:
        most = f"{limits.SOURCE_BYTES:,}"
        raise Refused("too_large", f"kg reads files of up to {most} bytes, so it cannot judge this.")
    unread = [] if draft.content is None else unread_in(workspace, path, draft.content)
    return draft._replace(caveats=[*draft.caveats, *unread])


def unread_in(workspace: Workspace, path: str, content: bytes) -> list[str]:
    """A caveat, if the gate cannot see all that this content does."""
    file = parse_proposed(path, content, workspace.config.get("scan", {}))
    what = "Part of the resulting file" if file.reader else "The resulting file"
    return [f"{what} could not be read: {file.problem}."] if file.problem else []


def _present_text(workspace: Workspace, path: str) -> str:
    full = workspace.path_of(path)
    try:
        is_inside = os.path.isfile(full) and workspace.name_of(os.path.realpath(full))
        return read_text(full, limits.SOURCE_BYTES) if is_inside else ""
    except Unreadable:
        return ""


def _from_replacement(path: str, present: str, old: str, new: str) -> Draft:
    if (text := replaced(present, old, new, everywhere=False)) is None:
        raise Refused("bad_arguments", f"`old_string` is not in {path}. Read the file again.")
    return Draft(text.encode(), REPLACEMENT)


def _from_diff(path: str, present: str, files: Sequence[FilePatch]) -> Draft:
    named = [file for file in files if f"/{file.path}".endswith(f"/{path}")]
    own = named or [file for file in files if not file.path or path.endswith(f"/{file.path}")]
    if not own:
        paths = some_of(file.path for file in files)
        raise Refused("bad_arguments", f"The diff changes {paths}, and not {path}. Name one as `file_path`.")
    file = min(own, key=lambda file: len(file.path))
    others = [other.path for other in files if other is not file] + ([file.moved_to] if file.moved_to else [])
    caveats = [f"Only {path} was checked, not {some_of(others)}."] if others else []
    if file.action == "delete":
        return Draft(None, DIFF, caveats)
    if (text := patched("" if file.action == "add" else present, file.hunks)) is None:
        raise Refused(
            "bad_arguments", f"The diff does not fit {path}. Read the file again, or send its text."
        )
    return Draft(text.encode(), DIFF, caveats)


def _filled(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip()]


def _is_snippet(present: str, proposed: str) -> bool:
    old, new = _filled(present), _filled(proposed)
    if not (old and new):
        return False
    return 2 * len(new) <= len(old) or (new[0][0].isspace() and not old[0][0].isspace())


def _from_snippet(present: str, snippet: str) -> Draft:
    """An edit's new text often begins or ends with a line that stays, which shows where it belongs."""
    lines, new = present.split("\n"), _filled(snippet)
    first, last = (lines.index(line) if lines.count(line) == 1 else None for line in (new[0], new[-1]))
    text = snippet.strip("\n")
    if first is not None:
        start, end = first, (last if last is not None and last >= first else first) + 1
    elif last is not None:
        start, end = last, last + 1
    else:
        start, end, text = len(lines), len(lines), textwrap.dedent(text)
    place = f"at line {start + 1}" if start < len(lines) else "at the file's end, outside any function"
    caveat = (
        f"The text was taken for a snippet and put {place}, so what it replaces and names that depend on its "
        "place may be misjudged. Give `old_string`, or send the whole file with change_type `create`."
    )
    return Draft("\n".join([*lines[:start], text, *lines[end:]]).encode(), SNIPPET, [caveat])
