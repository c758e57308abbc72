"""Matching a path against a glob, for rules, workspaces and owners. No glob can make a match run long."""

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import islice, product

_MOST_READINGS = 64  # of one glob: six `**` in the middle of its levels


def matches_levels(levels: Sequence[str], globs: Iterable[str]) -> bool:
    """Whether a path's levels fit one glob each. `**` stands for any number of levels."""
    reached = [0]
    for glob in globs:
        if glob == "**":
            reached = list(range(reached[0], len(levels) + 1))
        elif not (reached := [i + 1 for i in reached if i < len(levels) and fnmatchcase(levels[i], glob)]):
            return False
    return len(levels) in reached


def only_stars(glob: str) -> str:
    """The glob with `?` and `[` as plain text."""
    return re.sub(r"[?[]", r"[\g<0>]", re.sub(r"\*{2,}", "**", glob))


def at_or_below(glob: str) -> Callable[[str], bool]:
    """A test for paths. Only stars are special, as in `pages/[id]/*`, and `**` may cross a `/` anywhere."""
    plain = re.sub(r"(?<![^/])\*\*(?=[^/])", "**/*", only_stars(glob))
    plain = re.sub(r"(?<=[^/])\*\*(?![^/])", "*/**", plain)
    first, *pieces = re.split(r"(?<=[^/])\*\*(?=[^/])", plain)
    readings = islice(product(*((f"*{piece}", f"*/**/*{piece}") for piece in pieces)), _MOST_READINGS)
    choices = [f"{first}{''.join(rest)}/**".split("/") for rest in readings]
    needed = max(re.split(r"[*/]", glob), key=len)  # rules out most paths at a fraction of the cost
    return lambda path: needed in path and any(matches_levels(path.split("/"), one) for one in choices)
