"""The ways of single hosts, as tests/hosts shows them in the real programs."""

import json

import pytest

from kg.agent.shell import commands_of
from kg.model.actors import host_of_client
from tests.agent.playing import SHOP, Claude, Copilot, Gemini, Heard
from tests.support import run_sql

TEXT, BAD = "shop/utils/text.py", "from shop import db"
WRAP = "WIDTH = 80\n\n\ndef wrap(text):\n    lines = text.split()\n    return lines[:WIDTH]\n"


@pytest.fixture
def shop(repo):
    repo.write(SHOP | {TEXT: WRAP}).commit()
    repo.build()
    return repo


def times_said(repo, word):
    return len(run_sql(repo.journal, f"SELECT 1 FROM event WHERE payload LIKE '%{word}%'"))


@pytest.mark.parametrize(
    ("path", "old", "line"),
    [
        (TEXT, "lines=text . split( )", 5),
        (TEXT, "lines = text.splits()\nreturn lines[:WIDTH]", 5),
        ("utils/text.py", "WIDTH = 80", 1),
        (f"@{TEXT}", "WIDTH=80", 1),
    ],
)
def test_an_edit_that_gemini_would_fit_is_judged_where_it_would_land(shop, path, old, line):
    def propose(new):
        given = {"file_path": path, "old_string": old, "new_string": new}
        return Gemini(shop).send("BeforeTool", tool_name="replace", tool_input=given)

    denial = propose(BAD)
    assert (denial.decision, f"{TEXT}:{line}" in denial.reason) == ("deny", True)
    assert propose("from shop import money") == Heard()


def test_geminis_second_round_is_neither_harvested_nor_sent_back_again(shop):
    agent, reply = Gemini(shop), "WM-CONTRADICTS: Once only."
    agent.start()
    agent.user_says("<hook_context>A digest.</hook_context>\n\nWM-OBSERVE: cents uses promptlib")
    shop.write({"shop/utils/a.py": BAD})
    first = agent.stop(f"{reply}\nWM-MAPS: x")
    assert first.reason in first.notice and "kg skipped" in first.notice
    agent.user_says(first.reason)
    shop.write({"shop/utils/b.py": BAD})
    second = agent.stop(f"{reply}\nWM-MAPS: x\nWM-CONTRADICTS: Later.")
    assert (second.decision, "kg skipped" in second.notice) == ("", False)
    assert [times_said(shop, word) for word in ("promptlib", "Once only", "Later")] == [1, 1, 1]
    agent.user_says("Go on.")
    shop.write({"shop/utils/c.py": BAD})
    assert agent.stop().decision == "deny"


@pytest.mark.parametrize("host", [Claude, Gemini])
@pytest.mark.parametrize("mention", [f"@{TEXT}.", f'@"{TEXT}"', f"@{TEXT}#L1-2"])
def test_an_attached_file_brings_its_brief_once(shop, host, mention):
    agent = host(shop)
    assert agent.user_says(f"Ask @nobody or me@{TEXT}") == Heard()
    assert f"kg on {TEXT}" in agent.user_says(f"See {mention}").context
    assert not agent.read(TEXT).context


def test_copilot_running_claudes_hook_is_answered_in_its_own_form(shop):
    agent = Copilot(shop)
    agent.name = "claude"
    assert "utils-stay-low" in agent.read(TEXT).context
    assert agent.propose(TEXT, "WIDTH = 80", BAD).decision == "deny"


def test_of_two_installs_the_first_answers(shop):
    payload = json.dumps(Claude(shop).common("SessionStart"))
    origins = ("plugin", "shared", "plugin")
    assert [bool(shop.kg("hook", "--from", o, stdin=payload).out) for o in origins] == [True, False, True]


def test_claudes_folder_is_where_a_green_line_ended_and_where_a_red_one_began(shop):
    agent = Claude(shop)
    call = {"tool_name": "Bash", "tool_input": {"command": "cd tests && pytest test_pay.py"}}
    agent.send("PostToolUse", **call, tool_response={}, cwd=agent.path("tests"))
    assert shop.json("show", "pytest", "executes", "tests/test_pay.py")["status"] == "validated"
    assert commands_of("pytest && cd tests", agent.path("tests"), 0, moved=True)[0].exit_code is None
    red = commands_of("cd ../tests && pytest", agent.path("shop"), 1, moved=True)[-1]
    assert (red.folder, red.exit_code) == (agent.path("tests"), 1)


def test_a_command_names_the_host_that_runs_it_unless_told_another_name(shop, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    shop.json("note", "First.")
    monkeypatch.setenv("KG_ACTOR", "ann")
    shop.json("note", "Second.")
    actors = run_sql(shop.journal, "SELECT DISTINCT actor FROM event WHERE actor LIKE 'cli:%' ORDER BY seq")
    assert actors == [("cli:claude",), ("cli:ann",)]
    assert (host_of_client("codex-mcp-client"), host_of_client("another")) == ("codex", "")
