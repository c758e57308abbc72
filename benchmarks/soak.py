"""Writers, a build and queries on one store, while processes are killed in the middle of their writes.

A kill counts only if its victim, frozen first, has SQLite's rollback journal open. That is read from
/proc, so this runs on Linux alone. It exits 1 unless every promise was kept.
"""

import argparse
import contextlib
import io
import json
import os
import random
import re
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable
from itertools import count
from pathlib import Path

from harness import commit_all
from kg.cli.main import main as command_line

from kg.mcp.server import Door
from kg.resident import control, wire

STORE = Path(".world-model")
ROLLBACK_JOURNAL = "journal.db-journal"
KEY = re.compile(r"soak\d+x\d+[a-z]+")  # each write holds one: its process, its number and its kind
EVERY_TEXT = 'SELECT ?text { ?node wm:name|wm:text|wm:title ?text FILTER CONTAINS(?text, "soak") }'
MODULES = 20
STALLED_SECONDS = 120


class Failed(Exception):
    pass


def kg(*arguments: str, stdin: str = "") -> str:
    """A command in this process, since a new Python for each would leave the lock mostly idle."""
    out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
    sys.stdin = io.TextIOWrapper(io.BytesIO(stdin.encode()))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = command_line(list(arguments))
    printed = out.detach().getvalue().decode()
    if code or (arguments[0] == "hook" and err.getvalue()):  # a hook always exits 0
        raise Failed(f"kg {arguments[0]}: {err.getvalue()}{printed}")
    return printed


