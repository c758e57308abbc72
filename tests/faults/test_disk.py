"""A disk that is full, and a folder that cannot be written."""

import ctypes
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest

from kg.store.locks import locked
from tests.faults.support import NOTES, fetch, forbidden_edit, hampered, notes

resource = pytest.importorskip("resource")
MANY = {f"more/m{n}.py": "".join(f"def f{k}():\n    return f0()\n" for k in range(30)) for n in range(20)}


class Tmpfs:
    """A real file system of its own, which holds the store."""

    prepare = None

    def __init__(self, folder):
        self._filler = folder / "filler"

    @contextmanager
    def full(self, spare):
        with suppress(OSError), open(self._filler, "wb", buffering=0) as stream:
            while stream.write(bytes(65_536)):
                pass
        os.truncate(self._filler, self._filler.stat().st_size - spare)
        yield
        self._filler.unlink()


class SizeLimit:
    """No file may be written past a size, which needs no right to mount."""

    @contextmanager
    def full(self, spare):
        self.prepare = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (spare, spare))
        yield


@pytest.fixture
def disk(shop, tmp_path, monkeypatch):
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", folder]
    is_mounted = shutil.which("mount") and not subprocess.run(mount, capture_output=True).returncode
    try:
        monkeypatch.setenv("KG_DB", shutil.move(shop.root / ".world-model", folder))
        yield Tmpfs(folder) if is_mounted else SizeLimit()
    finally:
        if is_mounted:
            subprocess.run(["umount", folder], check=True)


def leave_in_spool(shop, url):
    with shop.workspace() as workspace, locked(workspace.folder, "write", 1):
        assert shop.kg("hook", stdin=fetch(url)) == (0, "", "")
        assert os.listdir(f"{workspace.folder}/spool")


def assert_unwritable(result, advice):
    assert (result.code, result.json["error"]) == (3, "store_unwritable"), result
    assert advice in result.json["detail"]


def test_a_full_disk_refuses_writes_and_still_answers(shop, disk):
    leave_in_spool(shop, "https://example.org/waiting")
    with disk.full(0):
        assert_unwritable(hampered(shop, disk.prepare, "note", "no room", "--json"), "disk space")
        assert "worth keeping" in hampered(shop, disk.prepare, "query", "keeping").out
        assert "sign_up" in hampered(shop, disk.prepare, "callers", "send_mail").out
        assert '"deny"' in hampered(shop, disk.prepare, "hook", stdin=forbidden_edit(shop)).out
        hook = hampered(shop, disk.prepare, "hook", stdin=fetch("https://example.org/lost"))
        assert (hook.code, hook.out) == (0, "")
        assert "store_unwritable" in hook.err
        assert_unwritable(hampered(shop, disk.prepare, "sparql", NOTES, "--json"), "disk space")
    assert notes(shop) == ["worth keeping"]
    shop.json("query", "--touching", "https://example.org/waiting")
    assert shop.json("doctor")["ok"]


@pytest.mark.parametrize("spare", [20_000, 150_000, 700_000, 1_400_000])
def test_a_build_that_runs_out_of_room_goes_on_later(shop, disk, spare):
    shop.write(MANY)
    with disk.full(spare):
        assert_unwritable(hampered(shop, disk.prepare, "build", "--json"), "disk space")
    assert shop.json("doctor")["ok"]
    shop.build()
    assert sum(subject.startswith("more/") for subject, _ in shop.edges("calls")) == 600


def test_a_store_that_was_first_made_on_a_full_disk_still_hides_from_git(repo):
    with (disk := SizeLimit()).full(0):
        assert_unwritable(hampered(repo, disk.prepare, "note", "first", "--json"), "disk space")
    repo.json("note", "second")
    assert repo.git("status", "--porcelain") == ""


def test_a_backup_that_does_not_fit_leaves_nothing(shop, tmp_path):
    with (disk := SizeLimit()).full(10_000):
        assert_unwritable(hampered(shop, disk.prepare, "backup", tmp_path / "b.db", "--json"), "disk space")
    assert not list(tmp_path.glob("b.db*"))


def as_a_user():
    """Root may write anywhere, until it gives up CAP_DAC_OVERRIDE."""
    drop_capability, dac_override = 24, 1
    if os.geteuid() == 0 and ctypes.CDLL(None).prctl(drop_capability, dac_override, 0, 0, 0):
        raise OSError("cannot drop the capability")


@contextmanager
def read_only(folder):
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    try:
        probe = [sys.executable, "-c", f"import os; exit(os.access({str(folder)!r}, os.W_OK))"]
        try:
            subprocess.run(probe, preexec_fn=as_a_user, check=True)
        except subprocess.SubprocessError:
            pytest.skip("this user can write to any folder")
        yield
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)


def test_a_read_only_checkout_can_still_be_asked(shop):
    shop.json("doctor")  # the graph is now up to date
    with read_only(shop.root):
        for arguments, answer in {
            ("query", "keeping"): "worth keeping",
            ("callers", "send_mail"): "sign_up",
            ("impact", "shop/mail.py"): "shop/signup.py",
            ("sparql", NOTES): "worth keeping",
            ("export",): "worth keeping",
            ("check",): "",
            ("doctor",): "equals the state",
        }.items():
            result = hampered(shop, as_a_user, *arguments)
            assert (result.code, answer in result.out) == (0, True), (arguments, result)
        assert '"deny"' in hampered(shop, as_a_user, "hook", stdin=forbidden_edit(shop)).out
        assert_unwritable(hampered(shop, as_a_user, "note", "no", "--json"), "--db")


def test_a_read_only_store_that_is_behind_gives_no_old_answer(shop):
    shop.edit("shop/mail.py", "def send_mail", "import auth.hash\ndef send_mail")
    with read_only(shop.root / ".world-model"):
        for arguments in (["check"], ["callers", "send_mail"], ["sparql", NOTES]):
            assert_unwritable(hampered(shop, as_a_user, *arguments, "--json"), "--db")
        assert hampered(shop, as_a_user, "hook", stdin=fetch("https://example.org/a"))[:2] == (0, "")
        search = hampered(shop, as_a_user, "query", "keeping")
        assert search.code == 0 and "worth keeping" in search.out and "may be behind" in search.err
    assert shop.kg("check").code == 1
    assert shop.json("doctor")["ok"]


def test_a_read_only_checkout_can_keep_its_store_elsewhere(repo, tmp_path):
    repo.write({"a.py": "import b\n", "b.py": ""})
    with read_only(repo.root):
        assert_unwritable(hampered(repo, as_a_user, "build", "--json"), "--db")
        assert hampered(repo, as_a_user, "build", "--db", tmp_path / "store", "--json").json["files"] == 2
