"""The hooks on Django's `django/` package, as multiples of a bare Python start.

Each hook is run by the command that `kg install` writes, from a wheel, in turns with the bare start.
"""

import argparse
import json
import resource
import shlex
import shutil
import statistics
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from harness import (
    EDITED,
    Command,
    commit_all,
    django_package,
    install_kg,
    megabytes,
    scratch_repository,
    timed,
)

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
        Case("observer: a search", 5, lambda: tool("PostToolUse", "Grep", pattern="x", path=path)),
        Case(
            "observer: a shell line", 5, lambda: tool("PostToolUse", "Bash", command=f"grep x {EDITED} | wc")
        ),
        Case("observer and brief: a first read", 5, first_read, "kg on "),
        Case("observer and brief: a first cat", 5, first_cat, "kg on "),
        Case("observer: a test run", 5, lambda: tool("PostToolUse", "Bash", command=f"pytest {EDITED}")),
        Case("gate: no new edge", 8, lambda: edit("# A comment.\n")),
        Case("gate: no new edge, a large file", 8, edit_a_large_file),
        Case("gate: a new edge", 14, lambda: edit("from django.utils import termcolors\n")),
        Case("gate: a new file", 14, new_file),
        Case("gate: a denial", 14, lambda: edit("from django.contrib.sitemaps import views\n"), '"deny"'),
        Case("stop after one edit", 45, stop_after_an_edit),
    ]


def seconds(command: Command, root: Path, stdin: str, cpu: bool) -> tuple[float, str]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run = timed(command, root, stdin)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2]) if cpu else run.seconds, run.output


def time_case(case: Case, root: Path, cpu: bool) -> float:
    settings = json.loads((root / ".claude/settings.json").read_text())
    hook = shlex.split(settings["hooks"]["Stop"][0]["hooks"][0]["command"])
    payload = json.dumps({"session_id": "benchmark", "cwd": str(root)} | case.payload())
    taken, reply = seconds(hook, root, payload, cpu)
    if case.says not in reply or (reply and not case.says):
        raise SystemExit(f"{case.name} answered: {reply!r}")
    return taken


def measure(root: Path, python: Path, options: argparse.Namespace) -> None:
    print(f"{'hook':<34}{'ms':>8}{'bare ms':>9}{'ratio':>8}{'target':>8}")
    for case in cases(root):
        own, bare = [], []
        for _ in range(options.repeats + 1):
            own.append(time_case(case, root, options.cpu))
            bare.append(seconds([python, "-c", "pass"], root, "", options.cpu)[0])
        taken, start = statistics.median(own[1:]), statistics.median(bare[1:])
        missed = "  missed" * (taken / start > case.target)
        figures = f"{taken * 1e3:>8.1f}{start * 1e3:>9.1f}{taken / start:>8.1f}{case.target:>8}"
        print(f"{case.name:<34}{figures}{missed}")
    print(f"store: {megabytes(root / '.world-model'):.2f} MB", flush=True)


def replay(root: Path, python: Path, total: int) -> None:
    files = sorted(str(path.relative_to(root)) for path in (root / "django/utils").glob("*.py"))
    payloads = [tool("PostToolUse", "Read", file_path=name) for name in files]
    payloads += [tool("PostToolUse", "Bash", command=f"grep x {name}") for name in files]
    timed([python, "-P", "-c", REPLAY], root, json.dumps([total, payloads]))
    timed([python, "-P", "-m", "kg", "hook"], root, json.dumps({"hook_event_name": "SessionStart"}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=15)
    parser.add_argument("--copies", type=int, default=1, help="how many times Django's size")
    parser.add_argument("--events", type=int, default=0, help="measure again after this many hook events")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    options = parser.parse_args()
    programs = install_kg()
    with scratch_repository(django_package()) as root:
        for number in range(1, options.copies):
            shutil.copytree(root / "django", root / f"copy{number}" / "django")
        (root / "kg.toml").write_text(RULES)
        commit_all(root)
        timed([programs / "kg", "install", "--seed"], root)
        timed([programs / "kg", "digest"], root)
        measure(root, programs / "python", options)
        if options.events:
            replay(root, programs / "python", options.events)
            print(f"\nAfter {options.events:,} more events:")
            measure(root, programs / "python", options)


if __name__ == "__main__":
    main()
