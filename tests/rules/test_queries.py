"""A rule's query, on any engine, finds what the kind's own walk does."""

import random

import pytest
from pyoxigraph import Store
from rdflib import Graph

from kg.answers.gate import check_edit
from kg.graph.terms import text as literal
from kg.model import limits
from kg.model.patterns import Pattern
from kg.rules.conditions import Conditions
from kg.rules.inputs import Model
from kg.rules.kinds import KINDS
from kg.rules.patterns import path_test
from kg.rules.rule import Rule
from kg.rules.tables import checked_table
from tests.rules import random_rules
from tests.rules.support import IMPORTS_DB, SHOP, STAY_LOW, TEXT, config


def assert_rows_agree(repo, table, rows):
    """Exactly, but for chains and cycles, where a query may give more."""
    with repo.workspace() as workspace:
        rule, kind = Rule(checked_table(table), path_test(workspace.store)), KINDS[table["kind"]]
        found = kind.judge(rule, Model(workspace, scanned_only=True))
        pairs = {(violation.subject, object_) for violation in found for object_ in violation.objects}
        if kind.has_chains(rule):
            assert rows >= pairs, table
        elif "companion" in table or "minCount" in table:
            assert {subject for subject, _ in rows} == {subject for subject, _ in pairs}, table
        else:
            assert rows == pairs, table


def checked(repo, *flags):
    result = repo.kg("check", "--json", *flags)
    assert result.code in (0, 1), result
    return result.json["violations"]


@pytest.mark.parametrize("seed", range(2))
def test_check_its_queries_rdflib_and_the_gate_agree(repo, seed):
    chance = random.Random(seed)
    files, rules = random_rules.code(chance), random_rules.rules(chance, 2)
    edited = chance.choice(random_rules.PATHS)
    repo.write(files | {edited: ""} | config(*rules)).json("check", "--write-baseline")
    with repo.workspace() as workspace:
        denied = check_edit(workspace, {edited: files[edited].encode()}).violations
    gated = {rule["name"] for rule in rules if rule["kind"] != "requires" and "minCount" not in rule}
    new = checked(repo.write(files))
    assert {found.id for found in denied} == {found["id"] for found in new if found["rule"] in gated}

    repo.write({"kg-baseline.json": None})
    repo.json("observe", "a/m0.py::run", "uses", "hashlib.md5", "--evidence", "a/m0.py:1")
    repo.json("observe", "c/m0.py", "imports", "a/m1.py")
    assert checked(repo, "--engine", "native") == checked(repo) == checked(repo, "--engine", "sparql") != []
    export = Graph(bind_namespaces="none").parse(data=repo.kg("export").out, format="turtle")
    for table in rules:
        rows = export.query(repo.kg("rules", "--sparql", table["name"]).out)
        assert_rows_agree(repo, table, {(str(subject), str(object_)) for subject, object_ in rows})


NAMES = """
    shop/db shop/db/a.py shop/db.py shop/dbx/a.py shop/db/ ./ db.py db.py::f main.py::db db.conf db.x
    shop/db/a.py::C.m pages/[id]/a+b.ts pkg:pypi/my-db pkg:npm/%40scope/db pkg:maven/org.x/art hashlib.MD5
    md5sum std.fs.read std:os/exec É/ä.py a"b\\c.py tests/test_a.py x/tests/y/z.py a-b/c
"""
TEXTS = """
    db shop/db ./shop shop/db/ shop/db/a.py::C . * ** *.py shop/*/a.py shop/**.py **/tests/** s**b s** md5
    hashlib.* pages/[id]/* a+b.ts my_db @scope/db @scope/* org.x:art std::fs node:os É/Ä.py a"b\\c.py .py a-b
    shop/db/a.py::* shop/db/* pkg:npm/@scope/db
"""


def test_a_pattern_covers_the_same_names_in_a_query():
    def is_path(text):
        return text in ("db", "shop", "shop/db", "shop/db/a.py::C", "db.py", "main.py")

    names = NAMES.split()
    for text in TEXTS.split():
        pattern = Pattern(text, is_path)
        condition = Conditions(lambda: ["db.py", "main.py"]).pattern("?name", pattern)
        query = f"SELECT ?name {{ VALUES ?name {{ {' '.join(map(literal, names))} }} FILTER ({condition}) }}"
        assert {row[0].value for row in Store().query(query)} == set(filter(pattern.covers, names)), text


def test_a_query_that_cannot_finish_exits_3(repo, monkeypatch):
    monkeypatch.setattr(limits, "QUERY_SECONDS", 0.05)
    files = {f"m{number}.py": f"import m{(number + 1) % 600}\n" for number in range(600)}
    result = repo.write(files | config({"kind": "acyclic"})).kg("check", "--engine", "sparql")
    assert result.code == 3
    assert "leave out --engine sparql" in result.out


def test_a_printed_query_needs_no_prefix_and_a_text_rule_has_none(repo):
    own = {"name": "own", "kind": "sparql", "query": "SELECT ?a ?b { ?a wm:importedBy ?b }"}
    repo.write(SHOP | {TEXT: IMPORTS_DB} | config(STAY_LOW, own, {"kind": "text", "regex": "x"})).build()
    export = Graph(bind_namespaces="none").parse(data=repo.kg("export").out, format="turtle")
    assert len(export.query(repo.kg("rules", "--sparql", "own").out)) == 2
    assert repo.json("rules", "--sparql", "rule", code=2)["error"] == "no_query"
    assert repo.json("rules", "--sparql", "stay-lo", code=2)["error"] == "unknown_rule"
