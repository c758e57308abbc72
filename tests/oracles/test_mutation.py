import sys

from kg.oracles import assurance, mutation
from kg.web.documents import Documents
from tests.oracles.shop import PYTEST, cover, edit

PROJECT = {
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "till.py": """
        LOG = []

        def log(text):
            LOG.append(text)

        def numbers():
            yield 1

        class Till:
            def total(self):
                log("total")
                return sum(numbers())

        def spare():
            return 1

        def nothing():
            "It has no body."

        def is_done():
            return True
        """,
    "test_till.py": """
        import till

        def test_total():
            till.nothing()
            assert till.Till().total() == 1

        def test_waits():
            while not till.is_done():
                pass
        """,
}


def mutate(repo, *names):
    result = repo.kg("run", "--mutate", *names, "--json", "--", *PYTEST)
    assert result.code == 0, result
    return {key: [name.removeprefix("till.py::") for name in value] for key, value in result.json.items()}


def standing(repo, *functions):
    repo.build()
    with repo.workspace() as workspace:
        return list(assurance.assurance_of(workspace, [f"till.py::{name}" for name in functions]).values())


def test_a_function_that_no_test_misses_is_run_but_not_checked(repo):
    repo.write(PROJECT).commit()
    assert standing(repo, "log") == [assurance.NOT_MEASURED]
    found = mutate(repo, "log", "numbers", "Till", "spare", "nothing")
    assert found.pop("notes") == ["nothing has no body to take away, or is not loaded by an import."]
    assert found == {"checked": ["Till.total", "numbers"], "unchecked": ["log"], "not_run": ["spare"]}
    assert repo.git("status", "--porcelain") == ""
    assert standing(repo, "log", "numbers", "spare", "is_done") == [
        assurance.UNCHECKED,
        assurance.CHECKED,
        assurance.NOT_RUN,
        assurance.RUN,
    ]
    assert "run, but not checked" in repo.kg("show", "Till.total", "calls", "log").out
    assert "Run, but not checked: no test fails when log" in repo.json("precall", "till.py")["brief"]
    assert repo.json("validate")["conforms"]
    with repo.workspace() as workspace:
        pages = [Documents().get(workspace, workspace.store, "entity", name) for name in ("log", "numbers")]
    assert [page["proofs"][page["name"]] for page in pages] == [assurance.UNCHECKED, assurance.CHECKED]
    for path, old, new in [
        ("till.py", "(text)\n", "(text * 2)\n"),
        ("test_till.py", "== 1", "== 1 and till.LOG"),
    ]:
        edit(repo, path, old, new)
        assert standing(repo, "log") != [assurance.UNCHECKED]
        repo.git("checkout", ".")
        assert standing(repo, "log") == [assurance.UNCHECKED]
    cover(
        repo.write({"test_log.py": "import till\n\ndef test_log():\n    till.log(1)\n    assert till.LOG\n"})
    )
    assert standing(repo, "log") == [assurance.RUN]


def test_by_default_it_empties_what_has_changed_and_a_test_that_hangs_has_noticed(repo, monkeypatch):
    monkeypatch.setattr(mutation, "SHORTEST_LIMIT", 0)
    monkeypatch.setattr(mutation, "_LIMIT_FACTOR", 1)
    repo.write(PROJECT).commit()
    assert "No function has changed" in mutate(repo)["notes"][0]
    edit(repo, "till.py", "return True", "return 1")
    assert mutate(repo)["checked"] == ["is_done"]


def test_what_cannot_be_tried_is_refused(repo):
    repo.write(PROJECT).commit()
    for words, code in [
        (["log", "--"], "bad_usage"),
        (["absent", "--", *PYTEST], "unknown_name"),
        (["test_total", "--", *PYTEST], "bad_usage"),
        (["log", "--", sys.executable, "-c", ""], "no_tests"),
    ]:
        assert repo.kg("run", "--json", "--mutate", *words).json["error"] == code


def test_a_function_that_only_a_commands_second_pytest_loads_is_judged(repo, monkeypatch):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    other = {"test_other.py": "def test_other():\n    pass\n"}
    script = "".join(f"subprocess.run({[*PYTEST, file]!r})\n" for file in ("test_other.py", "test_till.py"))
    repo.write(PROJECT | other | {"both.py": f"import subprocess\n{script}"}).commit()
    found = repo.kg("run", "--mutate", "log", "--json", "--", sys.executable, "both.py").json
    assert (found["unchecked"], found["notes"]) == (["till.py::log"], [])
