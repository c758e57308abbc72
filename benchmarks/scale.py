"""kg on a real tree ten times the size of Django's package, and on a store worn by long use."""

import argparse
import json
import resource
import shutil
import statistics
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from harness import (
    commit_all,
    django_package,
    install_kg,
    megabytes,
    package,
    resident,
    scratch_repository,
    timed,
)

import hooks

# With Django, each is a folder of the large tree.
OTHERS = {
    "ansible": "ansible-core==2.18.1",
    "cms": "django-cms==4.1.4",
    "networkx": "networkx==3.4.2",
    "nova": "nova==30.0.0",
    "sphinx": "sphinx==8.1.3",
    "sqlalchemy": "sqlalchemy==2.0.36",
    "wagtail": "wagtail==6.3.1",
}
# With those, they make a tree of over a million facts.
MORE = {"homeassistant": "homeassistant==2024.3.3", "sympy": "sympy==1.13.3"}
PARTS = ("journal.db", "graph", "scan.db", "conversations")
# Run by the installed Python. Each round gives one small file a new function in place of its last one.
ROUNDS = """
import contextlib, io, json, sys
from kg.cli.main import main
total, paths = json.load(sys.stdin)
texts = {path: open(path).read() for path in paths}
for number in range(total):
    path = paths[number % len(paths)]
    with open(path, "w") as stream:
        stream.write(f"{texts[path]}\\n\\ndef round_{number}():\\n    return round_{number}({number})\\n")
    with contextlib.redirect_stdout(io.StringIO()) as said:
        assert main(["build", "--prune", "--json"]) == 0
    assert json.loads(said.getvalue())["changed"]
"""


def row(name: str, first: float, second: float, target: float | None = None, digits: int = 1) -> None:
    ratio = f"{second / first:>8.2f}" if first else f"{'':>8}"
    goal = "" if target is None else f"{target:>8.1f}" + "  missed" * (second / first > target)
    print(f"{name:<38}{first:>12,.{digits}f}{second:>12,.{digits}f}{ratio}{goal}", flush=True)


def heading(first: str, second: str) -> None:
    print(f"\n{'':<38}{first:>12}{second:>12}{'ratio':>8}{'target':>8}")


@contextmanager
def tree(*folders: Path, without: str = "") -> Iterator[Path]:
    with scratch_repository(*folders) as root:
        for path in list(root.rglob(without)) if without else ():
            path.unlink()
        (root / "kg.toml").write_text(hooks.RULES)
        commit_all(root)
        yield root


def cold_build(kg: Path, root: Path, cpu: bool) -> dict[str, float]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run = timed([kg, "build", "--json"], root)
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
    return {
        "facts": json.loads(run.output)["interactions_added"],
        "cold build, s": used if cpu else run.seconds,
        "peak memory of a process, MB": run.peak_mb,
        "disk, MB": megabytes(root / ".world-model"),
    }


def compare_hooks(kg: Path, roots: Sequence[Path], target: float, options: argparse.Namespace) -> None:
    """The trees take turns, so that a change in the machine's load falls on both."""
    for root in roots:
        timed([kg, "install"], root)
        timed([kg, "digest"], root)
    with resident(kg, roots[0]), resident(kg, roots[1]):
        for pair in zip(*map(hooks.cases, roots), strict=True):
            both = list(zip(pair, roots, strict=True))
            turns = [
                [hooks.time_case(case, root, with_resident=True) for case, root in both]
                for _ in range(options.repeats + 1)
            ]
            first, second = (statistics.median(times) * 1e3 for times in zip(*turns[1:], strict=True))
            row(f"{pair[0].name}, ms", first, second, target)


def size(kg: Path, options: argparse.Namespace) -> None:
    others = [package(requirement, folder) for folder, requirement in OTHERS.items()]
    with tree(django_package()) as small, tree(django_package(), *others) as large:
        heading("Django", "large tree")
        files = [[path for path in root.glob("[!.]*/**/*") if path.is_file()] for root in (small, large)]
        python = [sum(path.stat().st_size for path in paths if path.suffix == ".py") / 1e6 for paths in files]
        row("files", *map(len, files), digits=0)
        row("Python source, MB", *python)
        first, second = (cold_build(kg, root, options.cpu) for root in (small, large))
        row("facts", first.pop("facts"), second["facts"], digits=0)
        for name in first:
            row(name, first[name], second[name], python[1] / python[0])
        compare_hooks(kg, (small, large), 1.3, options)


def million(kg: Path, options: argparse.Namespace) -> None:
    others = [package(requirement, folder) for folder, requirement in (OTHERS | MORE).items()]
    with tree(django_package(), *others) as root:
        print("\nA tree of a million facts")
        for name, figure in cold_build(kg, root, options.cpu).items():
            print(f"{name:<38}{figure:>12,.0f}", flush=True)


def sizes(root: Path) -> list[float]:
    paths = (root / ".world-model" / part for part in PARTS)
    return [path.stat().st_size / 1e6 if path.is_file() else megabytes(path) for path in paths]


def wear(kg: Path, options: argparse.Namespace) -> None:
    python = kg.with_name("python")

    def events(root: Path) -> int:
        return json.loads(timed([kg, "audit", "head", "--json"], root).output)["seq"]

    with tree(django_package(), without="*.[mp]o") as fresh:  # translations would only slow the rounds
        timed([kg, "build"], fresh)
        timed([kg, "sparql", "ASK {}"], fresh)  # so that the graph wears too
        worn = Path(shutil.copytree(fresh, fresh.with_name("worn")))
        timed([kg, "build"], worn)
        edited = sorted(str(path.relative_to(worn)) for path in worn.glob("django/contrib/*/apps.py"))
        with ThreadPoolExecutor() as pool:  # two agents' hooks run beside the builds
            given, half = json.dumps([options.rounds, edited]), options.events // 2
            jobs = [pool.submit(timed, [python, "-P", "-c", ROUNDS], worn, given)]
            jobs += [pool.submit(hooks.replay, worn, python, part) for part in (half, options.events - half)]
            for job in jobs:
                job.result()
        timed([kg, "build"], worn)
        print(
            f"\nWorn by {options.events:,} hook events and {options.rounds:,} rounds of an edit and a build."
        )
        heading("fresh", "worn")
        row("events in the journal", events(fresh), events(worn), digits=0)
        for part, first, second in zip(PARTS, sizes(fresh), sizes(worn), strict=True):
            row(f"{part}, MB", first, second, digits=2)
        counts = (len(list((root / ".world-model/graph").iterdir())) for root in (fresh, worn))
        row("files of the graph", *counts, digits=0)
        compare_hooks(kg, (fresh, worn), 1.1, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", action="store_true", help="only the large tree")
    parser.add_argument("--million", action="store_true", help="only a build of a million facts")
    parser.add_argument("--wear", action="store_true", help="only the worn store")
    parser.add_argument("--events", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=1_000)
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--cpu", action="store_true", help="the build's CPU time, for a busy machine")
    options = parser.parse_args()
    kg = install_kg() / "kg"
    asked = {size: options.size, million: options.million, wear: options.wear}
    for measure in [one for one in asked if asked[one]] or asked:
        measure(kg, options)


if __name__ == "__main__":
    main()
