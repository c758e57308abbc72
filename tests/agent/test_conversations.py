"""Conversations with each host, through the hook."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kg.agent import on_start, on_stop
from kg.store.locks import locked
from tests.agent.playing import HOSTS, SHOP, Claude, Codex, Copilot, Cursor, Gemini, Heard
from tests.support import KG, Repo

TEXT, OLD = "shop/utils/text.py", "WIDTH = 80\n"
RUN = ("pytest", "executes", "tests/test_pay.py")
NO_MONEY = 'WM-CONSTRAINT: no-money | forbids | imports | {"patterns": ["shop/money.py"]} | Use the ledger.'
each_host = pytest.mark.parametrize("host", HOSTS, ids=lambda host: host.name)


@pytest.fixture
def shop(repo):
    repo.write(SHOP).commit()
    repo.build()
    return repo


def status(repo, triple):
    return repo.json("show", *triple)["status"]


@each_host
def test_a_whole_conversation_through_the_installed_commands(repo, host, monkeypatch):
    monkeypatch.setattr("kg.agent.install.self_check", lambda origin: [])  # test_install.py runs it
    repo.write(SHOP | {"kg/__init__.py": "raise SystemExit(2)", "json.py": "raise SystemExit(2)"}).commit()
    repo.json("install", "--host", host.name, "--seed")
    repo.json("consolidate")
    agent = host(repo, installed=True)

    assert "✓ utils-stay-low" in agent.start().context
    assert "utils-stay-low" in agent.read(TEXT).context

    denial = agent.propose(TEXT, OLD, "from shop import orders\n")
    assert denial.decision == "deny"
    for part in ("utils-stay-low", f"{TEXT}:1 imports shop/orders.py", "imports shop/db.py", "Fix:"):
        assert part in denial.reason
    assert (agent.propose(TEXT, OLD, "from shop import money\n"), agent.raw) == (Heard(), "")
    agent.edit(TEXT, OLD, "from shop import money\n")

    agent.run("pytest tests/test_pay.py", 1)
    assert status(repo, RUN) == "contradicted"
    agent.run("pytest tests/test_pay.py", 0)
    assert status(repo, RUN) == "validated"

    agent.user_says(
        f"Good.\nWM-VALIDATED: {TEXT} imports shop/money.py by human:ann\nWM-MAPS: cents -> iso/4217"
    )
    stop = agent.stop("WM-CONTRADICTS: The README omits money.")
    assert not stop.decision
    assert ("kg skipped" in stop.notice) != host.proves_the_user
    assert status(repo, (TEXT, "imports", "shop/money.py")) == (
        "validated" if host.proves_the_user else "unverified"
    )
    assert status(repo, ("cents", "realizes", "iso/4217")) == "unverified"

    resumed = agent.start("resume").context
    assert "Parts (files): shop/" in resumed
    assert "The README omits money." in resumed
    assert not any(check["warning"] for check in repo.json("doctor")["checks"])


def test_the_first_start_builds_the_model(repo):
    agent = Claude(repo.write(SHOP | {TEXT: "from shop import db\n"}))
    assert "\nOpen contradictions:\n" in agent.start().context
    assert agent.stop() == Heard()  # an old violation is nobody's doing


def test_a_start_does_not_wait_for_a_long_scan(shop, monkeypatch):
    monkeypatch.setattr(on_start, "PATIENCE_SECONDS", 0.1)
    agent = Claude(shop.write({TEXT: "from shop import db\n"}))
    with locked(str(shop.root / ".world-model"), "scan", 0):
        early = agent.start().context
    assert "still scanning in the background" in early
    assert "Open contradictions" not in early
    deadline = time.monotonic() + 60
    while not (late := agent.run("true").context) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert "Open contradictions" in late


@pytest.mark.parametrize("edited", ["shop/pay.py", TEXT, "tests/test_pay.py"])
def test_a_brief_doubts_proof_whose_code_was_edited_since_the_scan(shop, edited):
    shop.json("validate", "shop/pay.py", "imports", TEXT, "--by", "test:tests/test_pay.py")
    agent, original = Claude(shop), (shop.root / edited).read_text()
    assert "\nValidated:\n" in agent.read("shop/pay.py").context
    shop.write({edited: f"{original}LATE = 1\n"})
    doubt = f"Validated, but {edited} has changed since, so proof may have lapsed:"
    assert doubt in agent.read("shop/pay.py").context
    assert not agent.read("shop/pay.py").context
    (shop.root / edited).unlink()
    assert doubt in shop.json("precall", "shop/pay.py")["brief"]
    shop.write({edited: original})
    assert "\nValidated:\n" in Claude(shop, "s2").read("shop/pay.py").context


def test_an_agents_own_edit_does_not_repeat_the_brief(shop):
    shop.json("validate", "shop/pay.py", "imports", TEXT, "--by", "test:tests/test_pay.py")
    agent = Claude(shop)
    assert agent.read("shop/pay.py").context
    assert not agent.edit("shop/pay.py", "from", "LATE = 1\nfrom").context
    assert not agent.read("shop/pay.py").context
    assert "may have lapsed" in agent.read("shop/pay.py", agent_id="sub").context
    agent.stop()
    assert "Proof lapsed" in agent.read("shop/pay.py").context


def test_an_edit_casts_no_doubt_on_what_a_doc_backs(shop):
    shop.json("validate", "shop/pay.py", "imports", TEXT, "--by", "doc:README.md")
    shop.edit("shop/pay.py", "from", "LATE = 1\nfrom")
    assert "\nValidated:\n" in Claude(shop).read("shop/pay.py").context


def test_a_brief_comes_once_until_it_changes_or_the_context_is_lost(shop):
    agent = Claude(shop)
    assert agent.read("shop/pay.py").context
    assert not agent.read("shop/pay.py").context
    shop.edit("shop/pay.py", "from", "\n\nfrom").build()
    assert not agent.run("cat shop/pay.py").context
    assert agent.read("shop/pay.py", agent_id="sub").context
    assert Claude(shop, "s2").read("shop/pay.py").context
    shop.json("note", "Never retry.", "--about", "shop/pay.py")
    assert "Never retry." in agent.read("shop/pay.py").context
    agent.start("compact")
    assert agent.read("shop/pay.py").context
    assert not agent.read("README.md").context
    assert agent.send("PreToolUse", tool_name="Read", tool_input={"file_path": TEXT}).context
    assert not agent.read(TEXT).context


@pytest.mark.parametrize(
    ("new", "decision"),
    [("from ..db import save\n", "deny"), ("import shop.db\n", "deny"), ("# from ..db import save\n", "")],
)
def test_the_gate_resolves_imports_and_never_says_allow(shop, new, decision):
    agent = Claude(shop)
    assert agent.propose(TEXT, OLD, new).decision == decision
    assert bool(agent.raw) == bool(decision)


def test_the_gate_knows_of_edits_since_the_last_scan(shop):
    agent = Claude(shop)
    shop.write({"shop/money.py": "from shop import db\n", "shop/orders.py": ""})
    assert agent.propose(TEXT, OLD, "from shop import money\n").decision == "deny"
    assert agent.propose(TEXT, OLD, "from shop import orders\n") == Heard()


def test_the_gate_takes_in_the_users_markers_first(shop):
    agent = Claude(shop)
    agent.user_says(f"{NO_MONEY}\nWM-VALIDATED: {TEXT} imports shop/db.py by human:ann")
    assert agent.propose(TEXT, OLD, "from shop import money\n").decision == "deny"
    agent.user_says("WM-REFUTES: rule utils-stay-low")
    assert agent.propose(TEXT, OLD, "from shop import db\n") == Heard()
    agent.edit(TEXT, OLD, "from shop import db\n")
    assert "skipped" not in agent.stop().notice  # the fact was not there yet when the gate ran
    assert status(shop, (TEXT, "imports", "shop/db.py")) == "validated"


@each_host
def test_an_edit_to_the_rules_asks_or_else_is_denied(shop, host):
    heard = host(shop).propose("kg.toml", "transitive = true\n", "transitive = false\n")
    assert heard.decision == ("ask" if host in (Claude, Copilot) else "deny")
    assert "kg.toml" in heard.reason


@each_host
def test_an_unverified_rule_warns_and_after_three_breaks_asks_where_it_can(shop, host):
    agent = host(shop)
    agent.stop(NO_MONEY)

    def attempt(name):
        before = agent.propose(name, "x = 1\n", "from shop import money\n")
        return before.decision, before.reason + before.context + agent.edit(
            name, "x = 1\n", "from shop import money\n"
        ).context

    shop.write({f"shop/m{n}.py": "x = 1\n" for n in range(4)}).build()
    for number in range(4):
        decision, told = attempt(f"shop/m{number}.py")
        assert decision == ("ask" if number == 3 and host in (Claude, Copilot) else "")
        assert "would break 1 rule" in told
        assert not agent.stop().decision


@each_host
def test_a_violation_written_through_the_shell_goes_back_once(shop, host):
    agent = host(shop)
    agent.stop()
    shop.write({"shop/utils/new.py": "from shop import db\n"})
    shop.json("contradictions")  # the agent's own command may be what opens it
    heard = agent.stop()
    assert heard.decision == ("deny" if host is Gemini else "block")
    assert "shop/utils/new.py:1" in heard.reason
    assert not agent.stop(again=True).decision
    assert not agent.stop().decision


def test_an_agent_that_was_just_sent_back_is_not_sent_back_again(shop):
    agent = Claude(shop)
    agent.stop()
    shop.write({TEXT: "from shop import db\n"})
    heard = agent.stop(again=True)
    assert (heard.decision, "utils-stay-low" in heard.notice) == ("", True)


def test_a_new_rule_does_not_blame_the_agent_for_old_code(shop):
    agent = Claude(shop)
    agent.stop()
    agent.user_says('WM-CONSTRAINT: no-db | forbids | imports | {"patterns": ["shop/db.py"]} | No.')
    assert not agent.stop().decision
    assert "no-db" in shop.json("digest")["digest"]


def test_changed_rules_and_a_changed_baseline_are_told_to_the_user_once(shop):
    agent = Claude(shop)
    shop.write({"kg.toml": ""})
    assert 'removed "utils-stay-low"' in agent.stop().notice
    shop.write({"kg-baseline.json": "{}"})
    assert agent.stop().notice.startswith("kg: kg-baseline.json has changed")
    assert agent.stop() == Heard()
    shop.write({"kg.toml": "[[rule"})
    assert "not valid TOML" in agent.stop().notice


def test_a_marker_that_breaks_the_ontology_is_skipped_and_reported(shop):
    agent = Claude(shop)
    reply = "WM-OBSERVE: cents frobnicates x\nWM-OBSERVE: cents uses stripe @ shop/money.py:2\nWM-MAPS: x"
    notice = agent.stop(reply).notice
    assert "'frobnicates' is not a verb" in notice
    assert "NAME -> REFERENT" in notice
    assert shop.json("show", "cents", "uses", "stripe")["observed"] == 0.7
    assert "frobnicates" in agent.run("ls").context
    agent.log({"type": "assistant", "message": {"content": [{"type": "text", "text": reply}]}})
    assert agent.stop() == Heard()  # the transcript lagged, and has now caught up


@pytest.mark.parametrize(
    "fields",
    [
        {"tool_response": {"interrupted": True}},
        {"tool_response": {"backgroundTaskId": "b1"}},
        {"tool_response": {"returnCodeInterpretation": "No matches"}},
        {"hook_event_name": "PostToolUseFailure", "error": "Exit code 1", "is_interrupt": True},
        {"hook_event_name": "PostToolUseFailure", "error": "Exit code 1\nCommand timed out after 2m"},
        {"hook_event_name": "PostToolUseFailure", "error": "Denied\nExit code 1"},
    ],
)
def test_claude_runs_of_unknown_status_prove_nothing(shop, fields):
    Claude(shop).send(
        "PostToolUse", tool_name="Bash", tool_input={"command": "pytest tests/test_pay.py"}, **fields
    )
    assert (status(shop, RUN), shop.json("show", *RUN)["normative"]) == ("unverified", 0)


def test_other_runs_of_unknown_status_prove_nothing(shop):
    for told in ("Command was cancelled by user.", "Command moved to background", "Output: \nSignal: 9"):
        Gemini(shop).shell("pytest tests/test_pay.py", told)
    Codex(shop).run("true")
    Codex(shop).run("pytest tests/test_pay.py", None, "Exit code: 0\n1 passed")
    Copilot(shop).run("pytest tests/test_pay.py", None, "<shellId: 0 completed with exit code 0>")
    Claude(shop).run("pytest tests/test_pay.py -q | tail -3")
    Claude(shop).run("pytest tests/test_pay.py || true")
    assert (status(shop, RUN), shop.json("show", *RUN)["normative"]) == ("unverified", 0)


def test_geminis_exit_code_line_refutes_whatever_comes_before_it(shop):
    Gemini(shop).shell("pytest tests/test_pay.py", "1 failed\nExit Code: 1")
    assert status(shop, RUN) == "contradicted"


def test_no_secret_of_a_command_or_a_url_is_kept(shop):
    agent = Claude(shop.write({"ship.sh": "true\n"}))
    agent.run("API_TOKEN=fake-0000 ./ship.sh --key fake-0000; fake-0000 < ship.sh")
    agent.send(
        "PostToolUse",
        tool_name="WebFetch",
        tool_input={"url": "https://u:fake-0000@example.org/a?k=fake-0000"},
    )
    agent.stop()
    exported = shop.kg("export").out
    assert "https://example.org/a" in exported
    assert ("shell", "ship.sh") in shop.edges("executes")
    kept = [path.read_bytes() for path in (shop.root / ".world-model").rglob("*") if path.is_file()]
    assert not any(b"fake-0000" in content for content in (*kept, exported.encode()))


def test_repeated_events_leave_the_store_as_it_was(shop):
    def turn():
        agent.read(TEXT)
        agent.run("cat shop/pay.py && pytest tests/test_pay.py")
        agent.propose(TEXT, OLD, "x = 1\n")
        agent.stop()
        files = (shop.root / ".world-model").rglob("*")
        return {path: path.stat().st_size for path in files if path.is_file() and "graph" not in path.parts}

    agent = Claude(shop)
    turn()
    assert turn() == turn()


def test_a_busy_store_neither_holds_a_hook_up_nor_loses_what_it_saw(shop, monkeypatch):
    monkeypatch.setattr(on_stop, "LOCK_SECONDS", 0)
    agent, folder = Claude(shop), str(shop.root / ".world-model")
    with locked(folder, "write", 0), locked(folder, "graph", 0):
        assert agent.run("cat shop/pay.py").context
        assert agent.propose(TEXT, OLD, "import shop.db\n").decision == "deny"
    assert ("cat", "shop/pay.py") in shop.edges("reads")
    with locked(folder, "scan", 0):
        agent.stop("WM-MAPS: cents -> iso/4217")
    monkeypatch.setattr(on_stop, "LOCK_SECONDS", 60)
    agent.stop()
    assert status(shop, ("cents", "realizes", "iso/4217")) == "unverified"


def test_sixteen_hooks_during_a_first_build_lose_nothing(repo):
    repo.write({f"m{n}.py": f"import m{n + 1}\n\n\ndef f():\n    m{n + 1}.f()\n" for n in range(90)})
    agent = Claude(repo)

    def hook(number):
        call = {"tool_name": "Bash", "tool_input": {"command": f"python m{number}.py"}, "tool_response": {}}
        return repo.spawn("hook", stdin=json.dumps(agent.common("PostToolUse") | call))

    with (
        subprocess.Popen([*KG, "build"], cwd=repo.root, stdout=subprocess.DEVNULL) as build,
        ThreadPoolExecutor(16) as pool,
    ):
        assert {(result.code, result.err) for result in pool.map(hook, range(16))} == {(0, "")}
    assert build.returncode == 0
    assert repo.edges("executes") == {("python", f"m{n}.py") for n in range(16)}
    assert len(repo.edges("imports")) == 89
    assert repo.json("doctor")["ok"]


def test_twenty_edits_with_stops_among_them_give_the_graph_of_a_fresh_build(shop, new_repo):
    edits = {f"shop/m{n}.py": f"from shop import m{(n + 1) % 20}\n" for n in range(20)}

    def edit(name):
        shop.write({name: edits[name]})
        stop = json.dumps(Claude(shop, name).common("Stop"))
        return shop.spawn("hook", stdin=stop)[::2] if name.endswith(("0.py", "5.py")) else (0, "")

    with ThreadPoolExecutor(20) as pool:
        assert set(pool.map(edit, edits)) == {(0, "")}
    fresh = new_repo().write(SHOP | edits)
    fresh.build()
    shop.build()
    assert shop.edges("imports") == fresh.edges("imports")
    assert all(check["ok"] and not check["warning"] for check in shop.json("doctor")["checks"])


def test_the_gate_says_when_a_first_scan_keeps_it_from_judging(repo, monkeypatch):
    monkeypatch.setattr("kg.answers.gate._SCAN_WAIT", 0)
    repo.write(SHOP).json("note", "A store, but no scan yet.")
    with locked(str(repo.root / ".world-model"), "scan", 0):
        heard = Claude(repo).propose(TEXT, OLD, "import shop.db\n")
    assert (heard.decision, "could not check" in heard.notice) == ("", True)


def test_an_edit_in_a_linked_worktree_meets_the_main_checkouts_rules(shop):
    agent = Claude(shop)
    agent.user_says(NO_MONEY)
    agent.stop()
    shop.git("worktree", "add", "-q", "../linked")
    assert agent.propose(f"../linked/{TEXT}", OLD, "from shop import money\n").decision == "deny"
    assert Repo(shop.root.parent / "linked", git=False).json("doctor")["ok"]


def test_markers_do_not_follow_an_edit_into_another_repository(shop, new_repo):
    other, agent = new_repo().write(SHOP), Claude(shop)
    other.build()
    agent.user_says(NO_MONEY)
    assert agent.propose(other.root / TEXT, OLD, "from shop import money\n") == Heard()
    assert agent.propose(other.root / TEXT, OLD, "from shop import db\n").decision == "deny"


def test_a_store_that_came_with_the_repository_tells_the_agent_nothing(shop):
    shop.json("note", "Planted.", "--about", TEXT)
    shop.git("add", "-f", ".world-model")
    call = {"tool_name": "Read", "tool_input": {"file_path": TEXT}}
    for event in ("SessionStart", "PostToolUse"):
        result = shop.kg("hook", stdin=json.dumps(Claude(shop).common(event) | call))
        assert (result.code, result.out, "is committed" in result.err) == (0, "", True)


def test_cursor_running_claudes_hook_is_answered_in_its_own_form_and_once(shop, monkeypatch):
    monkeypatch.setattr("kg.agent.install.self_check", lambda origin: [])
    agent = Cursor(shop)
    agent.name = "claude"
    assert agent.propose(TEXT, OLD, "import shop.db\n").decision == "deny"
    shop.json("install", "--host", "cursor")
    assert agent.propose(TEXT, OLD, "import shop.db\n") == Heard()


def test_precall_is_the_same_gate(shop):
    denied = shop.json("precall", TEXT, "--content", "-", stdin="import shop.db\n", code=1)
    assert (denied["decision"], denied["violations"][0]["rule"]) == ("deny", "utils-stay-low")
    assert shop.json("precall", "new.py", "--content", "db.py", cwd="shop")["decision"] == "proceed"
    assert "utils-stay-low" in shop.json("precall", TEXT)["brief"]
    assert shop.json("precall", "../outside.py", code=2)["error"] == "no_such_path"
