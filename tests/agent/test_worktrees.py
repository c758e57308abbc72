"""A linked worktree has its own store, which knows what the others have learned."""

import pytest

from kg.claims import facts
from tests.support import Repo

FILES = {
    "pay.py": "import db\n\n\ndef refund():\n    return db.save()\n",
    "db.py": "def save():\n    return 1\n",
    "docs/pay.md": "Refunds are saved.\n",
}


@pytest.fixture
def linked(repo):
    repo.write(FILES).commit()
    repo.git("worktree", "add", "-q", "../linked")
    repo.write({"only_main.py": "import db\n"}).build()
    return Repo(repo.root.parent / "linked", git=False)


def test_learned_evidence_comes_over_unchanged_and_sightings_do_not(repo, linked):
    with repo.workspace("user") as workspace:
        facts.judge(workspace, "pay.py", "imports", "db.py", "human:ann", holds=True)
    repo.json("note", "Money is Decimal.", "--about", "refund")
    repo.json("observe", "refund", "uses", "stripe")
    repo.json("retract", "refund", "uses", "stripe")

    linked.build()

    def proof(checkout):
        fact = checkout.json("show", "pay.py", "imports", "db.py")
        return fact["status"], [item for item in fact["evidence"] if item["kind"] == "human"]

    assert proof(linked) == proof(repo)
    assert proof(linked)[0] == "validated"
    assert linked.json("query", "--touching", "pay.py")["notes"] == repo.json("query", "Decimal")["notes"]
    assert linked.json("show", "refund", "uses", "stripe")["status"] == "stale"
    assert linked.edges("imports") == {("pay.py", "db.py")}
    assert linked.json("doctor")["ok"]
    assert linked.json("validate")["conforms"]


def test_worktrees_see_each_others_notes(repo, linked):
    repo.json("note", "Before the worktree.")
    linked.json("note", "In the worktree.")
    repo.json("note", "After the worktree.")
    linked.build()

    def notes(checkout):
        return {note["text"] for note in checkout.json("query", "worktree")["notes"]}

    assert notes(linked) == notes(repo) == {"Before the worktree.", "In the worktree.", "After the worktree."}


def test_a_note_follows_a_rename_made_before_the_worktree(repo, linked):
    repo.json("note", "Idempotent.", "--about", "refund")
    for checkout in (repo, linked):
        checkout.edit("pay.py", "def refund", "def give_back")
    repo.build()
    linked.build()
    assert [note["about"] for note in linked.json("query", "Idempotent")["notes"]] == [["pay.py::give_back"]]
    assert linked.json("doctor")["ok"]


def test_a_damaged_main_store_does_not_stop_the_worktree(repo, linked):
    (repo.root / ".world-model/journal.db").write_bytes(b"not a database" * 100)
    result = linked.kg("build")
    assert result.code == 0
    assert "starts without the main checkout's" in result.err


def test_a_named_store_is_not_seeded(repo, linked, tmp_path):
    repo.json("note", "Main only.")
    linked.build("--db", tmp_path / "other")
    assert linked.json("query", "Main", "--db", tmp_path / "other")["notes"] == []
