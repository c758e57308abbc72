"""The CPU time of `kg run --coverage` against that of plain pytest, on click and Flask.

    python benchmarks/coverage_overhead.py [--repeats 3] [--python PATH] [--kg PATH]

The model is built beforehand, as the start hook leaves it. The time is that of kg and all its children.
"""

import argparse
import resource
import shutil
import statistics
import sys
from pathlib import Path

from harness import Command, install_kg, timed
from python_projects import PROJECTS, Project, python_project


def cpu_seconds(command: Command, root: Path) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    timed(command, root, codes=(0, 1))
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def one_round(project: Project, kg: Path) -> list[float]:
    shutil.rmtree(project.root / ".world-model", ignore_errors=True)
    timed([kg, "build"], project.root)
    measured = [kg, "run", "--coverage", "--", *project.pytest]
    return [cpu_seconds(command, project.root) for command in (project.pytest, measured, measured)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--python", default=sys.executable, help="the one that runs the tests")
    parser.add_argument("--kg", type=Path, help="default: this checkout, as a wheel")
    options = parser.parse_args()
    kg = options.kg or install_kg() / "kg"
    print(f"{'':<8}{'plain':>8}{'first':>18}{'repeat':>18}")
    for name in PROJECTS:
        with python_project(name, options.python) as project:
            timed(project.pytest, project.root, codes=(0, 1))  # fills the bytecode cache
            rounds = [one_round(project, kg) for _ in range(options.repeats)]
        plain, *measured = map(statistics.median, zip(*rounds, strict=True))
        print(f"{name:<8}{plain:>6.1f} s" + "".join(f"{one:>8.1f} s{one / plain:>7.2f}x" for one in measured))


if __name__ == "__main__":
    main()
