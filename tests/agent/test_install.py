"""Installing and uninstalling, in scratch projects and a scratch home."""

import json
import os
import random
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from kg.agent import install, self_check
from kg.agent.json_edits import with_values
from kg.checkout.formats import load_json
from tests.agent.playing import SHOP

THEIRS = {"matcher": "Edit", "hooks": [{"type": "command", "command": "pkg hook"}]}
SETTINGS, SHARED = ".claude/settings.local.json", ".claude/settings.json"


@pytest.fixture(autouse=True)
def without_self_check(monkeypatch):
    monkeypatch.setattr(install, "self_check", lambda origin: [])


def tree(root):
    found = (path for path in Path(root).rglob("*") if not {".git", ".world-model"} & set(path.parts))
    return {str(path.relative_to(root)): path.is_file() and path.read_bytes() for path in found}


def test_the_self_check_passes_and_can_fail(repo, monkeypatch):
    monkeypatch.setattr(install, "self_check", self_check.self_check)
    assert [check["ok"] for check in repo.json("install")["self_check"]] == [True] * 6
    monkeypatch.setattr("kg.agent.launcher.hook_command", lambda *host: "echo")
    result = repo.kg("install")
    assert (result.code, "✗ Self-check failed" in result.out) == (1, True)


def test_other_tools_settings_survive_and_ours_appear_once_then_go(repo):
    repo.write(
        {
            SETTINGS: json.dumps(
                {"model": "é", "hooks": {"PreToolUse": [THEIRS]}}, indent=4, ensure_ascii=False
            )
            + "\n",
            ".mcp.json": json.dumps({"mcpServers": {"other": {"command": "x"}}}, indent=2) + "\n",
            ".codex/config.toml": '# Mine.\nmodel = "m"\n\n[mcp_servers.other]\ncommand = "x"\n',
        }
    )
    before = tree(repo.root)
    assert repo.json("install", "--host", "all")["changed"]
    installed = tree(repo.root)
    assert repo.json("install", "--host", "all")["changed"] == []
    assert tree(repo.root) == installed

    theirs, ours = json.loads(installed[SETTINGS])["hooks"]["PreToolUse"]
    assert theirs == THEIRS
    assert sys.executable in ours["hooks"][0]["command"]
    servers = [
        json.loads(installed[name])["mcpServers"]
        for name in (".mcp.json", ".cursor/mcp.json", ".gemini/settings.json")
    ]
    servers.append(tomllib.loads(installed[".codex/config.toml"].decode())["mcp_servers"])
    assert {(each["kg"]["command"], *each["kg"]["args"][-3:]) for each in servers} == {
        (sys.executable, "mcp", "--tools", "core")
    }
    assert installed[".claude/skills/kg/SKILL.md"].startswith(b"---\nname: kg\n")

    repo.json("uninstall")
    assert tree(repo.root) == before
    assert repo.json("uninstall")["changed"] == []


def test_a_global_install_touches_only_the_home_folder(repo, monkeypatch, tmp_path):
    home = os.environ["HOME"]
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    repo.json("install", "--global", "--host", "claude,codex")
    assert {SHARED, ".claude.json"} <= tree(home).keys()
    assert {"hooks.json", "config.toml"} <= tree(tmp_path / "codex").keys()
    assert [path.name for path in repo.root.iterdir()] == [".git"]
    repo.json("uninstall", "--global")
    assert tree(home) == tree(tmp_path / "codex") == {}


def test_by_default_it_serves_claude_and_the_hosts_that_have_a_folder(repo):
    (repo.root / ".gemini").mkdir()
    assert {file["host"] for file in repo.json("install")["files"]} == {"claude", "gemini"}
    assert repo.json("install", "--host", "emacs", code=2)["error"] == "unknown_host"


@pytest.mark.parametrize("content", ["{", "[]", '{"hooks": []}', '{"hooks": {"Stop": 1}}', b"\0\1\2"])
def test_settings_that_cannot_be_read_are_left_alone(repo, content):
    before = tree(repo.write({SETTINGS: content}).root)[SETTINGS]
    result = repo.kg("install")
    assert result.code == 2
    assert f"{SETTINGS} was left alone" in result.out
    assert tree(repo.root)[SETTINGS] == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        '// Top.\n{\n  // Why.\n  "theme": "é" // Dark.\n}\n',
        '{\n  "hooks": {\n    /* Mine. */\n    "Other": [1],\n  },\n  "url": "a//b",\n}\n',
    ],
)
def test_comments_encoding_and_line_ends_are_kept(repo, text, encoding):
    name = ".gemini/settings.json"
    repo.write({name: text.replace("\n", "\r\n").encode(encoding)})
    for command, has_ours in (("install", True), ("uninstall", False)):
        repo.json(command, "--host", "gemini")
        now = (repo.root / name).read_bytes().decode(encoding)
        assert now.count("\n") == now.count("\r\n")
        assert all(line.strip() in now for line in text.splitlines() if "/" in line)
        assert ("AfterTool" in load_json(now).get("hooks", {}), "mcpServers" in now) == (has_ours, has_ours)
    assert load_json(now) == load_json(text)


def test_any_change_to_json_with_comments_gives_the_wanted_value_and_keeps_the_outer_ones():
    rng = random.Random(9)

    def value(depth=0):
        if depth and (depth > 2 or rng.random() < 0.4):
            return rng.choice([1, None, "a//b", '"},', [], [{"a": 1}, 2]])
        return {key: value(depth + 1) for key in rng.sample("abcd", rng.randrange(4))}

    def written(item):
        if not isinstance(item, dict):
            return json.dumps(item)
        gaps = [rng.choice(["", " ", "\n", "/* }, */", '// "\n']) for _ in range(4)]
        members = [f'{gaps[0]}"{key}"{gaps[1]}:{written(item[key])}{gaps[2]}' for key in item]
        return "{" + ",".join(members) + rng.choice(["", ","]) * bool(item) + gaps[3] + "}"

    for _ in range(2000):
        wanted = value()
        changed = with_values(f"// Top.\n{written(value())} /* End. */", wanted)
        assert load_json(changed) == wanted
        assert changed.startswith("// Top.") and changed.endswith("/* End. */")


