"""Markers: the lines of a message that tell kg something, and what each one does."""

import json
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from kg.model import limits, names
from kg.model.errors import Refused

SIGN = "WM-"
_USAGE = {
    "OBSERVE": "SUBJECT VERB OBJECT [@ FILE:LINE]",
    "MAPS": "NAME -> REFERENT",
    "CONSTRAINT": "NAME | KIND | VERB | JSON | MESSAGE [| SEVERITY]",
    "CONTRADICTS": "NOTE",
    "VALIDATED": "SUBJECT VERB OBJECT by KIND:REF, or rule NAME",
    "REFUTES": "SUBJECT VERB OBJECT by KIND:REF, or rule NAME",
}
_MARKER = rf"{SIGN}({'|'.join(_USAGE)}):(.*)"
_FENCE = r"([ \t>]*(?:[-*+] +|\d{1,9}[.)] +)?)(`{3,}|~{3,})(.*)"
_QUOTES = {'"""': '"""', '"': '"', "“": "”", "<blockquote>": "</blockquote>"}
_WORD = r'"([^"]+)"(?!\S)|`([^`]+)`(?!\S)|(\S+)'
_SEVERITIES = ("violation", "warning", "info")


class Marker(NamedTuple):
    tag: str
    body: str

    def __str__(self) -> str:
        return f"{SIGN}{self.tag}: {self.body}"

    @property
    def is_oracle(self) -> bool:
        return self.tag in ("VALIDATED", "REFUTES")

    def check(self) -> None:
        if len(self.body) > limits.NOTE_CHARS:
            raise Refused("too_large", f"A marker may have {limits.NOTE_CHARS:,} characters.")
        if not names.is_storable(self.body):
            raise Refused("bad_text", "It holds a NUL or bytes that are not UTF-8.")

    def malformed(self) -> Refused:
        return Refused("bad_marker", f"Write it as {SIGN}{self.tag}: {_USAGE[self.tag]}.")


class Constraint(NamedTuple):
    name: str
    kind: str
    predicate: str
    params: str  # JSON, or ""
    message: str
    severity: str


def markers_in(message: str) -> Iterator[Marker]:
    """Those at the start of a line, outside fences and quotes. An indented line starts otherwise."""
    closes: Callable[[str], bool] | None = None
    for line in message.removeprefix("\ufeff").replace("\r\n", "\n").split("\n"):
        if closes:
            closes = None if closes(line) else closes
        elif found := re.match(_MARKER, line):
            yield Marker(found[1], found[2].strip())
        else:
            closes = _fence_opened_by(line) or _quote_opened_by(line)


def _fence_opened_by(line: str) -> Callable[[str], bool] | None:
    """The test for its last line. A fence that is quoted or indented further is only text inside it."""
    opening = re.match(_FENCE, line)
    if not opening or (opening[2][0] == "`" and "`" in opening[3]):
        return None
    margin, fence = opening[1].expandtabs(4), opening[2]

    def closes(later: str) -> bool:
        bare = later.lstrip(" \t>")
        before = later[: len(later) - len(bare)].expandtabs(4)
        is_level = before.count(">") == margin.count(">") and len(before) <= len(margin) + 3
        return is_level and bare.startswith(fence) and not bare.rstrip().strip(fence[0])

    return closes


def _quote_opened_by(line: str) -> Callable[[str], bool] | None:
    """The test for the last line of a quotation whose opening mark ends this line."""
    for opening, closing in _QUOTES.items():
        if line.rstrip().endswith(opening):
            before = line.rstrip().removesuffix(opening)
            if opening not in before and (not before or before[-1] in " \t:"):
                return lambda later: later.rstrip(" \t.,").endswith(closing)
    return None


def words_of(marker: Marker) -> list[str]:
    """A name with a space in it stands in double quotes or backticks."""
    return ["".join(groups) for groups in re.findall(_WORD, marker.body)]


def triple_of(marker: Marker, separator: str) -> tuple[str, str, str, str]:
    """A subject, a verb, an object, and what follows the separator ("" without one)."""
    words = words_of(marker)
    if words and words[0].count(",") == 2 and words[1:2] in ([], [separator]):
        words[:1] = words[0].split(",")
    if len(words) == 3:
        return words[0], words[1], words[2], ""
    if len(words) < 5 or words[3] != separator:
        raise marker.malformed()
    return words[0], words[1], words[2], " ".join(words[4:])


def mapping_of(marker: Marker) -> tuple[str, str]:
    name, _, referent = (part.strip(' \t`"') for part in marker.body.replace("→", "->").partition("->"))
    if not (name and referent):
        raise marker.malformed()
    return name, referent


def rule_name_of(marker: Marker) -> str:
    """The NAME of `rule NAME`, or "" if the marker speaks of a fact."""
    words = words_of(marker)
    return words[1] if words[:1] == ["rule"] and len(words) > 1 and words[2:3] in ([], ["by"]) else ""


def constraint_of(marker: Marker) -> Constraint:
    """The parts of a CONSTRAINT marker. The JSON and the message may hold `|` themselves."""
    *head, rest = (part.strip() for part in marker.body.split("|", 3))
    if len(head) < 3 or not (head[0] and head[1]):
        raise marker.malformed()
    try:
        end = json.JSONDecoder().raw_decode(rest)[1] if rest[:1] not in "|" else 0
    except (ValueError, RecursionError):
        raise Refused("bad_marker", 'Its fourth part must be JSON, such as {"patterns": ["md5"]}.') from None
    tail = rest[end:].strip()
    if tail[:1] not in "|":
        raise marker.malformed()
    message, bar, severity = (part.strip() for part in tail[1:].rpartition("|"))
    if not bar or severity.lower() not in _SEVERITIES:
        message, severity = tail[1:].strip(), ""
    return Constraint(head[0], head[1], head[2], rest[:end], message, severity.lower())
