"""Chosen tests as the arguments that make each runner run them, one to a line."""

import posixpath
import re
from collections.abc import Sequence
from typing import Literal

from kg.answers.affected_tests import AffectedTest, pytest_ids
from kg.model import names
from kg.model.test_names import is_go_test, is_script
from kg.store.workspace import Workspace

Format = Literal["text", "pytest", "vitest", "jest", "node", "go"]
_LONGEST_PATTERN = 30_000  # Windows allows a command line little more


def arguments_for(runner: Format, workspace: Workspace, tests: Sequence[AffectedTest]) -> list[str]:
    if runner == "pytest":
        return list(map(workspace.from_here, pytest_ids(workspace, tests)))
    chosen = {test.name for test in tests}
    return _for_go(workspace, chosen) if runner == "go" else _for_scripts(runner, workspace, chosen)


def _for_go(workspace: Workspace, chosen: set[str]) -> list[str]:
    files = {name for name in chosen if name.endswith("_test.go")}
    in_files = (symbol.name for file in files for symbol in workspace.store.symbols_in(file))
    tests = set(filter(is_go_test, {*in_files, *(re.sub(r"(::\w+)/.*", r"\1", name) for name in chosen)}))
    folders = {posixpath.dirname(workspace.from_here(names.file_of(test))) for test in tests}
    packages = [folder if folder.startswith("../") else f"./{folder}" for folder in sorted(folders)]
    pattern = "|".join(sorted({test.partition("::")[2] for test in tests}))
    return [f"-run=^({pattern})$", *packages] if 0 < len(pattern) <= _LONGEST_PATTERN else packages


def _for_scripts(runner: Format, workspace: Workspace, chosen: set[str]) -> list[str]:
    """A pattern applies to every file, so there is none if a whole file is chosen."""
    ids = {name for name in chosen if is_script(names.file_of(name))}
    files = sorted({workspace.from_here(names.file_of(name)) for name in ids})
    titles = {name.partition("::")[2] for name in ids}
    if runner == "node":  # it matches a test's own title
        titles = {title.rpartition(" > ")[2] for title in titles}
    pattern = "|".join(sorted(map(_pattern, titles)))
    flags = ["--runTestsByPath"] if runner == "jest" else []
    # A title that was cut short or had a control character in it is not as the runner has it.
    if all(titles) and len(pattern) <= _LONGEST_PATTERN and not re.search(r"…|\ufffd", pattern):
        flag = "--test-name-pattern" if runner == "node" else "--testNamePattern"
        flags.append(rf"{flag}=({pattern})\s*$")
    return [*flags, *files] if files else []


def _pattern(title: str) -> str:
    """It holds no space, so a shell keeps it whole. Runners join titles with or without a `>`."""
    words = (re.sub(r"[\\^$.*+?()\[\]{}|/]", r"\\\g<0>", word) for word in title.split())
    return r"\s+".join(words).replace(r"\s+>\s+", r"\s+(>\s+)?")
