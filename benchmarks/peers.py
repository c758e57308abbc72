"""kg beside code-review-graph and graphify on Django's `django/` package: wall time, memory and disk."""

import argparse
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from itertools import count
from typing import NamedTuple

from harness import (
    CALLED,
    EDITED,
    Command,
    Run,
    django_package,
    install,
    install_kg,
    median,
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


def in_turns(tools: list[Tool], times: int, run: Callable[[Tool], Run]) -> dict[str, Run]:
    """One run of each tool after the other, so that a slow spell of the machine falls on all alike."""
    rounds = [{tool.name: run(tool) for tool in tools} for _ in range(times)]
    return {tool.name: median([runs[tool.name] for runs in rounds]) for tool in tools}


def measure(tools: list[Tool], repeats: int) -> dict[str, dict[str, float]]:
    """For each kind of work, each tool's figure."""
    edits = count()

    def cold(tool: Tool) -> Run:
        shutil.rmtree(roots[tool.name] / tool.folder, ignore_errors=True)
        return timed(tool.cold, roots[tool.name])

    def update(tool: Tool) -> Run:
        return timed(tool.update, roots[tool.name])

    def callers(tool: Tool) -> Run:
        run = timed(tool.callers, roots[tool.name])
        if CALLED not in run.output:
            raise SystemExit(f"{tool.name} did not answer the callers query")
        return run

    def one_edit(tool: Tool) -> Run:
        """A new function at the top, so that every line below it moves."""
        path = roots[tool.name] / EDITED
        path.write_text(f"def added_{next(edits)}():\n    return partition\n\n\n{path.read_text()}")
        return update(tool)

    with ExitStack() as cleanup:
        roots = {tool.name: cleanup.enter_context(scratch_repository(django_package())) for tool in tools}
        runs = {"Cold build (s)": in_turns(tools, repeats, cold)}
        disk = {tool.name: megabytes(roots[tool.name] / tool.folder) for tool in tools}
        runs["Nothing changed (s)"] = in_turns(tools, 3 * repeats, update)
        runs["Callers query (s)"] = in_turns(tools, 3 * repeats, callers)
        runs["One edit (s)"] = in_turns(tools, 2 * repeats - 1, one_edit)
    seconds = {work: {name: run.seconds for name, run in each.items()} for work, each in runs.items()}
    peaks = {tool.name: max(each[tool.name].peak_mb for each in runs.values()) for tool in tools}
    return {**seconds, "Peak memory (MB)": peaks, "Disk (MB)": disk}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7, help="cold builds; graphify always gets one")
    parser.add_argument("--no-graphify", action="store_true", help="leave out the slowest peer")
    options = parser.parse_args()
    kg, crg, *slowest = tools(not options.no_graphify)
    results = measure([kg, crg], options.repeats)
    for work, figures in measure(slowest, 1).items():
        results[work] |= figures
    peers = [crg, *slowest]
    print(f"{'':<22}{'kg':>8}" + "".join(f"{peer.name:>20}{'its / kg':>10}" for peer in peers))
    for work, figures in results.items():
        ours, *theirs = figures.values()
        print(f"{work:<22}{ours:>8.3f}" + "".join(f"{its:>20.3f}{its / ours:>10.2f}" for its in theirs))


if __name__ == "__main__":
    main()
