"""Dart's tokens, with brackets paired. Comments nest, and the code inside `${...}` is code."""

import re
from collections.abc import Iterator

from kg.scan.comments import blanked

_TOKEN = re.compile(
    r"""//[^\n]*|/\*|r?(?:'''|\"\"\"|['"])|[A-Za-z_$][\w$]*|\d\w*|=>|\?\.\.?|\.{1,3}|[=!]=|\S"""
)
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "${": "}"}
# What may stand between the angle brackets of type arguments, besides names and parentheses.
_IN_TYPE = frozenset({",", ".", "?", "<", ">"})


def is_name(token: str) -> bool:
    return (token[:1].isidentifier() and not is_string(token)) or (token[:1] == "$" and token != "${")


def is_string(token: str) -> bool:
    return token.startswith(("'", '"', "r'", 'r"'))


def _string_end(text: str, position: int, quote: str) -> tuple[int, bool]:
    """Where a string's text stops, and whether that is at `${`."""
    closer = quote.lstrip("r")
    stops = closer + ("|\n" if len(closer) == 1 else "") + ("" if quote[0] == "r" else r"|\$\{|\\(?s:.)")
    for stop in re.compile(stops).finditer(text, position):
        if stop[0][0] != "\\":
            return (stop.start(), True) if stop[0] == "${" else (stop.end(), False)
    return len(text), False


def _comment_end(text: str, position: int) -> int:
    depth = 1
    for edge in _COMMENT_EDGE.finditer(text, position):
        depth += 1 if edge[0] == "/*" else -1
        if not depth:
            return edge.end()
    return len(text)


def _scan(text: str) -> Iterator[tuple[int, int, str]]:
    """Each token's start, end and text. A comment's text is ""."""
    position = text.find("\n") + 1 if text.startswith("#!") else 0
    resumes: list[str] = []  # for each open brace, the quote of the string that it interrupts, or ""
    while found := _TOKEN.search(text, position):
        token, (start, position), quote = found[0], found.span(), ""
        if token.startswith(("//", "/*")):
            position = _comment_end(text, position) if token == "/*" else position
            yield start, position, ""
        elif is_string(token):
            quote = token
        else:
            yield start, position, token
            if token == "{":
                resumes.append("")
            elif token == "}" and resumes:
                quote, start = resumes.pop(), position
        if quote:
            position, interrupted = _string_end(text, position, quote)
            yield start, position, text[start:position] if token == quote else "''"
            if interrupted:
                resumes.append(quote)
                yield position, (position := position + 2), "${"


def without_comments(path: str, text: str) -> str:
    pieces, done = [], 0
    for start, end, token in _scan(text):
        if not token:
            pieces += [text[done:start], blanked(text[start:end])]
            done = end
    return "".join(pieces) + text[done:]


class Tokens:
    def __init__(self, text: str) -> None:
        self.source = text
        self.spans: list[tuple[int, int]] = []
        self.lines: list[int] = []
        self._texts: list[str] = []
        line, counted = 1, 0
        for start, end, token in _scan(text):
            if token:
                line, counted = line + text.count("\n", counted, start), start
                self.spans.append((start, end))
                self.lines.append(line)
                self._texts.append(token)
        self.partner: dict[int, int] = {}  # each bracket's other half, angle brackets of types included
        self.problem = ""
        self._pair()

    def __len__(self) -> int:
        return len(self._texts)

    def __getitem__(self, index: int) -> str:
        return self._texts[index] if 0 <= index < len(self._texts) else ""

    def after(self, index: int) -> int:
        """The next token, passing over all that a bracket here encloses."""
        return max(index, self.partner.get(index, index)) + 1

    def level(self, index: int, end: int) -> Iterator[int]:
        """The tokens that no bracket encloses; a bracketed group counts as its opener."""
        while index < end:
            yield index
            index = self.after(index)

    def _pair(self) -> None:
        opened: list[tuple[int, list[int]]] = []
        angles: list[int] = []
        for index, token in enumerate(self._texts):
            if token in _CLOSERS:
                opened.append((index, angles if token == "(" else []))
                angles = []
            elif token in (")", "]", "}"):
                if opened and _CLOSERS[self[opened[-1][0]]] == token:
                    start, angles = opened.pop()
                    self.partner[start], self.partner[index] = index, start
                else:
                    self.problem = self.problem or f"syntax error at line {self.lines[index]}"
            elif token == "<":
                angles.append(index)
            elif token == ">" and angles:
                start = angles.pop()
                self.partner[start], self.partner[index] = index, start
            elif token not in _IN_TYPE and not is_name(token):
                angles = []
        if opened:
            self.problem = self.problem or f"syntax error at line {self.lines[opened[0][0]]}"
