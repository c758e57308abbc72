"""The real agent programs, each cut off from the network, the developer's settings and their keys."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.hosts import scripted_model
from tests.hosts.scripted_model import URL
from tests.support import Repo, need_program

PROGRAMS = Path(os.environ.get("AGENT_HOSTS") or Path(__file__).parent, "node_modules/.bin").absolute()
INSTALL = "npm install --prefix tests/hosts --no-package-lock"
KEY = "made-up"
SECONDS = 600


class Turn(NamedTuple):
    opening: str  # all that the model's first request held
    heard: dict  # for each move, what was new to the model after it
    shown: str  # what the program printed


def texts_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from texts_in(part)


def call(tool, given):
    return {"tool": tool, "input": given}


def unavailable(reason):
    return pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)


class Program:
    """One host, with a home, a temporary folder and a project of its own."""

    name = ""
    complaints = ()  # what it prints of a hook or a server that fails

    def __init__(self, folder):
        if not (PROGRAMS / self.name).exists():
            unavailable(f"the real {self.name} was not tried; to install it, run `{INSTALL}`")
        self.isolation = [need_program("unshare"), "--net", *(["--map-root-user"] if os.getuid() else [])]
        if subprocess.run([*self.isolation, "true"], capture_output=True).returncode:
            unavailable(f"the real {self.name} was not tried, since no network namespace can be made")
        self.folder, self.repo = folder, Repo(folder / "shop")
        self.home = Repo(folder / "home", git=False)
        (tools := folder / "bin").mkdir()
        for name in ("node", "git"):
            (tools / name).symlink_to(need_program(name))
        for name in ("kg", "pytest"):
            (tools / name).symlink_to(Path(sys.executable).with_name(name))
        (temporary := folder / "tmp").mkdir()
        self.variables = {
            "HOME": str(self.home.root),
            "TMPDIR": str(temporary),
            "PATH": f"{tools}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        self.home.write({".bash_profile": f"PATH='{self.variables['PATH']}'\n"})  # for login shells
        self.prepare()

    def kg(self, *arguments):
        command = [sys.executable, "-P", "-m", "kg", *arguments]
        return subprocess.check_output(command, cwd=self.repo.root, env=self.variables, text=True)

    def run(self, *arguments, moves=(), cwd="."):
        (self.folder / "script.json").write_text(json.dumps(list(moves)))
        model = [sys.executable, "-I", scripted_model.__file__, self.folder]
        with (self.folder / "output").open("w+") as output:
            process = subprocess.Popen(
                [*self.isolation, *model, PROGRAMS / self.name, *arguments],
                cwd=self.repo.root / cwd,
                env=self.variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                code = process.wait(SECONDS)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        shown = (self.folder / "output").read_text()
        assert code == 0, shown
        return shown

    def turn(self, prompt, moves, cwd="."):
        shown = self.run(*self.unattended(prompt), moves=moves.values(), cwd=cwd)
        lines = (self.folder / "requests.jsonl").read_text().splitlines()
        requests = [Counter(texts_in(json.loads(line))) for line in lines]
        assert len(requests) >= len(moves), shown
        news = ["\n".join(later - earlier) for earlier, later in pairwise(requests)]
        return Turn("\n".join(requests[0]), dict(zip(moves, news, strict=False)), shown)

    def path(self, name):
        return str(self.repo.root / name)

    def adding_plugin(self, source):
        return [["plugin", "marketplace", "add", source], ["plugin", "install", "kg@kg"]]

    def ask_plugin(self, tool, **given):
        return self.ask_kg(tool, **given)


class Claude(Program):
    name = "claude"
    complaints = ('"outcome":"error"', '"status":"failed"')

    def prepare(self):
        self.variables |= {
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_TMPDIR": self.variables["TMPDIR"],
        }
        permissions = {"defaultMode": "acceptEdits", "allow": ["Bash", "mcp__kg", "mcp__plugin_kg_kg"]}
        self.home.write({".claude/settings.json": json.dumps({"permissions": permissions})})

    def unattended(self, prompt):
        return ["--print", prompt, "--verbose", "--output-format=stream-json", "--include-hook-events"]

    def read(self, name):
        return call("Read", {"file_path": self.path(name)})

    def edit(self, name, old, new):
        return call("Edit", {"file_path": self.path(name), "old_string": old, "new_string": new})

    def create(self, name, content):
        return call("Write", {"file_path": self.path(name), "content": content})

    def shell(self, line):
        return call("Bash", {"command": line})

    def ask_kg(self, tool, **given):
        return call(f"mcp__kg__{tool}", given)

    def ask_plugin(self, tool, **given):
        return call(f"mcp__plugin_kg_kg__{tool}", given)


class Codex(Program):
    name = "codex"
    complaints = ("Failed", "failed")

    def prepare(self):
        self.variables["SCRIPT_KEY"] = KEY
        settings = f"""
            model = "gpt-5.5"
            model_provider = "script"
            model_providers.script = {{name = "script", base_url = "{URL}/v1", env_key = "SCRIPT_KEY"}}
            sandbox_mode = "workspace-write"
            sandbox_workspace_write.exclude_slash_tmp = true  # or it leaves an empty .git in /tmp
            features = {{daemon_auto_start = false, daemon_updates = false}}
            analytics.enabled = false
            check_for_update_on_startup = false

            [projects."{self.repo.root}"]
            trust_level = "trusted"
        """
        self.home.write({".codex/config.toml": settings})

    def unattended(self, prompt):
        return ["exec", "--dangerously-bypass-hook-trust", prompt]  # nobody is there to trust kg's hooks

    def read(self, name):
        return self.shell(f"cat {name}")

    def edit(self, name, old, new):
        return self.patch(f"*** Update File: {name}", "@@", f"-{old}", added=new)

    def create(self, name, content):
        return self.patch(f"*** Add File: {name}", added=content)

    def patch(self, *lines, added):
        body = [*lines, *(f"+{line}" for line in added.splitlines())]
        return call("apply_patch", "\n".join(["*** Begin Patch", *body, "*** End Patch"]))

    def shell(self, line):
        return call("exec_command", {"cmd": line, "yield_time_ms": 30_000})

    def ask_kg(self, tool, **given):
        return call(f"mcp__kg.{tool}", given)

    def adding_plugin(self, source):
        return [["plugin", "marketplace", "add", source], ["plugin", "add", "kg@kg"]]


class Gemini(Program):
    name = "gemini"
    complaints = ("failed", "MCP issues")

    def prepare(self):
        self.variables |= {
            "GOOGLE_GEMINI_BASE_URL": URL,
            "GEMINI_API_KEY": KEY,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        settings = {
            "model": {"name": "gemini-2.5-pro", "disableLoopDetection": True},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        self.home.write({".gemini/settings.json": json.dumps(settings)})

    def unattended(self, prompt):
        return ["--approval-mode=yolo", "--prompt", prompt]

    def read(self, name):
        return call("read_file", {"file_path": name})

    def edit(self, name, old, new):
        return call("replace", {"file_path": name, "old_string": old, "new_string": new, "instruction": "."})

    def create(self, name, content):
        return call("write_file", {"file_path": name, "content": content})

    def shell(self, line):
        return call("run_shell_command", {"command": line})

    def ask_kg(self, tool, **given):
        return call(f"mcp_kg_{tool}", given)

    def adding_plugin(self, source):
        return [["extensions", "install", source, "--consent"]]


class Copilot(Program):
    name = "copilot"
    complaints = ("Failed", "failed", "✗")

    def prepare(self):
        self.variables |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_ALLOW_ALL": "true",
            "COPILOT_MODEL": "claude-sonnet-4.5",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": URL,
            "COPILOT_PROVIDER_API_KEY": KEY,
        }

    def unattended(self, prompt):
        return ["--prompt", prompt]

    def read(self, name):
        return call("view", {"path": self.path(name)})

    def edit(self, name, old, new):
        return call("edit", {"path": self.path(name), "old_str": old, "new_str": new})

    def create(self, name, content):
        return call("create", {"path": self.path(name), "file_text": content})

    def shell(self, line):
        return call("bash", {"command": line, "description": "Run it", "initial_wait": 300})

    def ask_kg(self, tool, **given):
        return call(f"kg-{tool}", given)


class CopilotWithPatches(Copilot):
    """With a model of OpenAI's, it edits as Codex does."""

    patch, edit = Codex.patch, Codex.edit

    def prepare(self):
        super().prepare()
        self.variables |= {
            "COPILOT_MODEL": "gpt-5.5",
            "COPILOT_PROVIDER_TYPE": "openai",
            "COPILOT_PROVIDER_WIRE_API": "responses",
            "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
        }
