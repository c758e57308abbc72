"""Makefiles: includes, prerequisites, and the files that recipes name."""

import re
from collections.abc import Iterator

from kg.model import limits
from kg.scan.operations.mentions import UNKNOWN, Anchor, Mentions, joined, link
from kg.scan.operations.shell import MAKEFILES, read_script
from kg.scan.reader import Parsed

__all__ = ["link", "parse"]

_ASSIGNMENT = re.compile(r"(?:(?:export|override)\s+)*([\w.-]+)\s*(:{1,3}=|[?+!]?=)\s*(.*)", re.S)
_INCLUDE = re.compile(r"(-|s)?include\s+(.*)", re.S)
_DIRECTIVE = re.compile(r"(?:ifn?eq|ifn?def|else|endif|vpath|export|unexport)\b")
_REFERENCE = re.compile(r"\$\$|\$[({]|\$.|[(){}]", re.S)
# No Makefile gets near this; one whose variables double at each step stops here.
_EXPANDED_CHARS = 4 * limits.SOURCE_BYTES


def parse(path: str, text: str) -> Parsed:
    found = Mentions()
    # An included fragment runs in the folder of whichever Makefile includes it.
    folder = Anchor.HERE if path.rpartition("/")[2] in MAKEFILES else Anchor.WORKING
    lines = list(_logical_lines(text))
    variables = _Variables(folder, [line for _, line in lines if not line.startswith("\t")])
    phony: set[str] = set()
    prerequisites: list[tuple[str, int]] = []
    for number, line in lines:
        if line.startswith("\t"):
            read_script(found, variables.expand(line.lstrip("\t @+-")), folder, number)
        elif include := _INCLUDE.match(line):
            for word in variables.expand(include[2]).split():
                found.path(joined(folder, word), number, certain=not include[1])
        elif ":" in line and not _ASSIGNMENT.match(line) and not _DIRECTIVE.match(line):
            targets, _, rest = variables.expand(line).partition(":")
            needs, _, recipe = rest.lstrip(":").partition(";")
            if targets.strip() == ".PHONY":
                phony.update(needs.split())
            elif "=" not in needs:
                prerequisites += [(word, number) for word in needs.split()]
            if recipe:
                read_script(found, recipe.lstrip(" @+-"), folder, number)
    for word, number in prerequisites:
        if word not in phony:
            found.path(joined(folder, word), number, certain=False)
    return found.parsed()


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Continued lines joined, without comments or `define` blocks. Only a recipe keeps its leading tab."""
    number, defining = 1, False
    for line in re.split(r"(?<!\\)\n", text):
        words = line.split(None, 2)[:2]
        if defining or (not line.startswith("\t") and "define" in words[: 2 if "=" not in words else 0]):
            defining = words[:1] != ["endef"]
        elif line.startswith("\t"):
            yield number, line
        else:
            yield number, re.split(r"(?<!\\)#", line, maxsplit=1)[0].replace("\\\n", " ").strip()
        number += line.count("\n") + 1


class _Variables:
    """The values that a plain `make` would use. One that is set in two ways is unknown."""

    def __init__(self, folder: str, lines: list[str]) -> None:
        self._texts: dict[str, list[str]] = {}
        self._values = {"CURDIR": folder, "PWD": folder, "MAKE": "make"}
        self._budget = _EXPANDED_CHARS
        for name, operator, text in (found.groups() for found in map(_ASSIGNMENT.match, lines) if found):
            if operator == "+=" or (name not in self._texts and operator != "!="):
                self._texts.setdefault(name, []).append(text)
            elif operator != "?=" and self._texts.get(name) != [text]:
                self._texts[name] = [UNKNOWN]

    def expand(self, text: str) -> str:
        pieces, done, depth = [], 0, 0
        for token in _REFERENCE.finditer(text):
            if depth:
                depth += (token[0][-1] in "({") - (token[0][-1] in ")}")
                if not depth:
                    pieces.append(self._value(text[done : token.start()]))
                    done = token.end()
            elif token[0][0] == "$":
                depth = int(token[0][1] in "({")
                pieces += [text[done : token.start()], "" if depth else "$" if token[0] == "$$" else UNKNOWN]
                done = token.end()
        return "".join(pieces) + (UNKNOWN if depth else text[done:])

    def _value(self, name: str) -> str:
        if name.startswith("wildcard ") and name.count("wildcard ") == 1:
            return self.expand(name.removeprefix("wildcard "))
        if name not in self._values:
            self._values[name] = UNKNOWN  # what a variable that names itself gets
            self._values[name] = self.expand(" ".join(self._texts.get(name, [UNKNOWN])))
        self._budget -= len(self._values[name])
        return self._values[name] if self._budget > 0 else UNKNOWN
