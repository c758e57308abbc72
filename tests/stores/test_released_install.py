"""What the first release left in a project works on without a new install: its store, hooks and server."""

import json
import shlex
import subprocess
import sys

import pytest

from tests.agent.playing import SHOP, Claude, Codex, Cursor, Gemini
from tests.stores.test_stored_formats import unpacked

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


@pytest.mark.parametrize("host", RELEASED, ids=lambda host: host.name)
def test_its_hook_commands_work_on_its_store(host, tmp_path):
    repo = unpacked(1, tmp_path).write(SHOP)
    settings, matchers = RELEASED[host]
    command = {"command": shlex.join([*PYTHON, "hook", "--host", host.name])}
    handler = command if host is Cursor else {"hooks": [{"type": "command", **command}]}
    hooks = {event: [{"matcher": matcher, **handler}] for event, matcher in matchers.items()}
    repo.write({settings: json.dumps({"hooks": hooks})}).commit()
    agent = host(repo, installed=True)
    agent.settings = settings

    # A hook is the first to open the store, and the parses beside it are the release's too.
    assert agent.propose(TEXT, OLD, "from shop import orders\n").decision == "deny"
    assert "utils-stay-low" in agent.start().context
    agent.edit(TEXT, OLD, "from shop import db\n")
    assert "utils-stay-low" in agent.stop().reason
    assert repo.json("show", "test_add", "calls", "add")["status"] == "validated"
    assert not (repo.root / ".world-model/hook-faults.log").exists()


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
