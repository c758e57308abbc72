"""When a resident starts and ends, who can reach it, and what callers get when it fails them."""

import os
import shutil
import signal
import socket
import stat
import threading
from pathlib import Path

import pytest

from kg.model import actors
from kg.resident import wire
from tests.resident.support import SpawningClaude, by_resident, socket_of, start, traced, wait_for_end
from tests.support import Repo

NONE = {"running": False, "pid": None}
SOURCE = Path(__file__).parents[2]


def test_a_hook_starts_one_and_no_other_command_does(shop):
    for command in (["build"], ["callers", "save"], ["note", "text"]):
        assert shop.spawn(*command).code == 0
    assert shop.json("resident", "status") == NONE
    SpawningClaude(shop).read("shop/pay.py")
    status = shop.json("resident", "status")
    assert status["running"]
    assert start(shop) == status["pid"]
    path = socket_of(shop)
    assert shop.json("resident", "stop") == NONE == shop.json("resident", "status")
    wait_for_end(status["pid"])
    assert not os.path.exists(os.path.dirname(path))


def test_the_variable_forbids_starting_and_using_one(shop, monkeypatch):
    with monkeypatch.context() as forbidden:
        forbidden.setenv("KG_RESIDENT", "0")
        SpawningClaude(shop).read("shop/pay.py")
        assert shop.json("resident", "start", code=2)["error"] == "no_resident"
    assert shop.json("resident", "status") == NONE
    start(shop)
    assert not traced(shop, "callers", "save", env={"KG_RESIDENT": "0"})[1]


def test_only_its_owner_can_reach_the_socket(shop):
    start(shop)
    path = socket_of(shop)
    assert [stat.S_IMODE(os.stat(name).st_mode) for name in (path, os.path.dirname(path))] == [0o600, 0o700]


def test_a_request_brings_its_own_folder_and_variables(shop, new_repo):
    start(shop)
    other = new_repo().write({"lone.py": "def lone():\n    pass\n"})
    other.build()
    inside = Repo(shop.root / "shop", git=False)
    assert by_resident(inside, "impact", "./db.py", "--json").json["changed"] == ["shop/db.py"]
    named = {"KG_DB": str(shop.root / ".world-model")}
    assert by_resident(shop, "callers", "save", env=named).code == 0
    shutil.copy(shop.root / ".world-model/resident", other.root / ".world-model")
    assert by_resident(other, "callers", "lone", "--json").json["name"] == "lone.py::lone"
    refused = by_resident(shop, "callers", "lone")
    assert refused == shop.kg("callers", "lone")
    assert (refused.code, refused.out, "unknown_name" in refused.err) == (2, "", True)


def test_a_request_says_which_host_made_it():
    assert all(map(wire.is_carried, actors._HOST_VARIABLES.values()))


def test_commands_that_write_or_run_programs_stay_with_their_caller(shop):
    start(shop)
    for command in (["task", "create", "once"], ["run", "--", "true"], ["doctor"]):
        result, is_resident = traced(shop, *command)
        assert (result.code, is_resident) == (0, False)


def test_a_resident_that_does_not_answer_holds_no_hook_up(shop):
    pid = start(shop)
    os.kill(pid, signal.SIGSTOP)
    try:
        heard = SpawningClaude(shop).propose("shop/utils/text.py", "WIDTH", "import shop.db\nWIDTH")
    finally:
        os.kill(pid, signal.SIGCONT)
    assert heard.decision == "deny"
    assert by_resident(shop, "callers", "save").code == 0


def lose_the_next_reply(repo):
    """Stand between the caller and the resident, which does all of the work. Gives the reply that is lost."""
    path, lost = socket_of(repo), []
    os.rename(path, f"{path}.real")
    front = socket.socket(socket.AF_UNIX)
    front.bind(path)
    front.listen()
    back = socket.socket(socket.AF_UNIX)
    back.connect(f"{path}.real")
    greeting = wire.receive(back)

    def relay():
        with front, back, front.accept()[0] as caller:
            wire.send(caller, *greeting)
            wire.send(back, *wire.receive(caller))
            lost.append(wire.receive(back))
            os.replace(f"{path}.real", path)

    threading.Thread(target=relay, daemon=True).start()
    return lost


def test_a_reply_that_is_lost_is_worked_out_again_and_written_once(shop):
    agent = SpawningClaude(shop)
    agent.stop()
    start(shop)
    lost = lose_the_next_reply(shop)
    assert "utils-stay-low" in agent.read("shop/utils/text.py").context
    assert b"utils-stay-low" in lost[0][2]
    assert not agent.read("shop/utils/text.py").context

    shop.write({"shop/utils/text.py": "import shop.db\n"})
    lost = lose_the_next_reply(shop)
    assert agent.stop("WM-CONTRADICTS: prices are in cents").decision == "block"
    assert b"block" in lost[0][2]
    assert not agent.stop().decision
    (note,) = shop.json("query", "prices")["notes"]
    assert len(note["evidence"]) == 1


@pytest.mark.parametrize("removed", [".world-model", "."])
def test_it_ends_when_its_store_or_checkout_is_gone(shop, removed):
    pid = start(shop)
    path = socket_of(shop)
    shutil.rmtree(shop.root / removed)
    wait_for_end(pid)
    assert not os.path.exists(os.path.dirname(path))
    assert not (shop.root / removed).exists()


@pytest.fixture
def other_kg(tmp_path):
    """A second installation, whose code a test may change."""
    package = shutil.copytree(SOURCE / "kg", tmp_path / "site/kg")
    for name in ("cli", "ontology", "queries", "shapes"):
        shutil.copytree(SOURCE / name, package / name)
    return package


def test_it_serves_only_its_own_code_and_ends_when_that_changes(shop, other_kg):
    variables = {"PYTHONPATH": str(other_kg.parent)}
    pid = start(shop, variables)
    assert not traced(shop, "callers", "save")[1]
    assert by_resident(shop, "callers", "save", env=variables).code == 0
    with (other_kg / "model/words.py").open("a") as stream:
        stream.write("# upgraded\n")
    result, is_resident = traced(shop, "callers", "save", env=variables)
    assert (result.code, is_resident) == (0, False)
    wait_for_end(pid)


def test_it_ends_when_idle(shop, other_kg):
    server = other_kg / "resident/server.py"
    server.write_text(server.read_text().replace("IDLE_SECONDS = 30 * 60", "IDLE_SECONDS = 3"))
    wait_for_end(start(shop, {"PYTHONPATH": str(other_kg.parent)}))


def test_an_address_that_names_another_socket_is_not_used(shop, tmp_path_factory):
    with socket.socket(socket.AF_UNIX) as other:
        path = tmp_path_factory.mktemp("s") / "other"
        other.bind(str(path))
        other.listen()
        other.setblocking(False)
        (shop.root / ".world-model/resident").write_text(f"1\n{path}")
        assert shop.spawn("callers", "save").code == 0
        assert shop.json("resident", "stop") == NONE
        with pytest.raises(BlockingIOError):
            other.accept()
        assert path.exists()
