"""Names as words, for search, and text made safe and short enough to show."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache

_WORD = r"[^\W_]+"
_HUMP = r"(?=[A-Z])(?:(?<=[a-z0-9])|(?<=[A-Z])(?=.[a-z]{2}))"


def words(text: str) -> list[str]:
    """`parseHTTPReply` and `parse_http_reply` both give parse, http, reply."""
    return re.findall(_WORD, re.sub(_HUMP, " ", text).lower())


def indexed_words(text: str) -> str:
    """The words, and then each camelCase name whole, so that `queryset` finds `QuerySet`."""
    path, _, rest = text.rpartition("::")
    (path_split, path_whole), (rest_split, rest_whole) = _of_path(path), _split_and_whole(rest)
    split, whole = path_split + rest_split, path_whole + rest_whole
    if split != whole:
        known = set(split)
        split += [word for word in whole if word not in known]
    return " ".join(split)


def _split_and_whole(text: str) -> tuple[list[str], list[str]]:
    whole = re.findall(_WORD, text.lower())
    return whole if text.islower() else words(text), whole


_of_path = lru_cache(maxsize=64)(_split_and_whole)  # a file's many symbols share it


def one_line(text: str) -> str:
    """Control characters escaped, so that a name cannot start a line or steer a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def clipped(text: str, cap: int) -> str:
    return text if len(text) <= cap else text[: cap - 1] + "…"


def quoted(text: str, cap: int = 200) -> str:
    """Stored text as an agent may see it: quoted, on one line and capped."""
    flat = " ".join(text.split())
    return one_line(json.dumps(clipped(flat, cap), ensure_ascii=False))


def as_name(name: str) -> str:
    """A name that someone chose, quoted if it could be read as a sentence."""
    return quoted(name) if len(name.split()) > 1 else name


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some_of(texts: Iterable[str], most: int = 4) -> str:
    """`a, b and 3 more`."""
    texts = list(texts)
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")
