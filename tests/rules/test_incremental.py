"""Judging only what changed opens and closes what judging everything would."""

import random
import shutil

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
