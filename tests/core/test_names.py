"""Names as people type them, and what they mean across renames."""

import os

import pytest

from kg.scan.recording import Recorder
from tests.support import Repo

HASH = """
    import yaml
    def hash_pw(text):
        return yaml.safe_load(text)
    class Hasher:
        def check(self, text):
            return hash_pw(text)
"""


@pytest.fixture
def auth(tmp_path):
    files = {"src/auth/__init__.py": "", "src/auth/hash.py": HASH, "nai\u0308ve.py": "def f(): ..."}
    repo = Repo(tmp_path / "auth").write(files | {"src/auth/json.py": "def dumps(): ..."})
    repo.build()
    return repo


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("yaml", "pkg:pypi/pyyaml"),
        ("pkg:pypi/PyYAML@6.0?os=linux", "pkg:pypi/pyyaml"),
        ("hash_pw()", "src/auth/hash.py::hash_pw"),
        ("auth.hash.hash_pw", "src/auth/hash.py::hash_pw"),
        ("auth.hash", "src/auth/hash.py"),
        ("Hasher::check", "src/auth/hash.py::Hasher.check"),
        ("hash.py::Hasher::check", "src/auth/hash.py::Hasher.check"),
        ("na\u00efve.py", "nai\u0308ve.py"),
    ],
)
def test_a_familiar_spelling_finds_its_entity(auth, typed, name):
    assert auth.json("callers", typed)["name"] == name


def test_the_tail_of_an_import_path_is_not_taken_for_local_code(auth):
    assert auth.json("callers", "json.dumps", code=2)["error"] == "unknown_name"


def test_a_new_package_is_named_by_its_plain_purl(auth):
    assert auth.json("observe", "hash.py,depends_on,pkg:npm/@ui/kit@2.1")["object"] == "pkg:npm/%40ui/kit"


def test_a_file_that_opens_in_other_letter_case_keeps_its_one_name(auth):
    if not (auth.root / "src/auth/HASH.py").exists():
        os.link(auth.root / "src/auth/hash.py", auth.root / "src/auth/HASH.py")
    assert auth.json("observe", "src/auth/HASH.py,reads,vault")["subject"] == "src/auth/hash.py"


def test_as_of_takes_a_name_as_it_was_meant_then(auth):
    then, before = auth.json("stats")["events"], auth.facts("--touching", "hash_pw")
    (auth.root / "src/auth").rename(auth.root / "src/login")
    auth.build("--prune")
    assert auth.facts("--touching", "hash_pw", "--as-of", then) == before != []
    assert auth.facts("--touching", "src/auth", "--as-of", then)
    assert auth.facts("--touching", "src/auth", "--status", "stale")
    assert auth.facts("--touching", ".") == auth.facts()


def _killed_build(repo, monkeypatch):
    def die(*arguments, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Recorder, "pass_on_what_was_learned", die)
        assert repo.kg("build", "--prune").code != 0


def test_the_build_after_a_killed_one_follows_its_renames_and_joins_its_stubs(auth, monkeypatch):
    auth.json("note", "salted", "--about", "hash_pw")
    auth.json("observe", "check,calls,digest")
    auth.edit("src/auth/hash.py", "hash_pw", "digest")
    _killed_build(auth, monkeypatch)
    auth.build()
    assert len(auth.json("query", "--touching", "hash.py::digest")["notes"]) == 1
    assert len(auth.json("show", "check,calls,hash.py::digest")["evidence"]) == 2


def test_a_rename_that_was_undone_after_a_killed_build_moves_nothing(auth, monkeypatch):
    auth.json("note", "salted", "--about", "hash_pw")
    auth.edit("src/auth/hash.py", "hash_pw", "digest")
    _killed_build(auth, monkeypatch)
    auth.edit("src/auth/hash.py", "digest", "hash_pw").build()
    assert len(auth.json("query", "--touching", "hash_pw")["notes"]) == 1


def test_a_rename_is_followed_across_capped_builds(auth):
    auth.json("note", "salted", "--about", "dumps")
    auth.write({"src/auth/json.py": "", "src/auth/wire.py": "def dumps(): ..."})
    auth.build("--max-files", 1)
    auth.build()
    assert len(auth.json("query", "--touching", "wire.py")["notes"]) == 1
