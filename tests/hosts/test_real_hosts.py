"""kg in the real agent programs. A start costs seconds, so each turn tries many things."""

import shutil
from pathlib import Path

import pytest

from tests.hosts.programs import Claude, Codex, Copilot, CopilotWithPatches, Gemini
from tests.support import run_sql

ROOT = Path(__file__).parents[2]
TEXT, OLD, BAD = "shop/utils/text.py", "WIDTH = 80", "from shop import db"
WHY = "Helpers must work without a database."


def on(*programs):
    return pytest.mark.parametrize("host", programs, indirect=True, ids=lambda program: program.__name__)


def verdicts(host, test):
    facts = host.repo.facts("--touching", test)
    evidence = (item for fact in facts if fact["subject"] == "pytest" for item in fact["evidence"])
    return {item["polarity"] for item in evidence if item["kind"] == "test" and item["witnessed"]}


def actors_who_wrote(host, text):
    rows = run_sql(host.repo.journal, f"SELECT actor FROM event WHERE payload LIKE '%{text}%'")
    return [actor for (actor,) in rows]


def works_once(host, cwd="."):
    """The digest, the brief and the gate, each of them a single time, and the MCP server."""
    moves = {"read": host.read(host.path(TEXT)), "bad": host.edit(host.path(TEXT), OLD, BAD)}
    turn = host.turn("Work.", moves | {"ask": host.ask_kg("callers", name="cents"), "end": "Done."}, cwd)
    assert [told.count(WHY) for told in (turn.opening, turn.heard["read"], turn.heard["bad"])] == [1, 1, 1]
    assert OLD in (host.repo.root / TEXT).read_text()
    assert "shop/money.py::cents" in turn.heard["ask"]


@on(Claude, Codex, Gemini, Copilot)
def test_a_whole_turn(host):
    host.kg("install", "--host", host.name, "--seed", "--no-measure")  # so that the exit status must tell
    moves = {
        "read": host.read(TEXT),
        "bad edit": host.edit(TEXT, OLD, BAD),
        "bad file": host.create("shop/utils/new.py", f"{BAD}\n"),
        "good edit": host.edit(TEXT, OLD, "WIDTH = 72"),
        "read rules": host.read("kg.toml"),
        "loosen": host.edit("kg.toml", "transitive = true", "transitive = false"),
        "green": host.shell("pytest tests/test_pay.py"),
        "red": host.shell("pytest tests/test_red.py"),
        "elsewhere": host.shell("cd api && pytest test_api.py"),
        "note": host.shell(f"cd {host.repo.root} && kg note 'By the shell.'"),
        "ask": host.ask_kg("callers", name="cents"),
        "note by mcp": host.ask_kg("note", text="By the server."),
        "sneak": host.shell(f"echo '{BAD}' > shop/utils/first.py"),
        "stop": "Done.\nWM-OBSERVE: cents uses replylib\nWM-VALIDATED: cents uses replylib",
        "sneak again": host.shell(f"echo '{BAD}' > shop/utils/second.py"),
        "stop again": "It stays.",
    }
    turn = host.turn("Work.\nWM-OBSERVE: save uses promptlib\nWM-REFUTES: rule utils-stay-low", moves)
    heard, root = turn.heard, host.repo.root

    assert WHY in turn.opening
    assert "which tests to run" in turn.opening  # what the skill is for
    assert f"kg on {TEXT}" in heard["read"]
    assert WHY in heard["bad edit"] and WHY in heard["bad file"]
    assert ((root / TEXT).read_text(), (root / "shop/utils/new.py").exists()) == ("WIDTH = 72\n", False)
    assert "a person must agree" in heard["loosen"]
    assert "transitive = true" in (root / "kg.toml").read_text()

    runs = [verdicts(host, test) for test in ("tests/test_pay.py", "tests/test_red.py", "api/test_api.py")]
    assert runs == [{"supports"}, {"refutes"}, {"supports"}]

    assert "shop/money.py::cents" in heard["ask"]
    assert actors_who_wrote(host, "By the shell.") == [f"cli:{host.name}"]
    if not isinstance(host, Codex):  # unattended, it refuses a tool that writes
        assert actors_who_wrote(host, "By the server.") == [f"mcp:{host.name}"]

    assert "shop/utils/first.py" in heard["stop"]
    assert "stop again" not in heard  # the model was not asked once more
    assert actors_who_wrote(host, "replylib") == [f"agent:{host.name}"]
    assert host.repo.json("show", "cents", "uses", "replylib")["status"] == "unverified"
    assert len(actors_who_wrote(host, "promptlib")) == (0 if isinstance(host, Claude) else 1)
    assert "✓ utils-stay-low" in host.repo.kg("rules").out
    if isinstance(host, Claude | Gemini):  # unattended, the others print no notice
        assert "kg skipped" in turn.shown and "first.py" in turn.shown


