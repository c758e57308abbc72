import json

import pytest

from kg.model.patterns import Patterns
from kg.rules import baseline
from tests.rules.support import IMPORTS_DB, ORDERS, SHOP, STAY_LOW, TEXT, chains, config, propose, violations

HASHING = "import hashlib\ndef f():\n    hashlib.md5()\n    hashlib.sha256()\n"


@pytest.fixture
def shop(repo):
    return repo.write(SHOP | config(STAY_LOW))


@pytest.mark.parametrize(
    ("pattern", "covered", "not_covered"),
    [
        ("md5", "hashlib.md5 Crypto.Hash.MD5.new pkg:npm/md5 a/md5.py", "md5sum hashlib.xmd5 my_md5"),
        ("shop/db", "shop/db/a.py shop/db/a.py::A.b shop/db/", "shop/dbx/a.py x/shop/db/a.py shop/db.py"),
        ("shop", "shop/a.py shop.Till pkg:pypi/shop", "tests/shop/a.py shopping/a.py"),
        ("shop/a.py::A", "shop/a.py::A shop/a.py::A.b", "shop/a.py shop/a.py::AB"),
        ("shop/*.py", "shop/a.py shop/a.py::f", "shop/db/a.py x/shop/a.py shop/a.pyi"),
        ("shop/**/a.py", "shop/a.py shop/x/y/a.py", "shop/xa.py shopa.py"),
        ("test_*.py", "test_a.py x/test_a.py::f", "x/attest_a.py test_a/b.py"),
        ("hashlib.*", "hashlib.md5", "hashlib xhashlib.md5"),
        ("./eval", "eval", "torch.eval eval.x"),
        ("@scope/name", "pkg:npm/%40scope/name", "pkg:npm/%40scope/name2"),
        ("typing_extensions", "pkg:pypi/typing-extensions", "pkg:npm/typing-extensions"),
        ("!shop/db", "shop/a.py", "shop/db/a.py"),
        ("*a" * 40 + "*b", "a" * 200 + "b", "a" * 2000),
    ],
)
def test_patterns(pattern, covered, not_covered):
    patterns = Patterns([pattern], lambda text: text.partition("::")[0] in ("shop", "shop/db", "shop/a.py"))
    assert list(filter(patterns.covers, f"{covered} {not_covered}".split())) == covered.split()


