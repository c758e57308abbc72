"""Rewrites the valid Java that its grammar refuses. No byte or line moves."""

import re

from kg.scan.languages.scoped.nodes import blank

LATE_SUPER, LATE_THIS = "$uper", "$his"  # the call of another constructor, after other statements

_NEEDLESS = re.compile(
    r"@[\w.]{1,200}(?=\s{0,9}\.\.\.)"  # `String @Nullable ... names`
    r"|(?<=\bcase )final\b"
    r"|(?<= _)(?:,\s{0,99}[\w.]{1,200} _\b)+(?=\s*(?:->|:|when\b))"  # `case Till _, Door _`
    r"|^import module [\w.]+;",
    re.MULTILINE,
)
_PATTERN = re.compile(r"\b(?:case|instanceof)\s[\w\s.,<>?]{1,200}\((?:(?!\bwhen\b)[\w\s.,<>?()]){0,1000}")
_QUALIFIED_RECORD = re.compile(r"(?<![\w.])(?:\w+\.)+[A-Z]\w*(?=\()")
_LATE_CONSTRUCTOR = re.compile(r"([;}]\s{0,200})(super|this)(?=\s?\()")


def respell(text: str) -> str:
    """A record's pattern may have no dots in its name, so they become `$`."""

    def without_dots(pattern: re.Match[str]) -> str:
        return _QUALIFIED_RECORD.sub(lambda name: name[0].replace(".", "$"), pattern[0])

    text = _PATTERN.sub(without_dots, _NEEDLESS.sub(lambda match: blank(match[0]), text))
    return _LATE_CONSTRUCTOR.sub(
        lambda call: call[1] + (LATE_SUPER if call[2] == "super" else LATE_THIS), text
    )
