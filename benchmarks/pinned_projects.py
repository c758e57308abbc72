"""Real projects at pinned commits, with their history, and this checkout's kg to run on them.

`KG_BENCH_GIT` names where to clone from, with `{owner}` and `{name}` in it. The default is GitHub.
"""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kg.model.actors import Actor
from kg.operations.operation import run
from kg.operations.reviewing import review
from kg.store.workspace import Workspace

COMMITS = {
    "encode/httpx": "ae1b9f66238f75ced3ced5e4485408435de10768",
    "gin-gonic/gin": "dcaa4296d111981ffb31ac3eba90bb63e1eb5ab9",
    "go-chi/chi": "735ae2b87f8c733d616e809ae86e0985c1bc3350",
    "honojs/hono": "28a9c128912de19f3fb28b00ae289c9b93f6f392",
    "immerjs/immer": "061c2425e1c9dff89e4e4189d42af1b7839dfe0a",
    "pallets/click": "2c8cd3ac958a7eb316d67f2d316c27086c4c0369",
    "pallets/flask": "2ac89889f4cc330eabd50f295dcef02828522c69",
    "seddonym/import-linter": "ad48a961231620656267ee895bbbcb525a492d47",
    "square/javapoet": "b9017a9503b76e11b4ad4c1a9f050e2d29112cb0",
    "stleary/JSON-java": "1795e8cf26229229e7ab6fe4aeab0f51ffecda5a",
}


def git(root: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True, text=True).stdout


@contextmanager
def clone(project: str) -> Iterator[Path]:
    owner, name = project.split("/")
    url = os.environ.get("KG_BENCH_GIT", "https://github.com/{owner}/{name}").format(owner=owner, name=name)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, name).resolve()
        git(root.parent, "clone", "-q", "--no-checkout", url, name)
        git(root, "checkout", "-q", COMMITS[project])
        yield root


def workspace_of(root: Path) -> Workspace:
    return Workspace(str(root), Actor("api"))


def broken(root: Path, ref: str = "HEAD") -> list[dict[str, str]]:
    with workspace_of(root) as workspace:
        return run(review, workspace, ref).to_json()["broken"]
