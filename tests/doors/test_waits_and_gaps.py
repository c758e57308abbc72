"""kg says what it is waiting for, how far it has come, and what history it lacks."""

import sqlite3
import subprocess
import threading
from contextlib import closing

import anyio
import mcp
import pytest
from kg.cli import terminal

from kg.mcp.server import Door, server
from kg.operations.gate import gate
from kg.operations.operation import run
from kg.scan import build
from kg.store.locks import locked
from tests.shop import SHOP
from tests.support import KG, Repo

RULE = '[[rule]]\nname = "no"\nkind = "forbids"\npredicate = "imports"\nfrom = ["auth/**"]\n'


def test_a_question_says_that_it_waits_and_then_answers(repo):
    repo.write(SHOP).build()
    with locked(str(repo.root / ".world-model"), "scan", 0):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        asking = subprocess.Popen([*KG, "callers", "send_mail"], cwd=repo.root, **pipes)
        said = asking.stderr.readline()
    out, err = asking.communicate()
    assert "another kg process, which has the scan lock" in said
    assert ("sign_up" in out, err) == (True, "")


@pytest.mark.parametrize("database", ["journal.db", "scan.db", "words.db"])
def test_a_question_says_that_it_waits_for_a_database(repo, database):
    repo.write(SHOP).json("context", "send mail")
    with closing(sqlite3.connect(repo.root / ".world-model" / database, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        asking = subprocess.Popen([*KG, "context", "send mail"], cwd=repo.root, **pipes)
        said = asking.stderr.readline()
    out, err = asking.communicate()
    assert said.startswith("Waiting up to") and database in said
    assert ("send_mail" in out, err) == (True, "")


def test_doctor_names_its_steps_on_a_large_store(repo):
    assert repo.write(SHOP).build() and not repo.kg("doctor").err
    repo.write({"many.py": "".join(f"v{number} = 1\n" for number in range(5_001))}).build()
    assert "replay of the journal" in repo.kg("doctor").err


def test_a_first_scan_shows_progress_whichever_command_causes_it(repo, monkeypatch):
    monkeypatch.setattr(terminal, "_FIRST_LINE", 0)
    monkeypatch.setattr(terminal, "_WORTH_SHOWING", 5)
    result = repo.write(SHOP).kg("callers", "send_mail", "--json")
    assert result.err.startswith("Parsing: 0 of 7 files.\n")
    assert result.json["callers"]


def test_an_mcp_client_hears_of_progress(repo):
    heard = []

    async def hear(progress, total, message):
        heard.append(message)

    async def ask():
        async with mcp.Client(server(Door(str(repo.write(SHOP).root)))) as session:
            await session.call_tool("callers", {"name": "send_mail"}, progress_callback=hear)

    anyio.run(ask)
    assert heard[0] == "Parsing: 0 of 7 files."


def test_the_gate_judges_as_soon_as_a_first_build_has_parsed(repo, monkeypatch):
    repo.write(SHOP | {"kg.toml": f'{RULE}patterns = ["shop/signup.py", "bcrypt"]\n'}).commit()
    begun, gate_waits, judged = (threading.Event() for _ in range(3))

    def hold(step, done, total):
        begun.set()
        (gate_waits if step == "Parsing" else judged).wait()

    def first_build():
        with repo.workspace() as workspace:
            build.scan(workspace, build.Options(progress=hold))

    def asking_for_lock(*arguments):
        gate_waits.set()
        return locked(*arguments)

    builder = threading.Thread(target=first_build)
    builder.start()
    try:
        begun.wait()
        monkeypatch.setattr(build, "locked", asking_for_lock)
        with repo.workspace() as workspace:
            verdict = run(gate, workspace, {"auth/hash.py": b"import bcrypt\nimport shop.signup\n"})
    finally:
        gate_waits.set()
        judged.set()
        builder.join()
    assert verdict.decision == "deny"
    assert "bcrypt" not in "".join(verdict.lines())  # it was there before


def test_a_shallow_clone_says_so_until_it_is_deepened(repo, tmp_path_factory):
    for number in range(3):
        repo.write({"a.py": f"x = {number}\n"}).commit(f"fix newsletter {number}")
    clone = Repo(tmp_path_factory.mktemp("clone"), git=False)
    clone.git("clone", "-q", "--depth", "1", repo.root.as_uri(), ".")
    for command in ("risk", "co-edits", "impact", "context"):
        assert clone.kg(command, "a.py").err.count("is shallow") == 1
    assert "is shallow" in clone.kg("rules", "--suggest").err
    assert not clone.json("context", "newsletter")["files"]
    clone.git("fetch", "-q", "--unshallow")
    assert clone.json("context", "newsletter")["files"][0]["name"] == "a.py"
    result = clone.kg("risk", "a.py", "--json")
    assert (result.err, result.json["factors"]["past_bugs"]) == ("", 2)


def test_a_repository_that_git_refuses_is_not_taken_for_one_without_history(repo):
    assert repo.write({"a.py": ""}).kg("co-edits", "a.py").err == ""
    repo.commit()
    repo.git("config", "core.repositoryformatversion", "99")
    for command in (["co-edits", "a.py"], ["context", "a.py"], ["rules", "--suggest"], ["review"]):
        assert "refuses this repository" in repo.kg(*command).err


def test_outside_git_a_review_says_that_there_is_no_commit(new_repo):
    refused = new_repo(git=False).write({"a.py": ""}).json("review", code=2)
    assert refused["error"] == "bad_ref" and "Run kg in a git repository" in refused["detail"]


def test_a_store_for_the_home_folder_is_not_made_in_silence(new_repo, monkeypatch):
    home = new_repo(git=False).write({"a.py": "def pay(): pass\n"})
    monkeypatch.setenv("HOME", str(home.root))
    assert "your whole home folder" in home.kg("refs", "pay").err
    assert not home.kg("refs", "pay").err
