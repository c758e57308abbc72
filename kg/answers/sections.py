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
    data: Sequence[object] | None = None  # what the lines stand for, where they also hold counts or places
    inline: bool = False  # short items, which share the title's line
    follows_edits: bool = False  # any edit of the file changes it

    @property
    def gists(self) -> Sequence[object]:
        """A conversation is told the section again only when one of these is new."""
        return self.lines if self.data is None else self.data

    def shown(self, count: int) -> list[str]:
        left_out = max(self.total, len(self.lines)) - count
        rest = f"… and {left_out:,} more{f'; `{self.more}`' if self.more else ''}"
        title = _safe_line(self.title)
        if not count:
            return [f"{title}: {left_out:,} not shown."]
        if self.inline:
            others = [f"and {left_out:,} more"] if left_out > 0 else []
            return [f"{title}: {', '.join([*map(_safe_line, self.lines[:count]), *others])}"]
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
