"""Reading statements from their text, for reports that give only the line on which each starts."""

import re
from collections.abc import Mapping, Sequence

from kg.model.bits import numbers_in, span

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_GOES_ON = ("\\", "=", "+", "&&", "||", "?", ".")
_CONTINUES = (".", "?", "&&", "||", "+")
_MAY_SKIP_WHAT_FOLLOWS = re.compile(r"\S.*\b(or|and|else|lambda|if)\b|^(or|and|else)\b|&&|\|\||\?|=>|->")


def _code_of(path: str, line: str) -> str:
    """A line without its strings and its comment."""
    return re.sub(f"{_STRING}|{'#' if path.endswith('.py') else '//'}.*", "''", line[:1_000]).strip()


def surely_calls(path: str, line: str, callee: str) -> bool:
    """Whether a line cannot run without a call that stands on it, unlike `f()` in `x or f()`."""
    code = re.sub(r"^(\}\s*)?else if\b", "if", _code_of(path, line))
    call = re.search(rf"(?<!\w){re.escape(re.split(r'[.:/]', callee)[-1])}\s*\(", code)
    before, after = (code[: call.start()], code[call.end() :]) if call else (code.rpartition("(")[0], code)
    if path.endswith(".py"):
        is_guarded = re.search(r"\b(if|for)\b", after) or re.match(
            r"(if|elif|for|while)\b.*:|assert\b[^(]*,", before
        )
    else:
        is_guarded = re.match(r"(if|for|while)\s*\(.*\)[\s{]+\w|(if|for)\b.*\{|:", before + "f")
    return not (is_guarded or _MAY_SKIP_WHAT_FOLLOWS.search(before))


def fits(path: str, source: Sequence[str], starts: int, functions: Mapping[int, str]) -> bool:
    """Whether a report can be of this text: its lines hold code, and its functions are where it says."""
    if starts.bit_length() > len(source) + 2:
        return False
    if path.endswith(".py"):  # some tools for other languages report every line
        lines = (source[number - 1].strip() for number in numbers_in(starts & span(2, len(source))))
        if any(not line or line.startswith("#") for line in lines):
            return False
    if not path.endswith((".py", ".js", ".mjs", ".cjs")):  # compilers rename functions
        return True
    return all(
        name.rpartition(".")[2] in "".join(source[max(0, number - 2) : number + 1])
        for number, name in functions.items()
        if re.fullmatch(r"[\w.]+", name) and not re.search(r"anonymous|_\d+$", name)
    )


def last_line(path: str, source: Sequence[str], first: int, starts: int = 0) -> int:
    """Where the statement that starts on a line ends, by its brackets: at most, before the next starts."""
    is_python = path.endswith(".py")
    opening, closing = ("([{", ")]}") if is_python else ("([", ")]")
    depth, number = 0, first
    while number < len(source) and not starts >> number + 1 & 1:
        code = _code_of(path, source[number - 1])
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
