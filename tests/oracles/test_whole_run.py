import shlex

import pytest

from kg.oracles.runners import recognise
from kg.oracles.whole_run import changes_for


@pytest.mark.parametrize(
    ("line", "name", "runs_tests", "operands"),
    [
        ("pytest -q tests/test_a.py", "pytest", True, ["tests/test_a.py"]),
        ("CI=1 uv run --with x python3.12 -X dev -m pytest -c tox.ini t", "pytest", True, ["t"]),
        ("timeout -s KILL 60 .venv/bin/coverage run -m pytest --lf t", "pytest", True, ["t"]),
        ("python -mpytest --co", "pytest", False, []),
        ("pytest --help", "pytest", False, []),
        ("npx --yes vitest run a.test.ts", "vitest", True, ["a.test.ts"]),
        ("npm run test -- a.test.js", "npm test", True, ["a.test.js"]),
        ("yarn jest --listTests", "jest", False, []),
        ("go test -run X ./...", "go test", True, ["./..."]),
        ("./mvnw -q clean test", "mvn", True, []),
        ("mvn verify -DskipTests", "mvn", False, []),
        ("bundle exec rspec spec/a_spec.rb:3", "rspec", True, ["spec/a_spec.rb:3"]),
        ("ruff check a.py", "ruff", False, ["a.py"]),
    ],
)
def test_a_runner_is_seen_through_its_wrappers(line, name, runs_tests, operands):
    assert recognise(shlex.split(line))[:3] == (name, runs_tests, tuple(operands))


@pytest.mark.parametrize(
    "line",
    ["", "echo pytest", "pip install pytest", "python a.py -m pytest", "npm install jest", "uv run", "npm"],
)
def test_other_commands_are_not_runners(line):
    assert recognise(shlex.split(line)) is None


def test_the_user_may_name_more_runners(monkeypatch):
    monkeypatch.setenv("KG_VERIFIER_RE", r"check\.sh")
    assert recognise(["./check.sh", "a.py"])[:3] == ("check.sh", True, ("a.py", "./check.sh"))
    monkeypatch.setenv("KG_VERIFIER_RE", "(")
    assert recognise(["./check.sh"]) is None


def ran(repo, line, code):
    with repo.workspace() as workspace:
        workspace.create_store().submit(workspace.actor, *changes_for(workspace, shlex.split(line), code))
    return {fact["object"]: fact["status"] for fact in repo.facts() if fact["predicate"] == "executes"}


@pytest.fixture
def project(repo):
    files = {
        "a.py": "",
        "tests/test_a.py": "",
        "demo/test_b.py": "",
        "pytest.ini": "[pytest]\ntestpaths = tests",
    }
    return repo.write(files)


def test_the_verdict_holds_for_the_tree_that_ran(project):
    assert ran(project, "pytest", 1) == {"tests/test_a.py": "contradicted"}
    for part in ("tests/test_a.py::test_x", "tests/test_a.py -k x"):
        assert ran(project, f"pytest {part}", 0) == {"tests/test_a.py": "contradicted"}
    assert ran(project, "pytest tests/test_a.py", 0) == {"tests/test_a.py": "validated"}
    project.write({"a.py": "x = 1"}).build()
    assert ran(project, "true", 0) == {"tests/test_a.py": "unverified"}
    project.write({"a.py": ""}).build()
    assert ran(project, "true", 0) == {"tests/test_a.py": "validated"}


@pytest.mark.parametrize(
    ("line", "code"), [("pytest --co", 0), ("mypy", 0), ("pytest", None), ("pytest", 5), ("pytest", 130)]
)
def test_a_run_with_no_verdict_is_only_observed(project, line, code):
    assert ran(project, f"{line} tests/test_a.py", code) == {"tests/test_a.py": "unverified"}


def test_a_filtered_run_speaks_of_no_file_that_it_does_not_name(project):
    assert ran(project, "pytest -k refund", 0) == {}


def test_a_run_that_fails_as_a_whole_blames_no_one_file(project):
    project.write({f"tests/test_{n}.py": "" for n in range(9)}).build()
    assert len(ran(project, "pytest", 1)) == 10
    digest, note = project.json("digest")["digest"], "one run of 10 files failed"
    assert (digest.count("pytest executes"), digest.count(note)) == (1, 1)
    assert note in project.json("precall", "tests/test_3.py")["brief"]
