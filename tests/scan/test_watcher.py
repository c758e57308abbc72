"""A workspace with a watcher must see what one with none sees."""

import os
import random
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from kg.answers.gate import check_edit
from kg.checkout.watcher import Watcher
from kg.code_graph.stored import StoredEdges
from kg.model.actors import Actor
from kg.scan import snapshot
from kg.scan.build import refresh
from kg.scan.cache import ScanCache
from kg.scan.overlay import Overlay
from kg.scan.tree import current_files
from kg.store.workspace import Workspace
from tests.rules.support import IMPORTS_DB, SHOP, STAY_LOW, TEXT, config

VERBS = ("imports", "calls", "provides")
FOLDERS = ("a", "b", "a/c", "b/d/e", "node_modules/x")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")


@pytest.fixture
def watcher(repo):
    repo.write(SHOP | config(STAY_LOW)).commit()
    repo.build()
    with closing(Watcher(str(repo.root), str(repo.root / ".world-model"))) as watcher:
        yield watcher


def watched(watcher):
    return Workspace(watcher.root, Actor("cli"), watcher=watcher)


def model(workspace):
    with workspace:
        tree = current_files(workspace)
        report = refresh(workspace)
        skipped = [item for item in report.skipped if not item.path.endswith("/")]
        return sorted(StoredEdges(workspace.store).edges(VERBS)), tree, report.files, skipped


def overlaid(workspace):
    with workspace, closing(ScanCache(workspace.folder)) as cache:
        return sorted(Overlay(snapshot.Snapshot(workspace, cache, {})).edges(VERBS))


def change_something(repo, chance, has_git):
    folder, other = chance.sample(FOLDERS, 2)
    path, target = f"{folder}/m{chance.randrange(3)}.py", f"{other}/m{chance.randrange(3)}".replace("/", ".")
    steps = ["edit"] * 5 + ["delete", "remove", "move", "empty", "ignore", "scan"]
    match chance.choice([*steps, "switch", "force", "exclude"] if has_git else steps):
        case "edit":
            repo.write({path: f"from {target} import f0\ndef f{chance.randrange(2)}():\n    f0()\n"})
        case "delete":
            (repo.root / path).unlink(missing_ok=True)
        case "remove":
            shutil.rmtree(repo.root / folder, ignore_errors=True)
        case "move" if (repo.root / folder).exists() and not other.startswith(folder):
            (repo.root / folder).rename(repo.root / "moving")
            shutil.rmtree(repo.root / other, ignore_errors=True)
            os.renames(repo.root / "moving", repo.root / other)
        case "empty":
            (repo.root / folder).mkdir(parents=True, exist_ok=True)
        case "ignore":
            repo.write({".gitignore": chance.choice(["", f"/{folder}/\n", f"{folder}/*\n", "m1.py\n"])})
        case "exclude":
            repo.write({".git/info/exclude": chance.choice(["", f"/{folder}/\n"])})
        case "force":
            repo.write({path: "import shop.plain\n"}).git("add", "--force", path)
        case "switch":
            repo.git("add", "--all")
            repo.git("commit", "--allow-empty", "--quiet", "--message", "more")
            repo.git("checkout", "--quiet", chance.choice(["one", "two"]))
        case "scan":
            repo.build()


@pytest.mark.parametrize("seed", range(4))
def test_the_model_is_the_same_with_and_without_a_watcher(repo, watcher, seed, tmp_path_factory):
    chance, has_git, plain = random.Random(seed), seed % 4 != 3, str(tmp_path_factory.mktemp("plain"))
    for branch in ("one", "two"):
        repo.git("branch", branch)
    if not has_git:
        shutil.rmtree(repo.root / ".git")
    for _ in range(15):
        for _ in range(chance.randint(1, 3)):
            change_something(repo, chance, has_git)
        expected = model(Workspace(watcher.root, Actor("cli"), plain))
        assert overlaid(watched(watcher)) == expected[0]
        if chance.random() < 0.6:
            assert model(watched(watcher)) == expected