class Log:
    """What the processes saw, outside the store. Each line is one system call, so no kill tears it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor = os.open(path, os.O_CREAT | os.O_WRONLY | os.O_APPEND)

    def add(self, tag: str, text: str = "") -> None:
        os.write(self._descriptor, f"{tag} {' '.join(text.split())[-1500:]}\n".encode())

    def read(self, tag: str) -> list[str]:
        return re.findall(rf"(?m)^{tag} (.*)\n", self._path.read_text())

    @contextlib.contextmanager
    def attempt(self, key: str):
        self.add("tried", key)
        yield key
        self.add("acknowledged", key)


def url(key: str) -> str:
    return f"https://example.org/{key}"


def fetch_of(key: str) -> str:
    call = {"tool_name": "WebFetch", "tool_input": {"url": url(key)}, "tool_response": {}}
    return json.dumps({"hook_event_name": "PostToolUse", "session_id": "soak", **call})


def hook_writer(log: Log, stem: str, chance: random.Random) -> None:
    with log.attempt(f"{stem}url") as key:
        kg("hook", stdin=fetch_of(key))


def resident_writer(log: Log, stem: str, chance: random.Random) -> None:
    """A hook as a host runs it. It goes through the resident, and starts another when that is killed."""
    with log.attempt(f"{stem}url") as key:
        command = [sys.executable, "-P", "-m", "kg", "hook"]
        done = subprocess.run(command, input=fetch_of(key), capture_output=True, text=True)
        if done.returncode or done.stderr:
            raise Failed(f"kg hook: {done.stderr}")


def cli_writer(log: Log, stem: str, chance: random.Random) -> None:
    """Tasks are numbered, so unlike a note, one that was written twice would show as two."""
    kind, command = chance.choice([("note", ["note"]), ("task", ["task", "create"])])
    with log.attempt(stem + kind) as key:
        kg(*command, key)


def mcp_writer(log: Log, stem: str, chance: random.Random) -> None:
    with log.attempt(f"{stem}note") as key:
        result = Door(os.getcwd()).call("note", {"text": key})
        if result.is_error:
            raise Failed(f"MCP note: {result.content[0].text}")


def builder(log: Log, stem: str, chance: random.Random) -> None:
    with log.attempt(f"{stem}code") as key:
        with open(f"part{chance.randrange(MODULES)}.py", "a") as stream:
            stream.write(f"\n\ndef {key}():\n    return base.run()\n")
        kg("build", "--prune")


def sparql_reader(log: Log, stem: str, chance: random.Random) -> None:
    before = set(log.read("acknowledged"))
    if unseen := before - set(KEY.findall(kg("sparql", EVERY_TEXT, "--format", "csv"))):
        raise Failed(f"SPARQL missed {len(unseen)} earlier writes, such as {min(unseen)}")
    log.add("queried", "sparql")


def is_found(key: str) -> bool:
    if key.endswith("url"):
        return bool(kg("query", "--touching", url(key), "--json"))  # an unknown name is refused
    return key in kg(*(["task", "list"] if key.endswith("task") else ["query", key]), "--json")


def lookup_reader(log: Log, stem: str, chance: random.Random) -> None:
    for key in log.read("acknowledged")[-1:]:
        if not is_found(key):
            raise Failed(f"a look-up missed the earlier write {key}")
        log.add("queried", "look-up")


Role = Callable[[Log, str, random.Random], None]


class Crowd:
    """One process for each role. One that is killed is replaced."""

    def __init__(self, roles: list[Role], log: Log, seed: int) -> None:
        self._log, self._seed, self._numbers = log, seed, count()
        self._stop = Path("../stop")
        self.roles: dict[int, Role] = {}
        for role in roles:
            self._start(role)

    def _start(self, role: Role) -> None:
        number, parent = next(self._numbers), os.getpid()
        if pid := os.fork():
            self.roles[pid] = role
            return
        try:
            chance = random.Random(f"{self._seed} {number}")
            for step in count():
                time.sleep(chance.uniform(0, 0.6))
                if self._stop.exists() or os.getppid() != parent:
                    break
                try:
                    role(self._log, f"soak{number}x{step}", chance)
                except Failed as failure:
                    # To be told to try again breaks no promise, and an overloaded machine can cause it.
                    self._log.add("busy" if "store_busy" in str(failure) else "failed", str(failure))
        except Exception:
            self._log.add("failed", traceback.format_exc())
        finally:
            os._exit(0)

    def kill_holder_of(self, name: str) -> bool:
        """Kill a process that has this file of the store open, if one still has once it is frozen."""
        path = os.path.abspath(STORE / name)
        resident = wire.read_address(str(STORE))[0]
        pids = [resident, *self.roles] if os.path.exists(path) else []
        if not (pid := next((pid for pid in pids if has_open(pid, path)), 0)):
            return False
        os.kill(pid, signal.SIGSTOP)
        while Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "TZ":
            time.sleep(0.0001)
        if not has_open(pid, path):
            os.kill(pid, signal.SIGCONT)
            return False
        if name == ROLLBACK_JOURNAL and any(Path(path).read_bytes()[:8]):  # SQLite has to roll it back
            self._log.add("hot")
        os.kill(pid, signal.SIGKILL)
        if pid == resident:
            self._log.add("resident")
        else:
            os.waitpid(pid, 0)
            self._start(self.roles.pop(pid))
        return True

    def finish(self) -> None:
        self._stop.touch()
        for pid in self.roles:
            os.waitpid(pid, 0)
        control.stop(str(STORE))


def has_open(pid: int, path: str) -> bool:
    with contextlib.suppress(OSError):  # it has just closed something
        return any(os.readlink(entry) == path for entry in os.scandir(f"/proc/{pid}/fd"))
    return False


def commits() -> int:
    """SQLite counts them in its file's header."""
    with open(STORE / "journal.db", "rb") as stream:
        return int.from_bytes(stream.read(28)[24:])


def kill_inside_writes(crowd: Crowd, log: Log, wanted: int, chance: random.Random) -> Counter[str]:
    """Now and then a user of the graph or the scan cache is killed too."""
    kills: Counter[str] = Counter()
    owed: set[str] = set()
    last, due = time.monotonic(), 0
    while kills[ROLLBACK_JOURNAL] < wanted:
        time.sleep(chance.uniform(0, 0.004))
        for name in [name for name in sorted(owed) if chance.random() < 0.2 and crowd.kill_holder_of(name)]:
            kills[name] += 1
            owed.remove(name)
        if commits() >= due and crowd.kill_holder_of(ROLLBACK_JOURNAL):
            kills[ROLLBACK_JOURNAL] += 1
            last, due = time.monotonic(), commits() + chance.randint(0, 6)  # some writes get through
            if kills[ROLLBACK_JOURNAL] % 10 == 1:
                owed = {"graph/LOCK", "scan.db-journal"}
        elif time.monotonic() > last + STALLED_SECONDS:
            log.add("failed", f"nobody wrote for {STALLED_SECONDS} s")
            break
    return kills


