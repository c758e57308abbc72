"""Rewrites the valid Kotlin that its grammar misreads, often losing a whole class. No byte or line moves."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kg.scan.languages.scoped.nodes import blank
from kg.scan.languages.scoped.records import Given

_NOT_CODE = re.compile(
    r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|\"\"\"(?s:.*?)(?:\"{3,}|\Z)|`[^`\n]*`|'(?:\\.[^'\n]{0,4}|[^'\n])'"
    r"|\"(?:\$\{[^}\n]{0,200}\}|[^\"\\\n]|\\.)*\"?"
)
_ANNOTATION_OR_BRACKET = re.compile(r"(?<![\w@])@(?!file:)[\w.:]+(?=\()|[()]")
# Before a top-level declaration, the grammar may take an annotation and all that follows for an expression.
_TOP_ANNOTATION = re.compile(r"^@([A-Za-z][\w.]{2,})(?![\w.:])", re.MULTILINE)
_CAPITALISED = re.compile(r"(?<![\w.])[A-Z]\w*(?:\.\w+)*")
_LATE_CONSTRUCTOR = re.compile(
    r"\bclass \w+(?:<[^\n(){}]{1,300}>)?(?P<gap> *\n"
    r"(?:\s|@[\w.]+\b|(?:public|internal|protected|private|actual|expect)\b){0,600}constructor *\()"
)
_UNENDED_MEMBER = re.compile(r"(?<=[^\s{;,>]) (?=\})")
_MODIFIER_AS_NAME = re.compile(
    r"(?<![\w.@])(?:abstract|actual|annotation|const|data|expect|external|final|infix|inline|inner|internal"
    r"|lateinit|open|operator|override|private|protected|public|sealed|tailrec|value)"
    r"(?= ?(?:[-+*]?=[^=]|[.(\[]|\?\.|!!))"
)
_ANNOTATION = re.compile(r"(?<![\w@])@(?:[a-z]+:)?([A-Za-z][\w.]*)")
_ARGUMENT = re.compile(r"\s*(?:(\w+)\s*=)?((?:\[[^\[\]]*\]|\([^()]*\)|[^,])+)")
# What Kotlin has gained since its grammar was written. The group `drop` is blanked.
_NEWER_SYNTAX = (
    re.compile(r"(?<![\w$])(?P<drop>\$\$+'['\n]*)(?<=')"),  # a string in which `$` is plain
    re.compile(
        r"^[ \t]*(?P<drop>context\([^()]{1,500}\))\s+(?:[\w@]+\s+){0,6}(?:fun|va[lr]|class)\b", re.MULTILINE
    ),
    re.compile(r"\bval \w+: [^\n={]{1,200}\n\s{1,99}(?P<drop>field(?:: [^\n=]{1,200})?) ?="),
)
_GUARD = re.compile(r"^[ \t]*(?:(?:!?is )?[A-Z][\w.<>*]{0,200}|null) (if) [^\n{]{1,500}->", re.MULTILINE)
_PLAIN_STRING = re.compile(r'"((?:[^"\\$]|\\\$)*)"')


class Annotation(NamedTuple):
    start: int  # in bytes
    line: int
    name: str
    types: Sequence[str]  # the capitalised names among its arguments
    arguments: Sequence[Given]


def _annotation_arguments(code: str) -> list[tuple[int, int]]:
    spans, depth, start, armed = [], 0, 0, False
    for match in _ANNOTATION_OR_BRACKET.finditer(code):
        if match[0] == "(" and (depth or armed):
            start, depth, armed = start if depth else match.start(), depth + 1, False
        elif match[0] == ")" and depth:
            depth -= 1
            if not depth:
                spans.append((start, match.end()))
        elif match[0][0] == "@":
            armed = not depth
    return spans


def _replace(text: str, changes: list[tuple[int, int, str]]) -> str:
    pieces, copied = [], 0
    for start, end, replacement in sorted(changes, key=lambda change: (change[0], -change[1])):
        if start >= copied:
            pieces += [text[copied:start], replacement]
            copied = end
    return "".join([*pieces, text[copied:]])


def _annotations(text: str, code: str, arguments: dict[int, int]) -> Iterator[Annotation]:
    """`code` is `text` without comments and strings. `arguments` are the spans of those in brackets."""
    line, byte, counted = 1, 0, 0
    for match in _ANNOTATION.finditer(code):
        passed, counted = text[counted : match.start()], match.start()
        line, byte = line + passed.count("\n"), byte + len(passed.encode("utf-8", "replace"))
        span = (match.end() + 1, arguments.get(match.end(), 0) - 1)
        given = []
        for argument in _ARGUMENT.finditer(code, *span) if span[1] > 0 else ():
            written = text[argument.start(2) : argument.end(2)]
            texts = _PLAIN_STRING.findall(written) if "+" not in argument[2] else []
            given.append(
                Given(argument[1] or "", _CAPITALISED.findall(written) if argument[1] == "method" else texts)
            )
        yield Annotation(
            byte, line, match[1], _CAPITALISED.findall(code, *span) if span[1] > 0 else [], given
        )


def respell(text: str) -> tuple[str, list[Annotation]]:
    """The new text, and the annotations, which it leaves out in part."""
    code = _NOT_CODE.sub(lambda match: re.sub(r"[^\n]", " " if match[0][0] == "/" else "'", match[0]), text)
    dropped = _annotation_arguments(code)
    top = list(_TOP_ANNOTATION.finditer(code))
    annotations = list(_annotations(text, code, dict(dropped)))
    code = _replace(code, [(start, end, " " * (end - start)) for start, end in dropped])

    changes = [(start, end, blank(text[start:end])) for start, end in dropped]
    changes += [(*match.span(), f"open{blank(match[0])[4:]}") for match in top]  # keeps it in its declaration
    for start, end in (match.span("gap") for match in _LATE_CONSTRUCTOR.finditer(code)):
        changes.append((start, end, f"({blank(text[start : end - 1])}"))
    changes += [
        (*match.span(), ";") for match in _UNENDED_MEMBER.finditer(code) if text[match.start()] == " "
    ]
    changes += [(match.start(1), match.end(1), ", ") for match in _GUARD.finditer(code)]
    for start, end in (match.span("drop") for pattern in _NEWER_SYNTAX for match in pattern.finditer(code)):
        blanked = blank(text[start:end])
        changes.append((start, end, f"0{blanked[1:]}" if text[start] == "$" else blanked))
    for match in _MODIFIER_AS_NAME.finditer(code):
        starts_statement = code[max(0, match.start() - 200) : match.start()].rstrip(" \t")[-1:] in "\n{;>)"
        if starts_statement:
            changes.append((match.start(), match.start() + 1, "_"))
    return _replace(text, changes), annotations
