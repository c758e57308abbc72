"""What the first release left works on without a new install: its store, backups, hooks and server."""

import json
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.agent.playing import SHOP, Claude, Codex, Cursor, Gemini
from tests.stores.contents import contents
from tests.stores.test_stored_formats import holds, unpacked
from tests.support import Repo

PYTHON = [sys.executable, "-E", "-P", "-m", "kg"]
TEXT, OLD = "shop/utils/text.py", "WIDTH = 80\n"
# For each host: the file that the release wrote, and its events with their matchers.
RELEASED = {
    Claude: (
        ".claude/settings.json",
        {
            "SessionStart": "",
            "PreToolUse": "Edit|Write|MultiEdit|NotebookEdit",
            "PostToolUse": "",
            "Stop": "",
        },
    ),
    Codex: (
        ".codex/hooks.json",
        {"SessionStart": "", "PreToolUse": "apply_patch|Bash", "PostToolUse": "", "Stop": ""},
    ),
    Cursor: (
        ".cursor/hooks.json",
        {"sessionStart": "", "preToolUse": "Write|StrReplace|Edit|Delete", "postToolUse": "", "stop": ""},
    ),
    Gemini: (
        ".gemini/settings.json",
        {"SessionStart": "", "BeforeTool": "^(write_file|replace)$", "AfterTool": "", "AfterAgent": ""},
    ),
}


def with_released_hooks(host, folder):
    repo = unpacked(1, folder).write(SHOP)
    settings, matchers = RELEASED[host]
    command = {"command": shlex.join([*PYTHON, "hook", "--host", host.name])}
    handler = command if host is Cursor else {"hooks": [{"type": "command", **command}]}
    hooks = {event: [{"matcher": matcher, **handler}] for event, matcher in matchers.items()}
    repo.write({settings: json.dumps({"hooks": hooks})}).commit()
    return repo, settings


@pytest.mark.parametrize("host", RELEASED, ids=lambda host: host.name)
def test_its_hook_commands_work_on_its_store(host, tmp_path):
    repo, settings = with_released_hooks(host, tmp_path)
    agent = host(repo, installed=True)
    agent.settings = settings

    # A hook is the first to open the store, and the parses beside it are the release's too.
    assert agent.propose(TEXT, OLD, "from shop import orders\n").decision == "deny"
    assert "utils-stay-low" in agent.start().context
    agent.edit(TEXT, OLD, "from shop import db\n")
    assert "utils-stay-low" in agent.stop().reason
    assert repo.json("show", "test_add", "calls", "add")["status"] == "validated"
    assert not (repo.root / ".world-model/hook-faults.log").exists()


def test_installing_again_leaves_one_hook_for_each_event(tmp_path):
    repo, settings = with_released_hooks(Claude, tmp_path)
    assert repo.kg("install", "--host", "claude").code == 0
    assert not (repo.root / settings).exists()
    hooks = json.loads((repo.root / ".claude/settings.local.json").read_text())["hooks"]
    assert [len(hooks[event]) for event in RELEASED[Claude][1]] == [1, 1, 1, 1]


def test_its_backup_is_restored_in_a_clone_that_has_no_store(tmp_path):
    released, backup = unpacked(1, tmp_path), tmp_path / "backup.db"
    with closing(sqlite3.connect(released.journal)) as store, closing(sqlite3.connect(backup)) as copy:
        store.backup(copy)  # as the release's `kg backup` did
    released.git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone")
    clone.json("restore", backup)
    now, then = contents(clone), json.loads((tmp_path / "contents.json").read_text())
    assert [id_ for id_, item in then.items() if not holds(now.get(id_, {}), item)] == []
    assert clone.json("callers", "add")["callers"][0]["status"] == "validated"
    assert clone.json("doctor")["ok"]


def test_its_server_command_works_on_its_store(tmp_path):
    repo = unpacked(1, tmp_path)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "callers", "arguments": {"name": "add"}}},
    ]
    with subprocess.Popen(
        [*PYTHON, "mcp", "--tools", "core"],
        cwd=repo.root,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                result = json.loads(server.stdout.readline())["result"]
    assert "test_add" in result["content"][0]["text"]
