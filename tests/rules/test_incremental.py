"""Judging only what changed opens and closes what judging everything would."""

import random
import shutil

import pytest

from tests.rules.support import IMPORTS_DB, ORDERS, SHOP, STAY_LOW, TEXT, config

RULES = """
[[rule]]
name = "no-weak-hash"
kind = "forbids"
predicate = "uses"
patterns = ["md5"]

[[rule]]
name = "few-imports"
kind = "value_set"
predicate = "imports"
patterns = ["base.py"]
"""
LINES = ["", "import base", "import c", "hashlib.md5()", "hashlib.sha256()", "def f(): hashlib.md5()"]


def test_after_each_edit(repo):
    def opened():
        found = repo.json("contradictions", "--open")["contradictions"]
        return sorted((item["id"], item["location"]) for item in found)

    chance, seen = random.Random(4), set()
    repo.write({"kg.toml": RULES, "base.py": "", "a.py": "", "b.py": "", "c.py": ""})
    for _ in range(25):
        text = "\n".join(["import hashlib", *chance.choices(LINES, k=2), ""])
        repo.write({chance.choice(["a.py", "b.py"]): text})
        seen.add(tuple(incremental := opened()))
        shutil.rmtree(repo.root / ".world-model/rules")  # what was judged before is forgotten
        assert opened() == incremental
    assert len(seen) > 8


EVERY_KIND = [
    {"kind": "forbids", "predicate": "imports", "from": ["low"], "patterns": ["top"], "transitive": True},
    {"kind": "forbids", "predicate": "uses", "from": ["low"], "patterns": ["md5"], "transitive": True},
    {"kind": "layers", "layers": ["top", "late", "low"], "allow_type_only": True},
    {"kind": "independent", "groups": ["top", "low"], "ignore": ["mid/a.py -> top"]},
    {"kind": "acyclic"},
    {"kind": "functional", "predicate": "imports"},
    {"kind": "requires", "predicate": "uses", "companion": "calls"},
    {"kind": "text", "regex": "md5"},
]
MODULES = ["top.a", "top.b", "mid.a", "mid.b", "mid.c", "low.a", "low.b", "late.a"]


def _source(chance):
    lines = ["import hashlib", "from typing import TYPE_CHECKING", *[""] * chance.randrange(2)]
    calls = chance.choices(["pass", "hashlib.md5()"])
    for other in chance.sample(MODULES, chance.randrange(3)):
        guard = "if TYPE_CHECKING: " if chance.random() < 0.3 else ""
        lines.append(f"{guard}import {other}")
        calls.append(f"{other}.run()")
    return "\n".join([*lines, f"def run(): {'; '.join(calls)}", ""])


@pytest.mark.parametrize("seed", range(2))
def test_every_kind_as_files_come_change_and_go(repo, seed):
    chance, rules_seen = random.Random(seed), set()
    repo.write(config(*({**rule, "name": f"rule{number}"} for number, rule in enumerate(EVERY_KIND))))
    repo.write({"top/__init__.py": "", "mid/__init__.py": "", "low/__init__.py": ""})
    for _ in range(40):
        path = repo.root / f"{chance.choice(MODULES).replace('.', '/')}.py"
        if not path.exists() or chance.random() < 0.6:
            repo.write({str(path.relative_to(repo.root)): _source(chance)})
        elif chance.random() < 0.7:
            path.write_text(path.read_text().replace("if TYPE_CHECKING: ", ""))
        else:
            path.unlink()
        incremental = repo.json("contradictions", "--open")["contradictions"]
        rules_seen |= {found["rule"] for found in incremental}
        shutil.rmtree(repo.root / ".world-model/rules")
        assert repo.json("contradictions", "--open")["contradictions"] == incremental
    assert len(rules_seen) >= len(EVERY_KIND) - 2


def test_an_import_that_stops_being_for_types_alone_breaks_a_rule_upstream(repo):
    repo.write(SHOP | config(STAY_LOW | {"allow_type_only": True}))
    guarded = f"from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    {IMPORTS_DB}"
    repo.write({TEXT: "import shop.plain\n", "shop/plain.py": guarded})
    assert repo.json("contradictions", "--open")["contradictions"] == []
    repo.write({"shop/plain.py": IMPORTS_DB})
    (found,) = repo.json("contradictions", "--open")["contradictions"]
    assert found["chain"] == [TEXT, "shop/plain.py", ORDERS]
