"""Which page a word of an answer leads to: a file, a symbol, a test's id, or a place such as `a.py:4,9`."""

import re
from collections.abc import Iterable
from functools import cache, partial

from kg.answers.sources import symbols_of
from kg.code_graph import entities
from kg.oracles.run import without_parameters
from kg.store.workspace import Workspace

_PLACE = re.compile(r"(.+?)(?:::(.+)|:([0-9]{1,9}(?:,[0-9]{1,9})*))?", re.DOTALL)


def pages_for(workspace: Workspace, words: Iterable[str]) -> dict[str, str]:
    """The innermost symbol, since its page has the source, or else the file. Other words are left out."""
    places = {word: match.groups() for word in words if (match := _PLACE.fullmatch(word))}
    paths = {path for path, _, _ in places.values()}
    known = {file.name for file in entities.scanned_files(workspace.store, paths)}
    symbols_in = cache(partial(symbols_of, workspace))
    pages = {}
    for word, (path, name, lines) in places.items():
        if path not in known:
            continue
        for line in map(int, lines.split(",") if lines else ()):
            if around := [one for one in symbols_in(path) if one.line <= line <= one.end_line]:
                name = max(around, key=lambda one: one.line).name
                break
        symbol = name and workspace.store.entity(f"{path}::{without_parameters(name).replace('::', '.')}")
        pages[word] = symbol.name if symbol and not symbol.gone else path
    return pages