@on_linux
def test_an_edit_costs_no_listing_and_ignored_folders_are_not_watched(repo, watcher, monkeypatch):
    repo.write({".gitignore": "out/\n", "out/a.py": "", "node_modules/a/a.js": ""})
    model(watched(watcher))
    monkeypatch.delattr(snapshot, "list_files")
    moment = watcher.changes_since(0).moment
    repo.write({TEXT: IMPORTS_DB, "out/a.py": "x = 1\n", "node_modules/a/a.js": "1"})
    assert watcher.changes_since(moment).paths == {TEXT}
    with watched(watcher) as workspace:
        assert refresh(workspace).changed == [TEXT]


def test_a_folder_is_scanned_once_it_is_no_virtual_environment(repo, watcher):
    repo.write({"tools/pyvenv.cfg": "", "tools/a.py": "import shop.db\n"})
    model(watched(watcher))
    repo.write({"tools/pyvenv.cfg": None})
    with watched(watcher) as workspace:
        assert refresh(workspace).changed == ["tools/a.py"]


def test_the_users_git_settings_may_name_another_ignore_file(repo, watcher, tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("GIT_CONFIG_GLOBAL", raising=False)
    repo.write({"draft.py": "import shop.db\n"})
    before = model(watched(watcher))
    (home / "ignore").write_text("draft.py\n")
    (home / ".gitconfig").write_text("[core]\nexcludesFile = ~/ignore\n")
    assert model(watched(watcher)) != before


def test_a_store_that_is_put_back_or_removed_is_brought_up_to_date(repo, watcher, tmp_path_factory):
    journal, old = repo.root / ".world-model/journal.db", tmp_path_factory.mktemp("old") / "journal.db"
    shutil.copy(journal, old)
    repo.write({TEXT: IMPORTS_DB})
    expected = model(watched(watcher))
    assert model(watched(watcher)) == expected
    shutil.copy(old, journal)
    assert model(watched(watcher)) == expected
    shutil.rmtree(journal.parent)
    assert model(watched(watcher)) == expected


def test_what_git_said_lasts_only_until_a_commit(repo, watcher):
    def decision():
        with watched(watcher) as workspace:
            return check_edit(workspace, {TEXT: IMPORTS_DB.encode()}).decision

    repo.write({"kg.toml": ""})
    assert decision() == "deny"
    repo.commit()
    assert decision() == "proceed"


def test_each_thread_sees_its_own_write(repo, watcher):
    def write_and_ask(number):
        repo.write({f"new{number}/a.py": IMPORTS_DB})
        return f"new{number}/a.py" in {edge.file for edge in model(watched(watcher))[0]}

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(write_and_ask, range(12)))


PAUSED = """
import os, signal, sys
from kg.checkout import watcher as module
module._CLOCK_TICK = 10**7  # or the new repository's files would count as changed meanwhile
watcher = module.Watcher(sys.argv[1], sys.argv[1] + "/.world-model")
moment = watcher.changes_since(0).moment
os.kill(os.getpid(), signal.SIGSTOP)
moment, paths = watcher.changes_since(moment)
open(sys.argv[1] + "/lost/a.py", "w").close()
print(paths, watcher.changes_since(moment).paths)
"""


@on_linux
def test_after_an_overflow_anything_may_have_changed(repo, watcher):
    with open("/proc/sys/fs/inotify/max_queued_events") as limit:
        if (room := int(limit.read())) > 100_000:
            pytest.skip("the queue is too long to fill quickly")
    with subprocess.Popen([sys.executable, "-c", PAUSED, watcher.root], stdout=subprocess.PIPE) as process:
        os.waitpid(process.pid, os.WUNTRACED)
        for _ in range(room):
            os.utime(repo.root / "kg.toml")
            os.utime(repo.root / TEXT)
        repo.write({"lost/a.py": ""})
        process.send_signal(signal.SIGCONT)
        assert process.communicate()[0] == b"None {'lost/a.py'}\n"
