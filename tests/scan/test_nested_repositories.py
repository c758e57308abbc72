"""Submodules and nested repositories are scanned as vendored code, and worktrees are not scanned."""

from contextlib import closing

import pytest

from kg.checkout.watcher import Watcher
from kg.model.actors import Actor
from kg.scan.build import refresh
from kg.store.workspace import Workspace
from tests.support import Repo

CLOCK = {"tick.py": "import hashlib\n\ndef tick():\n    hashlib.md5()\n", ".gitignore": "made.py\n"}
RULE = '[[rule]]\nname = "no-md5"\nkind = "forbids"\npredicate = "uses"\npatterns = ["md5"]\n'


@pytest.fixture(params=["submodule", "nested"])
def shop(request, repo, new_repo):
    repo.write({"main.py": "from clock.tick import tick\ntick()\n", "kg.toml": RULE}).commit()
    clock = new_repo() if request.param == "submodule" else Repo(repo.root / "clock")
    clock.write(CLOCK).commit()
    if request.param == "submodule":
        repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", str(clock.root), "clock")
    return repo.write({"clock/made.py": "import tick\n"})


def marks(repo):
    rows = repo.kg("sparql", "SELECT ?n ?m { ?f wm:mark ?m ; wm:name ?n }", "--format", "csv").out
    return rows.split()[1:]


def test_its_code_is_scanned_and_marked(shop):
    assert [file["name"] for file in shop.json("impact", "clock/tick.py")["files"]] == ["main.py"]
    assert marks(shop) == ["clock/tick.py,vendored"]


def test_it_is_a_rules_subject_only_where_from_names_it(shop):
    assert shop.kg("check").code == 0
    assert (
        shop.json("precall", "clock/new.py", "--content", "-", stdin=CLOCK["tick.py"])["decision"]
        == "proceed"
    )
    assert shop.write({"kg.toml": RULE + 'from = ["."]\n'}).kg("check").code == 0
    assert shop.write({"kg.toml": RULE + 'from = ["clock"]\n'}).kg("check").code == 1


def test_a_watcher_sees_into_it(shop):
    shop.build()
    with closing(Watcher(str(shop.root), str(shop.root / ".world-model"))) as watcher:

        def changed():
            with Workspace(str(shop.root), Actor("api"), watcher=watcher) as workspace:
                return list(refresh(workspace).changed)

        assert changed() == []
        shop.write({"clock/deep/tock.py": "import hashlib\n", "clock/deep/made.py": "import hashlib\n"})
        assert changed() == ["clock/deep/tock.py"]
        shop.write({"clock/deep/tock.py": None})
        assert changed() == ["clock/deep/tock.py"]
    assert shop.kg("check").code == 0


def test_a_worktree_inside_the_tree_is_never_scanned(repo):
    repo.write({"main.py": "import os\n"}).commit()
    repo.git("worktree", "add", "-q", "trees/one")
    report = repo.build()
    assert (report["files"], report["skipped"]) == (1, [])
