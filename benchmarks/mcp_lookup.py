"""Warm MCP look-ups over stdio on Django, while hooks write."""

import json
import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from harness import (
    CALLED,
    Command,
    django_package,
    environment,
    install_kg,
    scratch_repository,
    timed,
)

ROUNDS = 60


@contextmanager
def served(command: Command, root: Path) -> Iterator[Callable[[str, dict[str, Any]], float]]:
    """A bare client, so that none of its own time is counted. It yields a function that times one call."""
    pipes: dict[str, Any] = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.DEVNULL,
    }
    with subprocess.Popen(command, cwd=root, env=environment(), text=True, **pipes) as server:

        def send(method: str, params: dict[str, Any], **id_: int) -> Any:
            print(
                json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **id_}),
                file=server.stdin,
                flush=True,
            )
            return id_ and next(
                reply for reply in map(json.loads, server.stdout) if reply.get("id") == id_["id"]
            )

        def call(name: str, arguments: dict[str, Any]) -> float:
            started = time.perf_counter()
            result = send("tools/call", {"name": name, "arguments": arguments}, id=next(ids))["result"]
            if result.get("isError") or CALLED not in result["content"][0]["text"]:
                raise SystemExit(f"{name} answered {result}")
            return 1000 * (time.perf_counter() - started)

        ids, me = count(1), {"name": "benchmark", "version": "1"}
        send(
            "initialize",
            {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": me},
            id=next(ids),
        )
        send("notifications/initialized", {})
        yield call


def write_through_hooks(kg: Path, root: Path, stop: threading.Event) -> None:
    for script in sorted(root.rglob("*.py")):
        if stop.is_set():
            return
        line = f"python {script.relative_to(root)}"
        payload = {
            "hook_event_name": "PostToolUse",
            "session_id": "benchmark",
            "cwd": str(root),
            "tool_name": "Bash",
        }
        timed(
            [kg, "hook"], root, json.dumps(payload | {"tool_input": {"command": line}, "tool_response": {}})
        )


def measure(kg: Path, root: Path) -> None:
    def events() -> int:
        return int(json.loads(timed([kg, "audit", "head", "--json"], root).output)["seq"])

    timed([kg, "build"], root)
    with served([kg, "mcp"], root) as ours:
        calls = {
            "kg callers": lambda: ours("callers", {"name": CALLED}),
            "kg query_fact": lambda: ours("query_fact", {"query": f"Who calls {CALLED}?"}),
        }
        for call in [*calls.values()] * 3:
            call()
        before, stop = events(), threading.Event()
        writer = threading.Thread(target=write_through_hooks, args=(kg, root, stop))
        writer.start()
        try:
            rounds = [[call() for call in calls.values()] for _ in range(ROUNDS)]
        finally:
            stop.set()
            writer.join()
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, median in zip(calls, medians, strict=True):
        print(f"{name:<30} {median:6.1f} ms")
    print(f"Hooks wrote {events() - before:,} events meanwhile.")


if __name__ == "__main__":
    with scratch_repository(django_package()) as scratch:
        measure(install_kg() / "kg", scratch)