@pytest.mark.parametrize(
    ("rule", "files", "locations"),
    [
        (STAY_LOW, {"shop/utils/loose/leak.py": IMPORTS_DB}, ["shop/utils/loose/leak.py:1"]),
        (STAY_LOW | {"transitive": False}, {TEXT: "import shop.service"}, []),
        (STAY_LOW | {"ignore": ["shop/service.py -> shop/db"]}, {TEXT: "import shop.service"}, []),
        (
            STAY_LOW | {"predicate": "depends_on", "patterns": ["requests"]},
            {TEXT: "import shop.requests", "shop/requests.py": "import requests"},
            [f"{TEXT}:1"],
        ),
        ({"kind": "value_set", "predicate": "uses", "patterns": ["sha256"]}, {TEXT: HASHING}, [f"{TEXT}:3"]),
        (
            {"kind": "requires", "predicate": "imports", "companion": "provides"},
            {TEXT: IMPORTS_DB + HASHING},
            ["shop/service.py:1"],
        ),
        ({"kind": "functional", "predicate": "uses"}, {TEXT: HASHING}, [f"{TEXT}:4"]),
        ({"kind": "cardinality", "predicate": "uses", "maxCount": 2}, {TEXT: HASHING}, []),
        (
            {"kind": "cardinality", "predicate": "owned_by", "minCount": 1, "from": ["shop/utils"]},
            {"CODEOWNERS": "text.py @team"},
            ["shop/utils/__init__.py"],
        ),
        (
            {"kind": "disjoint", "predicate_a": "calls", "predicate_b": "provides"},
            {TEXT: "def f(): ...\nf()\ndef g(): ...\n"},
            [f"{TEXT}:2"],
        ),
        (
            {"kind": "layers", "layers": ["shop/db", ["shop/utils", "shop/plain.py"]]},
            {TEXT: "import shop.plain", "shop/plain.py": "import shop.service"},
            ["shop/plain.py:1"],
        ),
        ({"kind": "layers", "layers": ["shop", "shop/db"]}, {ORDERS: "import shop.plain"}, [f"{ORDERS}:1"]),
        (
            {"kind": "layers", "layers": ["app", "lib"]},
            {"app/a.h": "", "lib/b.c": '#include "../app/a.h"\n'},
            ["lib/b.c:1"],
        ),
        (
            {"kind": "independent", "groups": ["shop/db", "shop/utils"]},
            {TEXT: IMPORTS_DB, ORDERS: "import shop.utils"},
            [f"{ORDERS}:1", f"{TEXT}:1"],
        ),
        (
            {"kind": "acyclic"},
            {ORDERS: "import shop.plain", "shop/plain.py": "import shop.service"},
            [f"{ORDERS}:1"],
        ),
        (
            {"kind": "text", "regex": r"^\s*print\(.*\)\s*$"},
            {TEXT: "# print(1)\n\nprint(2)  # é\n"},
            [f"{TEXT}:3"],
        ),
        (
            {"kind": "text", "regex": "ban"},
            {"a.dart": "// ban\n/* ban */ var a = '//'; ban();\n"},
            ["a.dart:2"],
        ),
        (
            {"kind": "text", "regex": "ban"},
            {"Dockerfile": "# ban\nFROM a # ban\nRUN ban\n"},
            ["Dockerfile:3"],
        ),
        (
            {"kind": "text", "regex": "ban"},
            {"a.ts": "// ban\nban();\n", "a.rs": "/* ban */\n", "a.go": "package a // ban\n"},
            ["a.ts:2"],
        ),
        ({"kind": "text", "regex": "(a+)+$"}, {TEXT: "a" * 5000 + "!"}, []),
        ({"kind": "sparql", "query": "SELECT ?a ?b { ?a wm:imports ?b }"}, {}, ["shop/service.py:1"]),
    ],
)
def test_each_kind(repo, rule, files, locations):
    assert [found["location"] for found in violations(repo.write(SHOP | files | config(rule)))] == locations


def test_a_fresh_clone_gets_the_shortest_chain_with_its_lines(shop):
    shop.write({TEXT: "import shop.plain\nimport shop.service\n", "shop/plain.py": "import shop.service\n"})
    result = shop.kg("check")
    assert result.code == 1
    assert result.out.splitlines()[:3] == [
        f"{TEXT}:2: violation [stay-low] {TEXT} reaches {ORDERS}",
        f"    {TEXT}:2 imports shop/service.py",
        f"    shop/service.py:1 imports {ORDERS}",
    ]
    assert shop.write({TEXT: None}).kg("check").code == 0


def test_only_the_strict_rule_fires_on_a_type_only_import(shop):
    shop.write(config(STAY_LOW, STAY_LOW | {"name": "lenient", "allow_type_only": True}))
    shop.write({TEXT: f"import typing\nif typing.TYPE_CHECKING:\n    {IMPORTS_DB}"})
    assert [found["rule"] for found in violations(shop)] == ["stay-low"]


def test_what_only_this_machine_knows_does_not_count(shop):
    query = f'ASK {{ ?a wm:name "{TEXT}" ; wm:imports ?b }}'
    shop.write(config(STAY_LOW, {"kind": "sparql", "query": query})).build()
    shop.json("observe", TEXT, "imports", ORDERS)
    propose(shop, "none", {"kind": "forbids", "predicate": "imports", "patterns": ["**"]})
    assert violations(shop) == []


def test_the_baseline_passes_old_violations_wherever_they_move(shop):
    shop.write(config({"kind": "forbids", "predicate": "uses", "patterns": ["hashlib"]}) | {TEXT: HASHING})
    assert shop.json("check", "--write-baseline")["baselined"] == 2
    assert violations(shop.write({TEXT: "\n\n" + HASHING.replace("def f", "def g")})) == []
    report = shop.write({TEXT: HASHING.replace("md5", "sha1")}).json("check", code=1)
    assert [found["chain"][-1] for found in report["violations"]] == ["hashlib.sha1"]
    assert report["obsolete"] == [{"rule": "rule", "file": TEXT, "object": "hashlib.md5"}]


