"""A regex on paths as the globs that cover the same paths, where there are such."""

import re

from kg.rules.adopt.conversion import Inconvertible

_MOST_GLOBS = 200
_MOST_NESTING = 20
_ATOM = re.compile(
    r"(?P<any>\.[*+]\??)|(?P<part>\[\^\\?/\][*+]\??)|\\(?P<escaped>\W)|\[(?P<set>[\w./]+)\]|(?P<plain>[^\\\[\]{}()|*+?])"
)
_START, _END, _ANY, _PART = "\1", "\2", "\3", "\4"


class _Reader:
    def __init__(self, regex: str) -> None:
        self.regex, self.at = regex, 0

    def _take(self, text: str) -> bool:
        found = self.regex.startswith(text, self.at)
        self.at += len(text) * found
        return found

    def refusal(self) -> Inconvertible:
        return Inconvertible(f"no glob can say `{self.regex}`")

    def choices(self, depth: int = 0) -> list[str]:
        """Every text that the alternatives from here to the end of the group spell."""
        done: list[str] = []
        texts = [""]
        while self.at < len(self.regex) and self.regex[self.at] != ")":
            if self._take("|"):
                done, texts = done + texts, [""]
                continue
            endings = self._atom(depth) + ([""] if self._take("?") else [])
            if len(done) + len(texts) * len(endings) > _MOST_GLOBS:
                raise self.refusal()
            texts = [text + ending for text in texts for ending in endings]
        return done + texts

    def _atom(self, depth: int) -> list[str]:
        if depth < _MOST_NESTING and (self._take("(?:") or self._take("(")):
            inner = self.choices(depth + 1)
            if not self._take(")"):
                raise self.refusal()
            return inner
        if not (match := _ATOM.match(self.regex, self.at)) or match["escaped"] == "*":
            raise self.refusal()
        self.at = match.end()
        if match["any"] or match["part"]:
            return [_ANY if match["any"] else _PART]
        # A bare dot is nearly always meant as itself.
        return list(match["set"] or match["escaped"] or {"^": _START, "$": _END}.get(match[0], match[0]))


def globs_for(regex: str) -> list[str]:
    reader = _Reader(regex)
    texts = reader.choices()
    if reader.at < len(regex):
        raise reader.refusal()
    globs = []
    for text in texts:
        body = text.removeprefix(_START).removesuffix(_END)
        if _START in body or _END in body:
            raise reader.refusal()
        if not text.startswith(_START):
            body = f"{_PART}{_ANY}{body}" if not body.startswith("/") else f"{_PART}/{_ANY}{body}"
        if not text.endswith((_END, "/")):
            body += _PART
        glob = re.sub(f"[{_ANY}{_PART}]+", lambda stars: "**" if _ANY in stars[0] else "*", body)
        globs.append(f"./{glob}" if text.startswith(_START) and "/" not in glob.rstrip("/") else glob)
    return list(dict.fromkeys(globs))
