"""In a large tree, `kg context` answers ahead of the first scan."""

import time

import pytest

import kg
from kg.store.locks import is_held, locked
from tests.finding.test_context import SETTLE, TASK
from tests.mcp.support import Client

OTHER_LANGUAGES = {
    "ui/cart.ts": "export class Cart {\n  emptyBasket(): void {\n    return\n  }\n}\n",
    "api/till.go": "package api\n\ntype Till struct{}\n\nfunc (t Till) OpenDrawer() int {\n\treturn 1\n}\n",
}


@pytest.fixture
def large(shop, monkeypatch):
    monkeypatch.delenv("KG_RESIDENT")
    shop.write({f"more/m{n}.py": f"def f{n}(): pass\n" for n in range(520)} | OTHER_LANGUAGES).commit()
    return shop


def await_scan(shop):
    """Without asking kg, which would scan by itself."""
    store, deadline = shop.root / ".world-model", time.monotonic() + 120
    while not (store / "scope.json").exists() or is_held(str(store), "scan"):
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
    assert "Banker" in early["notes"][0]["text"] and early["notes"] == whole["notes"]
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


def test_a_program_gets_the_whole_answer(large):
    assert kg.open(large.root).context(TASK)["symbols"][0]["callers"]


def test_it_waits_where_no_process_may_stay_behind(large, monkeypatch):
    monkeypatch.setenv("KG_RESIDENT", "0")
    assert large.json("context", TASK)["symbols"][0]["callers"]


def test_it_waits_for_a_small_tree(shop, monkeypatch):
    monkeypatch.delenv("KG_RESIDENT")
    assert shop.json("context", TASK)["symbols"][0]["callers"]
