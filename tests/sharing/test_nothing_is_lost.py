"""What was learned outlives the store's folder."""

import shutil

import pytest

from kg.claims import facts
from tests.sharing.support import dead_ends, notes
from tests.support import Repo


@pytest.fixture
def linked(ann):
    ann.git("worktree", "add", "-q", "../linked")
    return Repo(ann.root.parent / "linked", git=False)


@pytest.mark.parametrize("command", [("clean", "-fdxq"), ("stash", "-aq")])
def test_git_may_take_the_store_away(ann, command):
    ann.json("note", "In cents", "--about", "total", "--local")
    ann.json("note", "--withdraw", ann.json("note", "In euros")["id"])
    ann.json("dead-end", "add", "cache totals", "--why", "prices move", "--about", "total")
    ann.json("task", "create", "Add tax")
    ann.json("task", "think", "T-1", "--type", "plan", "Round once")
    with ann.workspace("user") as workspace:
        facts.judge(workspace, "place", "calls", "total", "human:ann", holds=True)
    ann.edit("prices.py", "def total", "def add_up").commit()

    def known():
        ann.build()
        task = [ann.json("task", "show", "T-1")[key] for key in ("title", "state", "thoughts")]
        return notes(ann), dead_ends(ann), task, ann.json("show", "place,calls,add_up")["normative"]

    ann.edit("orders.py", "total", "add_up").commit()
    before = known()
    assert (list(before[0]), before[3]) == (["In cents"], 0.95)
    for _ in range(2):
        ann.git(*command)
        assert "`kg build` scans the code" in ann.kg("query").err
        assert list(notes(ann)) == ["In cents"]
        assert known() == before
    assert ann.json("doctor")["ok"]
    assert ann.json("validate")["conforms"]


def test_a_removed_worktree_leaves_what_it_learned(ann, linked):
    id_ = ann.json("note", "In euros")["id"]
    linked.json("note", "In cents")
    linked.json("note", "--withdraw", id_)
    ann.git("worktree", "remove", "../linked")
    assert list(notes(ann)) == ["In cents"]


def test_a_rename_or_a_note_in_one_worktree_changes_nothing_in_the_tree_of_another(ann, linked):
    ann.json("share")
    ann.json("note", "In cents", "--about", "total")
    ann.commit()
    linked.build()
    linked.edit("prices.py", "def total", "def add_up")
    assert notes(linked)["In cents"]["about"] == ["prices.py::add_up"]
    linked.json("note", "Rounded once", "--about", "add_up")
    assert [note["about"] for note in notes(ann).values() if note["text"] == "In cents"] == [
        ["prices.py::total"]
    ]
    assert "Rounded once" in notes(ann)
    assert ann.git("status", "--short") == ""


def test_two_stores_that_gave_out_one_number_keep_both_records(ann, linked):
    linked.json("dead-end", "add", "use floats", "--why", "rounding")
    shutil.rmtree(ann.root / ".git/kg")
    ann.json("dead-end", "add", "cache totals", "--why", "prices move")
    assert dead_ends(linked).keys() == dead_ends(ann).keys() == {"use floats", "cache totals"}


def test_damage_in_gits_folder_is_named_and_stops_nothing(ann):
    ann.json("note", "In cents")
    (ann.root / ".git/kg/learned.db").write_bytes(b"no database" * 100)
    result = ann.kg("query")
    assert "In cents" in result.out
    assert "learned.db is damaged" in result.err
    shutil.rmtree(ann.root / ".git/kg")
    notes(ann)
    ann.git("clean", "-fdxq")
    assert list(notes(ann)) == ["In cents"]
