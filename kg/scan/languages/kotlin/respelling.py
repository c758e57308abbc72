"""Rewrites the valid Kotlin that its grammar misreads, often losing a whole class. No byte or line moves."""

import re

from kg.scan.languages.scoped.walker import blank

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


def respell(text: str) -> tuple[str, list[tuple[str, int]]]:
    """The new text, and the names in annotations that it drops, with their lines."""
    code = _NOT_CODE.sub(lambda match: re.sub(r"[^\n]", " " if match[0][0] == "/" else "'", match[0]), text)
    dropped = _annotation_arguments(code)
    top = list(_TOP_ANNOTATION.finditer(code))
    places = [(match.start(), match[0]) for span in dropped for match in _CAPITALISED.finditer(code, *span)]
    names, line, counted = [], 1, 0
    for start, name in sorted([*places, *((match.start(), match[1]) for match in top)]):
        line, counted = line + code.count("\n", counted, start), start
        names.append((name, line))
    code = _replace(code, [(start, end, " " * (end - start)) for start, end in dropped])

    changes = [(start, end, blank(text[start:end])) for start, end in dropped]
    changes += [(*match.span(), f"open{blank(match[0])[4:]}") for match in top]  # keeps it in its declaration
    for start, end in (match.span("gap") for match in _LATE_CONSTRUCTOR.finditer(code)):
        changes.append((start, end, f"({blank(text[start : end - 1])}"))
    changes += [
        (*match.span(), ";") for match in _UNENDED_MEMBER.finditer(code) if text[match.start()] == " "
    ]
    for match in _MODIFIER_AS_NAME.finditer(code):
        starts_statement = code[max(0, match.start() - 200) : match.start()].rstrip(" \t")[-1:] in "\n{;>)"
        if starts_statement:
            changes.append((match.start(), match.start() + 1, "_"))
    return _replace(text, changes), names
