"""`kg review` beside `kg impact --diff` on Django's `django/` package, in CPU time of whole processes.

python benchmarks/review_time.py [--runs 5] [--kg PROGRAM]
"""

import argparse
import resource
import statistics
from pathlib import Path

from harness import EDITED, Command, django_package, install_kg, scratch_repository, timed

EDITS = {
    "an edit of a body": ("return keep_lazy(str)(func)", "return keep_lazy(str)(func) or func"),
    "a renamed class": ("class SimpleLazyObject(", "class SimpleLazyThing("),
    "a new parameter": ("def lazy(func, ", "def lazy(func, first, second, "),
}


def cpu_seconds(command: Command, root: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    timed(command, root, codes=(0, 1))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--kg", type=Path, help="default: this checkout, as a wheel")
    options = parser.parse_args()
    kg = options.kg or install_kg() / "kg"
    with scratch_repository(django_package()) as root:
        original = (root / EDITED).read_text(encoding="utf-8")
        for name, (old, new) in EDITS.items():
            assert old in original
            (root / EDITED).write_text(original.replace(old, new), encoding="utf-8")
            said = timed([kg, "review"], root, codes=(0, 1)).output.partition("\n")[0]
            commands = ([kg, "impact", "--diff", "HEAD"], [kg, "review"])
            runs = [[cpu_seconds(command, root) for command in commands] for _ in range(options.runs)]
            impact, review = map(statistics.median, zip(*runs, strict=True))
            print(f"{name}: impact {impact:.2f} s, review {review:.2f} s, {review / impact:.1f}×. {said}")


if __name__ == "__main__":
    main()
