"""An OWL file means in kg what it means in OWL, or kg says what it left out."""

import pytest

from tests.graph.test_extending import OWL


def test_a_verb_inherits_its_sides_and_what_is_left_out_is_named(repo):
    more = """
        :retries rdfs:subPropertyOf :handsOff . :awaits rdfs:subPropertyOf wm:calls .
        wm:calls a owl:TransitiveProperty . :Job rdfs:subClassOf [ a owl:Restriction ] .
    """
    said = repo.write({"o.ttl": OWL + more}).kg("ontology", "--load", "o.ttl").err
    assert "Job: kg cannot use owl:Restriction" in said
    assert "wm:calls is built in, so kg cannot use rdf:type owl:TransitiveProperty" in said
    sides = {verb["name"]: (verb["domain"], verb["range"]) for verb in repo.json("ontology")["verbs"]}
    assert (sides["retries"], sides["awaits"]) == (sides["hands_off"], sides["calls"])
    own = repo.kg("ontology", "--format", "owl").out
    assert not repo.write({"own.ttl": own}).kg("ontology", "--load", "own.ttl").err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (OWL + "<urn:other#handsOff> a owl:ObjectProperty .", "would both be wm:hands_off"),
        ("<!-- A note. --><a>", "is not RDF/XML"),
    ],
    ids=["namesakes", "comment"],
)
def test_a_refusal_names_its_cause(repo, text, cause):
    assert cause in repo.write({"o.owl": text}).json("ontology", "--load", "o.owl", code=2)["detail"]
