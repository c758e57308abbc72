"""The explorer on Django's `django/` package: how soon the map is drawn, and what a page costs a hook.

Run it with the checkout's own Python, which has Playwright. It needs `chromium` on the PATH.
"""

import argparse
import json
import shutil
import sqlite3
import statistics
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import cycle
from pathlib import Path

from harness import EDITED, django_package, environment, install_kg, scratch_repository, timed
from playwright.sync_api import Page, sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
HEAVY = ("api/map", "api/names", "api/search?key=model", f"api/entity?key={EDITED}", "api/trend")
REPEATS = 5


@contextmanager
def serving(kg: Path, root: Path) -> Iterator[str]:
    command = [kg, "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=root, env=environment(), stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()


def hook_seconds(kg: Path, root: Path) -> float:
    """The stop hook after an edit. It writes, so the next map is made from scratch."""
    with open(root / EDITED, "a") as stream:
        stream.write(f"\n\ndef added_{stream.tell()}():\n    return copy.copy(1)\n")
    payload = {"hook_event_name": "Stop", "session_id": "benchmark", "cwd": str(root)}
    return timed([kg, "hook"], root, json.dumps(payload)).seconds


def drawn_seconds(page: Page, url: str) -> float:
    page.goto("about:blank")
    started = time.perf_counter()
    page.goto(f"{url}#/map/django/")
    page.wait_for_selector("main[aria-busy=false] canvas")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return time.perf_counter() - started


def longest_lock_wait(root: Path, seconds: float) -> float:
    """How long a writer waits for the readers to let go of the database."""
    longest, deadline = 0.0, time.monotonic() + seconds
    with closing(sqlite3.connect(root / ".world-model/journal.db", 30, isolation_level=None)) as database:
        while time.monotonic() < deadline:
            started = time.perf_counter()
            database.execute("BEGIN EXCLUSIVE")
            longest = max(longest, time.perf_counter() - started)
            database.execute("ROLLBACK")
            time.sleep(0.02)
    return longest


@contextmanager
def browsing(url: str) -> Iterator[None]:
    """The heaviest pages, one after another without a pause."""
    going = True

    def ask() -> None:
        for path in cycle(HEAVY):
            if not going:
                return
            urllib.request.urlopen(url + path).read()

    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(ask)
        try:
            yield
        finally:
            going = False
        asking.result()


def measure(kg: Path, root: Path) -> None:
    def hook() -> float:
        return statistics.median(hook_seconds(kg, root) for _ in range(REPEATS))

    timed([kg, "build"], root)
    figures = {"stop hook, no server": hook()}
    with serving(kg, root) as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS).new_page()
        figures["map drawn, first visit (target 2,000)"] = drawn_seconds(page, url)
        after_edits = []
        for _ in range(REPEATS):
            hook_seconds(kg, root)
            after_edits.append(drawn_seconds(page, url))
        figures["map drawn, after an edit"] = statistics.median(after_edits)
        figures["stop hook, map open"] = hook()
        with browsing(url):
            figures["stop hook, pages loading without pause"] = hook()
            waits = []
            for _ in range(REPEATS):
                hook_seconds(kg, root)
                waits.append(longest_lock_wait(root, 1.5))
            figures["a writer's longest wait meanwhile"] = max(waits)
    print("| | ms |\n|---|---|")
    for name, seconds in figures.items():
        print(f"| {name} | {seconds * 1000:,.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kg", type=Path, help="use this program, rather than install the checkout")
    parser.add_argument("--package", type=Path, help="use this `django` folder, rather than download one")
    options = parser.parse_args()
    with scratch_repository(options.package or django_package()) as root:
        measure(options.kg or install_kg() / "kg", root)


if __name__ == "__main__":
    main()
