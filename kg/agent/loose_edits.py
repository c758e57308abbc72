"""Where an edit will land whose path or old text is slightly wrong, in a host that fits it anyway.

The host's last resort is to ask a model, so its choice cannot be repeated here. The gate judges the new
text at the likeliest spot instead.
"""

import os
import re
import textwrap
from itertools import accumulate

from kg.checkout.git import STORE_FOLDER
from kg.scan.listing import list_files

_MOST_FILES = 5


def files_meant(root: str, cwd: str, path: str) -> list[str]:
    """The path itself if there is such a file, else the files whose paths end with it."""
    if os.path.isabs(path) or os.path.lexists(os.path.join(cwd, path)):
        return [path]
    ending = "/" + os.path.normpath(path).replace(os.sep, "/")
    listed = sorted(list_files(root, os.path.join(root, STORE_FOLDER)).stamps)
    return [os.path.join(root, name) for name in listed if f"/{name}".endswith(ending)][:_MOST_FILES]


def loosely_replaced(text: str, old: str, new: str) -> str:
    start, end = _span_but_for_spaces(text, old) or _likeliest_lines(text, old)
    line_start = text.rfind("\n", 0, start) + 1
    if text[line_start:start].strip():
        return text[:start] + new.strip() + text[end:]
    indented = textwrap.indent(textwrap.dedent(new.rstrip()), text[line_start:start])
    return text[:line_start] + indented + text[end:]


def _span_but_for_spaces(text: str, old: str) -> tuple[int, int] | None:
    wanted = "".join(old.split())
    if not wanted or (found := "".join(text.split()).find(wanted)) < 0:
        return None
    offsets = [offset for offset, character in enumerate(text) if not character.isspace()]
    return offsets[found], offsets[found + len(wanted) - 1] + 1


def _likeliest_lines(text: str, old: str) -> tuple[int, int]:
    """The run of as many lines as `old` has that shares the most with it, less its first indent."""
    words, lines = set(re.findall(r"\w+", old)), text.split("\n")
    count = min(len(lines), old.strip().count("\n") + 1)
    scores = (sum(len(word) if word in words else -1 for word in re.findall(r"\w+", line)) for line in lines)
    totals = [0, *accumulate(scores)]
    first = max(range(len(lines) - count + 1), key=lambda index: totals[index + count] - totals[index])
    start, run = sum(len(line) + 1 for line in lines[:first]), "\n".join(lines[first : first + count])
    return start + len(run) - len(run.lstrip()), start + len(run)
