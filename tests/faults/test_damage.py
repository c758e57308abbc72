"""Files of the store that are deleted, overwritten or cut short."""

import random
import shutil

import pytest

from kg.graph.database import GraphDatabase
from tests.faults.support import NOTES, forbidden_edit, notes
from tests.support import failed, run_sql

PAGE = 4096


def overwrite(path, offset, size):
    with open(path, "r+b") as stream:
        stream.seek(offset)
        stream.write(random.Random(offset).randbytes(size))


def wreck_table(path, name):
    [(page,)] = run_sql(path, f"SELECT rootpage FROM sqlite_master WHERE name = '{name}'")
    overwrite(path, (page - 1) * PAGE, PAGE)


@pytest.mark.parametrize("step", ["_stated", "replace_all"])
def test_a_graph_whose_update_was_cut_short_is_not_damage(shop, monkeypatch, step):
    def interrupt(graph, *arguments):
        graph.store.flush()
        raise KeyboardInterrupt

    if step == "replace_all":
        shutil.rmtree(shop.root / ".world-model/graph")
        (shop.root / ".world-model/graph.position").unlink()
    with monkeypatch.context() as patched:
        patched.setattr(GraphDatabase, step, interrupt)
        assert shop.kg("sparql", NOTES).code == 130
    assert shop.json("doctor")["ok"]
    assert "worth keeping" in shop.kg("sparql", NOTES).out


@pytest.mark.parametrize("command", [["sparql", NOTES], ["export"]])
@pytest.mark.parametrize("damage", ["deleted", "a file", "overwritten"])
def test_a_graph_that_claims_to_be_current_is_made_again(shop, damage, command):
    shop.build()
    graph = shop.root / ".world-model/graph"
    if damage == "overwritten":  # the files still open; only reading their blocks fails
        for path in graph.glob("*.sst"):
            if path.stat().st_size > 3000:
                overwrite(path, 100, 1000)
    else:
        shutil.rmtree(graph)
        if damage == "a file":
            graph.write_text("junk")
    assert "worth keeping" in shop.kg(*command).out
    shop.kg("doctor")
    assert shop.json("doctor")["ok"]


CACHE_DAMAGE = {
    "junk": lambda path: path.write_bytes(b"junk" * 3000),
    "the links' page": lambda path: wreck_table(path, "link"),
    "an outline": lambda path: run_sql(path, "UPDATE parse SET outline = substr(outline, 2)"),
    "a link": lambda path: run_sql(path, "UPDATE link SET questions = x'00', unresolved = x'00'"),
}


@pytest.mark.parametrize("door", ["build", "gate", "impact", "stats", "run", "doctor"])
@pytest.mark.parametrize("damage", CACHE_DAMAGE)
def test_a_damaged_scan_cache_costs_only_time(shop, damage, door):
    CACHE_DAMAGE[damage](shop.root / ".world-model/scan.db")
    if door == "build":
        assert not shop.edit("shop/signup.py", "send_mail(address)", "pass").build()["skipped"]
        assert ("shop/signup.py::sign_up", "auth/hash.py::hash_pw") in shop.edges("calls")
    elif door == "gate":
        assert '"deny"' in shop.kg("hook", stdin=forbidden_edit(shop)).out
    elif door == "impact":
        assert "shop/signup.py" in shop.kg("impact", "shop/mail.py").out
    elif door == "stats":
        assert shop.json("stats")["events"]
    elif door == "run":
        assert shop.json("exec", "pytest", "--exit-code", "0")["evidence"]
    else:
        assert failed(shop.json("doctor", code=1))["scan cache"]["repaired"]
        assert shop.json("doctor")["ok"]


@pytest.fixture
def written(shop):
    """Enough notes for the journal to run over many pages."""
    texts = [f"note {number:02} " + "long " * 300 for number in range(40)]
    for text in texts:
        shop.json("note", text)
    shop.build()
    return texts


@pytest.mark.parametrize("share", [0.7, 0.9])
def test_doctor_saves_the_readable_part_of_a_truncated_database(shop, written, share):
    database, last = shop.root / ".world-model/journal.db", shop.json("audit", "head")["seq"]
    database.write_bytes(cut := database.read_bytes()[: int(database.stat().st_size * share)])
    assert "kg doctor" in shop.json("note", "more", code=3)["detail"]
    detail = failed(shop.json("doctor", code=1))["salvage"]["detail"]
    assert database.read_bytes() == cut
    restored = shop.json("restore", shop.root / ".world-model/salvaged.db")
    assert 8 < restored["seq"] < last
    assert f"1 to {restored['seq']}" in detail
    assert f"at least {last - restored['seq']} later" in detail
    kept = notes(shop)[:-1]
    assert kept == written[: len(kept)] != []
    assert shop.json("doctor")["ok"]


def test_nothing_is_lost_when_only_the_state_is_overwritten(shop, written):
    wreck_table(shop.root / ".world-model/journal.db", "claim")
    assert "No later event" in failed(shop.json("doctor", code=1))["salvage"]["detail"]
    shop.json("restore", shop.root / ".world-model/salvaged.db")
    assert notes(shop) == [*written, "worth keeping"]


def test_any_overwritten_page_is_reported_without_a_crash(shop):
    database = shop.root / ".world-model/journal.db"
    whole, chance = database.read_bytes(), random.Random(3)
    for _ in range(25):
        database.write_bytes(whole)
        overwrite(database, chance.randrange(len(whole) // PAGE) * PAGE + chance.choice([0, 3900]), 150)
        assert shop.kg("query", "hash").code in (0, 3)
        if shop.kg("doctor").code == 0:
            assert notes(shop) == ["worth keeping"]
