"""Ranked sections of text, fitted into a budget of characters. What is left out is counted."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kg.model.words import clipped, one_line

LONGEST_LINE = 320
_ASSURED_LINES = 2  # of each section, before any section gets more


class Section(NamedTuple):
    title: str
    lines: Sequence[str]  # best first
    total: int = 0  # how many there are, if more than `lines`
    more: str = ""  # the command that shows the rest

    def shown(self, count: int) -> list[str]:
        left_out = max(self.total, len(self.lines)) - count
        rest = f"… and {left_out:,} more{f'; `{self.more}`' if self.more else ''}"
        title = _safe_line(self.title)
        if not count:
            return [f"{title}: {left_out:,} not shown."]
        lines = [f"{title}:", *(f"- {_safe_line(line)}" for line in self.lines[:count])]
        return [*lines, rest] if left_out > 0 else lines


def _safe_line(line: str) -> str:
    return clipped(one_line(line), LONGEST_LINE)


def fitted(heading: str, sections: Iterable[Section], budget: int) -> str:
    """Shorter than `budget`. Sections come best first, and an empty one is dropped."""
    kept = [section for section in sections if section.lines]
    counts = [0] * len(kept)

    def text() -> str:
        lines = (line for section, count in zip(kept, counts, strict=True) for line in section.shown(count))
        return "\n".join([*map(_safe_line, heading.split("\n")), *lines])

    for most in (1, _ASSURED_LINES, budget):
        for index, section in enumerate(kept):
            while counts[index] < min(most, len(section.lines)):
                counts[index] += 1
                if len(text()) >= budget:
                    counts[index] -= 1
                    break
    return text()
