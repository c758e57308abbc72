"""An earlier format's store is brought forward whole, whatever happens meanwhile."""

import json
import shutil
import subprocess
import sys

import pytest

from kg.model.errors import StoreError
from kg.store import journal, layout
from tests.faults.test_disk import as_a_user, hampered, read_only
from tests.stores.contents import contents
from tests.stores.test_stored_formats import unpacked
from tests.support import KG, failed, run_sql

EVENTS = "SELECT * FROM event ORDER BY seq"
KILLED_MIDWAY = """
import os
from kg.store import effects
from kg.store.store import Store

real = effects.apply
def apply(state, event, payload):
    state.run("PRAGMA cache_size = 1")  # so that half-made tables reach the file
    return os._exit(9) if event.seq == 30 else real(state, event, payload)
effects.apply = apply
Store(".world-model")
"""


@pytest.fixture
def old(tmp_path):
    return unpacked(1, tmp_path)


def format_of(database):
    return run_sql(database, "PRAGMA user_version")[0][0]


def test_no_event_is_rewritten_and_an_earlier_head_still_proves_itself(old):
    events = run_sql(old.journal, EVENTS)
    seq, *_, hash_ = events[-1]
    root = old.json("audit", "head")["root"]
    assert (format_of(old.journal), run_sql(old.journal, EVENTS)) == (layout.FORMAT_VERSION, events)
    old.edit("shop/mail.py", "def send_mail", "import os\ndef send_mail").build()
    assert old.json("audit", "verify", "--head", hash_)["head_seq"] == seq
    proof = old.kg("audit", "prove", seq, "--consistency").out
    assert old.write({"proof.json": proof}).json("audit", "check", "proof.json", "--root", root)["ok"]


def test_a_file_returns_to_a_version_that_the_earlier_format_recorded(old):
    old.build()
    before = old.edges("imports")
    old.edit("shop/mail.py", "def send_mail", "import sums\ndef send_mail").build()
    assert old.edges("imports") != before
    old.git("checkout", "shop/mail.py")
    old.build()
    assert old.edges("imports") == before
    assert len(old.json("audit", "log", "--type", "file.restored")["events"]) == 1
    assert old.json("doctor")["ok"]


def test_an_earlier_backup_is_restored_and_left_as_it_was(old, tmp_path):
    backup = shutil.copy(old.journal, tmp_path / "backup.db")
    saved, before = backup.read_bytes(), contents(old)
    old.json("note", "made after the backup")
    old.json("restore", backup)
    assert format_of(old.journal) == layout.FORMAT_VERSION
    assert (contents(old), backup.read_bytes()) == (before, saved)
    assert old.json("doctor")["ok"]


def test_an_earlier_store_is_imported_and_left_as_it_was(old, new_repo):
    assert new_repo().json("import", old.root, "--all")["records"] > 10
    assert format_of(old.journal) == 1


def test_a_kill_midway_leaves_the_earlier_format_whole(old):
    claims = run_sql(old.journal, "SELECT * FROM claim")
    assert subprocess.run([sys.executable, "-P", "-c", KILLED_MIDWAY], cwd=old.root).returncode == 9
    assert (format_of(old.journal), run_sql(old.journal, "SELECT * FROM claim")) == (1, claims)
    assert old.json("doctor")["ok"]
    assert run_sql(old.journal, "SELECT * FROM claim") == claims


def test_several_processes_open_it_at_once(old):
    commands = [[*KG, "note", f"racing {number}", "--json"] for number in range(4)]
    running = [subprocess.Popen(command, cwd=old.root, stdout=subprocess.PIPE) for command in commands]
    made = {json.loads(process.communicate()[0])["id"] for process in running}
    assert len(made) == 4
    assert made <= contents(old).keys()
    assert old.json("doctor")["ok"]


def test_a_read_only_one_says_what_to_do(old):
    with read_only(old.root / ".world-model"):
        result = hampered(old, as_a_user, "query", "--json")
    assert (result.code, result.json["error"]) == (3, "store_unwritable")
    assert "earlier kg" in result.json["detail"]
    assert format_of(old.journal) == 1


def test_a_changed_event_does_not_become_the_state(old):
    run_sql(old.journal, "UPDATE event SET actor = 'user' WHERE seq = 20")
    assert "broken at event 20" in old.json("query", code=3)["detail"]
    assert "events 1 to 19" in failed(old.json("doctor", code=1))["salvage"]["detail"]
    old.json("restore", old.root / ".world-model/salvaged.db")
    assert old.json("doctor")["ok"]


def test_tables_made_by_other_statements_are_made_again(old):
    before = contents(old)
    run_sql(old.journal, "ALTER TABLE entity DROP COLUMN body_hash")
    run_sql(old.journal, "UPDATE layout SET checksum = 0")
    assert contents(old) == before


def test_an_event_of_a_later_version_is_not_misread(old):
    old.build()
    run_sql(old.journal, "UPDATE event SET version = 99 WHERE seq = 1")
    with old.workspace() as workspace, pytest.raises(StoreError, match="Upgrade kg"):
        journal.replay(workspace.store)
