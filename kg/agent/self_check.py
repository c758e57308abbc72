"""The laws, tried through the very command that a host will run, in a scratch project."""

import json
import os
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator
from typing import Any, NamedTuple

from kg.agent import hosts, launcher
from kg.model import names
from kg.model.actors import Actor
from kg.model.claims import Fact
from kg.model.errors import KgError
from kg.store.workspace import Workspace

_FILES = {
    ".git/HEAD": "ref: refs/heads/main\n",  # or a repository around the temporary folder would be the root
    "kg.toml": '[[rule]]\nname = "no-db"\nkind = "forbids"\npredicate = "imports"\npatterns = ["db.py"]\n',
    "db.py": "",
    "money.py": "",
    "pay.py": "import money\n",
    "test_pay.py": "import pay\n",
}
_SEEN = ("pay.py", "imports", "money.py")
_RUN = ("pytest", "executes", "test_pay.py")
_MARKER = f"WM-VALIDATED: {' '.join(_SEEN)} by human:self-check"
_SECONDS = 120


class Check(NamedTuple):
    law: str
    ok: bool
    detail: str = ""


def self_check(origin: str = "") -> list[Check]:
    """Try each law through the hook command, and say which hold.

    It speaks as Claude Code, the one host whose events can show every law.
    """
    checks: list[Check] = []
    with tempfile.TemporaryDirectory(prefix="kg-self-check-", ignore_cleanup_errors=True) as scratch:
        trial = _Trial(os.path.realpath(scratch), origin)
        try:
            for law, holds in trial.laws():
                checks.append(Check(law, holds, "" if holds else trial.complaint))
        except (KgError, OSError, subprocess.SubprocessError) as error:
            checks.append(Check("the hook runs", False, trial.complaint or str(error)))
    return checks


class _Trial:
    def __init__(self, root: str, origin: str) -> None:
        self._root, self._origin = root, origin
        self._store = os.path.join(root, ".world-model")
        self.complaint = ""

    def laws(self) -> Iterator[tuple[str, bool]]:
        for folder in (".git/objects", ".git/refs"):
            os.makedirs(os.path.join(self._root, folder))
        for name, content in _FILES.items():
            self._append(name, content)
        self._say("assistant", _MARKER)
        self._hook("Stop")
        yield "what is seen in code stays unverified, whatever the agent says", self._has(_SEEN, "unverified")
        denied = self._hook("PreToolUse", "Write", file_path="pay.py", content="import db\n")
        yield "an edit that breaks a rule is denied", '"permissionDecision": "deny"' in denied
        self._hook("PostToolUse", "Bash", command="pytest test_pay.py | tail -1")
        yield "a run whose status is hidden proves nothing", self._has(_RUN, "unverified")
        self._hook("PostToolUse", "Bash", command="pytest test_pay.py")
        yield "a green run validates", self._has(_RUN, "validated")
        self._say("user", _MARKER)
        self._append("pay.py", "changed = True\n")
        self._hook("Stop")
        yield "the user's own marker validates", self._has(_SEEN, "validated")
        yield "proof lapses when the code changes", self._has(_RUN, "unverified")

    def _append(self, name: str, content: str) -> None:
        with open(os.path.join(self._root, name), "a", encoding="utf-8") as stream:
            stream.write(content)

    def _say(self, role: str, text: str) -> None:
        self._append("transcript.jsonl", json.dumps({"type": role, "message": {"content": text}}) + "\n")

    def _hook(self, name: str, tool: str = "", **given: Any) -> str:
        payload = {
            "hook_event_name": name,
            "session_id": "self-check",
            "cwd": self._root,
            "transcript_path": os.path.join(self._root, "transcript.jsonl"),
            "tool_name": tool,
            "tool_input": given,
            "tool_response": {},
        }
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(("KG_", "GIT_"))}
        # Shared hooks find kg on PATH. Install says so itself if it is not there.
        inherited["PATH"] = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
        done = subprocess.run(
            launcher.hook_command(hosts.DEFAULT, self._origin),
            shell=True,
            input=json.dumps(payload),
            cwd=self._root,
            env=inherited | {"KG_DB": self._store, "KG_RESIDENT": "0"},
            capture_output=True,
            text=True,
            timeout=_SECONDS,
        )
        self.complaint = done.stderr.strip()[-300:] or self.complaint
        done.check_returncode()
        return done.stdout

    def _has(self, triple: tuple[str, str, str], status: str) -> bool:
        with Workspace(self._root, Actor("cli"), self._store) as workspace:
            fact: Fact | None = workspace.store.fact(names.fact_id(*triple))
        return fact is not None and fact.status == status
