"""A real project's source and tests in a scratch repository, with a Python that has no kg."""

import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from harness import CACHE, commit_all

# Each project, and what its tests need.
PROJECTS = {"click": ["click==8.5.1", "pytest==9.0.3"], "flask": ["flask==3.1.3", "pytest==9.0.3", "asgiref"]}


class Project(NamedTuple):
    root: Path
    python: Path

    @property
    def pytest(self) -> list[str | Path]:
        return [self.python, "-m", "pytest", "-q"]


@contextmanager
def python_project(name: str, python: str = sys.executable) -> Iterator[Project]:
    requirement, *others = PROJECTS[name]
    download = CACHE / f"{name}-source"
    if not any(download.glob("*.tar.gz")):
        source = ["--no-deps", "--no-binary", name, "-d", download, requirement]
        subprocess.run([sys.executable, "-m", "pip", "--quiet", "download", *source], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        with tarfile.open(next(download.glob("*.tar.gz"))) as archive:
            archive.extractall(scratch, filter="data")
        (root,) = Path(scratch).resolve().iterdir()
        (root / ".gitignore").write_text("__pycache__/\n")
        commit_all(root)
        subprocess.run([python, "-m", "venv", "--without-pip", venv := Path(scratch, "venv")], check=True)
        pip = [sys.executable, "-m", "pip", "--quiet", "--python", venv / "bin/python"]
        subprocess.run([*pip, "install", "--editable", root, *others], check=True)
        yield Project(root, venv / "bin/python")
