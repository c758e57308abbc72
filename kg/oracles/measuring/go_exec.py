"""What `go test -exec` starts in place of each package's test binary: `go_exec.py FOLDER STAGE BINARY...`.

It imports nothing of kg's, to start quickly. FOLDER holds the plan, and gets a folder for each package.
"""

import hashlib
import json
import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import TypedDict

WATCH, MEASURE = "watch", "measure"
PLAN, OUTCOME = "plan.json", "outcome.json"
NO_TEST = "-"  # names what is measured with no test running: `init` and `TestMain`
TEST_NAME = r"(?!TestMain\b)(?:Test|Fuzz|Example)(?![a-z])\w*"
_KEPT_FLAGS = ("-test.short", "-test.timeout", "-test.skip", "-test.paniconexit0", "-test.parallel")
_FAILURE = re.compile(rb"--- FAIL: ([^\s/]+)")
_LONGEST_LINE = 1_000


class Plan(TypedDict):
    root: str
    only: list[str] | None
    leave_out: list[str]
    settled: list[str]


class Outcome(TypedDict):
    """Of a package's real run."""

    folder: str
    status: int
    tests: dict[str, str]  # the id of each test that was to run, by its name
    failed: list[str]
    to_measure: list[str]
    is_partial: bool  # a filter chose among subtests


def _tests_here(root: str) -> dict[str, str]:
    """A name that two files define, as for two platforms, has no id."""
    found: dict[str, str] = {}
    for file in sorted(Path.cwd().glob("*_test.go")):
        path = Path(os.path.relpath(file, root)).as_posix()
        for name in re.findall(rf"^func ({TEST_NAME})\(", file.read_text("utf-8", "replace"), re.MULTILINE):
            found[name] = "" if name in found else f"{path}::{name}"
    return found


def _flag(command: list[str], name: str) -> str:
    return next((word.partition("=")[2] for word in reversed(command) if word.startswith(f"{name}=")), "")


def _matches(pattern: str, name: str) -> bool:
    try:
        return bool(re.search(pattern.partition("/")[0], name))
    except re.error:  # Go's syntax has a little more
        return True


def _pass_through(command: list[str]) -> tuple[int, set[str]]:
    """The binary's status, and the tests that it says have failed."""
    failed: set[str] = set()
    reading, writing = os.pipe()

    def copy() -> None:
        text = b""
        while chunk := os.read(reading, 65_536):
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()
            lines, _, text = (text[-_LONGEST_LINE:] + chunk).rpartition(b"\n")
            failed.update(name.decode(errors="replace") for name in _FAILURE.findall(lines))

    child = subprocess.Popen(command, stdout=writing, stderr=writing)
    os.close(writing)
    for number in (signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGQUIT", signal.SIGTERM)):
        signal.signal(number, lambda received, _: child.send_signal(received))
    copier = threading.Thread(target=copy, daemon=True)
    copier.start()
    status = child.wait()
    copier.join(5)  # a process that a test left behind may hold the pipe
    return status, failed if status else set()


def _watch(plan: Plan, results: Path, command: list[str]) -> int:
    """Run the package as the user asked."""
    run, skip = _flag(command, "-test.run"), _flag(command, "-test.skip")
    tests = {name: id_ for name, id_ in _tests_here(plan["root"]).items() if _matches(run, name)}
    if skip and "/" not in skip:
        tests = {name: id_ for name, id_ in tests.items() if not _matches(skip, name)}
    if plan["only"] is not None:
        only, leave_out = {"", *plan["only"]}, set(plan["leave_out"])
        tests = {
            name: id_
            for name, id_ in tests.items()
            if id_ in only or (id_.partition("::")[0] in only and id_ not in leave_out)
        }
        pattern = f"^({'|'.join(tests)})$" + "".join(run.partition("/")[1:])
        command = [command[0], f"-test.run={pattern}", *(w for w in command[1:] if "-test.run=" not in w)]
    results.mkdir(exist_ok=True)
    status, failed = _pass_through(command)
    settled, is_partial = set(plan["settled"]), "/" in run + skip
    wanted = [name for name, id_ in tests.items() if id_ and (name in failed or id_ not in settled)]
    outcome = Outcome(
        folder=os.getcwd(),
        status=status,
        tests={name: id_ for name, id_ in tests.items() if id_},
        failed=sorted(failed),
        to_measure=[] if is_partial else wanted,
        is_partial=is_partial,
    )
    if status >= 0:
        (results / OUTCOME).write_text(json.dumps(outcome), "utf-8")
        return status
    if -status != signal.SIGKILL:
        signal.signal(-status, signal.SIG_DFL)
    os.kill(os.getpid(), -status)
    return 1


def _measure(results: Path, command: list[str]) -> int:
    """Run each test in a process of its own, since Go writes its counts only as a process ends."""
    outcome: Outcome = json.loads((results / OUTCOME).read_bytes())
    kept = [word for word in command[1:] if word.startswith(_KEPT_FLAGS) or not word.startswith("-test.")]
    for number, name in enumerate([NO_TEST, *outcome["to_measure"]] if outcome["to_measure"] else []):
        start = results / str(number)  # some file systems take TestA and Testa for one name
        flags = [f"-test.run=^{name}$", f"-test.coverprofile={start}.cover", f"-test.testlogfile={start}.log"]
        with open(f"{start}.out", "wb") as output:
            done = subprocess.run([command[0], "-test.v", *flags, *kept], stdout=output, stderr=output)
        Path(f"{start}.status").write_text(str(done.returncode), "utf-8")
    return 0


def main(folder: str, stage: str, *command: str) -> int:
    results = Path(folder, hashlib.sha256(os.fsencode(os.getcwd())).hexdigest())
    if stage == MEASURE:
        return _measure(results, list(command))
    return _watch(json.loads(Path(folder, PLAN).read_bytes()), results, list(command))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
