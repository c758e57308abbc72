"""In a large tree, `kg context` answers ahead of the first scan."""

import os
import shutil
import subprocess
import time

import pytest

import kg
from kg.model.interpreter import python_running
from kg.scan.cache import was_recorded
from kg.store.locks import is_held, locked
from tests.faults.support import hampered
from tests.faults.test_disk import as_a_user, assert_unwritable, read_only
from tests.finding.test_context import SETTLE, TASK
from tests.mcp.support import Client
from tests.support import Repo, run_sql

OTHER_LANGUAGES = {
    "ui/cart.ts": "export class Cart {\n  emptyBasket(): void {\n    return\n  }\n}\n",
    "api/till.go": "package api\n\ntype Till struct{}\n\nfunc (t Till) OpenDrawer() int {\n\treturn 1\n}\n",
}


@pytest.fixture
def large(shop, monkeypatch):
    monkeypatch.delenv("KG_RESIDENT")
    shop.write({f"more/m{n}.py": f"def f{n}(): pass\n" for n in range(520)} | OTHER_LANGUAGES).commit()
    return shop


@pytest.fixture
def started(monkeypatch):
    """The command of each background scan, which is not run."""
    commands = []

    def hold_back(module, workspace, wait):
        commands.append(python_running(module, workspace.root, workspace.folder, workspace.actor.name))

    monkeypatch.setattr("kg.operations.first_scan.run_apart", hold_back)
    return commands


def await_scan(shop):
    """Without asking kg, which would scan by itself."""
    store, deadline = shop.root / ".world-model", time.monotonic() + 120
    while not was_recorded(str(store)) or is_held(str(store), "scan"):
        assert time.monotonic() < deadline, "no scan ran in the background"
        time.sleep(0.05)


def places(found):
    return [(one["name"], one["location"], one["signature"], one["source"]) for one in found["symbols"]]


@pytest.mark.parametrize("door", ["cli", "mcp"])
def test_the_first_answer_says_what_it_lacks_and_the_scan_follows_by_itself(large, door):
    large.json("note", "Banker's method is required.", "--about", "shop/money.py")
    early = large.json("context", TASK) if door == "cli" else Client(large)("context", text=TASK)
    await_scan(large)
    whole = large.json("context", TASK)
    assert early["scanning"] and early["notice"].startswith("The first scan is still running")
    assert not whole["scanning"] and not whole["notice"]
    assert early["symbols"][0]["name"] == SETTLE and places(early) == places(whole)
    assert not early["symbols"][0]["callers"] and whole["symbols"][0]["callers"]
    assert "Banker" in early["notes"][0]["text"] and early["notes"][0]["text"].startswith(
        whole["notes"][0]["text"]
    )
    assert [rule["name"] for rule in early["rules"]] == ["money-stays-pure"]


def test_while_another_process_makes_the_first_scan_it_answers_as_after_it(large):
    tasks = [
        "why is `count()` zero",
        "Cart.emptyBasket() throws",
        "the till cannot open its drawer",
        "at run (C:\\ci\\shop\\mail.py:5:3)",
    ]
    store = large.root / ".world-model"
    large.json("note", "Makes the store.")
    with locked(str(store), "scan", 0):
        (store / "scan.db").touch()
        early = [large.json("context", task) for task in tasks]
    whole = [large.json("context", task) for task in tasks]  # the scan has stopped, so this one scans
    assert all(found["scanning"] for found in early) and not any(found["scanning"] for found in whole)
    assert [places(found)[0] for found in early] == [places(found)[0] for found in whole]
    assert early[1]["files"][0]["why"].startswith("defines emptyBasket")


def test_it_reads_no_ignored_or_excluded_file(large):
    secret = "def rotate_walrus():\n    pass\n"
    rules = (large.root / "kg.toml").read_text()
    large.write({".gitignore": "a.py\n", "kg.toml": f'[scan]\nexclude = ["b.py"]\n{rules}'})
    large.write({"a.py": secret, "b.py": secret})
    found = large.json("context", "rotate_walrus() in a.py:1 and b.py:1")
    await_scan(large)
    assert found["scanning"] and not {"a.py", "b.py"} & {file["name"] for file in found["files"]}


