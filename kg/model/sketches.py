"""Telling code that was edited from other code of the same name, without keeping its text."""

import re
import zlib
from typing import NamedTuple

_WORD = re.compile(r"\w+")
_SIZE = 16
_DIGITS = 4
# Any body may hold these, so they tell nothing of which one it is.
_COMMON = re.compile(
    "return|pass|true|false|none|null|nil|undefined|self|this|cls|raise|throw|new|end|def|fn|func|function|"
    "if|else|for|in|is|not|and|or|let|var|const|val|await|import|from|void|public|private|static|class|"
    "todo|unimplemented|notimplemented.*|unsupportedoperation.*"
)


def telling_words(code: str) -> set[str]:
    return {word for word in set(_WORD.findall(code.lower())) if not _COMMON.fullmatch(word)}


def _checksums(words: set[str]) -> set[str]:
    return {f"{zlib.crc32(word.encode('utf-8', 'replace')):08x}"[:_DIGITS] for word in words}


class Sketch(NamedTuple):
    """How many telling words a text has, and the checksums of a fair sample of them."""

    size: int
    sample: str

    def likeness(self, words: set[str]) -> float:
        """The share of the sample that the words hold; 0 if they are so many as to hold it by chance."""
        sample = {self.sample[start : start + _DIGITS] for start in range(0, len(self.sample), _DIGITS)}
        if not sample or len(words) > 2 * self.size + 6:
            return 0.0
        return len(sample & _checksums(words)) / len(sample)


def sketch_of(words: set[str]) -> Sketch:
    return Sketch(len(words), "".join(sorted(_checksums(words))[:_SIZE]))
