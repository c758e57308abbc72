"""The agent's own test runs, in a shell that has only what the start hook gave it."""

import json
import os
import shlex
import subprocess
import tomllib

import pytest

from kg.agent import measuring
from kg.oracles.probe.wire import WHEEL
from tests.agent.playing import Claude
from tests.oracles.shop import FILES, PYTEST, REFUND_TAX, TOTAL_TAX, edit, triples

OTHERS = [f"-pno:{name}" for name in ("xdist", "pytest_cov", "hypothesispytest", "anyio")]
PLAIN = shlex.join([*PYTEST, *OTHERS])


class Shell:
    def __init__(self, repo, env_file):
        self.repo, self.env_file, self.agent = repo, env_file, Claude(repo)
        self.traced = set()

    def run(self, line):
        """Returns what the agent then hears."""
        subprocess.run(["sh", "-c", f". {self.env_file}; {line}"], cwd=self.repo.root, capture_output=True)
        self.traced = {
            test.rpartition("::")[2]
            for path in self.repo.root.glob(".world-model/probe/results/*.json")
            for test, about in json.loads(path.read_text())["processes"][0]["tests"].items()
            if "contexts" in about
        }
        given = {"tool_name": "Bash", "tool_input": {"command": line}, "tool_response": {"stdout": ""}}
        return self.agent.send(self.agent.AFTER, **given).context


@pytest.fixture
def shell(repo, tmp_path, monkeypatch):
    (env_file := tmp_path / "env.sh").write_text("")
    monkeypatch.setenv("CLAUDE_ENV_FILE", str(env_file))
    monkeypatch.setattr(measuring, "PATIENCE_SECONDS", 120)
    for name in ("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "PYTEST_ADDOPTS", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)
    repo.write(FILES).commit()
    return Shell(repo, env_file)


def test_a_piped_pytest_validates_calls_and_traces_only_what_has_lapsed(shell):
    repo = shell.repo
    shell.agent.start()
    assert shell.run(f"{PLAIN} | tail -1") == ""
    assert {TOTAL_TAX, REFUND_TAX} <= triples(repo) and len(shell.traced) == 3
    shell.run(f"sed -i.bak 's/return 1/return 0 + 1/' shop/till.py && rm shop/*.bak && {PLAIN}")
    assert shell.traced == {"test_total"} and TOTAL_TAX in triples(repo)
    edit(repo, "shop/till.py", "0 + 1", "5")
    shell.run(f"{PLAIN} | tail -1")
    assert TOTAL_TAX not in triples(repo)
    assert triples(repo, "contradicted") == {("pytest", "executes", "tests/test_till.py")}


def test_the_agent_hears_once_why_a_run_proved_nothing(shell):
    shell.agent.start()
    said = shell.run(f"PYTHONPATH=. {PLAIN}")
    assert "setting PYTHONPATH" in said and "`PYTHONPATH=. kg run --coverage -- " in said
    assert shell.run(f"PYTHONPATH=. {PLAIN} --version; PYTHONPATH=. {PLAIN}") == ""
    assert "after the last edit" in shell.run(f"{PLAIN}; echo 'X = 1' >> shop/till.py")
    assert TOTAL_TAX not in triples(shell.repo) and REFUND_TAX in triples(shell.repo)


def test_a_run_that_ends_in_the_background_is_taken_in_at_the_stop(shell):
    shell.agent.start()
    subprocess.run(["sh", "-c", f". {shell.env_file}; {PLAIN}"], cwd=shell.repo.root, check=True)
    shell.agent.send(shell.agent.STOP)
    assert TOTAL_TAX in triples(shell.repo)


def test_the_shells_own_path_stays_first_and_a_second_start_adds_nothing(shell):
    shell.agent.start()
    shell.agent.start("compact")
    line = f'set -u; PYTHONPATH=src; . {shell.env_file}; echo "$PYTHONPATH"'
    said = subprocess.run(["sh", "-c", line], capture_output=True, text=True).stdout
    assert said == f"src{os.pathsep}{shell.repo.root}/.world-model/probe/{WHEEL}\n"


def test_install_says_that_it_measures_and_can_be_told_not_to(shell):
    repo, codex = shell.repo, shell.repo.root / ".codex/config.toml"
    hosts = ["--host", "claude", "--host", "codex", "--host", "gemini"]
    assert "--no-measure turns that off" in repo.kg("install", *hosts).out
    wheel = tomllib.loads(codex.read_text())["shell_environment_policy"]["set"]["PYTHONPATH"]
    assert os.path.isfile(wheel) and (repo.root / ".gemini/.env").read_text() == f"PYTHONPATH='{wheel}'\n"
    assert "measures" not in repo.kg("install", "--no-measure", *hosts).out
    shell.agent.start()
    assert shell.env_file.read_text() == "" and not os.path.exists(wheel)
    assert "shell_environment_policy" not in codex.read_text() and not (repo.root / ".gemini/.env").exists()
    repo.kg("uninstall")
    assert repo.git("status", "--porcelain") == ""


def test_install_hides_none_of_the_users_own_variables(shell):
    own = '[shell_environment_policy.set]\nPYTHONPATH = "src"\n'
    repo = shell.repo.write({".env": "KEY=made-up\n", ".codex/config.toml": own})
    result = repo.kg("install", "--host", "codex", "--host", "gemini")
    assert result.code == 0 and "would hide" in result.out and "their own PYTHONPATH" in result.out
    assert own in (repo.root / ".codex/config.toml").read_text() and not (repo.root / ".gemini/.env").exists()
