"""A team's own shapes as a rule. The repository that holds them is not trusted."""

import socket

import pytest

from kg.graph.terms import WM
from kg.model import limits
from tests.rules.support import IMPORTS_DB, SHOP, TEXT, config, violations

RULE = {"kind": "shacl", "shapes": "shapes/own.ttl"}
PREFIXES = """@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix wm: <urn:world-model:ontology#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
"""
NO_DB = """sh:property [ sh:path wm:imports ; sh:message "Stay off the database." ;
    sh:not [ sh:property [ sh:path wm:name ; sh:pattern "^shop/db/" ] ] ]"""


def with_shape(repo, body, rule=RULE):
    shapes = f"{PREFIXES}<urn:shape> a sh:NodeShape ; sh:targetClass wm:File ; {body} ."
    return repo.write(SHOP | {TEXT: IMPORTS_DB, "shapes/own.ttl": shapes} | config(rule))


def test_each_result_is_a_violation_and_opens_a_contradiction(repo):
    with_shape(repo, NO_DB, RULE | {"from": ["shop/utils"]})
    [found] = violations(repo)
    assert found["location"] == f"{TEXT}:1"
    assert found["summary"] == f"{TEXT}: Stay off the database. (shop/db/orders.py)"
    assert [one["id"] for one in repo.json("contradictions", "--open")["contradictions"]] == [found["id"]]
    shapes = (repo.root / "shapes/own.ttl").read_text()
    assert violations(repo.write({"shapes/own.ttl": shapes.replace("^shop/db/", "^other/")})) == []
    assert repo.json("contradictions", "--open")["contradictions"] == []


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("sh:not", "sh:Not", "sh:Not, which is no term"),
        ("ontology#", "ontology/", "matches nothing"),
        ("sh:targetClass wm:File", f'sh:targetNode "{TEXT}"', "matches nothing"),
    ],
)
def test_a_slip_that_would_let_all_pass_is_an_error(repo, right, wrong, cause):
    done = with_shape(repo, NO_DB).edit("shapes/own.ttl", right, wrong).kg("check")
    assert done.code == 3 and cause in done.out


def test_a_shape_may_hold_a_query(repo):
    select = "SELECT $this ?value { $this <urn:world-model:ontology#imports> ?value }"
    assert len(violations(with_shape(repo, f'sh:sparql [ sh:select "{select}" ]'))) == 2


@pytest.mark.parametrize(
    ("body", "subject"),
    [
        ("sh:property [ sh:path wm:importedBy ; sh:maxCount 0 ]", "shop/db/orders.py"),
        ("sh:property [ sh:path [ sh:inversePath wm:dependency ] ; sh:maxCount 0 ]", "shop/db/orders.py"),
        ("sh:property [ sh:path wm:dependency ; sh:maxCount 0 ]", TEXT),
        (f'sh:sparql [ sh:select "SELECT $this {{ $this <{WM}importedBy> [] }}" ]', "shop/db/orders.py"),
    ],
)
def test_shapes_see_inverses_and_groups(repo, body, subject):
    [found] = violations(with_shape(repo, body, RULE | {"from": [subject]}))
    assert found["location"] == f"{subject}:1"


def test_a_misspelt_term_is_named_at_each_check(repo):
    with_shape(repo, "sh:node wm:Own . wm:Own sh:property [ sh:path wm:improts ; sh:maxCount 0 ]")
    repo.write(config(RULE, {"name": "own", "kind": "sparql", "query": "SELECT * { ?a a wm:Flie }"}))
    for _ in range(2):
        unmatched = [(one["key"], one["pattern"]) for one in repo.json("check")["unmatched"]]
        assert unmatched == [("shapes", "wm:improts"), ("query", "wm:Flie")]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("owl:imports <URL>", "owl:imports"),
        ('sh:js [ sh:jsFunctionName "f" ]', "SHACL-JS"),
        ('sh:sparql [ sh:select "SELECT $this { SERVICE <URL> { ?a ?b ?c } }" ]', "SERVICE"),
        ('sh:sparql [ sh:select "SELECT $this FROM <URL> { ?a ?b ?c }" ]', "FROM"),
        (r'sh:sparql [ sh:select "SELECT $this { SER\\u0056ICE <URL> { ?a ?b ?c } }" ]', "cannot be used"),
        ('sh:property [ sh:path wm:name ; sh:minCount "many" ]', "cannot be used"),
        ("sh:property [", "is not Turtle"),
    ],
)
def test_shapes_that_cannot_be_run_exit_3_and_call_nobody(repo, body, cause):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        result = with_shape(repo, body.replace("URL", url)).kg("check")
        assert (result.code, cause in result.out) == (3, True), result
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_no_path_leads_out_of_the_tree(repo, tmp_path_factory):
    assert with_shape(repo, NO_DB, RULE | {"shapes": "../own.ttl"}).kg("check").code == 2
    outside = tmp_path_factory.mktemp("outside")
    (outside / "own.ttl").write_text((repo.root / "shapes/own.ttl").read_text())
    (repo.root / "linked").symlink_to(outside)
    result = repo.write(config(RULE | {"shapes": "linked/own.ttl"})).kg("check")
    assert (result.code, "leads out of the repository" in result.out) == (3, True)


def test_shapes_have_a_time_limit(repo, monkeypatch):
    monkeypatch.setattr(limits, "QUERY_SECONDS", 0.5)
    select = "SELECT $this { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i FILTER (?a = ?i && ?b = ?f) }"
    result = with_shape(repo, f'sh:sparql [ sh:select "{select}" ]').kg("check")
    assert (result.code, "stopped after 0.5 s" in result.out) == (3, True)
