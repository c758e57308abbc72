import random
import subprocess
import sys

import pyshacl
import pytest
from pyoxigraph import RdfFormat
from rdflib import Graph

from kg.graph import document, export, shape_text, shapes
from kg.model.vocabulary import BUILT_IN
from tests.graph.support import FACT, HEADING, IMPORT


def stock_pyshacl(repo, shapes_file, data_file):
    command = [sys.executable, "-m", "pyshacl", "-s", shapes_file, data_file]
    return subprocess.run(command, cwd=repo.root, capture_output=True).returncode


def test_an_export_conforms_under_the_stock_command_and_an_added_verb_needs_its_shapes(shop):
    shop.json("validate", *IMPORT, "--by", "test:tests/test_auth.py::test_hash")
    shop.json("note", "Slow on purpose.", "--about", "hash_pw")
    shop.edit("shop/signup.py", "send_mail(address)", "pass").build()
    shop.json("export", "-o", "all.ttl")
    assert stock_pyshacl(shop, shape_text.path(), "all.ttl") == 0
    shop.json("ontology", "--add", "sends_to", "--domain", "file", "--range", "referent")
    shop.json("observe", "shop/mail.py", "sends_to", "postmark")
    shop.json("export", "-o", "all.ttl")
    shop.write({"shapes.ttl": shop.kg("ontology", "--format", "shacl").out})
    assert stock_pyshacl(shop, shape_text.path(), "all.ttl") == 1
    assert stock_pyshacl(shop, "shapes.ttl", "all.ttl") == 0
    assert shop.json("validate")["conforms"]


@pytest.mark.parametrize(
    ("turtle", "said"),
    [
        (":a wm:frobs :b .", "does not allow this property"),
        (":a wm:imports :stripe .", "The object of `imports` must be a module or file"),
        (":stripe wm:imports :a .", "The subject of `imports` must be a file or module"),
        (':c a wm:Fiel ; wm:name "c" .', "no such term"),
        (':a wm:name "second" .', "More than 1"),
        (FACT.replace("rdf:object :b", "rdf:object :stripe"), "The object of `imports`"),
        (FACT.replace("wm:imports", "wm:frobs"), "not a verb"),
        (FACT.replace('"doc"', '"static"'), "Normative confidence above 0"),
        (FACT.replace("live true", "live false"), "Normative confidence above 0"),
        (FACT.replace("weight 0.7", "weight 1.5"), "1.5"),
        (FACT.replace("weight 0.7", 'weight "much"^^xsd:decimal'), "much"),
        (FACT.replace('"doc"', '"static"').replace("supports", "refutes"), "can refute"),
        (':n a wm:Note ; wm:id "n" .', "wm:text"),
    ],
)
def test_a_wrong_file_is_explained(repo, turtle, said):
    result = repo.write({"in.ttl": HEADING + turtle}).kg("validate", "--file", "in.ttl")
    assert result.code == 1
    assert said in result.out


def test_what_the_quick_pass_cannot_clear_pyshacl_can(repo):
    unusual = FACT.replace("weight 0.7", 'weight "+.7"^^xsd:decimal').replace("true", '"1"^^xsd:boolean')
    repo.write({"in.ttl": HEADING + unusual})
    assert repo.json("validate", "--file", "in.ttl") == {"conforms": True, "results": [], "unjudged": 0}


def test_the_verdict_is_pyshacls_on_damaged_graphs(repo):
    repo.write({"a.py": "import b\n", "b.py": "", "doc.md": ""}).build()
    repo.json("validate", "a.py", "imports", "b.py", "--by", "doc:doc.md")
    repo.json("note", "Kept small.", "--about", "a.py")
    with repo.workspace() as workspace:
        lines = "".join(list(export.pages(workspace))[1:]).splitlines()
    triples = [line.removesuffix(" .").split(" ", 2) for line in lines]
    stock_shapes, chance, verdicts = Graph().parse(shape_text.path()), random.Random(7), set()
    for _ in range(40):
        damaged = [list(triple) for triple in triples]
        victim, part = chance.choice(damaged), chance.randrange(4)
        if part == 3:
            damaged.remove(victim)
        else:
            victim[part] = chance.choice(triples)[part]
        text = "".join(f"{' '.join(triple)} .\n" for triple in damaged)
        expected = pyshacl.validate(Graph().parse(data=text, format="nt"), shacl_graph=stock_shapes)[0]
        assert shapes.check(document.from_pages([text], RdfFormat.N_TRIPLES), BUILT_IN).conforms == expected
        verdicts.add(expected)
    assert verdicts == {True, False}


def test_adding_a_verb_keeps_the_comments_in_kg_toml_and_reaches_the_team(repo, new_repo):
    repo.write({"kg.toml": '# Ours.\nrepository = "shop"  # the name\n'})
    repo.json(
        "ontology", "--add", "sends_to", "--domain", "file", "--range", "referent", "--definition", "Mails."
    )
    repo.json("ontology", "--add", "sends_to", "--domain", "file,symbol", "--range", "referent")
    config = (repo.root / "kg.toml").read_text()
    assert config.startswith('# Ours.\nrepository = "shop"  # the name\n')
    assert config.count("[[verb]]") == 1
    verbs = {verb["name"]: verb for verb in new_repo().write({"kg.toml": config}).json("ontology")["verbs"]}
    assert (verbs["sends_to"]["domain"], verbs["sends_to"]["definition"]) == (["file", "symbol"], "Mails.")
    assert (verbs["imports"]["inverse"], verbs["imports"]["added"]) == ("importedBy", False)


@pytest.mark.parametrize(
    "arguments",
    [("calls", "file"), ("status", "file"), ("owns", "file"), ("Sends To", "file"), ("sends_to", "thing")],
)
def test_a_bad_verb_changes_nothing(repo, arguments):
    name, domain = arguments
    failure = repo.json("ontology", "--add", name, "--domain", domain, "--range", "file", code=2)
    assert failure["error"] == "ontology_violation"
    assert not (repo.root / "kg.toml").exists()
