"""A clock that jumps, a checkout that moves, and backups while hooks write."""

import itertools
import os
import shutil
import subprocess
import sys
import time

from kg.store.locks import locked
from tests.faults.support import NOTES, fetch, forbidden_edit, notes
from tests.support import Repo

URLS = 'SELECT ?name { ?url wm:name ?name FILTER STRSTARTS(?name, "https:") }'
# Prints each number once its hook has ended without complaint.
WRITER = """
import contextlib, io, itertools, os, sys, time
from kg.cli.main import main
for number in itertools.count():
    sys.stdin = io.TextIOWrapper(io.BytesIO(sys.argv[1].replace("NUMBER", str(number)).encode()))
    with contextlib.redirect_stderr(io.StringIO()) as said:
        main(["hook"])
    print(said.getvalue().strip() or number, flush=True)
    if os.path.exists("../stop"):
        break
    time.sleep(0.01)
"""


def jump(monkeypatch, seconds):
    now, now_ns = time.time, time.time_ns
    monkeypatch.setattr(time, "time", lambda: now() + seconds)
    monkeypatch.setattr(time, "time_ns", lambda: now_ns() + seconds * 10**9)


def test_after_the_clock_jumps_back_edits_are_seen_and_the_last_verdict_counts(shop, monkeypatch):
    claim = ("hash_pw,uses,bcrypt", "--by", "test:tests/test_auth.py::test_hash")
    shop.json("refute", *claim)
    jump(monkeypatch, -86_400)
    assert shop.json("validate", *claim)["status"] == "validated"
    path = shop.root / "shop/signup.py"
    before = path.stat()
    shop.edit("shop/signup.py", "    send_mail(address)", "    send_junk(address)")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))  # the same size and time as it had
    assert shop.json("callers", "send_mail")["callers"] == []
    shop.json("note", "from yesterday")
    assert "from yesterday" in shop.kg("sparql", NOTES).out
    assert shop.json("doctor")["ok"]


def test_spooled_writes_keep_their_order_when_the_clock_jumps_back(shop, monkeypatch):
    with locked(str(shop.root / ".world-model"), "write", 1):
        shop.kg("hook", stdin=fetch("https://example.org/first"))
        jump(monkeypatch, -3_600)
        shop.kg("hook", stdin=fetch("https://example.org/second"))
    log = shop.kg("audit", "log", "--json").out
    assert log.index("/first") < log.index("/second")


def test_a_checkout_that_moved_under_another_name_gates_and_answers(shop, tmp_path):
    shop.build()
    moved = Repo(shutil.move(shop.root, tmp_path / "a new näme"), git=False)
    assert '"deny"' in moved.kg("hook", stdin=forbidden_edit(moved)).out
    assert "worth keeping" in moved.kg("sparql", NOTES).out
    assert moved.json("doctor")["ok"]
    assert not shop.root.exists()


def test_a_copied_checkout_goes_its_own_way(shop, tmp_path):
    copy = Repo(shutil.copytree(shop.root, tmp_path / "copy"), git=False)
    assert copy.build()["changed"] == 0
    copy.json("note", "only here")
    assert (notes(shop), notes(copy)) == (["worth keeping"], ["only here", "worth keeping"])


def test_backup_and_restore_while_hooks_write(shop, tmp_path):
    def acknowledged(count):
        return {
            f"https://example.org/{n}/{int(w.stdout.readline())}" for n, w in writers for _ in range(count)
        }

    def urls(*arguments):
        return set(shop.kg("sparql", URLS, "--format", "csv", *arguments).out.split()[1:])

    def urls_in(backup):
        shop.json("restore", backup, "--db", folder := tmp_path / f"from {os.path.basename(backup)}")
        assert shop.json("doctor", "--db", folder)["ok"]
        return urls("--db", folder)

    command = [sys.executable, "-P", "-c", WRITER]
    writers = [
        (n, subprocess.Popen([*command, fetch(f"https://example.org/{n}/NUMBER")], cwd=shop.root, stdout=-1))
        for n in range(3)
    ]
    try:
        before = acknowledged(3)
        shop.json("backup", tmp_path / "kept.db")
        shop.json("note", "after the backup")
        between = acknowledged(3)
        replaced = shop.json("restore", tmp_path / "kept.db")["replaced"]
        later = acknowledged(3)
    finally:
        (tmp_path / "stop").touch()
        rest = [(n, writer.communicate()[0]) for n, writer in writers]
    later |= {f"https://example.org/{n}/{int(line)}" for n, out in rest for line in out.splitlines()}
    assert before <= urls_in(tmp_path / "kept.db") <= urls()
    assert before | between | later <= urls() | urls_in(replaced)
    assert notes(shop) == ["worth keeping"]
    assert shop.json("doctor")["ok"]


def test_a_reader_that_cannot_get_at_spooled_writes_says_so(shop, monkeypatch):
    with locked(str(shop.root / ".world-model"), "write", 1), monkeypatch.context() as patched:
        shop.kg("hook", stdin=fetch("https://example.org/first"))
        patched.setattr(time, "monotonic", itertools.count(step=10).__next__)
        assert shop.json("query", code=3)["error"] == "store_busy"
    shop.json("query", "--touching", "https://example.org/first")
