import json
import shutil
import stat

import pytest

from kg.model import changes, events
from kg.model.actors import Actor
from kg.store.locks import locked
from tests.support import Repo, failed, run_sql


def test_reading_makes_no_store(repo):
    assert repo.json("query", code=3)["error"] == "store_missing"
    assert not (repo.root / ".world-model").exists()


def test_the_store_is_its_owners_alone_and_can_be_elsewhere(shop, tmp_path, monkeypatch):
    assert stat.S_IMODE((shop.root / ".world-model").stat().st_mode) == 0o700
    shop.json("note", "kept apart", "--db", tmp_path / "other")
    assert shop.json("query", "apart")["notes"] == []
    monkeypatch.setenv("KG_DB", str(tmp_path / "other"))
    assert len(shop.json("query", "apart")["notes"]) == 1


@pytest.mark.parametrize("folder", [".", "data"])
def test_a_folder_that_holds_other_files_is_not_made_a_store(shop, tmp_path, folder):
    shop.write({f"{folder}/graph/mine.py": "x = 1\n"}).kg("backup", tmp_path / "backup")
    before = sorted((shop.root / folder).iterdir())
    for command in (["build"], ["note", "mine"], ["restore", tmp_path / "backup"]):
        assert shop.json(*command, "--db", folder, code=2)["error"] == "not_empty"
    assert sorted((shop.root / folder).iterdir()) == before
    assert (shop.root / folder / "graph/mine.py").exists()


def test_a_named_folder_in_which_only_hooks_have_been_can_become_a_store(repo, tmp_path, monkeypatch):
    (folder := tmp_path / "store").mkdir()
    monkeypatch.setenv("KG_DB", str(folder))
    read = {"tool_name": "Read", "tool_input": {"file_path": "a.py"}, "session_id": "s"}
    repo.write({"a.py": ""}).kg("hook", stdin="no JSON")
    assert any(folder.iterdir())
    for event in ("UserPromptSubmit", "PreToolUse", "PostToolUse"):
        repo.kg("hook", stdin=json.dumps({"hook_event_name": event, **read}))
    assert repo.build()["files"] == 1


def test_a_newer_format_is_refused(shop):
    run_sql(shop.journal, "PRAGMA user_version = 99")
    refusal = shop.json("build", code=3)
    assert refusal["error"] == "store_too_new"
    assert "Upgrade" in refusal["detail"]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE claim SET normative = 0.9, status = 'validated'",
        "DELETE FROM sighting",
        "DELETE FROM search",
        "DROP TABLE link",
    ],
)
def test_doctor_rebuilds_a_wrong_state(shop, statement):
    before = shop.facts("hash")
    run_sql(shop.journal, statement)
    assert failed(shop.json("doctor", code=1))["state"]["repaired"]
    assert shop.json("doctor")["ok"]
    assert shop.facts("hash") == before


@pytest.mark.parametrize(
    ("statement", "seq"),
    [
        ("UPDATE event SET payload = replace(payload, 'bcrypt', 'md5') WHERE seq = 2", 2),
        ("UPDATE event SET actor = 'user' WHERE seq = 3", 3),
        ("UPDATE event SET at = '2001' WHERE seq = 1", 1),
        ("DELETE FROM event WHERE seq = 4", 4),
        ("DELETE FROM event WHERE seq = 6", 6),
    ],
)
def test_doctor_names_the_first_bad_event(shop, statement, seq):
    run_sql(shop.journal, statement)
    assert f"at event {seq}:" in failed(shop.json("doctor", code=1))["journal"]["detail"]


@pytest.mark.parametrize("keep", [None, 0, 50, 9000])
def test_a_lost_database_is_never_started_afresh_and_a_backup_brings_it_back(shop, tmp_path, keep):
    shop.json("note", "worth keeping")
    shop.json("backup", tmp_path / "kept.db")
    database = shop.root / ".world-model/journal.db"
    database.unlink() if keep is None else database.write_bytes(database.read_bytes()[:keep])
    assert shop.json("build", code=3)["error"] == "store_damaged"
    assert "notes, rules and evidence" in failed(shop.json("doctor", code=1))["database"]["detail"]
    shop.json("restore", tmp_path / "kept.db")
    assert len(shop.json("query", "keeping")["notes"]) == 1
    assert shop.json("doctor")["ok"]


def test_a_restore_keeps_what_it_replaces_and_the_next_build_catches_up(shop, tmp_path):
    shop.json("backup", tmp_path / "old.db")
    shop.write({"shop/mail.py": "from auth.hash import hash_pw as send_mail\n"}).build()
    shop.json("note", "made later")
    calls = shop.edges("calls")
    replaced = shop.json("restore", tmp_path / "old.db")["replaced"]
    shop.build()
    assert (shop.edges("calls"), shop.json("query", "later")["notes"]) == (calls, [])
    shop.json("restore", replaced)
    assert len(shop.json("query", "later")["notes"]) == 1
    assert shop.json("restore", "README.md", code=2)["error"] == "bad_backup"
    assert shop.json("backup", "README.md", code=2)["error"] == "file_exists"


def test_a_spooled_write_is_taken_in_exactly_once(shop):
    note = changes.put_record("note", "added", "note-1", {"text": "first"})
    with shop.workspace() as workspace, locked(workspace.folder, "write", 1):
        workspace.store.submit_or_spool(Actor("hook"), [note], wait=0)
    (spooled,) = (shop.root / ".world-model/spool").iterdir()
    content = spooled.read_bytes()
    shop.json("stats")
    spooled.write_bytes(content)  # as if a crash came between the commit and the removal
    run_sql(shop.journal, 'UPDATE record SET data = \'{"text": "second"}\'')  # a repeat would now be a change
    shop.json("stats")
    assert run_sql(shop.journal, "SELECT actor FROM event WHERE type = 'note.added'") == [("hook",)]
    assert not spooled.exists()


def test_time_never_runs_backwards(shop, monkeypatch):
    monkeypatch.setattr(events.time, "time", lambda: 86400.0)
    shop.json("note", "after the clock jumped")
    times = run_sql(shop.journal, "SELECT at FROM event ORDER BY seq")
    assert times == sorted(times)


def test_a_moved_checkout_keeps_everything(shop, tmp_path):
    shop.json("validate", "hash_pw,uses,bcrypt", "--by", "test:tests/test_auth.py::test_hash")
    moved = Repo(shutil.move(shop.root, tmp_path / "elsewhere"), git=False)
    assert moved.build()["changed"] == 0
    assert moved.json("show", "hash_pw,uses,bcrypt")["status"] == "validated"
    assert moved.json("doctor")["ok"]


@pytest.mark.parametrize("form", ["--index-version=2", "--index-version=4", "--split-index"])
@pytest.mark.parametrize("path", ["journal.db", "spool/1.json"])
def test_a_committed_store_is_not_trusted(shop, path, form):
    shop.git("add", "-f", ".world-model/.gitignore")
    shop.git("update-index", *form.split("="))
    assert shop.facts()
    if path != "journal.db":
        shop.write({f".world-model/{path}": "{}"})
    shop.git("add", "-f", f".world-model/{path}")
    for command in ("build", "query"):
        assert shop.json(command, code=3)["error"] == "store_untrusted"
