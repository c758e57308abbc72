import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kg.agent.launcher import python_module
from kg.graph import database, position, view
from kg.graph.repository import normalised
from kg.graph.terms import PREFIXES
from kg.model import changes
from kg.store import changed_rows
from tests.graph.support import IMPORT, ask, head, rows, submit
from tests.shop import SHOP

EDGE = '?a wm:name "shop/signup.py" . ?b wm:name "auth/hash.py" .'
FACT = f"{EDGE} ?f a wm:Fact ; rdf:subject ?a ; rdf:predicate wm:imports ; rdf:object ?b ."


def problem(repo):
    with repo.workspace() as workspace:
        return view.check(workspace)


def test_a_fact_looks_as_the_contract_shows(shop):
    beliefs = "wm:observedConfidence 0.9 ; wm:normativeConfidence 0.0 ; wm:status wm:unverified"
    evidence = '[ a wm:Scan ; wm:evidenceKind "static" ; wm:ref "shop/signup.py" ; prov:generatedAtTime [] ]'
    assert ask(shop, f"{FACT} ?a wm:imports ?b . ?f {beliefs} ; wm:line 1 ; wm:evidence {evidence}")
    assert ask(shop, "?file wm:depends_on <pkg:pypi/bcrypt> . <pkg:pypi/bcrypt> a wm:Referent")


def test_a_stale_fact_stays_without_its_direct_triple(shop):
    shop.write({"shop/signup.py": "x = 1\n"}).build()
    assert ask(shop, f"{FACT} ?f wm:status wm:stale ; wm:evidence [ wm:live false ; wm:withdrawn true ]")
    assert not ask(shop, f"{EDGE} ?a wm:imports ?b")
    assert ask(shop, '?s wm:name "shop/signup.py::sign_up" ; wm:gone true')


def test_a_sightings_detail_is_on_its_fact(repo):
    source = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import b\n"
    manifest = '[project]\nname = "x"\ndependencies = ["rich>=14"]\n'
    repo.write({"a.py": source, "b.py": "", "pyproject.toml": manifest}).build()
    assert ask(repo, "?f rdf:predicate wm:imports ; wm:typeOnly true ; wm:line 3")
    assert ask(repo, '?f rdf:object <pkg:pypi/rich> ; wm:declared true ; wm:version ">=14"')


def test_a_joined_stub_leaves_the_graph_and_its_old_id_resolves(shop):
    old = shop.json("observe", "sign_up", "calls", "charge")["id"]
    assert ask(shop, '?stub wm:name "charge" ; wm:stub true')
    shop.write({"shop/pay.py": "def charge():\n    pass\n"}).build()
    assert not ask(shop, '?stub wm:name "charge"')
    assert ask(shop, '?old wm:mergedInto [ wm:name "shop/pay.py::charge" ]')
    assert rows(shop, "--named", "evidence", "--bind", f"fact={old}")[0][2:4] == (
        "shop/pay.py::charge",
        "agent_assert",
    )


def test_a_file_change_names_its_task(shop):
    submit(shop, "api", changes.change_setting(changes.CURRENT_TASK, "T-1"))
    shop.edit("shop/mail.py", "print", "repr").build()
    found = rows(shop, "SELECT ?n ?t { ?c a wm:FileChange ; wm:changedFile/wm:name ?n ; wm:duringTask ?t }")
    assert found == [("shop/mail.py", "urn:world-model:repository:shop#record/T-1")]


STEPS = [
    lambda repo: repo.write({"shop/signup.py": "import shop.mail\n"}).build(),
    lambda repo: repo.write(SHOP).build(),
    lambda repo: repo.write({"auth/hash.py": "\n\ndef hash_pw(x):\n    return x\n"}).build(),
    lambda repo: repo.write({"shop/mail.py": ""}).write({"shop/mail.py": None}).build("--prune"),
    lambda repo: repo.write({"shop/pay.py": "def charge():\n    pass\n"}).build(),
    lambda repo: repo.kg("observe", "shop/signup.py", "calls", "charge", "--conf", "0.00000001"),
    lambda repo: repo.kg("retract", "shop/signup.py", "calls", "charge"),
    lambda repo: repo.kg("validate", *IMPORT, "--by", "test:tests/test_auth.py::test_hash"),
    lambda repo: repo.kg("refute", *IMPORT, "--by", "doc:README.md"),
    lambda repo: repo.kg("note", 'A "note"\n\\u0041 } ;', "--about", "charge"),
    lambda repo: repo.kg("ontology", "--add", "sends_to", "--domain", "file", "--range", "file"),
]


@settings(max_examples=10)
@given(steps=st.lists(st.sampled_from(STEPS), min_size=4, max_size=9))
def test_catching_up_gives_the_graph_of_a_fresh_projection(new_repo, steps):
    repo = new_repo().write(SHOP)
    repo.build()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(changed_rows, "PAGE", 7)
        patch.setattr(database.GraphDatabase, "replace_all", lambda *_: pytest.fail("it was rebuilt"))
        for step in steps:
            step(repo)
        assert problem(repo) == ""


MANY = {f"m{n}.py": f"import m{n + 1}\n\ndef f():\n    m{n + 1}.f()\n" for n in range(150)}


