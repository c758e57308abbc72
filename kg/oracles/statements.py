"""Statements that span lines, for reports that give only the line on which each starts."""

import re
from collections.abc import Sequence

from kg.oracles.report import numbers_in, span

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_GOES_ON = ("\\", "=", "+", "&&", "||", "?", ".")
_CONTINUES = (".", "?", "&&", "||", "+")


def last_line(path: str, source: Sequence[str], first: int, starts: int = 0) -> int:
    """Where the statement that starts on a line ends, by its brackets: at most, before the next starts."""
    is_python = path.endswith(".py")
    opening, closing = ("([{", ")]}") if is_python else ("([", ")]")
    depth, number = 0, first
    while number < len(source) and not starts >> number + 1 & 1:
        code = re.sub(f"{_STRING}|{'#' if is_python else '//'}.*", "''", source[number - 1][:1_000]).strip()
        depth += sum(map(code.count, opening)) - sum(map(code.count, closing))
        runs_on = code.endswith(_GOES_ON) or source[number].lstrip().startswith(_CONTINUES)
        if depth <= 0 and not (code.endswith("\\") if is_python else runs_on):
            break
        number += 1
    return number


def continued(path: str, source: Sequence[str], ran: int, starts: int) -> int:
    """The lines that ran, with the further lines of each one's statement."""
    for first in numbers_in(ran & ~(starts >> 1) & ~1):
        ran |= span(first, last_line(path, source, first, starts))
    return ran
