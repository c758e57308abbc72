"""`compile_commands.json`: the folders in which the compiler looked for each source file's headers.

Its paths are those of the machine that made it, and a reader is not told where the repository is. So they
are kept as written, and `languages.c.includes` finds the repository's root among them.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import Any

from kg.checkout.formats import load_json
from kg.checkout.text import Unreadable
from kg.model.events import Json
from kg.scan.manifests.declared import strings
from kg.scan.project import Project
from kg.scan.reader import Parsed, Sighting

_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\\ |[^\s"'])+""")
_FLAG = re.compile(r"(-iquote|-I|/I|--include-directory=?|-isystem|[-/]external:I|-idirafter)(.*)", re.DOTALL)
_ORDER = {"-iquote": 0, "-isystem": 2, "-external:I": 2, "/external:I": 2, "-idirafter": 3}


def _absolute(directory: str, path: str) -> str:
    directory, path = (re.sub(r"^[A-Za-z]:", "", each.replace("\\", "/")) for each in (directory, path))
    return posixpath.normpath(posixpath.join("/", directory, path))


def _words(entry: Json) -> list[str]:
    command = " ".join(strings(entry.get("command")))
    split = (re.sub(r"""["']|\\(?= )""", "", word) for word in _WORD.findall(command))
    return strings(entry.get("arguments")) or list(split)


def _folders(words: list[str]) -> Iterator[tuple[int, str]]:
    """Each with its rank in the search. Rank 0 serves only includes in quotes."""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if match := _FLAG.fullmatch(word):
            yield _ORDER.get(match[1], 1), match[2] or following


def parse(path: str, text: str) -> Parsed:
    entries = load_json(text)
    if not isinstance(entries, list):
        raise Unreadable("not a compilation database: expected a list of commands")
    searches: dict[tuple[tuple[int, str], ...], int] = {}
    sources: dict[str, int] = {}
    for entry in entries:
        if isinstance(entry, dict) and isinstance(source := entry.get("file"), str):
            directory = "".join(strings(entry.get("directory")))
            folders = sorted(_folders(_words(entry)), key=lambda each: each[0])
            search = tuple((rank, _absolute(directory, folder)) for rank, folder in folders)
            sources.setdefault(_absolute(directory, source), searches.setdefault(search, len(searches)))
    return Parsed(outline={"searches": list(searches), "sources": sources}, declares=["compile-commands"])


def link(path: str, references: Any, project: Project) -> Iterable[Sighting]:
    return ()
