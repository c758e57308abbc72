"""The lines that belong to a file, a class or a `describe`, and to nothing within it: set-up code, fields.

Proof rests on these rather than on the whole text, so that an edit of one function spares its neighbours'.
"""

import os
from collections.abc import Mapping, Sequence

from kg.checkout import text
from kg.model import limits, names
from kg.model.claims import Entity
from kg.model.events import Change
from kg.model.premises import own_text
from kg.model.test_names import is_script_suite
from kg.store.state import State

_FUNCTIONS = ("function", "method")
_COMMENTS = ("//", "/*", "* ", "*/")


def hashing(state: State, root: str, file_hashes: Mapping[str, str]) -> Change:
    """A file that no longer has its hash is left for the next scan."""
    files = {}
    for path, file_hash in file_hashes.items():
        try:
            content = text.read_bytes(os.path.join(root, path), limits.SOURCE_BYTES)
            lines = text.decode(content).split("\n")
        except text.Unreadable:
            files[path] = (file_hash, {"::": file_hash})
            continue
        if names.text_hash(content) == file_hash:
            hashes = own_hashes(path, lines, state.symbols_in(path))
            files[path] = (file_hash, {name.removeprefix(path): hash_ for name, hash_ in hashes.items()})
    return Change("own_texts.hashed", {"files": files})


def own_hashes(path: str, lines: Sequence[str], symbols: Sequence[Entity]) -> dict[str, str]:
    """A class's also covers its members' names, since a new method may override one."""
    owners = [path] * len(lines)
    classes = {symbol.name for symbol in symbols if symbol.form not in (*_FUNCTIONS, *names.VALUE_FORMS)}
    suites = [symbol.name for symbol in symbols if is_script_suite(symbol.name.partition("::")[2])]
    own: dict[str, list[str]] = {name: [] for name in (path, *classes, *suites)}
    for symbol in sorted(symbols, key=lambda symbol: (symbol.line - symbol.end_line, symbol.name)):
        parent = symbol.name.rpartition(".")[0]
        if parent in classes and symbol.form in names.VALUE_FORMS:
            continue  # a field is its class's text, or its constructor's
        if path.endswith(".go") and _is_counted(symbol, lines):
            continue
        for index in range(_first_index(lines, symbol.line), min(symbol.end_line, len(lines))):
            owners[index] = symbol.name
    for symbol in sorted(symbols):
        if symbol.form in _FUNCTIONS and (parent := symbol.name.rpartition(".")[0]) in classes:
            own[parent].append(symbol.name)
    comments = "#" if path.endswith(".py") else _COMMENTS
    for owner, line in zip(owners, lines, strict=True):
        if owner in own and line.strip() and not line.lstrip().startswith(comments):
            own[owner].append(line.rstrip())
    return {own_text(name): names.digest(*kept) for name, kept in own.items()}


def _is_counted(symbol: Entity, lines: Sequence[str]) -> bool:
    """A Go constant may take its value from its position in a group, so the group is the file's text."""
    own = "".join(line.partition("//")[0] for line in lines[symbol.line - 1 : symbol.end_line])
    return symbol.form == "variable" and ("iota" in own or "=" not in own)


def _first_index(lines: Sequence[str], line: int) -> int:
    """Where a definition starts with its decorators, which stand above it with no blank line between."""
    first = min(line, len(lines)) - 1
    indent = len(lines[first]) - len(lines[first].lstrip())
    for index in range(first - 1, -1, -1):
        words = lines[index].lstrip()
        depth = len(lines[index]) - len(words)
        if depth == indent and words.startswith("@"):
            first = index
        elif not words or depth < indent or (depth == indent and words[0] not in ")]}"):
            break
    return max(first, 0)
