"""The checkout's own virtual environment, made on first use."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")


def prepare(*, dev: bool) -> Path:
    """The environment's Python, with this checkout installed. Pip runs only when pyproject.toml changed."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("kg needs Python 3.11 or newer.")
    python = BIN / ("python.exe" if os.name == "nt" else "python")
    stamp = VENV / ("kg-dev.stamp" if dev else "kg.stamp")
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    if python.exists() and stamp.exists() and stamp.read_text() == wanted:
        return python
    print(f"Installing kg into {VENV} ...", file=sys.stderr)
    if not python.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    install = [python, "-m", "pip", "install", "--quiet", "--editable", ".[dev]" if dev else "."]
    if subprocess.run(install, cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit(f"The install failed; pip's message is above. Remove {VENV} to start again.")
    stamp.write_text(wanted)
    return python
