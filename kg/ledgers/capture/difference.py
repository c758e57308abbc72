"""What tells a corrected text from its original, as a regex that matches the original alone."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

_TOKEN = re.compile(r"\w+(?:\.\w+)*|[=!<>]=+|\S", re.ASCII)
# Whoever removes every use of one of these objects to the word itself, wherever it stands.
_KEYWORDS = frozenset(("var", "any", "goto", "global", "unsafe", "debugger", "assert", "eval"))
_MOST_LINES = 1_000  # that are compared, since comparing is quadratic
_MOST_TOKENS = 400
_LONGEST_PATTERN = 12
_MOST_TRIES = 200


class Pattern(NamedTuple):
    regex: str
    label: str
    is_general: bool  # a keyword, an operator or a callee, rather than one spot's text


class _Edit(NamedTuple):
    tokens: Sequence[str]  # of the changed lines, and of one on either side
    start: int
    end: int


def _common_start(old: Sequence[str], new: Sequence[str]) -> int:
    return next(
        (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )


def _hunks(old: Sequence[str], new: Sequence[str], most: int) -> Iterator[tuple[slice, slice]]:
    start = _common_start(old, new)
    end = _common_start(old[start:][::-1], new[start:][::-1])
    middles = (items[start : len(items) - end][:most] for items in (old, new))
    for tag, a, b, c, d in SequenceMatcher(None, next(middles), next(middles)).get_opcodes():
        if tag != "equal":
            yield slice(start + a, start + b), slice(start + c, start + d)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def example(before: str, after: str, sign: str = "") -> tuple[str, str]:
    """The first line that was changed, or the first that matches `sign`, and what took its place."""
    old, new = _lines(before), _lines(after)
    pairs = []
    for gone, come in _hunks(old, new, _MOST_LINES):
        removed, added = old[gone] or [""], new[come] or [""]
        pairs += [(line, added[min(index, len(added) - 1)]) for index, line in enumerate(removed)]
    signed = (pair for pair in pairs if sign and re.search(sign, pair[0]))
    return next(signed, pairs[0] if pairs else ("", ""))


def _edits(before: str, after: str) -> Iterator[_Edit]:
    old, new = _lines(before), _lines(after)
    for gone, come in _hunks(old, new, _MOST_LINES):
        above, removed, below, added = (
            _TOKEN.findall(" ".join(lines))
            for lines in (old[: gone.start][-1:], old[gone], old[gone.stop :][:1], new[come])
        )
        for span, _ in _hunks(removed, added, _MOST_TOKENS):
            yield _Edit([*above, *removed, *below], len(above) + span.start, len(above) + span.stop)


def _is_word(token: str) -> bool:
    return re.match(r"\w", token, re.ASCII) is not None


def _regex(tokens: Sequence[str]) -> str:
    """In the syntax that Python and RE2 share. Spacing is free."""
    escaped = [re.sub(r"[!-/:-@\[-^`{-~]", r"\\\g<0>", token) for token in tokens]
    gaps = [r"\s+" if _is_word(a) and _is_word(b) else r"\s*" for a, b in pairwise(tokens)]
    body = "".join(token + gap for token, gap in zip(escaped, [*gaps, ""], strict=True))
    start, end = (r"\b" if _is_word(token) else "" for token in (tokens[0], tokens[-1]))
    return start + body + end


def _general(edit: _Edit) -> Pattern | None:
    if edit.start == edit.end:
        return None
    first, following = edit.tokens[edit.start], edit.tokens[edit.start + 1 : edit.start + 2]
    if first in _KEYWORDS and following != ["("]:
        return Pattern(_regex([first]), first, True)
    if following == ["("] and _is_word(first) and first not in ("if", "for", "while", "return", "switch"):
        is_defined = edit.tokens[: edit.start][-1:] in (["def"], ["function"], ["fn"], ["func"], ["class"])
        return None if is_defined else Pattern(_regex([first, "("]), first, True)
    return None


def _particular(edit: _Edit) -> Iterator[Pattern]:
    """The changed tokens, with more and more of those around them."""
    end = min(edit.end, edit.start + _LONGEST_PATTERN)
    for width in range(2, _LONGEST_PATTERN):
        tokens = edit.tokens[max(edit.start - width, 0) : end + width]
        if (words := list(filter(_is_word, tokens))) and sum(map(len, tokens)) <= 400:
            yield Pattern(_regex(tokens), "-".join(words[:3]), False)


def pattern(before: str, after: str) -> Pattern | None:
    """The most general one that matches `before` and not `after`. Both are code without its comments."""
    edits = list(_edits(before, after))[:_MOST_TRIES]
    general = Counter(filter(None, map(_general, edits)))
    candidates = [found for found, _ in general.most_common()]
    for operator in ("==", "!="):
        is_tightened = after.count(f"{operator}=") > before.count(f"{operator}=")
        if is_tightened and any(list(edit.tokens[edit.start : edit.end]) == [operator] for edit in edits):
            candidates.append(Pattern(f"[^=!<>]{operator}[^=]", "loose-equality", True))
    edits.sort(key=lambda edit: edit.start == edit.end)  # what was removed says more than what was added
    candidates += (found for edit in edits for found in _particular(edit))
    for found in candidates[:_MOST_TRIES]:
        if re.search(found.regex, before, re.ASCII) and not re.search(found.regex, after, re.ASCII):
            return found
    return None
