"""Two branches' `export --learned` files, merged by git."""

import json

from tests.shop import SHOP
from tests.support import Repo

LEARNED = "learned.ttl"
UNDER_TASKS = "SELECT ?title ?outcome { ?end wm:observedOutcome ?outcome ; wm:duringTask/wm:title ?title }"


def test_records_that_two_branches_numbered_alike_both_survive(tmp_path):
    sides = {name: Repo(tmp_path / name / "shop") for name in ("ours", "theirs", "newcomer")}
    ours, theirs, newcomer = sides.values()
    ours.write({**SHOP, ".gitattributes": f"{LEARNED} merge=union\n"}).commit()
    for side in (theirs, newcomer):
        side.git("pull", "-q", str(ours.root), "main")
    for name in ("ours", "theirs"):
        side = sides[name]
        side.build()
        side.json("note", "Both said this", "--about", "hash_pw")
        task = side.json("task", "create", name)
        side.json("task", "think", task["id"], "--type", "plan", f"The plan of {name}")
        side.json("dead-end", "capture", "-", stdin=json.dumps({"observed_outcome": name}))
        side.json("export", "--learned", "-o", side.root / LEARNED)
        side.commit(name)
    ours.git("pull", "-q", "--no-rebase", "--no-edit", str(theirs.root), "main")
    newcomer.build()

    exported = set()
    for side in sides.values():
        assert side.json("import", ours.root / LEARNED)["refused"] == 0
        again = side.json("import", ours.root / LEARNED)
        assert (again["records"], again["evidence"]) == (0, 0)
        found = side.json("sparql", UNDER_TASKS)["results"]["bindings"]
        pairs = sorted((row["title"]["value"], row["outcome"]["value"]) for row in found)
        assert pairs == [("ours", "ours"), ("theirs", "theirs")]
        assert len(side.json("query", "--touching", "hash_pw")["notes"]) == 1
        lines = side.kg("export", "--learned").out.splitlines()
        exported.add(tuple(line for line in lines if line.startswith(("<#record/T-", "<#record/NEG-"))))
    assert len(exported) == 1 and all(exported)
