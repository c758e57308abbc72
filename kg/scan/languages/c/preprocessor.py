"""What can be known of the preprocessor's work without running it."""

import re
from typing import NamedTuple

from kg.scan.languages.scoped.nodes import blank

_TOKEN = re.compile(
    r"^[ \t]*(?:/\*[^\n]{0,200}?\*/[ \t]*)?#[ \t]*(?P<directive>\w+)(?:[ \t]|\\\n|/\*[^\n]{0,200}?\*/)*"
    r"(?P<operand><[^>\n]*>|\"[^\"\n]*\"|\w+(?=[ \t]*(?:$|/[/*]|\()))?"
    r"|(?P<brace>[{}])|//(?:\\\n|[^\n])*|/\*(?s:.*?)(?:\*/|\Z)"
    r"|\b(?:u8|[uUL])?R\"(?P<fence>[^\s()\\]{0,16})\((?s:.*?)(?:\)(?P=fence)\"|\Z)"
    r"|\"(?:\\(?s:.)|[^\"\\\n])*\"?|'(?:\\.|[^'\\\n]){1,4}'",
    re.MULTILINE,
)

# The grammar takes these between statements only, and they stand anywhere.
_CONDITION = re.compile(
    r"^[ \t]*#[ \t]*(?:if|el|endif|pragma|error|warning)(?:\\\n|[^\n/]|/(?!\*))*", re.MULTILINE
)


class Directives(NamedTuple):
    includes: list[tuple[str, int]]  # each as it is spelled, with its line
    code: str  # the text, with what would mislead a parser blanked
    balanced: bool


class _Conditional:
    """An `#if` that is being read."""

    def __init__(self, depth: int) -> None:
        self.depth = depth  # of braces, at its start
        self.never = False  # this branch is `#if 0`
        self.hides_from: int | None = None


def read_directives(text: str) -> Directives:
    """Includes count in every branch but `#if 0`. Where each branch opens one block, the first is kept."""
    found, pieces = [], []
    line, counted, copied, depth = 1, 0, 0, 0
    opened: list[_Conditional] = []
    hiding: _Conditional | None = None
    for token in _TOKEN.finditer(text):
        directive = token["directive"] or ""
        if directive.startswith("if"):
            opened.append(_Conditional(depth))
        elif (
            opened
            and opened[-1] is hiding
            and (directive == "endif" or (hiding.never and directive[:2] == "el"))
        ):
            pieces += [text[copied : hiding.hides_from], blank(text[hiding.hides_from : token.start()])]
            copied, hiding = token.start(), None
        if hiding is None and opened:
            never = directive == "if" and token["operand"] == "0"
            if never or (directive.startswith("el") and depth != opened[-1].depth):
                hiding = opened[-1]
                hiding.never, hiding.hides_from = never, token.end() if never else token.start()
        if directive == "endif" and opened:
            opened.pop()
        elif (
            directive in ("include", "include_next", "import")
            and token["operand"]
            and not (hiding and hiding.never)
        ):
            line, counted = line + text.count("\n", counted, token.start()), token.start()
            found.append((token["operand"].replace("\\", "/"), line))
        elif hiding is None and token["brace"]:
            depth += 1 if token["brace"] == "{" else -1
    code = _CONDITION.sub(lambda match: blank(match[0]), "".join([*pieces, text[copied:]]))
    return Directives(found, code, depth == 0)
