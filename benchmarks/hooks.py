"""The hooks on Django's `django/` package, as multiples of a bare Python start.

Each hook is run by the command that `kg install` writes, from a wheel, in turns with the bare start: with a
resident, with none, and as the last release without a resident ran it.
"""

import argparse
import json
import resource
import shlex
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from harness import (
    EDITED,
    commit_all,
    django_package,
    install_kg,
    resident,
    scratch_repository,
    timed,
)

RELEASE = "34de3a0"  # had no resident; without one, a hook may take twice as long as it did there
MOST_SLOWER = 2
IDLE_SECONDS = 10
SAID_ONCE = "proved no call"  # after a test run that the probe did not see, as here
LARGE = "django/db/models/query.py"  # over 100 KB
RULES = """
[[rule]]
name = "utils-stay-low"
kind = "forbids"
predicate = "imports"
from = ["django/utils"]
patterns = ["django/contrib/sitemaps"]
transitive = true

[[rule]]
name = "no-weak-hash"
kind = "forbids"
predicate = "uses"
patterns = ["md4"]
"""
# Run by the installed Python: many events through the hook's own entry point, without a start for each.
REPLAY = """
import io, json, sys
from kg.cli.main import main
total, payloads = json.load(sys.stdin)
for number in range(total):
    payload = payloads[number % len(payloads)] | {"session_id": f"replay {number // 200}"}
    sys.stdin, sys.stdout = io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode())), io.StringIO()
    main(["hook"])
"""

Payload = dict[str, Any]


class Case(NamedTuple):
    name: str
    target: int
    payload: Callable[[], Payload]
    says: str = ""  # what its reply must hold; without it, the reply must be empty


def tool(event: str, name: str, **given: str) -> Payload:
    return {"hook_event_name": event, "tool_name": name, "tool_input": given, "tool_response": {}}


def cases(root: Path) -> list[Case]:
    numbers, path = count(), str(root / EDITED)

    def edit(added: str) -> Payload:
        old = "import copy\n"
        return tool("PreToolUse", "Edit", file_path=path, old_string=old, new_string=old + added)

    def edit_a_large_file() -> Payload:
        old = "        self._fetch_all()\n"
        new = f"{old}        assert self._result_cache is not None\n"
        return tool("PreToolUse", "Edit", file_path=str(root / LARGE), old_string=old, new_string=new)

    def new_file() -> Payload:
        content = "from django.utils import termcolors\n"
        return tool("PreToolUse", "Write", file_path=str(root / "django/utils/fresh.py"), content=content)

    def first_read() -> Payload:
        return tool("PostToolUse", "Read", file_path=path) | {"session_id": f"{root} {next(numbers)}"}

    def first_cat() -> Payload:
        return first_read() | tool("PostToolUse", "Bash", command=f"cat {EDITED}")

    def stop_after_an_edit() -> Payload:
        with open(path, "a") as stream:
            stream.write(f"\n\ndef added_{next(numbers)}_{stream.tell()}():\n    return copy.copy(1)\n")
        return {"hook_event_name": "Stop"}

    return [
        Case("observer: a search", 3, lambda: tool("PostToolUse", "Grep", pattern="x", path=path)),
        Case(
            "observer: a shell line", 3, lambda: tool("PostToolUse", "Bash", command=f"grep x {EDITED} | wc")
        ),
        Case("observer and brief: a first read", 3, first_read, "kg on "),
        Case("observer and brief: a first cat", 3, first_cat, "kg on "),
        Case("observer: a test run", 3, lambda: tool("PostToolUse", "Bash", command=f"pytest {EDITED}")),
        Case("gate: no new edge", 4, lambda: edit("# A comment.\n")),
        Case("gate: no new edge, a large file", 4, edit_a_large_file),
        Case("gate: a new edge", 4, lambda: edit("from django.utils import termcolors\n")),
        Case("gate: a new file", 4, new_file),
        Case("gate: a denial", 6, lambda: edit("from django.contrib.sitemaps import views\n"), '"deny"'),
        Case("stop after one edit", 6, stop_after_an_edit),
    ]


def time_case(case: Case, root: Path, *, with_resident: bool) -> float:
    settings = json.loads(next(root.glob(".claude/settings*.json")).read_text())  # it varies by version
    hook = shlex.split(settings["hooks"]["Stop"][0]["hooks"][0]["command"])
    payload = json.dumps({"session_id": "benchmark", "cwd": str(root)} | case.payload())
    taken, _, reply = timed(hook, root, payload, KG_RESIDENT="1" if with_resident else "0")
    if case.says not in reply or (reply and not case.says and SAID_ONCE not in reply):
        raise SystemExit(f"{case.name} answered: {reply!r}")
    return taken


@contextmanager
def installed(programs: Path) -> Iterator[Path]:
    """Django with two rules, a model and kg's hooks."""
    with scratch_repository(django_package()) as root:
        (root / "kg.toml").write_text(RULES)
        commit_all(root)
        timed([programs / "kg", "install", "--seed"], root)
        timed([programs / "kg", "digest"], root)
        yield root


def measure(python: Path, warm: Path, cold: Path, released: Path, repeats: int) -> None:
    print(f"{'in bare starts':<34} bare ms resident target   none{RELEASE:>9}  ratio")
    for with_one, with_none, before in zip(cases(warm), cases(cold), cases(released), strict=True):
        turns = [
            (
                timed([python, "-c", "pass"], warm).seconds,
                time_case(with_one, warm, with_resident=True),
                time_case(with_none, cold, with_resident=False),
                time_case(before, released, with_resident=False),
            )
            for _ in range(repeats + 1)
        ]
        bare, *times = map(statistics.median, zip(*turns[1:], strict=True))
        one, none, old = (taken / bare for taken in times)
        verdict = "  missed" if one > with_one.target or none > MOST_SLOWER * old else ""
        figures = f"{bare * 1e3:>8.1f}{one:>9.1f}{with_one.target:>7}{none:>7.1f}{old:>9.1f}"
        print(f"{with_one.name:<34}{figures}{none / old:>7.2f}{verdict}", flush=True)


def idle_use(pid: int) -> str:
    """From /proc, so on Linux alone."""

    def nanoseconds() -> int:
        return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))

    before = nanoseconds()
    time.sleep(IDLE_SECONDS)
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    used, held = (nanoseconds() - before) / 1e6, pages * resource.getpagesize() / 1e6
    return f"Idle for {IDLE_SECONDS} s, the resident used {used:.1f} ms of CPU and held {held:.0f} MB."


def replay(root: Path, python: Path, total: int) -> None:
    files = sorted(str(path.relative_to(root)) for path in (root / "django/utils").glob("*.py"))
    payloads = [tool("PostToolUse", "Read", file_path=name) for name in files]
    payloads += [tool("PostToolUse", "Bash", command=f"grep x {name}") for name in files]
    timed([python, "-P", "-c", REPLAY], root, json.dumps([total, payloads]))
    timed([python, "-P", "-m", "kg", "hook"], root, json.dumps({"hook_event_name": "SessionStart"}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=15)
    repeats = parser.parse_args().repeats
    programs = install_kg()
    with (
        installed(programs) as warm,
        installed(programs) as cold,
        installed(install_kg(RELEASE)) as released,
        resident(programs / "kg", warm) as pid,
    ):
        measure(programs / "python", warm, cold, released, repeats)
        print(idle_use(pid))


if __name__ == "__main__":
    main()
