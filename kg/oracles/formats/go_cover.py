"""The profile that `go test -coverprofile` writes: blocks of statements, each with a count."""

import re
from typing import NamedTuple

from kg.checkout.text import Unreadable
from kg.model.bits import span
from kg.oracles.report import Lines, Report, add_lines, line_number

_BLOCK = re.compile(r"(.+):(\d+)\.(\d{1,20}),(\d+)\.(\d{1,20}) \d+ (\d{1,20})")


class Block(NamedTuple):
    path: str
    line: int
    column: int  # from 1, in bytes
    end_line: int
    end_column: int


def recognises(text: str) -> bool:
    return text.startswith("mode:")


def blocks_in(text: str) -> dict[Block, int]:
    """How often each block ran. With -coverpkg, each package's tests report every block."""
    blocks: dict[Block, int] = {}
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("mode:"):
            continue
        if not (found := _BLOCK.fullmatch(line)):
            raise Unreadable(f"cut short or damaged: line {number} is not a block of a Go cover profile")
        block = Block(found[1], line_number(found[2]), int(found[3]), line_number(found[4]), int(found[5]))
        blocks[block] = blocks.get(block, 0) + int(found[6])
    return blocks


def read(text: str) -> Report:
    ran: Lines = {}
    missed: Lines = {}
    for block, hit in blocks_in(text).items():
        path, first, last = block.path, block.line, block.end_line
        add_lines(ran, {path: span(first, last) if hit else 0})
        # A block starts on the line of the condition that guards it, which did run.
        add_lines(missed, {path: 0 if hit else span(min(first + 1, last), max(first, last - 1))})
    lines = {path: bits & ~missed[path] for path, bits in ran.items()}
    return Report("go test", contexts={"": lines}, entered=lines)
