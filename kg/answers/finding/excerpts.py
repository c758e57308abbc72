"""Which symbols of the ranked files to show, and which of their lines."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kg.answers.finding.ranking import RankedFile, Ranking
from kg.code_graph.entities import Span

_CLUE = 1.5  # a symbol that the task names outranks its file's best match by so much
_OUTSIDE_SYMBOLS = 0.4  # mostly imports
_LEAST_SHARE = 0.4
_PER_FILE = 4
_AROUND = 3
_COMMENT_LINES = 4
_COMMENT = re.compile(r"\s*(//|#|/?\*)")


class Wanted(NamedTuple):
    priority: float
    span: Span
    members: Sequence[Span]
    named_lines: Sequence[int] = ()  # those of a stack trace


def wanted_in(ranking: Ranking, files: Sequence[RankedFile]) -> list[Wanted]:
    """The symbols worth showing, best first."""
    found: dict[str, Wanted] = {}
    for path, score in files:
        share = (score / ranking.files[0].score) ** 2
        spans = ranking.code.spans_in(path)
        matches = ranking.matches_in(path)[:_PER_FILE]
        for match in matches:
            priority = share * match.score / matches[0].score
            is_outside = match.span.name == path and len(matches) > 1
            priority *= _OUTSIDE_SYMBOLS if is_outside else 1
            found[match.span.name] = Wanted(priority, match.span, _members(match.span, spans))
        for clue in sorted(ranking.clues_in(path), key=lambda clue: clue.strength):
            meant = [s for s in spans if s.name == clue.name or s.line <= clue.line <= s.end_line]
            if meant or clue.line:
                span = meant[-1] if meant else Span(path, 1, 1)
                before = found.get(span.name, Wanted(0, span, _members(span, spans)))
                priority = max(before.priority, _CLUE * clue.strength * (1 if clue.line else share))
                lines = [*filter(None, [clue.line]), *before.named_lines]
                found[span.name] = before._replace(priority=priority, named_lines=lines)
    ranked = sorted(found.values(), key=lambda one: (-one.priority, one.span))
    return [one for one in ranked if one.priority >= _LEAST_SHARE * min(ranked[0].priority, 1)]


def _members(span: Span, spans: Sequence[Span]) -> list[Span]:
    """Those of over one line, which are shown for their own sake or not at all."""
    prefix = span.name + ("." if "::" in span.name else "::")
    return [other for other in spans if other.name.startswith(prefix) and other.end_line > other.line]


def lines_to_show(wanted: Wanted, text: Sequence[str], worth: Mapping[int, float], most: int) -> set[int]:
    """A short symbol whole, with its comment. Of a long one, the start and the lines around the best."""
    name, first, last = wanted.span
    is_symbol = "::" in name
    inside = range(first, min(last, len(text)) + 1) if is_symbol else range(1, len(text) + 1)
    if len(inside) <= most:
        start = inside.start
        while inside and start > max(1, first - _COMMENT_LINES) and _COMMENT.match(text[start - 2]):
            start -= 1
        return set(range(start, inside.stop))
    shown = set(inside[:_AROUND]) if is_symbol else set()
    own = set(inside).difference(*(range(one.line, one.end_line + 1) for one in wanted.members))
    best = sorted(own.intersection(worth), key=lambda n: (-worth[n], n))
    best = [] if wanted.named_lines and not is_symbol else best  # they would be imports
    telling = [number for number in best if worth[number] >= _LEAST_SHARE * worth[best[0]]]
    for number in [*wanted.named_lines, *telling]:
        if len(shown) + _AROUND >= most:
            break
        reach = 2 * _AROUND if number in wanted.named_lines and most > 4 * _AROUND else _AROUND
        shown.update(n for n in range(number - reach, number + _AROUND + 1) if n in own)
    return shown