def test_a_large_stores_first_graph_waits_for_its_first_use_and_is_then_kept_up(repo, monkeypatch):
    monkeypatch.setattr(view, "_FACTS_IN_A_SECOND", 100)
    repo.write(MANY).build()
    assert not (repo.root / ".world-model/graph").exists()
    assert repo.json("doctor")["ok"]
    first, second = (repo.kg("sparql", "SELECT * { ?a wm:calls ?b }", "--json") for _ in range(2))
    assert len(first.json["results"]["bindings"]) == 149
    assert ("first use" in first.err, second.err) == (True, "")
    repo.write({"m0.py": ""}).build()
    assert position.read_copy(repo.root / ".world-model").seq == head(repo)
    assert problem(repo) == ""


@pytest.mark.skipif(sys.platform == "win32", reason="it signals a group of processes")
@pytest.mark.parametrize("stop", ["killpg(0, signal.SIGINT)", "kill(os.getpid(), signal.SIGKILL)"])
def test_a_first_build_that_is_stopped_leaves_no_half_graph(repo, stop):
    program = f"""
import os, signal, sys
from kg.cli.main import main
from kg.graph.database import GraphDatabase

signal.signal(signal.SIGINT, signal.default_int_handler)
GraphDatabase._stand_at = lambda *_: os.{stop}
sys.exit(main(["build"]))
"""
    command, root = [sys.executable, "-c", program], repo.write(MANY).root
    done = subprocess.run(command, cwd=root, capture_output=True, start_new_session=True, timeout=120)
    assert (done.returncode, done.stderr) == (130 if "SIGINT" in stop else -9, b"")
    assert len(rows(repo, "SELECT * { ?a wm:calls ?b }")) == 149
    assert repo.json("doctor")["ok"]


def test_kg_started_as_a_host_starts_it_runs_no_module_of_the_repository(repo):
    trap = 'open("ran", "w").close()\n'
    repo.write(MANY | dict.fromkeys(["sitecustomize.py", "pickle.py", "json.py"], trap))
    for arguments in (["build"], ["sparql", "ASK {}"]):
        command = [*python_module("kg"), *arguments]
        done = subprocess.run(command, cwd=repo.root, env={**os.environ, "PYTHONPATH": "."}, timeout=120)
        assert (done.returncode, (repo.root / "ran").exists()) == (0, False)


def test_loading_in_many_chunks_loses_nothing(shop, monkeypatch):
    monkeypatch.setattr(changed_rows, "PAGE", 5)
    monkeypatch.setattr(database, "_CHUNK_CHARS", 5_000)
    with shop.workspace() as workspace:
        view.rebuild(workspace)
    monkeypatch.undo()
    assert problem(shop) == ""


@pytest.mark.parametrize(
    ("update", "said"),
    [
        ("DELETE WHERE { ?a wm:imports ?b }", "lacks"),
        ("INSERT DATA { wm:a wm:imports wm:b }", "has 1 triple"),
    ],
)
def test_doctor_finds_and_mends_a_graph_that_differs(shop, update, said):
    with shop.workspace() as workspace, view.opened(workspace) as graph:
        graph.store.update(update, prefixes=PREFIXES)
    assert said in problem(shop)
    shop.kg("doctor")
    assert problem(shop) == ""


@pytest.mark.parametrize("pattern", ["*.sst", "CURRENT", "MANIFEST-*", "*"])
@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(b"junk")])
def test_a_damaged_graph_is_rebuilt_on_use(shop, pattern, damage):
    for path in (shop.root / ".world-model/graph").glob(pattern):
        damage(path)
    assert ask(shop, f"{EDGE} ?a wm:imports ?b")


def test_a_journal_that_forked_rebuilds_the_graph(shop, tmp_path):
    journal = shop.root / ".world-model/journal.db"
    shutil.copy(journal, tmp_path / "backup")
    shop.json("note", "first")
    assert rows(shop, "SELECT ?t { ?n wm:text ?t }") == [("first",)]
    shutil.copy(tmp_path / "backup", journal)
    shop.json("note", "second")
    assert rows(shop, "SELECT ?t { ?n wm:text ?t }") == [("second",)]


def test_processes_that_write_and_query_at_once_each_see_their_own_write(shop):
    def write_then_ask(number):
        assert shop.spawn("note", f"note {number}").code == 0
        return shop.spawn("sparql", f'ASK {{ ?n wm:text "note {number}" }}').out

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(write_then_ask, range(4))) == ["true\n"] * 4
    assert problem(shop) == ""


def test_iris_follow_the_origin_and_then_kg_toml(shop):
    query = 'SELECT ?e { ?e wm:name "auth/hash.py" }'
    shop.git("remote", "add", "origin", "https://me:secret@Example.org/team/shop.git")
    assert rows(shop, query) == [("https://example.org/team/shop#entity/auth/hash.py",)]
    shop.write({"kg.toml": 'repository = "our shop"\n'})
    assert rows(shop, query) == [("urn:world-model:repository:our%20shop#entity/auth/hash.py",)]


@pytest.mark.parametrize(
    "url",
    [
        "git@example.org:team/shop.git",
        "ssh://git@example.org:2222/team/shop",
        "https://user:p@ss@example.org:443/team/shop.git/?token=x",
    ],
)
def test_every_way_to_clone_gives_one_iri(url):
    assert normalised(url) == "https://example.org/team/shop"


@pytest.mark.parametrize("path", ["/srv/git/shop", "../shop", "C:\\git\\shop", "file:///srv/shop", ""])
def test_a_local_origin_is_no_iri(path):
    assert normalised(path) == ""


def test_updating_a_current_graph_does_not_load_oxigraph(shop):
    script = (
        "import sys; from kg.graph import view; from kg.store.workspace import Workspace;"
        "view.update(Workspace('.', None)); print({'pyoxigraph', 'rdflib'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=shop.root, text=True).strip() == "set()"
    )
