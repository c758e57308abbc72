"""Source for an answer, read from the tree when it is asked for. Give only paths that a scan has listed."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress

from kg.checkout.text import Unreadable, read_text
from kg.model import limits
from kg.model.words import clipped
from kg.scan.cache import ScanCache, has_cache
from kg.scan.listing import ALSO_IGNORED
from kg.scan.marks import is_listed
from kg.scan.reader import Symbol
from kg.store.workspace import Workspace

_LONGEST_LINE = 200


def is_left_out(workspace: Workspace, path: str) -> bool:
    """A scan lists these, though git may ignore them or `[scan] exclude` names them."""
    return path in ALSO_IGNORED or is_listed(path, workspace.config.get("scan", {}), "exclude")


def text_of(workspace: Workspace, path: str) -> str:
    """Empty for a file that cannot be read, that is left out, or that is reached through a link."""
    full = os.path.normpath(workspace.path_of(path))
    if not is_left_out(workspace, path) and os.path.realpath(full) == full:
        with suppress(Unreadable):
            return read_text(full, limits.SOURCE_BYTES)
    return ""


def symbols_of(workspace: Workspace, path: str) -> Sequence[Symbol]:
    """As the last scan parsed them, with the places of their signatures and docs."""
    if not has_cache(workspace.folder):
        return []
    with closing(ScanCache(workspace.folder)) as cache:
        return cache.parsed(path)[1].symbols


def numbered(lines: Sequence[str], numbers: Iterable[int]) -> str:
    """The lines of these numbers, each after its number and a tab. A gap shows as `…`."""
    shown, last = [], 0
    for number in sorted(numbers):
        if last and any(map(str.strip, lines[last : number - 1])):
            shown.append("…")
        if line := lines[number - 1].rstrip():
            plain = (
                line
                if line.isprintable()
                else "".join(c if c.isprintable() or c == "\t" else "�" for c in line)
            )
            shown.append(f"{number}\t{clipped(plain, _LONGEST_LINE)}")
        last = number
    return "\n".join(shown)
