"""The profile that `go test -coverprofile` writes: blocks of statements, each with a count."""

import re

from kg.checkout.text import Unreadable
from kg.model.bits import span
from kg.oracles.report import Lines, Report, add_lines, line_number, was_hit

_BLOCK = re.compile(r"(.+):(\d+\.\d+,\d+\.\d+) \d+ (\d+)")


def recognises(text: str) -> bool:
    return text.startswith("mode:")


def read(text: str) -> Report:
    blocks: dict[tuple[str, str], bool] = {}  # with -coverpkg, each package's tests report every block
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("mode:"):
            continue
        if not (block := _BLOCK.fullmatch(line)):
            raise Unreadable(f"cut short or damaged: line {number} is not a block of a Go cover profile")
        blocks[block[1], block[2]] = blocks.get((block[1], block[2])) or was_hit(block[3])
    ran: Lines = {}
    missed: Lines = {}
    for (path, extent), hit in blocks.items():
        first, last = (line_number(end.partition(".")[0]) for end in extent.split(","))
        add_lines(ran, {path: span(first, last) if hit else 0})
        # A block starts on the line of the condition that guards it, which did run.
        add_lines(missed, {path: 0 if hit else span(min(first + 1, last), max(first, last - 1))})
    lines = {path: bits & ~missed[path] for path, bits in ran.items()}
    return Report("go test", contexts={"": lines}, entered=lines)
