"""Words as the indexes hold them: split, stemmed, and then kept only as checksums."""

import re
import zlib
from collections.abc import Container, Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from kg.model.words import words

Term = int

FILLER = frozenset(
    words(
        "a about also an and any are as at be been but by can could did do does for from had has have how i "
        "if in instead into is it its me my no not now of on or our should so than that the their them then "
        "there these they this to was we were what when where which while who why will with would you"
    )
)
_SAID_OF_ANY_TASK = FILLER | {"add", "fix", "use", "bug", "please", "handled"}
_ENDING = re.compile(
    r"(?<=....)(?:(?:i[sz])?ations?|i[sz](?:e[sdr]?|ing)|at(?:e[sd]?|ing|ors?)|(?:ion|[eo]r|ment)s?|able)$"
    r"|(?<=...)(?:ings?|ie[sd]|e[sd]|ly|(?<!s)s|e|y)$"
)
_SEPARATORS = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte in b"_\n" else 32 for byte in range(256)
)
_LONGEST_NAME = 80  # anything longer is data
_OPENING_WORDS = 10
_LATE_WEIGHT = 0.4
_LONGEST_ABBREVIATION = 6


@lru_cache(maxsize=50_000)
def term_of(word: str) -> Term:
    """`parse`, `parsed` and `parsing` are one term."""
    stem = _ENDING.sub("", word)
    if len(stem) > 3 and stem[-1] == stem[-2]:
        stem = stem[:-1]
    return zlib.crc32(stem.encode()) - 2**31  # SQLite keeps a signed one in four bytes


@lru_cache(maxsize=100_000)
def terms_in_name(name: bytes) -> tuple[Term, ...]:
    """Of each word in a name, and then of a compound name as a whole."""
    parts = words(name.decode("utf-8", "replace")) if len(name) <= _LONGEST_NAME else []
    whole = ["".join(parts)] if len(parts) > 1 else []
    return tuple(term_of(word) for word in (*parts, *whole) if len(word) > 1 and word not in FILLER)


def names_by_line(text: str) -> Iterable[list[bytes]]:
    return map(bytes.split, text.encode("utf-8", "replace").translate(_SEPARATORS).split(b"\n"))


def terms_in(text: str) -> list[Term]:
    return [term for line in names_by_line(text) for name in line for term in terms_in_name(name)]


class Asked(NamedTuple):
    word: str
    weight: float
    is_guess: bool = False  # two neighbours joined, in case the code has them as one name


def asked_in(text: str) -> dict[Term, Asked]:
    """The terms of a task. Its opening words, which are mostly a title, weigh most."""
    asked: dict[Term, Asked] = {}
    names = re.findall(r"\w+", text)
    for position, (name, following) in enumerate(pairwise([*names, ""])):
        weight = _LATE_WEIGHT + (1 - _LATE_WEIGHT) * min(1, _OPENING_WORDS / (position + 1))
        parts, next_parts = words(name), words(following)
        said = [Asked(word, weight) for word in parts]
        if len(parts) > 1:
            said.append(Asked(name, weight))
        elif len(parts) == len(next_parts) == 1 and FILLER.isdisjoint([*parts, *next_parts]):
            said.append(Asked(f"{parts[0]} {next_parts[0]}", weight / 2, is_guess=True))
        for one in said:
            if len(plain := "".join(words(one.word))) > 1 and plain not in _SAID_OF_ANY_TASK:
                before = asked.get(term := term_of(plain))
                asked[term] = (
                    before._replace(weight=min(before.weight + one.weight / 4, 1.5)) if before else one
                )
    return asked


def abbreviations_of(word: str) -> list[Term]:
    """How code may shorten a word: `env` for `environment`, `config` for `configuration`."""
    lengths = range(3, min(len(word) - 2, _LONGEST_ABBREVIATION) + 1) if word.isalpha() else ()
    return [term_of(start) for length in lengths if (start := word[:length].lower()) not in FILLER]


def pairs_in(text: str, among: Container[Term]) -> list[tuple[Term, Term]]:
    """The terms that follow each other in a task's opening."""
    said = (term_of(word) for word in words(text)[: 4 * _OPENING_WORDS] if word not in FILLER)
    pairs = pairwise(term for term in said if term in among)
    return [(first, second) for first, second in dict.fromkeys(pairs) if first != second]
