"""A hook exits 0 on any input and any store, and `doctor` shows what went wrong."""

import json
import random

import pytest

from kg.model import limits
from kg.store import faults
from tests.agent.playing import HOSTS, SHOP, Claude


@pytest.fixture
def shop(repo):
    repo.write(SHOP).build()
    return repo


def logged(repo):
    return [fault.code for fault in faults.logged_faults(str(repo.root / ".world-model"))]


@pytest.mark.parametrize("given", ["", "{", "[]", "null", "\0", "[" * 100_000])
def test_input_that_is_no_payload(shop, given):
    assert shop.kg("hook", stdin=given)[:2] == (0, "")
    diagnosis = shop.kg("doctor")
    assert diagnosis.code == 0
    assert "! hook fault: hook, 1 time" in diagnosis.out


def test_bad_arguments_never_exit_2_which_would_block_the_host(shop):
    for arguments in (["--host"], ["--host", "emacs"], ["--nonsense", "x"]):
        assert shop.kg("hook", *arguments, stdin="{}")[:2] == (0, "")
    assert logged(shop) == ["unknown_host"]


def test_a_payload_past_the_limit(shop, monkeypatch):
    monkeypatch.setattr(limits, "HOOK_PAYLOAD_BYTES", 100)
    assert shop.kg("hook", stdin=json.dumps({"pad": "x" * 100}))[:2] == (0, "")
    assert logged(shop) == ["too_large"]


@pytest.mark.parametrize("content", [b"", b"junk" * 2000])
def test_a_damaged_store(shop, content):
    (shop.root / ".world-model/journal.db").write_bytes(content)
    call = {
        "tool_name": "Write",
        "tool_input": {"file_path": "shop/utils/text.py", "content": "import shop.db"},
    }
    for event in ("SessionStart", "PreToolUse", "PostToolUse", "Stop"):
        assert shop.kg("hook", stdin=json.dumps(Claude(shop).common(event) | call))[:2] == (0, "")
    assert set(logged(shop)) == {"store_damaged"}
    assert "claude Stop" in shop.kg("doctor").out


def test_damaged_bookkeeping_is_forgotten(shop):
    agent = Claude(shop)
    agent.read("shop/pay.py")
    agent.stop()
    for path in (shop.root / ".world-model/conversations").iterdir():
        path.write_bytes(b"\xff{")
    assert agent.read("shop/pay.py").context
    agent.stop()


def test_a_folder_that_is_no_project_is_left_alone(new_repo):
    folder = new_repo(git=False).write({"a.py": ""})
    agent = Claude(folder)
    assert not (agent.start().context or agent.read("a.py").context or agent.stop().notice)
    assert [path.name for path in folder.root.iterdir()] == ["a.py"]


def test_the_log_stays_small(shop):
    folder = shop.root / ".world-model"
    for _ in range(3000):
        faults.log_fault(str(folder), faults.Fault("now", "hook", "code", "x" * 200))
    assert 0 < sum(path.stat().st_size for path in folder.glob("hook-faults*")) < 210_000


@pytest.mark.parametrize("host", HOSTS, ids=lambda host: host.name)
def test_fields_of_any_type_are_no_fault(shop, host):
    rng, agent = random.Random(8), host(shop)
    tools = (
        "Read Edit Write MultiEdit Bash WebFetch apply_patch Shell Delete replace run_shell_command web_fetch"
    )
    keys = "file_path path content old_string new_string edits command url prompt dir_path workdir llmContent"
    values = [
        None,
        1,
        True,
        [],
        [1],
        [{}],
        {},
        "",
        "\0",
        "\ud800",
        "shop",
        "shop/pay.py",
        "/",
        "x" * 5000,
        "cat \0",
    ]
    values += ["https://example.org/\ud800", "pytest \ud800 > \ud800"]

    def fields(names):
        return {name: rng.choice(values) for name in names.split() if rng.random() < 0.6}

    for _ in range(120):
        payload = fields("session_id agent_id transcript_path tool_output error tool_input")
        payload |= {"tool_name": rng.choice(tools.split()), "tool_response": fields(keys)}
        agent.send(rng.choice([agent.BEFORE, agent.AFTER]), **{"tool_input": fields(keys)} | payload)
    assert logged(shop) == []
