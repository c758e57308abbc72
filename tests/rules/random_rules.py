"""Seeded random code in Python and Go, with random rules of every kind about edges."""

from kg.rules.kinds import KINDS

PATHS = [f"{folder}/m{number}.py" for folder in ("a", "b", "c", "a/x") for number in range(2)] + ["b.py"]
GO = {
    "go.mod": "module example.test/m\n",
    "g1/one.go": 'package g1\nimport _ "example.test/m/g2"\n',
    "g2/two.go": 'package g2\nimport _ "example.test/m/g3"\nimport _ "os/exec"\n',
    "g3/three.go": 'package g3\nimport _ "example.test/m/g1"\n',
}
PLACES = ["a", "b", "c/", "a/x", "./a/m0.py", "*/m1.py", "m0.py", "a/**", "g1", "g3", "g*"]
OBJECTS = {
    "imports": [*PLACES, "os/exec"],
    "calls": [*PLACES, "run", "a/m0.py::run"],
    "uses": ["md5", "hashlib.*", "MD5", "requests", "sha"],
    "depends_on": ["requests", "pkg:pypi/flask", "*", "os"],
}
EDGE_KINDS = [name for name in KINDS if name not in ("text", "sparql", "shacl")]


def source(chance):
    imported = [
        path[:-3].replace("/", ".") for path in chance.sample(PATHS[:-1], chance.choice([0, 1, 2, 3]))
    ]
    lines = ["import hashlib", "from typing import TYPE_CHECKING"]
    lines += [chance.choice(["", "", "if TYPE_CHECKING: "]) + f"import {name}" for name in imported]
    lines += chance.choice([[], ["import requests"], ["import flask", "import requests", "requests.get()"]])
    body = [f"{name}.run()" for name in imported if chance.random() < 0.7]
    body += chance.choice([[], ["hashlib.md5()"], ["hashlib.sha256()"], ["import c.m1"]])
    return "\n".join([*lines, "def run():", *(f"    {line}" for line in [*body, "pass"]), ""])


def code(chance):
    return GO | {path: source(chance) for path in PATHS}


def _some(chance, patterns):
    return chance.sample(patterns, chance.randint(1, 2)) + chance.choice(
        [[], [], [f"!{chance.choice(PLACES)}"]]
    )


def _parts(chance):
    first, second, *rest = chance.sample(PLACES, chance.randint(3, 4))
    return chance.choice([[first, second, *rest], [[first, second], *rest], [[first, "!m1.py"], *rest]])


def rule(chance, kind):
    verb, transitive = chance.choice(list(OBJECTS)), chance.random() < 0.5
    groups = chance.choice([_parts(chance), ["*"], ["*/"], ["a/*"], [["*", "!c"]], ["**/m*.py"]])
    table = {
        "forbids": {"predicate": verb, "patterns": _some(chance, OBJECTS[verb]), "transitive": transitive},
        "value_set": {"predicate": verb, "patterns": _some(chance, OBJECTS[verb])},
        "requires": chance.choice(
            [{"predicate": "uses", "companion": "calls"}, {"predicate": "imports", "companion": "depends_on"}]
        ),
        "functional": {"predicate": verb},
        "cardinality": {"predicate": verb}
        | chance.choice([{"minCount": 1}, {"minCount": 2}, {"maxCount": 1}]),
        "disjoint": {"predicate_a": "uses", "predicate_b": "depends_on"},
        "layers": {"layers": _parts(chance), "transitive": transitive},
        "independent": {"groups": groups, "transitive": transitive},
        "acyclic": chance.choice([{}, {"predicate": "calls"}, {"groups": groups}]),
    }[kind]
    options = {
        "from": _some(chance, [*PLACES, "run"]),
        "ignore": [f"{chance.choice(PLACES)} -> {chance.choice(OBJECTS[verb])}"],
        "allow_type_only": True,
        "allow_lazy": True,
    }
    return {"kind": kind} | table | {key: value for key, value in options.items() if chance.random() < 0.35}


def rules(chance, each):
    return [
        rule(chance, kind) | {"name": f"{kind}-{number}"} for kind in EDGE_KINDS for number in range(each)
    ]