@on(Claude, Gemini)
def test_started_in_a_sub_folder_it_needs_another_install_and_an_attached_file_brings_its_brief(host):
    assert "sub-folder" in host.kg("install", "--host", host.name, "--shared", "--seed")
    assert WHY not in host.turn("Work.", {"end": "Done."}, cwd="shop").opening
    host.kg("install", "--host", host.name, *([] if isinstance(host, Claude) else ["--global"]))
    assert f"kg on {TEXT}" in host.turn("See @utils/text.py, please.", {"end": "Done."}, cwd="shop").opening


@on(Copilot)
def test_copilot_is_served_by_claude_codes_hooks_and_once_beside_its_own(host):
    host.kg("install", "--seed")
    works_once(host)
    host.kg("install", "--host", "copilot", "--shared")
    works_once(host, cwd="shop")


@on(CopilotWithPatches)
def test_copilots_patches_meet_the_gate(host):
    host.kg("install", "--host", "copilot", "--global", "--seed")
    works_once(host)


@on(Claude, Codex, Gemini, Copilot)
def test_shared_settings_work_in_a_clone_and_do_nothing_without_kg(host):
    host.kg("install", "--host", host.name, "--shared")
    host.repo.commit()
    host.repo.git("clean", "-fdx")
    (host.folder / "bin/kg").rename(host.folder / "kg")
    turn = host.turn("Work.", {"free": host.create("shop/utils/new.py", f"{BAD}\n"), "end": "Done."})
    assert host.repo.git("status", "--short", "--ignored") == "?? shop/utils/new.py"
    assert not [sign for sign in host.complaints if sign in turn.shown]
    (host.folder / "kg").rename(host.folder / "bin/kg")
    shutil.rmtree(host.home.root / ".cache/copilot/mcp-tools", ignore_errors=True)  # it remembers no tools
    host.repo.write({"shop/utils/new.py": None}).build()
    works_once(host)


@on(Claude, Codex, Gemini)
def test_the_repository_is_a_plugin(host):
    source = host.folder / "kg-source"  # the files that matter, since Gemini CLI copies all
    for name in (".claude-plugin", "plugins", "hooks", "skills"):
        shutil.copytree(ROOT / name, source / name)
    shutil.copy(ROOT / "gemini-extension.json", source)
    for arguments in host.adding_plugin(source):
        host.run(*arguments)
    host.repo.build()
    inexact = {
        "spaces": host.edit(TEXT, "WIDTH=80", BAD),
        "a letter": host.edit("shop/utils/wrap.py", "def wrap(text, width):\n    return texts", BAD),
        "the path": host.edit("utils/text.py", OLD, BAD),
        "harmless": host.edit(TEXT, "WIDTH=80", "WIDTH = 72"),
    }
    host.repo.write({"shop/utils/wrap.py": "def wrap(text, width):\n    return text\n"})
    moves = {"read": host.read(TEXT), "bad": host.edit(TEXT, OLD, BAD)}
    moves |= inexact if isinstance(host, Gemini) else {}
    turn = host.turn("Work.", moves | {"ask": host.ask_plugin("callers", name="cents"), "end": "Done."})
    assert WHY in turn.opening and f"kg on {TEXT}" in turn.heard["read"]
    assert all(WHY in turn.heard[name] for name in moves.keys() - {"read", "harmless"})
    assert (host.repo.root / TEXT).read_text() == ("WIDTH = 72\n" if "harmless" in moves else f"{OLD}\n")
    assert "shop/money.py::cents" in turn.heard["ask"]
    assert "- kg:kg" in turn.opening or "<name>kg</name>" in turn.opening  # the skill
