"""kg beside codegraph on Django's `django/` package: wall time, memory and disk.

It needs npm, and Linux's `unshare`, which keeps the peer off the network. kg runs under it too, so that both
pay for it alike.
"""

import argparse
import os
import shutil
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import NamedTuple

from harness import (
    CACHE,
    CALLED,
    EDITED,
    Run,
    django_package,
    install_kg,
    median,
    megabytes,
    resident,
    scratch_repository,
    timed,
)

CODEGRAPH = "@colbymchenry/codegraph@1.6.1"
QUIET = {
    "DO_NOT_TRACK": "1",
    "CODEGRAPH_TELEMETRY": "0",
    "CODEGRAPH_NO_UPDATE_CHECK": "1",
    "CODEGRAPH_NO_DAEMON": "1",
    "CODEGRAPH_NO_DOWNLOAD": "1",
}
TASK = "A password's hash is not upgraded at login when the hasher's iterations change"
OFFLINE = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]


class Tool(NamedTuple):
    program: Path
    root: Path
    folder: str
    cold: str
    update: str
    explore: str

    def run(self, *arguments: str) -> Run:
        return timed([*OFFLINE, self.program, *arguments], self.root, KG_RESIDENT="1", **QUIET)


def install_codegraph() -> Path:
    folder = CACHE / "codegraph"
    if not (folder / "node_modules").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", folder, CODEGRAPH], check=True)
    return next(folder.glob("node_modules/@colbymchenry/codegraph-*/bin/codegraph"))


def in_turns(tools: list[Tool], times: int, run: Callable[[Tool], Run]) -> list[Run]:
    """One run of each tool after the other, so that a slow spell of the machine falls on both alike."""
    rounds = [[run(tool) for tool in tools] for _ in range(times)]
    return [median(runs) for runs in zip(*rounds, strict=True)]


def cold(tool: Tool) -> Run:
    shutil.rmtree(tool.root / tool.folder, ignore_errors=True)
    return tool.run(tool.cold)


def callers(tool: Tool) -> Run:
    run = tool.run("callers", CALLED)
    if "hashers.py" not in run.output:
        raise SystemExit(f"{tool.program.name} did not answer the callers query")
    return run


def context(tool: Tool) -> Run:
    run = tool.run(tool.explore, TASK)
    if "hashers.py" not in run.output:
        raise SystemExit(f"{tool.program.name} did not find the code for the task")
    return run


def first_context(tool: Tool) -> Run:
    """From no store to an answer. kg answers ahead of its scan, and codegraph must build first."""
    if tool.explore != "context":
        return first_whole_context(tool)
    shutil.rmtree(tool.root / tool.folder, ignore_errors=True)
    run = context(tool)
    tool.run(tool.update)  # the scan goes on in the background, and must not slow the next turn
    time.sleep(1)
    return run


def first_whole_context(tool: Tool) -> Run:
    """From no store to an answer that has the callers too."""
    runs = [cold(tool), context(tool)]
    return Run(sum(run.seconds for run in runs), max(run.peak_mb for run in runs), runs[-1].output)


def measure(tools: list[Tool], repeats: int) -> dict[str, list[float]]:
    """For each kind of work, each tool's figure. The first tool is kg."""
    edits = count()

    def one_edit(tool: Tool) -> Run:
        """A new function at the top, so that every line below it moves."""
        path = tool.root / EDITED
        path.write_text(f"def added_{next(edits)}():\n    return partition\n\n\n{path.read_text()}")
        return tool.run(tool.update)

    runs = {"Cold build (s)": in_turns(tools, repeats, cold)}
    runs["No store to first context (s)"] = in_turns(tools, repeats, first_context)
    runs["No store to whole context (s)"] = in_turns(tools, repeats, first_whole_context)
    disk = [megabytes(tool.root / tool.folder) for tool in tools]
    runs["Nothing changed (s)"] = in_turns(tools, 3 * repeats, lambda tool: tool.run(tool.update))
    runs["One edit (s)"] = in_turns(tools, 2 * repeats - 1, one_edit)
    runs["Callers (s)"] = in_turns(tools, 3 * repeats, callers)
    runs["Context (s)"] = in_turns(tools, 3 * repeats, context)
    with resident(tools[0].program, tools[0].root):
        runs["Callers, with a resident (s)"] = in_turns(tools, 3 * repeats, callers)
        runs["Context, with a resident (s)"] = in_turns(tools, 3 * repeats, context)
    peaks = [max(run.peak_mb for run in each) for each in zip(*runs.values(), strict=True)]
    seconds = {work: [run.seconds for run in each] for work, each in runs.items()}
    return {**seconds, "Peak memory of a process (MB)": peaks, "Disk (MB)": disk}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="cold builds; the rest is run more often")
    repeats = parser.parse_args().repeats
    with ExitStack() as cleanup:
        ours, theirs = (cleanup.enter_context(scratch_repository(django_package())) for _ in range(2))
        kg = Tool(install_kg() / "kg", ours, ".world-model", "build", "build", "context")
        results = measure(
            [kg, Tool(install_codegraph(), theirs, ".codegraph", "init", "sync", "explore")], repeats
        )
    print(f"{'':<32}{'kg':>10}{'codegraph':>12}{'its / kg':>10}")
    for work, (own, its) in results.items():
        print(f"{work:<32}{own:>10.3f}{its:>12.3f}{its / own:>10.2f}")


if __name__ == "__main__":
    main()
