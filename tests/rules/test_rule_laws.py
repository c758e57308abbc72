"""Laws that hold for any code and any edit, tried on seeded random ones."""

import json
import random

import networkx as nx
import pytest

from kg.answers.gate import check_edit
from kg.rules import memo
from tests.rules.support import config

PATHS = [f"{folder}/m{number}.py" for folder in "abcxy" for number in range(3)]
GATED = [
    {"name": "layers", "kind": "layers", "layers": ["a", "b", "c"], "ignore": ["x/m0.py -> a"]},
    {"name": "apart", "kind": "independent", "groups": ["a", "x"], "allow_type_only": True},
    {"name": "cycles", "kind": "acyclic"},
    {"name": "cycles-of-a", "kind": "acyclic", "from": ["a"]},
    {"name": "some-apart", "kind": "independent", "groups": ["a", "b", "c"], "from": ["m0.py", "b"]},
    {"name": "far", "kind": "forbids", "predicate": "imports", "from": ["y"], "patterns": ["b"]}
    | {"transitive": True},
    {"name": "hash", "kind": "forbids", "predicate": "uses", "from": ["c"], "patterns": ["md5"]}
    | {"transitive": True},
    {"name": "known", "kind": "value_set", "predicate": "depends_on", "patterns": ["requests"]},
    {"name": "few", "kind": "cardinality", "predicate": "imports", "maxCount": 1, "from": ["a", "y"]},
    {"name": "one", "kind": "functional", "predicate": "calls"},
    {"name": "quiet", "kind": "text", "regex": r"print\(\d"},
]
UNGATED = [
    {"name": "owned", "kind": "requires", "predicate": "uses", "companion": "calls"},
    {"name": "some", "kind": "cardinality", "predicate": "imports", "minCount": 1, "from": ["b"]},
    {"name": "either", "kind": "disjoint", "predicate_a": "imports", "predicate_b": "references"},
]


def module(path):
    return path[:-3].replace("/", ".")


def source(chance):
    imported = [module(path) for path in chance.sample(PATHS, chance.choice([0, 1, 1, 2]))]
    lines = ["import hashlib", "from typing import TYPE_CHECKING", *[""] * chance.randrange(2)]
    lines += [chance.choice(["", "", "if TYPE_CHECKING: "]) + f"import {name}" for name in imported]
    lines += chance.choice([[], [], ["import requests"], ["import flask"]])
    body = [f"{name}.run()" for name in imported if chance.random() < 0.7]
    body += chance.choice([[], [], ["hashlib.md5()"], [f"print({chance.randrange(2)})"]])
    return "\n".join([*lines, "def run():", *(f"    {line}" for line in [*body, "pass"]), ""])


def shown(findings):
    return {(found["rule"], found["id"]) for found in findings}


def changed(chance):
    """A file goes, loses the function that others call, passes another's on, or is written anew."""
    passed_on = f"from {module(chance.choice(PATHS))} import run\n"
    return chance.choice([None, "", passed_on, "from hashlib import md5 as run\n", *[source(chance)] * 4])


@pytest.mark.parametrize("seed", range(8))
def test_the_gate_denies_exactly_what_check_would_then_call_new(repo, seed):
    chance = random.Random(seed)
    repo.write({path: source(chance) for path in chance.sample(PATHS, 11)} | config(*GATED)).build()
    for _ in range(8):
        earlier = {chance.choice(PATHS): source(chance)}  # not yet scanned
        edit = {path: changed(chance) for path in chance.sample(PATHS, chance.choice([1, 1, 2]))}
        repo.write(earlier)
        edit = {path: text for path, text in edit.items() if text is not None or (repo.root / path).exists()}
        with repo.workspace() as workspace:
            proposed = {path: text if text is None else text.encode() for path, text in edit.items()}
            verdict = check_edit(workspace, proposed).to_json()
        repo.json("check", "--write-baseline")
        checked = repo.write(edit).kg("check", "--json")
        assert shown(verdict["violations"]) == shown(checked.json["violations"])
        assert verdict["decision"] == ("deny" if checked.code else "proceed")
        repo.write({"kg-baseline.json": None})


@pytest.mark.parametrize("seed", range(4))
def test_consolidating_what_changed_equals_consolidating_all(repo, seed):
    chance = random.Random(seed)
    repo.write({path: source(chance) for path in PATHS} | config(*GATED, *UNGATED))
    for _ in range(8):
        path, other = chance.sample(PATHS, 2)
        fact = (path, chance.choice(["imports", "references"]), other)
        match chance.randrange(6):
            case 0 if (repo.root / path).exists():
                repo.write({path: None})
            case 1:
                repo.kg("observe", *fact, *chance.choice([[], ["--evidence", f"{path}:1"]]))
            case 2 if seen := sorted(repo.edges("imports") if (repo.root / ".world-model").exists() else ()):
                subject, object_ = chance.choice(seen)
                judging = chance.choice(["validate", "refute"])
                repo.kg(judging, subject, "imports", object_, "--by", f"test:{other}")
            case 3 if (repo.root / path).exists():
                repo.write({path: "# moved\n" + (repo.root / path).read_text()})
            case _:
                repo.write({path: source(chance)})
        stepwise = repo.json("contradictions")
        memo.keep(str(repo.root / ".world-model"), "consolidated", None)
        assert repo.json("contradictions") == stepwise


@pytest.mark.parametrize("seed", range(4))
def test_the_baseline_holds_each_object_that_a_file_reaches(repo, seed):
    chance = random.Random(seed)
    graph = nx.DiGraph((path, other) for path in PATHS for other in chance.sample(PATHS, 3) if other != path)
    files = {path: "".join(f"import {module(other)}\n" for other in graph[path]) for path in PATHS}
    repo.write(files | config({"kind": "layers", "layers": ["a", "b"]}))
    reported = repo.kg("check", "--json").json["violations"]
    repo.json("check", "--write-baseline")
    between = [path for path in PATHS if path[0] not in "ab"]
    expected = {}
    for low, high in ((low, high) for low in PATHS[3:6] for high in PATHS[:3]):
        if nx.has_path(part := graph.subgraph([low, high, *between]), low, high):
            expected[low, high] = nx.shortest_path_length(part, low, high)
    entries = json.loads((repo.root / "kg-baseline.json").read_text())["violations"]
    assert {(entry["file"], entry["object"]) for entry in entries} == expected.keys()
    for chain in (found["chain"] for found in reported):
        assert nx.is_path(graph, chain) and len(chain) - 1 == expected[chain[0], chain[-1]]
