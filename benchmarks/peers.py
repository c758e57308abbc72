"""kg beside code-review-graph and graphify on Django's `django/` package: wall time, memory and disk."""

import argparse
import shutil
from itertools import count
from pathlib import Path
from typing import NamedTuple

from harness import (
    CALLED,
    EDITED,
    Command,
    Run,
    django_package,
    install,
    install_kg,
    median_of,
    megabytes,
    scratch_repository,
    timed,
)


class Tool(NamedTuple):
    name: str
    folder: str
    cold: Command
    update: Command
    callers: Command


def tools(with_graphify: bool) -> list[Tool]:
    kg = install_kg() / "kg"
    crg = install("code-review-graph==2.3.9") / "code-review-graph"
    found = [
        Tool("kg", ".world-model", [kg, "build"], [kg, "build"], [kg, "callers", CALLED]),
        Tool(
            crg.name,
            ".code-review-graph",
            [crg, "build"],
            [crg, "update"],
            [crg, "query", "callers_of", CALLED],
        ),
    ]
    if with_graphify:
        update = [install("graphifyy==0.9.113") / "graphify", "update", "."]
        found.append(Tool("graphify", "graphify-out", update, update, [update[0], "explain", CALLED]))
    return found


def measure(tool: Tool, root: Path, repeats: int) -> dict[str, float]:
    edits = count()

    def cold() -> Run:
        shutil.rmtree(root / tool.folder, ignore_errors=True)
        return timed(tool.cold, root)

    def one_edit() -> Run:
        """A new function at the top, so that every line below it moves."""
        path = root / EDITED
        path.write_text(f"def added_{next(edits)}():\n    return partition\n\n\n{path.read_text()}")
        return timed(tool.update, root)

    runs = {"Cold build (s)": median_of(repeats, cold)}
    disk = megabytes(root / tool.folder)
    runs["Nothing changed (s)"] = median_of(3 * repeats, lambda: timed(tool.update, root))
    runs["Callers query (s)"] = median_of(3 * repeats, lambda: timed(tool.callers, root))
    if CALLED not in runs["Callers query (s)"].output:
        raise SystemExit(f"{tool.name} did not answer the callers query")
    runs["One edit (s)"] = median_of(2 * repeats - 1, one_edit)
    peak = max(run.peak_mb for run in runs.values())
    return {**{work: run.seconds for work, run in runs.items()}, "Peak memory (MB)": peak, "Disk (MB)": disk}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="cold builds; graphify always gets one")
    parser.add_argument("--no-graphify", action="store_true", help="leave out the slowest peer")
    options = parser.parse_args()
    results = {}
    for tool in tools(not options.no_graphify):
        with scratch_repository(django_package()) as root:
            results[tool.name] = measure(tool, root, 1 if tool.name == "graphify" else options.repeats)
    ours = results.pop("kg")
    print(f"{'':<22}{'kg':>8}" + "".join(f"{name:>20}{'its / kg':>10}" for name in results))
    for work, value in ours.items():
        theirs = "".join(f"{peer[work]:>20.3f}{peer[work] / value:>10.2f}" for peer in results.values())
        print(f"{work:<22}{value:>8.3f}{theirs}")


if __name__ == "__main__":
    main()
