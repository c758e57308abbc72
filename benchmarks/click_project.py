"""click's source and tests in a scratch repository, with an environment in which kg is not installed."""

import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from harness import CACHE, commit_all, install, install_kg

CLICK = "click==8.5.1"
TESTMON = "pytest-testmon==2.4.2"  # it brings pytest and coverage.py


class Project(NamedTuple):
    root: Path
    kg: Path
    python: Path

    @property
    def pytest(self) -> list[str | Path]:
        return [self.python, "-m", "pytest", "-q"]


@contextmanager
def click_project() -> Iterator[Project]:
    python = install(TESTMON) / "python"
    pip: list[str | Path] = [python, "-m", "pip", "--quiet"]
    download = CACHE / "click-source"
    if not any(download.glob("*.tar.gz")):
        subprocess.run(
            [*pip, "download", "--no-deps", "--no-binary", "click", "-d", download, CLICK], check=True
        )
    with tempfile.TemporaryDirectory() as scratch:
        with tarfile.open(next(download.glob("*.tar.gz"))) as archive:
            archive.extractall(scratch, filter="data")
        (root,) = Path(scratch).resolve().iterdir()
        (root / ".gitignore").write_text("__pycache__/\n.testmondata*\n.coverage*\n")
        commit_all(root)
        subprocess.run([*pip, "install", "--editable", root], check=True)
        yield Project(root, install_kg() / "kg", python)
