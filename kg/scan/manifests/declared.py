"""What every manifest shares: a declared dependency, the line that it is on, and its edge.

A manifest's `parse` returns `Parsed(references=[Dependency, ...])`, and its `link` is the one here.
"""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from kg.model import names
from kg.model.events import Json
from kg.model.redaction import without_secrets
from kg.scan.project import Project
from kg.scan.reader import Sighting, Unresolved

_WORD = re.compile(r"[\w@./+-]+")
_COMMENT_STRING_OR_WORD = re.compile(
    r"(?P<comment>(?<!\S)(?:#|//)[^\n]*|(?<!\S)/\*(?s:.*?)(?:\*/|\Z)|<!--(?s:.*?)(?:-->|\Z))"
    r'|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
    r"|[\w@./+-]+"
)


class Dependency(NamedTuple):
    """One declaration. With `local`, the package is part of this repository, and gets no purl."""

    ecosystem: str  # the purl's type: npm, pypi, golang, cargo, maven, nuget, gem, composer, pub, hex
    name: str  # with its namespace: `@scope/name`, `group/artifact`
    version: str  # the range as typed, or ""
    scope: str  # runtime, dev, test, build, optional, peer, indirect, or the manifest's own word
    line: int
    local: str = ""  # the package's own manifest, from the declaring file's folder


class KeyLines:
    """Where keys are in JSON, TOML or XML text, whose parsers keep no positions. Comments do not count."""

    def __init__(self, text: str) -> None:
        self._found: dict[str, list[tuple[int, int]]] = {}
        line, counted = 1, 0
        for token in _COMMENT_STRING_OR_WORD.finditer(text):
            if token["comment"] or not (word := _WORD.search(token[0])):
                continue
            line += text.count("\n", counted, token.start())
            counted = token.start()
            self._found.setdefault(word[0], []).append((counted, line))
            if "." in word[0] and token[0][0] != '"':  # TOML's `[dependencies.serde]`
                for part in re.finditer(r"[^.]+", word[0]):
                    self._found.setdefault(part[0], []).append((counted + part.start(), line))

    def line(self, *keys: str) -> int:
        """The line of the last key, each sought after the one before: `line("dependencies", "left-pad")`.

        A key is known by its first word, so `requests>=2` finds itself. One not found is passed over.
        """
        start, line = 0, 1
        for key in keys:
            word = _WORD.search(key)
            found = self._found.get(word[0], []) if word else []
            if (index := bisect_left(found, (start, 0))) < len(found):
                start, line = found[index][0] + 1, found[index][1]
        return line


def table(value: object, *keys: str) -> Json:
    """The mapping under `keys`, or an empty one if the data has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def strings(value: object) -> list[str]:
    """A string, or the strings of a list, as a list."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def squashed(name: str) -> str:
    """What `ActiveSupport`, `active_support` and `active-support` have in common."""
    return name.lower().replace("_", "").replace("-", "")


def beside(path: str, relative: str) -> str | None:
    """`relative`, read from the folder of `path`. The root is ""; None if it leaves the repository."""
    joined = posixpath.normpath(posixpath.join(posixpath.dirname(path), relative.replace("\\", "/")))
    if joined == ".." or joined.startswith(("../", "/")):
        return None
    return "" if joined == "." else joined


def link(path: str, references: Iterable[Sequence[Any]], project: Project) -> Iterator[Sighting | Unresolved]:
    for ecosystem, name, version, scope, line, local in (Dependency(*row) for row in references or ()):
        if not local:
            detail = {"declared": True, "version": without_secrets(version), "scope": scope}
            package = names.package(ecosystem, without_secrets(name))
            yield Sighting(names.file(path), "depends_on", package, line, detail)
        elif (target := beside(path, local)) and project.has_file(target):
            if target != path:
                yield Sighting(names.file(path), "references", names.file(target), line)
        else:
            yield Unresolved("references", without_secrets(local), line)
