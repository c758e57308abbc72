"""Sibling groups, cycles between folders, lazy and standard imports, and rules that can never fire."""

import pytest

from kg.answers.gate import check_edit
from tests.rules.support import chains, config, violations

PARTS = {
    "src/__init__.py": "import src.pay.a\n",
    "src/pay/a.py": "import src.ship.b\nimport src.pay.d\n",
    "src/pay/d.py": "",
    "src/ship/b.py": "",
    "src/ship/c.py": "",
    "src/main.py": "import src.pay.a\n",
}


def decision(repo, path, text):
    with repo.workspace() as workspace:
        return check_edit(workspace, {path: text.encode()}).decision


@pytest.mark.parametrize(
    ("groups", "subjects"),
    [
        (["src/*"], ["src/main.py", "src/pay/a.py"]),
        (["src/*/"], ["src/pay/a.py"]),
        ([["src/*", "!src/main.py"]], ["src/pay/a.py"]),
    ],
)
def test_one_glob_makes_a_group_of_each_match(repo, groups, subjects):
    repo.write(PARTS | config({"kind": "independent", "groups": groups, "transitive": False}))
    assert [chain[0] for chain in chains(repo)] == subjects
    assert decision(repo, "src/new/x.py", "import src.ship.b\n") == "deny"


def test_folders_that_import_each_other_through_different_files_are_a_cycle(repo):
    repo.write(PARTS | config({"kind": "acyclic", "groups": ["src/*"]}))
    assert violations(repo) == []
    assert decision(repo, "src/ship/c.py", "import src.pay.d\n") == "deny"
    repo.write({"src/ship/c.py": "import src.pay.d\n", "src/pay/d.py": "import src.ship.b\n"})
    [found] = violations(repo)
    assert found["summary"] == "src/ship -> src/pay -> src/ship is a cycle; its first step is 1 edge"
    assert [member["subject"] for member in found["members"]] == ["src/ship/c.py", "src/pay/a.py"]


def test_a_lazy_import_is_left_out_until_it_is_eager(repo):
    files = {"routes.ts": 'export const go = () => import("./page");\n', "page.ts": 'import "./routes";\n'}
    lenient = {"name": "lenient", "kind": "acyclic", "allow_lazy": True}
    repo.write(files | config({"kind": "acyclic", "severity": "info"}, lenient))
    assert [found["rule"] for found in violations(repo)] == ["rule"]
    assert decision(repo, "routes.ts", "// later\n" + files["routes.ts"]) == "proceed"
    assert decision(repo, "routes.ts", 'import "./page";\n') == "deny"


@pytest.mark.parametrize("predicate", ["imports", "depends_on"])
@pytest.mark.parametrize(
    ("path", "harmless", "text", "pattern"),
    [
        ("a.py", "import os\n", "import subprocess as sub\n", "subprocess"),
        ("a.py", "from urllib import parse\n", "from urllib import request\n", "urllib.request"),
        ("A.java", "import java.util.List;\n", "import java.util.Date;\n", "java.util.Date"),
        ("a.js", 'import "path";\n', 'import "node:fs/promises";\n', "fs"),
        ("a.go", 'package a\nimport _ "os"\n', 'package a\nimport _ "os/exec"\n', "os/exec"),
        ("a.rb", 'require "json"\n', 'require "open3"\n', "open3"),
        ("src/lib.rs", "use std::fmt;\n", "use std::process::Command;\n", "std::process"),
    ],
)
def test_a_standard_module_can_be_forbidden_by_import(repo, predicate, path, harmless, text, pattern):
    rule = {"kind": "forbids", "predicate": predicate}
    repo.write({path: harmless} | config(rule | {"patterns": [pattern, "**/std*", "promises"]}))
    assert violations(repo) == []
    assert decision(repo, path, text) == "deny"
    [found] = violations(repo.write({path: text}))
    assert found["location"].startswith(path)


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ({"kind": "forbids", "predicate": "imports", "patterns": ["requests"]}, "Use `depends_on`"),
        ({"kind": "forbids", "predicate": "tests", "patterns": ["src"]}, "no scan writes `tests`"),
        ({"kind": "acyclic", "predicate": "depends_on"}, "no object of `depends_on`"),
        ({"kind": "acyclic", "from": ["lib/"]}, "`from` covers no code"),
        ({"kind": "layers", "layers": ["src/pay", "src/gone"]}, "fewer than two of its layers"),
        ({"kind": "independent", "groups": ["lib/*"]}, "fewer than two of its groups"),
        ({"kind": "disjoint", "predicate_a": "imports", "predicate_b": "provides"}, "never join"),
        ({"kind": "forbids", "predicate": "depends_on", "patterns": ["flask"]}, ""),
        ({"kind": "acyclic", "groups": ["src/*"]}, ""),
    ],
)
def test_a_rule_that_can_never_fire_says_so(repo, rule, reason):
    said = repo.write(PARTS | {"src/pay/d.py": "import requests\n"} | config(rule)).kg("check").out
    assert ("can never fire" in said) == bool(reason)
    assert reason in said
