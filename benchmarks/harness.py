"""What the benchmarks share: tools in environments of their own, scratch trees, and timed runs."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("KG_BENCH_CACHE", Path(tempfile.gettempdir()) / "kg-benchmarks"))
DJANGO = "django==5.2.20"
EDITED = "django/utils/functional.py"  # 114 files import it
CALLED = "get_random_string"
Command = Sequence[str | Path]


class Run(NamedTuple):
    seconds: float
    peak_mb: float  # of the largest single process
    output: str


def environment() -> dict[str, str]:
    """A scratch HOME and none of the caller's settings, so the bytecode cache is on, as users have it."""
    (home := CACHE / "home").mkdir(parents=True, exist_ok=True)
    (temp := CACHE / "tmp").mkdir(exist_ok=True)
    no_resident = {"KG_RESIDENT": "0"}  # unless a benchmark starts one, and so stops it too
    return {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(temp), **no_resident}


def _pip(venv: Path, *arguments: str | Path) -> None:
    if not venv.exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([venv / "bin/python", "-m", "pip", "--quiet", *arguments], check=True, stdout=sys.stderr)


def install(requirement: str) -> Path:
    """The `bin` folder of an environment that holds one pinned package."""
    venv = CACHE / requirement.replace("==", "-")
    if not (venv / "ready").exists():
        _pip(venv, "install", requirement)
        (venv / "ready").touch()
    return venv / "bin"


def install_kg(commit: str = "") -> Path:
    """The `bin` folder with this checkout, or a commit, as a wheel. An editable install starts slower."""
    if commit:
        venv = CACHE / f"kg-{commit}"
        if not (venv / "bin/kg").exists():
            _pip(venv, "install", f"git+{ROOT.as_uri()}@{commit}")
        return venv / "bin"
    venv = CACHE / "kg"
    with tempfile.TemporaryDirectory() as scratch:
        source = shutil.copytree(
            ROOT, Path(scratch, "kg"), ignore=shutil.ignore_patterns(".*", "build", "*.egg-info")
        )
        _pip(venv, "install", source)
    return venv / "bin"


def package(requirement: str, name: str) -> Path:
    """The folder `name` of a pinned package."""
    folder = CACHE / name
    if not folder.exists():
        _pip(CACHE / "pip", "install", "--no-deps", "--no-compile", "--target", folder, requirement)
    return folder / name


def django_package() -> Path:
    return package(DJANGO, "django")


@contextmanager
def scratch_repository(*folders: Path) -> Iterator[Path]:
    """A git repository that holds a copy of each folder."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "tree").resolve()
        for folder in folders:
            shutil.copytree(folder, root / folder.name, ignore=shutil.ignore_patterns(".git", ".world-model"))
        commit_all(root)
        yield root


def commit_all(root: Path) -> None:
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.org"]
    no_upkeep = ["-c", "gc.auto=0", "-c", "maintenance.auto=false"]  # git would pack in the background
    for arguments in (["init", "-q"], ["add", "-A"], [*identity, *no_upkeep, "commit", "-qm", "tree"]):
        subprocess.run(["git", *arguments], cwd=root, check=True)
    os.sync()  # or the first tool to sync would pay for writing the copy


@contextmanager
def resident(kg: Path, root: Path) -> Iterator[int]:
    """Gives its process id."""
    try:
        yield json.loads(timed([kg, "resident", "start", "--json"], root, KG_RESIDENT="1").output)["pid"]
    finally:
        timed([kg, "resident", "stop"], root)


def timed(command: Command, cwd: Path, stdin: str = "", codes: Sequence[int] = (0,), **variables: str) -> Run:
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as printed,
        tempfile.TemporaryFile() as warned,
    ):
        given.write(stdin.encode())
        given.seek(0)
        variables, started = environment() | variables, time.perf_counter()
        process = subprocess.Popen(
            command, cwd=cwd, env=variables, stdin=given, stdout=printed, stderr=warned
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        printed.seek(0)
        output = printed.read().decode(errors="replace")
        warned.seek(0)
        everything = output + warned.read().decode(errors="replace")
    if process.returncode not in codes:
        sys.exit(f"{' '.join(map(str, command))} exited {process.returncode}:\n{everything[-2000:]}")
    return Run(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output)


def median_of(times: int, run: Callable[[], Run]) -> Run:
    return median([run() for _ in range(times)])


def median(runs: Sequence[Run]) -> Run:
    """The median time and the highest peak."""
    return Run(statistics.median(r.seconds for r in runs), max(r.peak_mb for r in runs), runs[-1].output)


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