def test_an_install_by_another_python_is_replaced(repo):
    old = {
        "hooks": [
            {"type": "command", "command": "/gone/python -E -P -m kg hook --host claude"},
            *THEIRS["hooks"],
        ]
    }
    repo.write(
        {
            SETTINGS: json.dumps(
                {"hooks": {"Stop": [old], "PreCompact": [{"hooks": [{"command": "kg hook"}]}]}}
            )
        }
    )
    repo.json("install")
    hooks = json.loads((repo.root / SETTINGS).read_text())["hooks"]
    assert "PreCompact" not in hooks
    assert hooks["Stop"][0] == {"hooks": THEIRS["hooks"]}
    assert "/gone/" not in json.dumps(hooks)


def test_what_is_not_ours_is_neither_replaced_nor_removed(repo, tmp_path):
    repo.write(
        {".mcp.json": '{"mcpServers": {"kg": {"command": "other"}}}', ".claude/skills/kg/SKILL.md": "Mine"}
    )
    (outside := tmp_path / "outside.json").write_text("{}")
    (repo.root / SETTINGS).symlink_to(outside)
    before = tree(repo.root)
    assert repo.json("install", code=2)["changed"] == repo.json("uninstall", code=2)["changed"] == []
    assert tree(repo.root) == before


def test_seed_and_prune_on_an_existing_install_only_build(repo):
    first = repo.write(SHOP).json("install", "--host", "codex", "--seed", "--with-constraints")
    assert first["changed"] and first["rules_added"] and first["build"]["interactions_added"]
    again = repo.write({"shop/orders.py": None}).json("install", "--prune")
    assert (again["files"], again["build"]["withdrawn"]) == ([], 1)
    assert not (repo.root / ".claude").exists()


def commands_in(repo, name):
    events = json.loads((repo.root / name).read_text())["hooks"].values()
    return {hook["command"] for entries in events for entry in entries for hook in entry["hooks"]}


def stop_hooks(*commands):
    return json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": c} for c in commands]}]}})


def test_a_plain_install_moves_its_old_hooks_and_leaves_those_that_run_more(repo):
    ours = [
        "/old/bin/python -E -P -m kg hook --host claude",
        "'/my env/it'\"'\"'s/python' -E -P -m kg hook --host claude",
        '"C:/My Python/python.exe" -E -P -m kg hook --host claude',
        '"/my env/kg" hook',
        ".venv/bin/kg hook",
    ]
    theirs = {"./lint.sh && kg hook", "lint;kg hook", "tee log | kg hook", "lint\nkg hook", "timed kg hook"}
    theirs |= {"$(lint)/kg hook", "kg hook; lint", "KG_DB=x kg hook"}
    repo.write({SHARED: stop_hooks(*ours, *theirs).encode()}).json("install")
    assert commands_in(repo, SHARED) == theirs
    assert [sys.executable in command for command in commands_in(repo, SETTINGS)] == [True]
    repo.json("uninstall")
    assert commands_in(repo, SHARED) == theirs


def test_a_plain_install_names_each_file_with_a_path_that_git_would_commit(repo):
    told = repo.kg("install", "--host", "claude,copilot").out
    untracked = repo.git("ls-files", "--others", "--exclude-standard").split()
    assert untracked == [".github/mcp.json", ".mcp.json"]
    assert f"({', '.join(untracked)})" in told


def test_shared_settings_replace_plain_ones_name_no_path_and_outlast_a_plain_install(repo):
    repo.json("install", "--host", "all")
    repo.json("install", "--host", "all", "--shared")
    files = {name: content for name, content in tree(repo.root).items() if content}
    paths = (sys.executable, str(repo.root), os.environ["HOME"], "{kg}")
    assert not [name for name, content in files.items() if any(path.encode() in content for path in paths)]
    repo.commit()
    assert set(repo.git("ls-files").split()) == files.keys()
    assert repo.json("install", "--host", "all", "--shared")["changed"] == []
    repo.json("install", "--host", "all")
    assert (repo.git("status", "--short"), (repo.root / SETTINGS).exists()) == ("", True)
    repo.json("uninstall")
    assert tree(repo.root) == {}
    assert repo.json("install", "--shared", "--global", code=2)["error"] == "bad_usage"


def test_a_shared_hook_passes_the_self_check_and_is_silent_without_kg(repo, monkeypatch):
    monkeypatch.setattr(install, "self_check", self_check.self_check)
    monkeypatch.setenv("PATH", os.defpath)
    result = repo.kg("install", "--shared")
    assert (result.code, "✓ Self-check" in result.out, "not on your PATH" in result.out) == (0, True, True)
    (command,) = commands_in(repo, SHARED)
    done = subprocess.run(command, shell=True, input=b" " * 200_000, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_a_shared_install_names_the_files_that_git_ignores(repo):
    repo.write({".gitignore": ".claude/\n"})
    assert (
        "Git ignores .claude/settings.json, .claude/skills/kg/SKILL.md." in repo.kg("install", "--shared").out
    )


def test_a_server_whose_arguments_are_no_list_is_left_alone(repo):
    content = '{"mcpServers": {"kg": {"command": "other", "args": null}}}'
    repo.write({".mcp.json": content})
    repo.json("uninstall")
    assert (repo.root / ".mcp.json").read_text() == content
