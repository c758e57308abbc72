"""Lineage: its accuracy on generated scenarios, and how its time grows with a source's size.

Usage: python benchmarks/lineage.py
"""

import sys
import tempfile
import time
from collections.abc import Callable

from harness import ROOT

sys.path.insert(0, str(ROOT))

from kg.ledgers.lineage import recording
from kg.model.actors import Actor
from kg.store.workspace import Workspace
from tests.ledgers import scenarios

EACH = 100
MEGABYTES = (1.25, 2.5, 5, 10)
PASSAGE = "Drain the queue before you restart the workers and then watch the error rate.\n"


def _prose(size: int) -> str:
    author = scenarios.Author(2)
    return "".join(author.prose(12) + author.token() for _ in range(size // 130))[:size]


# After prose come texts that would make a careless pattern quadratic.
SOURCES: dict[str, Callable[[int], str]] = {
    "prose": _prose,
    "one word": lambda size: "a" * size + "@",
    "dots": lambda size: "a." * (size // 2) + "@",
    "one path": lambda size: "/a" * (size // 2),
    "one URL": lambda size: "http://" * (size // 7),
    "commands": lambda size: "curl -a " * (size // 8),
    "capitals": lambda size: "A_" * (size // 2),
}


def _seconds(text: str) -> float:
    with tempfile.TemporaryDirectory() as folder, Workspace(folder, Actor("api")) as workspace:
        workspace.create_store()
        source, started = recording.Source("page", f"{text}\n{PASSAGE}"), time.process_time()
        found = recording.record(workspace, "skill", PASSAGE, sources=[source])
        assert found["edges"] == [{"source": "page", "strength": "strong"}]
        return time.process_time() - started


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Workspace(folder, Actor("api")) as workspace:
        traced, false_links, _ = scenarios.score(workspace, EACH, seed=7)
    print(", ".join(f"{kind} {traced[kind]}/{EACH}" for kind in scenarios.KINDS))
    print(f"false links {false_links}\n\nCPU seconds to record a write, by the size of its source in MB")
    print(f"{'':<10}{''.join(f'{size:>8}' for size in MEGABYTES)}  10 MB / 2.5 MB (linear is 4)")
    for name, make in SOURCES.items():
        times = [_seconds(make(int(size * 1e6))) for size in MEGABYTES]
        print(f"{name:<10}{''.join(f'{seconds:>8.2f}' for seconds in times)}  {times[-1] / times[1]:.1f}")


if __name__ == "__main__":
    main()