def test_a_new_object_at_the_end_of_an_old_chain_is_new(shop):
    shop.write({TEXT: "import shop.service"}).json("check", "--write-baseline")
    shop.write({"shop/service.py": f"{IMPORTS_DB}import shop.db.users"})
    assert chains(shop) == [[TEXT, "shop/service.py", "shop/db/users.py"]]


def reaching(shop, numbers):
    files = {f"shop/db/m{n}.py": "" for n in numbers} | {TEXT: "import shop.service"}
    return shop.write(files | {"shop/service.py": "".join(f"import shop.db.m{n}\n" for n in numbers)})


def test_one_further_object_is_new_however_many_a_file_reaches(shop):
    reaching(shop, range(40)).json("check", "--write-baseline")
    report = reaching(shop, range(1, 41)).json("check", code=1)
    assert [found["chain"] for found in report["violations"]] == [[TEXT, "shop/service.py", "shop/db/m40.py"]]
    assert [entry["object"] for entry in report["obsolete"]] == ["shop/db/m0.py"]


def test_past_the_most_keys_a_file_has_one_for_all_that_it_reaches(shop, monkeypatch):
    monkeypatch.setattr(baseline, "MOST_KEYS", 3)
    reaching(shop, range(4)).json("check", "--write-baseline")
    assert len(json.loads((shop.root / "kg-baseline.json").read_text())["violations"]) == 1
    report = reaching(shop, range(2)).json("check")
    assert (report["violations"], report["baselined"], report["obsolete"]) == ([], 1, [])


def test_a_new_edge_into_an_old_tangle_is_new(repo):
    repo.write({"a.py": "import b", "b.py": "import a", "c.py": "import a"} | config({"kind": "acyclic"}))
    repo.json("check", "--write-baseline")
    assert chains(repo.write({"b.py": "import a, c"})) == [["b.py", "c.py", "a.py", "b.py"]]


@pytest.mark.parametrize(
    "rule",
    [{"kind": "layers", "layers": ["high", "low"]}, {"kind": "independent", "groups": ["high", "low"]}],
)
def test_a_chain_runs_through_what_from_leaves_out_and_stops_at_its_object(repo, rule):
    files = {
        "low/new.py": "import low.old",
        "low/old.py": "import high.a",
        "high/a.py": "import high.b, between",
    }
    repo.write(
        files | {"high/b.py": "", "between.py": "import high.b"} | config(rule | {"from": ["low/new.py"]})
    )
    (found,) = violations(repo)
    assert found["chain"] == ["low/new.py", "low/old.py", "high/a.py"]
    assert found["summary"] == "low/new.py reaches high/a.py"


def test_a_cycle_counts_if_part_of_it_lies_in_from(repo):
    files = {"a.py": "import ours", "ours.py": "import a", "x.py": "import y", "y.py": "import x"}
    repo.write(files | config({"kind": "acyclic", "from": ["ours.py"]}))
    assert chains(repo) == [["ours.py", "a.py", "ours.py"]]


def test_what_matches_nothing_is_reported(shop):
    typos = {
        "from": ["shop/util"],
        "patterns": ["shop/db", "requests"],
        "ignore": ["shop/plain.py -> shop/db"],
    }
    shop.write(config(STAY_LOW | typos) | {"shop/plain.py": "import requests"})
    unmatched = [item["pattern"] for item in shop.json("check")["unmatched"]]
    assert unmatched == ["shop/util", "requests", "shop/plain.py -> shop/db"]
    assert all(pattern in shop.kg("check").out for pattern in unmatched)