def broken_promises(log: Log) -> list[str]:
    problems = log.read("failed")
    try:
        kg("doctor")  # first, so that it meets whatever the kills left
        in_graph = Counter(KEY.findall(kg("sparql", EVERY_TEXT, "--format", "csv")))
        notes = set(KEY.findall(kg("query", "--json")))
    except Failed as failure:
        return [*problems, str(failure)]
    with contextlib.closing(sqlite3.connect(STORE / "journal.db")) as database:
        payloads = database.execute("SELECT payload FROM event").fetchall()
    # A scan names a function again when its lines move, so only the graph can count those.
    in_journal = Counter(key for (payload,) in payloads for key in set(KEY.findall(payload)))
    doubled = {key for key, times in in_journal.items() if times > 1 and not key.endswith("code")}
    findings = {
        "lost": set(log.read("acknowledged")) - set(in_journal),
        "doubled": doubled | {key for key, times in in_graph.items() if times > 1},
        "never tried": set(in_journal) - set(log.read("tried")),
        "in only one of the journal and the graph": set(in_journal) ^ set(in_graph),
        "stored without their evidence": {key for key in in_journal if key.endswith("note")} - notes,
    }
    return problems + [f"{len(keys)} {what}, such as {min(keys)}" for what, keys in findings.items() if keys]


def soak(writers: int, wanted: int, seed: int) -> dict[str, object]:
    Path("base.py").write_text("def run():\n    return 1\n")
    for number in range(MODULES):
        Path(f"part{number}.py").write_text("import base\n")
    commit_all(Path.cwd())
    log, started = Log(Path("../log").resolve()), time.monotonic()
    # Each role runs once here, so that the copies start with their modules loaded. Not Oxigraph's
    # threads, though, which a fork would lose.
    Door(os.getcwd()).call("note", {"text": "first"})
    for number, role in enumerate([hook_writer, lookup_reader, cli_writer, lookup_reader]):
        role(log, f"soak{10**9}x{number}", random.Random(seed))
    doors = [hook_writer, cli_writer, resident_writer, mcp_writer]
    roles = [doors[number % len(doors)] for number in range(writers)]
    crowd = Crowd([*roles, builder, sparql_reader, sparql_reader, lookup_reader], log, seed)
    try:
        kills = kill_inside_writes(crowd, log, wanted, random.Random(seed))
    finally:
        crowd.finish()
    acknowledged, queries = log.read("acknowledged"), Counter(log.read("queried"))
    return {
        "kills inside a write": kills[ROLLBACK_JOURNAL],
        "of those, in the commit itself": len(log.read("hot")),
        "of those, of the resident": len(log.read("resident")),
        "kills with the graph open": kills["graph/LOCK"],
        "kills inside a write to the scan cache": kills["scan.db-journal"],
        "writes acknowledged": len(acknowledged),
        "of those, builds": sum(key.endswith("code") for key in acknowledged),
        "writes cut short": len(log.read("tried")) - len(acknowledged),
        "requests refused as busy": len(log.read("busy")),
        "SPARQL queries checked": queries["sparql"],
        "look-ups checked": queries["look-up"],
        "problems": broken_promises(log),
        "seconds": round(time.monotonic() - started),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--writers", type=int, default=16)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1, help="of the choices and pauses; timing still varies")
    options = parser.parse_args()
    for variable in ("KG_DB", "KG_RESIDENT"):
        os.environ.pop(variable, None)
    with tempfile.TemporaryDirectory() as scratch:
        (root := Path(scratch, "tree")).mkdir()
        with contextlib.chdir(root):
            figures = soak(options.writers, options.kills, options.seed)
    print(json.dumps(figures, indent=2))
    return 1 if figures["problems"] else 0


if __name__ == "__main__":
    sys.exit(main())