def test_a_scan_is_started_once_and_one_that_died_at_its_start_is_taken_up(large, started):
    assert [large.json("context", TASK)["scanning"] for _ in range(2)] == [True, True]
    assert len(started) == 1
    os.utime(large.root / ".world-model/scan.started", (time.time() - 60,) * 2)
    later = large.json("context", TASK)
    assert not later["scanning"] and later["symbols"][0]["callers"]


def test_the_scan_does_not_bring_back_a_store_that_was_removed(large, started):
    large.json("note", "Git's folder keeps this, and would fill a new store.")
    large.json("context", TASK)
    shutil.rmtree(large.root / ".world-model")
    subprocess.run(started[0], check=True)
    assert not (large.root / ".world-model").exists()


def test_a_read_only_store_promises_no_scan(large):
    large.write({"kg.toml": None}).json("note", "Makes the store.")
    with read_only(large.root / ".world-model"):
        assert_unwritable(hampered(large, as_a_user, "context", TASK, "--json"), "--db")


def test_a_clones_note_is_not_passed_off_as_current(large):
    large.build()
    large.json("note", "Banker's method is required.", "--about", SETTLE)
    large.json("share")
    large.edit("shop/money.py", "round(amount)", "round(amount, 2)").commit()
    large.git("clone", "-q", ".", "../clone")
    clone = Repo(large.root.parent / "clone", git=False)
    early = clone.json("context", TASK)
    await_scan(clone)
    assert early["notes"][0]["text"].endswith("(not yet checked against the code)")
    assert clone.json("context", TASK)["notes"][0]["text"].endswith("(the code has changed since)")


def test_no_budget_shows_files_without_the_notice(large, started):
    said = {budget: large.kg("context", TASK, "--budget", budget).out for budget in (10, 90, 400)}
    assert said[10] == ""
    assert said[90].startswith("Still scanning.\nshop/money.py")
    assert said[400].startswith("The first scan is still running")


def test_after_edits_the_index_is_as_if_made_after_the_scan(large, started):
    def index():
        query = "SELECT path, hash, mark, size, term, lines FROM file JOIN posting ON file = number"
        return set(run_sql(large.root / ".world-model/words.db", query))

    large.write({"ui/app.min.js": "function refund(){}", "vendor/v.py": "def refund(): pass\n"})
    (large.root / "link.py").symlink_to("shop/money.py")
    assert large.json("context", TASK)["scanning"]
    large.edit("shop/money.py", "cents", "pennies").write({"shop/mail.py": None, "new.py": "walrus = 1\n"})
    subprocess.run(started[0], check=True)
    assert large.json("context", "walrus")["files"][0]["name"] == "new.py"
    caught_up = index()
    (large.root / ".world-model/words.db").unlink()
    large.json("context", TASK)
    assert caught_up == index()


def test_a_program_gets_the_whole_answer(large):
    assert kg.open(large.root).context(TASK)["symbols"][0]["callers"]


def test_it_waits_where_no_process_may_stay_behind(large, monkeypatch):
    monkeypatch.setenv("KG_RESIDENT", "0")
    assert large.json("context", TASK)["symbols"][0]["callers"]


def test_it_waits_for_a_small_tree(shop, monkeypatch):
    monkeypatch.delenv("KG_RESIDENT")
    assert shop.json("context", TASK)["symbols"][0]["callers"]


@pytest.mark.parametrize(
    "command",
    [
        ["note", "It rounds.", "--about", "settle"],
        ["dead-end", "add", "Rounding up.", "--why", "Too dear.", "--about", "settle"],
        ["validate", "place", "calls", "settle", "--by", "doc:README.md"],
        ["query", "settle"],
    ],
)
@pytest.mark.parametrize("store", [[], ["--db", "../store"]])
def test_what_an_early_answer_names_can_be_used_at_once(large, command, store):
    assert large.json("context", TASK, *store)["scanning"]
    done = large.kg(*command, *store)
    assert done.code == 0 and large.json("query", "settle", *store)["facts"], done
    assert not large.json("query", "settle", "--status", "stale", *store)["facts"]
    assert not large.json("context", TASK, *store)["scanning"]
