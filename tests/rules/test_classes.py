"""A rule that names a class is told and enforced like one that names its patterns."""

from kg.answers.gate import check_edit
from kg.rules.in_force import rules_for_file

CODE = {"api/orders.py": "", "db/rows.py": "", "web/page.py": ""}
CONFIG = """
[[class]]
name = "Handler"
parent = "file"
members = ["api"]

[[rule]]
name = "no-db"
kind = "forbids"
predicate = "imports"
from = ["wm:Handler"]
patterns = ["db"]
"""


def decision(repo, path):
    with repo.workspace("hook") as workspace:
        return check_edit(workspace, {path: b"import db.rows\n"}).decision


def test_the_gate_knows_a_pulled_class_and_loosening_it_takes_a_commit(repo):
    repo.write(CODE).build()
    repo.write({"kg.toml": CONFIG}).commit()
    assert (decision(repo, "api/orders.py"), decision(repo, "web/page.py")) == ("deny", "proceed")
    repo.edit("kg.toml", '["api"]', '["web"]')
    repo.build()
    assert (decision(repo, "api/orders.py"), decision(repo, "web/page.py")) == ("deny", "deny")
    repo.commit()
    assert decision(repo, "api/orders.py") == "proceed"


def test_a_member_is_told_of_the_rule(repo):
    repo.write(CODE | {"kg.toml": CONFIG}).build()
    with repo.workspace() as workspace:
        assert [len(rules_for_file(workspace.store, path)) for path in CODE] == [1, 0, 0]
