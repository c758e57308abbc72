"""Every released spelling of a command line, and what the command line loads."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from kg.cli import parsing
from kg.cli.dispatch import is_question

# Each command of release 0.1.0 with all its arguments and flags. `a|b` stands for each of the choices.
RELEASED = (Path(__file__).parent / "released_commands.txt").read_text(encoding="utf-8").splitlines()


def given(*words):
    return parsing.parse(list(words)).given


@pytest.mark.parametrize("line", RELEASED, ids=lambda line: line.split(" -")[0])
def test_every_released_flag_and_choice_is_taken(line):
    for choice in range(7):
        words = [(word.split("|") * 7)[choice] for word in line.split()]
        if words[0] == "run":  # what follows its first argument is the test command's
            words = ["run", *words[2:], words[1]]
        call = parsing.parse(["--db", "elsewhere", *words])
        flags = {word for word in words if word.startswith("--")}
        assert call.db == "elsewhere"
        assert flags <= {f"--{name.strip('_').replace('_', '-')}" for name in call.given}
    assert "--json" in parsing.parse(
        [*words[: 2 if hasattr(parsing.by_name()[words[0]], "operations") else 1], "-h"]
    )


def test_flags_may_stand_between_a_triples_parts():
    assert given("observe", "a", "--conf", "0.5", "calls", "--json", "b") == {
        "triple": ["a", "calls", "b"],
        "conf": 0.5,
    }


def test_flags_of_several_words_may_repeat():
    words = ("dead-end", "reopen", "--changed", "a", "b", "c", "1", "--changed", "d", "e", "f")
    assert given(*words) == {"id": "1", "changed": [["a", "b", "c"], ["d", "e", "f"]]}
    pages = given("lineage", "record", "n", "--after", "-", "--page", "u", "f", "--page", "v", "g")["page"]
    assert pages == [["u", "f"], ["v", "g"]]


@pytest.mark.parametrize("dashes", [[], ["--"]])
def test_run_takes_the_rest_of_the_line(dashes):
    command = ["pytest", "-q", "--json", "-h", "-k", "- x", "--", "--coverage"]
    call = parsing.parse(["run", "--coverage", *dashes, *command])
    assert (call.given, call.as_json) == ({"words": command, "coverage": True}, False)


@pytest.mark.parametrize("text", ["- an item", "--force is needed", "-5", "-0.5", "-"])
def test_text_may_start_with_a_dash(text):
    assert given("note", text, "--about=a b") == {"text": text, "about": ["a b"]}
    assert given("note", "a", "--about", text, "--about=-x")["about"] == [text, "-x"]


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["callers"], "NAME"),
        (["callers", "a", "b"], "too many"),
        (["callers", "a", "--limit", "-1"], "--limit"),
        (["callers", "a", "--lim", "1"], "--limit"),
        (["build", "--db"], "--db needs a value"),
        (["note", "text", "--about"], "--about needs a value"),
        (["check", "--format", "xml"], "sarif"),
        (["refute", "a,b,c"], "--by"),
        (["decision", "record"], "approval"),
        (["dead-end", "reopen", "1", "--changed", "a"], "3 arguments"),
        (["dead-end", "reopen", "1", "--changed", "a", "b"], "--changed needs a value"),
        (["task", "craete"], "kg task create"),
        (["init"], "`kg build`"),
        (["search", "words"], "`kg context`"),
        (["version"], "`kg --version`"),
        (["rules", "suggest"], "--suggest"),
    ],
)
def test_a_usage_error_is_json_too(repo, words, named):
    refusal = repo.json(*words, code=2)
    assert refusal["error"] == "bad_usage" and named in refusal["detail"]
    assert not repo.journal.exists()


def test_help_shows_the_everyday_commands_first(repo):
    (page,) = {repo.kg(*words) for words in ([], ["-h"], ["--help"], ["help"])}
    assert page.code == 0
    assert page.out.index("  build") < page.out.index("  callers") < page.out.index("  observe")
    assert repo.kg("task") == repo.kg("task", "help") == repo.kg("help", "task")
    assert "\nretract      withdraw" in repo.kg("resolve", "--help").out


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("kg cal", "callers"), ("kg task create --pri", "--priority"), ("kg check --format s", "sarif")],
)
def test_the_shell_completes(repo, monkeypatch, typed, offered):
    monkeypatch.setenv("_KG_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", typed)
    monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))
    assert repo.kg().out.split() == [offered]


def test_only_what_merely_asks_is_a_question():
    questions = [
        "callers a",
        "--db x query --json",
        "check",
        "rules",
        "sparql --named x",
        "task list",
        "precall a",
    ]
    others = [
        *(
            "",
            "-h",
            "callers -h",
            "callers",
            "nonsense",
            "build",
            "note a",
            "run a",
            "mcp",
            "serve",
            "doctor",
        ),
        *("export", "check --write-baseline", "rules --starter", "ontology --add v", "task create a"),
        *("sparql -", "sparql -f a", "sparql q --endpoint u", "precall a --content b", "audit check a"),
    ]
    assert [line for line in questions + others if is_question(line.split())] == questions


def test_a_command_that_loads_alone_is_that_of_the_table():
    for name, entry in parsing.by_name().items():
        assert parsing._commands_with(name)[name] is entry


def loaded_by(program, cwd):
    program += "\nimport json, sys; print(json.dumps(sorted(sys.modules)))"
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=cwd, capture_output=True, text=True, check=True
    )
    return set(json.loads(done.stdout.splitlines()[-1]))


def test_a_question_or_a_hook_loads_no_heavy_library(shop):
    heavy = {"rich", "pydantic", "rdflib", "networkx", "pyshacl", "httpx2", "mcp", "starlette"}
    ask = "from kg.cli.main import main; assert main({}) == 0".format
    assert not loaded_by(ask(["callers", "hash_pw", "--limit", "1"]), shop.root) & {
        *heavy,
        "kg.operations.table",
    }
    assert not loaded_by(ask(["query", "--status", "stale"]), shop.root) & heavy
    hooks = loaded_by("import kg.operations.gate, kg.operations.briefing", shop.root)
    assert not hooks & {*heavy, "typer", "kg.operations.table"}
    assert {name for name in loaded_by("import kg", shop.root) if name.startswith("kg")} == {"kg"}


def test_precall_says_what_it_could_not_judge(repo):
    repo.write({"a.py": "", "draft.txt": "def (\n"})
    assert "b.py does not exist" in repo.kg("precall", "b.py").err
    assert "could not be read" in repo.kg("precall", "a.py", "--content", "draft.txt").err
    assert repo.kg("precall", "b.py", "--content", "a.py").err == ""
