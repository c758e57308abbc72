"""CPU time of a refresh, the gate and a scan on Django's `django/`, in a warm process that has a watcher."""

import argparse
import shutil
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from harness import EDITED, commit_all, django_package, scratch_repository

from hooks import LARGE, RULES
from kg.answers.gate import check_edit
from kg.checkout.watcher import Watcher
from kg.model.actors import Actor
from kg.scan.build import refresh
from kg.store.workspace import Workspace

Work = Callable[[Workspace], object]


def cases(root: Path) -> dict[str, Work]:
    def gate(path: str, added: str, expected: str = "proceed") -> Work:
        def ask(workspace: Workspace) -> None:
            old = (root / path).read_bytes() if (root / path).exists() else b""
            if (decision := check_edit(workspace, {path: old + added.encode()}).decision) != expected:
                raise SystemExit(f"The gate answered {decision} to {added!r}.")

        return ask

    def scan_an_edit(workspace: Workspace) -> None:
        with open(root / EDITED, "a") as stream:
            stream.write(f"\n\ndef added_{stream.tell()}():\n    return copy.copy(1)\n")
        if refresh(workspace).changed != [EDITED]:
            raise SystemExit("The scan missed the edit.")

    return {
        "refresh: nothing changed": refresh,
        "gate: no new edge": gate(EDITED, "# A comment.\n"),
        "gate: no new edge, a large file": gate(LARGE, "# A comment.\n"),
        "gate: a new edge": gate(EDITED, "from django.utils import termcolors\n"),
        "gate: a new file": gate("django/utils/fresh.py", "from django.utils import termcolors\n"),
        "gate: a denial": gate(EDITED, "from django.contrib.sitemaps import views\n", "deny"),
        "scan of one edit": scan_an_edit,
    }


def cpu_seconds(work: Work, watcher: Watcher) -> float:
    """Of this process, and not of git."""
    start = time.process_time()
    with Workspace(watcher.root, Actor("hook"), watcher=watcher) as workspace:
        work(workspace)
    return time.process_time() - start


def measure(root: Path, repeats: int) -> None:
    with closing(Watcher(str(root), str(root / ".world-model"))) as watcher:
        for name, work in cases(root).items():
            times = [cpu_seconds(work, watcher) for _ in range(repeats + 3)]
            print(f"{name:<34}{statistics.median(times[3:]) * 1e3:>8.1f} ms")
        start = time.process_time()
        time.sleep(2)
        print(f"{'idle for 2 s':<34}{(time.process_time() - start) * 1e3:>8.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=15)
    parser.add_argument("--copies", type=int, default=1, help="how many times Django's size")
    options = parser.parse_args()
    with scratch_repository(django_package()) as root:
        for number in range(1, options.copies):
            shutil.copytree(root / "django", root / f"copy{number}" / "django")
        (root / "kg.toml").write_text(RULES)
        commit_all(root)
        measure(root, options.repeats)


if __name__ == "__main__":
    main()