def test_a_rule_that_cannot_be_judged_exits_3_and_writes_no_baseline(shop):
    shop.write(config({"kind": "sparql", "query": "SELECT * { SERVICE <urn:nowhere> { ?a ?b ?c } }"}))
    assert shop.json("check", "--write-baseline", code=3)["failures"][0]["rule"] == "rule"
    assert not (shop.root / "kg-baseline.json").exists()


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (config(STAY_LOW | {"pattern": ["x"]}), "'stay-low'"),
        (config(STAY_LOW | {"predicate": "import"}), "'import'"),
        (config(STAY_LOW | {"transitive": "yes"}), "true or false"),
        (config(STAY_LOW | {"ignore": ["a"]}), "SUBJECT -> OBJECT"),
        (config(STAY_LOW, STAY_LOW), "two rules"),
        (config({"kind": "text", "regex": "(?<!a)b"}), "look-around"),
        (config({"kind": "layers", "layers": ["a"]}), "two or more"),
        (config({"kind": "sparql", "query": "DELETE WHERE { ?a ?b ?c }"}), "SELECT"),
        ({"kg.toml": "[[rule]]\nkind = 'acyclic'\n"}, "number 1"),
        ({"kg.toml": "[[rule]]\nname = \n"}, "line 2"),
        ({"kg-baseline.json": "<<<<<<< ours"}, "line 1"),
    ],
)
def test_a_mistake_is_refused_with_its_place(shop, files, said):
    assert said in shop.write(files).json("check", code=2)["detail"]


def test_a_bom_and_crlf_change_nothing(shop):
    expected = violations(shop.write({TEXT: IMPORTS_DB}))
    saved = b"\xef\xbb\xbf" + (shop.root / "kg.toml").read_bytes().replace(b"\n", b"\r\n")
    assert violations(shop.write({"kg.toml": saved})) == expected != []


def test_sarif_and_github_keep_odd_names_as_text(shop):
    shop.write({"shop/utils/a b,%.py": "import shop.service"})
    (result,) = json.loads(shop.kg("check", "--format", "sarif").out)["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (result["level"], place["artifactLocation"]["uri"]) == ("error", "shop/utils/a%20b%2C%25.py")
    assert len(result["codeFlows"][0]["threadFlows"][0]["locations"]) == 2
    annotation, _ = shop.kg("check", "--format", "github").out.splitlines()
    assert annotation.startswith("::error file=shop/utils/a b%2C%25.py,line=1,title=stay-low::")


UNSAFE = {
    "a.py": "import hashlib, pickle, tests.help\nhashlib.md5()\neval('1')\npickle.loads(b'')\n",
    "a.js": "import md5 from 'md5';\nmd5('');\neval('1');\n",
    "a.go": 'package a\nimport "crypto/sha1"\nfunc f() { sha1.New() }\n',
    "a.php": "<?php md5('');\neval('1;');\nunserialize('');\n",
    "a.rb": "require 'digest'\nDigest::MD5.hexdigest('')\neval('1')\nMarshal.load('')\n",
    "A.java": "import java.io.ObjectInputStream;\nclass A { void f() { new ObjectInputStream(null); } }\n",
    "A.cs": "using System.Security.Cryptography;\nclass A { void F() { MD5.Create(); } }\n",
    "a.ex": 'defmodule A do\n  def f, do: Code.eval_string("1")\nend\n',
    "b.js": "import { createHash } from 'crypto';\ncreateHash('md5');\ncreateHash('sha256');\n",
    "a.rs": 'fn f() { md5::compute(""); }\n',
}
SAFE = {
    "tests/help.py": "",
    "vendor/theirs.py": "eval('1')\n",
    "tests/test_a.py": "import tests.help\n",
    "Cargo.toml": '[package]\nname = "a"\n[lib]\npath = "a.rs"\n[dependencies]\nmd5 = "0.7"\n',
    "safe.py": "import ast, torch, yaml\nast.literal_eval('')\ntorch.eval()\nyaml.safe_load('')\n",
    "safe.js": "import cp from 'child_process';\ncp.exec('ls');\n/a/.exec('');\n",
}


def test_the_starter_pack_is_off_until_asked_for_and_knows_many_languages(repo):
    assert violations(repo.write(UNSAFE | SAFE)) == []
    repo.json("rules", "--starter")
    report = repo.json("check", code=1)
    fired = {}
    for found in report["violations"]:
        fired.setdefault(found["rule"], set()).add(found["location"].partition(":")[0])
    assert fired == {
        "no-weak-hash": {"a.py", "a.js", "a.go", "a.php", "a.rb", "A.cs", "a.rs"},
        "no-weak-hash-by-name": {"b.js"},
        "no-eval": {"a.py", "a.js", "a.php", "a.rb", "a.ex"},
        "no-unsafe-deserialisation": {"a.py", "a.php", "a.rb", "A.java"},
        "production-imports-no-tests": {"a.py"},
    }
    assert report["unmatched"] == []
