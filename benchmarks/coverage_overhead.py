"""Time `kg run --coverage` on click against the same run under coverage.py with contexts.

python benchmarks/coverage_overhead.py [--repeats 3]
"""

import argparse
import shutil

from click_project import click_project
from harness import Run, median_of, timed

# The same files as kg measures, and lines only: the project's own settings add branches, which cost more.
SETTINGS = "[run]\nsource = .\ndynamic_context = test_function\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    with click_project() as project:
        root = project.root
        (root / ".coveragerc").write_text(SETTINGS)
        under_kg = [project.kg, "run", "--coverage", "--", *project.pytest]
        under_coverage = [project.python, "-m", "coverage", "run", *project.pytest[1:]]

        def with_no_store() -> Run:
            shutil.rmtree(root / ".world-model", ignore_errors=True)
            return timed(under_kg, root)

        timed(project.pytest, root)  # fills the bytecode cache
        runs = {
            "pytest alone": median_of(repeats, lambda: timed(project.pytest, root)),
            "coverage.py with contexts": (base := median_of(repeats, lambda: timed(under_coverage, root))),
            "kg run --coverage, with no store yet": median_of(repeats, with_no_store),
            "kg run --coverage, again": median_of(repeats, lambda: timed(under_kg, root)),
        }
    for name, run in runs.items():
        print(f"{name:<40}{run.seconds:>7.1f} s{run.seconds / base.seconds:>7.2f}x{run.peak_mb:>7.0f} MB")


if __name__ == "__main__":
    main()
