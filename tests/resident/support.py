"""Running kg as its own process, and telling whether the resident did the work."""

import json
import subprocess
import time

from kg.resident import wire
from tests.agent.playing import Claude
from tests.support import Result


def traced(repo, *arguments, stdin="", env=None):
    """The result, and whether it came from the resident: a caller that works for itself loads SQLite."""
    result = repo.spawn(*arguments, stdin=stdin, env={"PYTHONPROFILEIMPORTTIME": "1", **(env or {})})
    lines = result.err.splitlines(keepends=True)
    own = "".join(line for line in lines if not line.startswith("import time:"))
    return Result(result.code, result.out, own), not any(line.endswith(" sqlite3\n") for line in lines)


def by_resident(repo, *arguments, **options):
    """On a loaded machine a caller may find the resident slow to greet it, so this asks again."""
    for _ in range(20):
        result, is_resident = traced(repo, *arguments, **options)
        if is_resident:
            return result
    raise AssertionError(f"the resident never answered {arguments}")


class SpawningClaude(Claude):
    served = 0

    def send(self, event, **fields):
        result, is_resident = traced(self.repo, "hook", stdin=json.dumps(self.common(event) | fields))
        assert (result.code, result.err) == (0, "")
        self.served += is_resident
        return self.hear(json.loads(result.out or "{}"))


def start(repo, env=None):
    result = repo.spawn("resident", "start", "--json", env=env)
    assert (result.code, result.json["running"]) == (0, True)
    return result.json["pid"]


def socket_of(repo):
    return wire.read_address(str(repo.root / ".world-model"))[1]


def wait_for_end(pid):
    deadline = time.monotonic() + 60
    while True:
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
        if not state.strip() or state.strip().startswith("Z"):
            return
        assert time.monotonic() < deadline, f"process {pid} lives on"
        time.sleep(0.05)
