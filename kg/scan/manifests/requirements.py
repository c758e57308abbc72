"""pip's requirements files."""

import re
from collections.abc import Iterator

from kg.model import limits
from kg.scan.manifests import pypi
from kg.scan.manifests.declared import Dependency
from kg.scan.manifests.pypi import link
from kg.scan.reader import Parsed

__all__ = ["link", "parse"]

_OPTION = re.compile(r"(--[\w-]+|-\w)[=\s]*(.*)")
_INCLUDES = ("-r", "--requirement", "-c", "--constraint")
_ARCHIVE = re.compile(r"([\w.-]+?)-(\d[\w.!+]*?)(?:-[\w.-]+\.whl|\.tar\.gz|\.zip)")
_SCOPE_WORD = re.compile(r"(?<![a-z])(dev|development|tests?|testing|docs?|lint|build|ci)(?![a-z])")
_NO_REQUIREMENTS = re.compile(r"readme|license|constraints")


def parse(path: str, text: str) -> Parsed:
    *folders, name = path.lower().split("/")
    word = _SCOPE_WORD.search("/".join([name, *reversed(folders[-2:])]))
    scope = pypi.scope_named(word[1]) if word else "runtime"
    found, problem = [], ""
    # A constraint pins a package without asking for it.
    for line, entry in () if _NO_REQUIREMENTS.search(name) else _entries(text):
        option = _OPTION.fullmatch(entry)
        if option and option[1] in _INCLUDES:
            found.append(Dependency("pypi", "", "", scope, line, local=option[2].strip("\"'") or "?"))
        elif option and option[1] not in ("-e", "--editable"):
            continue
        elif dependency := _dependency(option[2] if option else entry, scope, line):
            found.append(dependency)
        else:
            problem = problem or f"line {line} names no package"
    return pypi.parsed(found, problem=problem)


def _entries(text: str) -> Iterator[tuple[int, str]]:
    """Each entry and its first line, with continued lines joined and comments removed."""
    pieces: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        line = re.split(r"(?:^|\s)#", line, maxsplit=1)[0].rstrip()
        pieces.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if entry := "".join(pieces).strip():
                yield number - len(pieces) + 1, entry
            pieces = []


def _dependency(entry: str, scope: str, line: int) -> Dependency | None:
    entry = re.split(r"\s--[a-z]", entry, maxsplit=1)[0]  # `--hash` and its like
    if len(entry) > limits.NAME_CHARS:
        return None
    archive = _ARCHIVE.fullmatch(re.split(r"[?#;\s]", entry)[0].rpartition("/")[2])
    if archive and "/archive/" not in entry:
        return Dependency("pypi", archive[1], f"=={archive[2]}", scope, line)
    if dependency := pypi.requirement(entry, scope, line):
        return dependency
    if "://" in entry and not entry.startswith("file:"):
        egg = re.search(r"[#&]egg=([\w.-]+)", entry)
        return egg and Dependency("pypi", egg[1], entry.partition("#")[0], scope, line)
    folder = re.split(r"[\[#;]", entry.removeprefix("file:"))[0].strip()
    is_path = folder.startswith(".") or (" " not in folder and ("/" in folder or "\\" in folder))
    return pypi.local_project(folder, scope, line) if is_path else None
