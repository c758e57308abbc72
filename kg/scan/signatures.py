"""A symbol's signature and first doc line.

A scan keeps only their places, and the text is read from the tree, since a default value may be a secret.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kg.scan.reader import Place, Symbol

_MOST_CHARS = 200
_LONGEST_LINE = 1_000  # in bytes: a longer one is minified code, which has no docs
# As `_is_attributes` leaves them: without strings, and with nothing inside brackets.
_ATTRIBUTES = re.compile(rb"(?:(?:@[\w.:]+(?:\(\))?|#?\[\])\s*)++(?://.*|/\*.*)?")
_DIRECTIVE = re.compile(rb"//go:|@(?:spec|impl|doc|tag|deprecated) ")  # Go's and Elixir's
_STRING = re.compile(rb"""\"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'""")
_LINE_COMMENT = re.compile(rb"\s*(?://|#(?![!\w\[]))")
_WORDS = re.compile(rb"[\s/*#!:=-]*+(?:</?summary>\s*)?+(?!@)(.*?)\s*(?:</summary>|\*+/)?\s*$")


class Description(NamedTuple):
    signature: str
    doc: str


def describe(symbol: Symbol, lines: Sequence[str]) -> Description:
    """A symbol's signature and first doc line, each on one line and capped; "" where it has none.

    `lines` is the decoded text that was scanned, split at line feeds.
    """
    signature = re.sub(r"(?<=[(\[]) |,? (?=[)\]])", "", _text_at(symbol.signature, lines))
    signature = signature.removesuffix("=>").rstrip(" {:;,=")
    return Description(_capped(signature), _capped(_text_at(symbol.doc, lines)))


def _text_at(place: Place | None, lines: Sequence[str]) -> str:
    if place is None or place.end_line > len(lines):
        return ""
    spanned = [line.encode("utf-8", "replace") for line in lines[place.line - 1 : place.end_line]]
    spanned[-1] = spanned[-1][: place.end_column]
    spanned[0] = spanned[0][place.column :]
    return " ".join(b" ".join(spanned).decode("utf-8", "replace").split())


def _capped(text: str) -> str:
    return text if len(text) <= _MOST_CHARS else f"{text[: _MOST_CHARS - 1]}…"


def first_words(text: bytes, line: int, column: int) -> Place | None:
    """The place of the first line with words in a comment or docstring, which starts at `line`, `column`."""
    for offset, one in enumerate(text.split(b"\n")):
        words = _WORDS.match(one[:_LONGEST_LINE].rstrip())
        if words and words[1]:
            shift = 0 if offset else column
            return Place(line + offset, shift + words.start(1), line + offset, shift + words.end(1))
    return None


def _is_attributes(text: bytes) -> bool:
    """Whether a line holds attributes alone. `@Get fun x()` is a definition, which keeps its own comment."""
    if _DIRECTIVE.match(text):
        return True
    if not text.startswith((b"@", b"#[", b"[")):
        return False
    outside, depth = bytearray(), 0
    for byte in _STRING.sub(b"", text):
        depth -= byte in b")]"
        if not depth:
            outside.append(byte)
        depth += byte in b"(["
    return bool(_ATTRIBUTES.fullmatch(outside))


def comment_above(source: bytes, line_start: int, line: int) -> Place | None:
    """The place of the first words in the comment that ends just above a line, attributes apart.

    `line_start` is the byte at which that line starts.
    """
    comment: list[bytes] = []
    in_block = False
    while line_start:
        start = source.rfind(b"\n", max(0, line_start - _LONGEST_LINE), line_start - 1) + 1
        if line_start - start > _LONGEST_LINE:
            break
        text = source[start : line_start - 1].strip()
        if in_block or (not comment and text.endswith(b"*/")):
            in_block = b"/*" not in text
            if not in_block and not text.startswith(b"/*"):  # it trails code
                return None
        elif not comment and _is_attributes(text):
            line_start, line = start, line - 1
            continue
        elif not _LINE_COMMENT.match(text):
            break
        comment.append(source[start : line_start - 1])
        line_start, line = start, line - 1
        if text.startswith(b"/*"):
            break
    return first_words(b"\n".join(reversed(comment)), line, 0) if comment else None
