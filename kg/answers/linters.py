"""ruff's and ESLint's findings on proposed text. Their settings can run code, so they need `KG_LINTERS`."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from typing import NamedTuple

from kg.store.workspace import Workspace

_SECONDS = 30
_LINTERS = {
    "ruff": (
        (".py", ".pyi"),
        ("check", "--no-fix", "--no-cache", "--force-exclude", "--output-format=json", "-"),
    ),
    "eslint": ((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"), ("--format=json", "--stdin")),
}


class Lint(NamedTuple):
    rule: str
    message: str
    line: int
    column: int
    is_error: bool


def _findings(linter: str, output: bytes) -> Iterator[Lint]:
    for item in json.loads(output):
        if linter == "ruff":
            place = item["location"]
            yield Lint(item["code"] or "syntax-error", item["message"], place["row"], place["column"], False)
            continue
        for said in item["messages"]:
            if "line" in said:  # one without is a remark that the file is ignored
                rule = said["ruleId"] or "syntax-error"
                yield Lint(rule, said["message"], said["line"], said.get("column", 0), said["severity"] == 2)


def lint(workspace: Workspace, path: str, content: bytes) -> list[Lint]:
    """A linter that cannot run is reported through `warn`."""
    found: list[Lint] = []
    folders = [*map(workspace.path_of, ("node_modules/.bin", ".venv/bin")), os.environ.get("PATH", "")]
    for linter in dict.fromkeys(os.environ.get("KG_LINTERS", "").lower().replace(",", " ").split()):
        if linter not in _LINTERS:
            workspace.warn(f"KG_LINTERS names {linter!r}; it takes {' and '.join(_LINTERS)}.")
            continue
        extensions, arguments = _LINTERS[linter]
        if not path.lower().endswith(extensions):
            continue
        command = [shutil.which(linter, path=os.pathsep.join(folders)) or linter, *arguments]
        command.append(f"--stdin-filename={workspace.path_of(path)}")
        try:
            done = subprocess.run(
                command, cwd=workspace.root, input=content, capture_output=True, timeout=_SECONDS
            )
            found += _findings(linter, done.stdout if done.stdout or done.returncode else b"[]")
        except (OSError, ValueError, KeyError, TypeError, subprocess.TimeoutExpired) as error:
            workspace.warn(
                f"{linter} did not check this ({type(error).__name__}). Is it installed and set up?"
            )
    return found
