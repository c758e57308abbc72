"""An OWL file means in kg what it means in OWL, or kg says what it left out."""

import pytest

from tests.graph.test_extending import OWL

XML = (
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://www.w3.org/2002/07/owl#">'
    '<ObjectProperty rdf:about="#sends"/></rdf:RDF>'
)


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
def test_rdf_xml_may_declare_its_encoding(repo, encoding):
    repo.write({"o.owl": f'<?xml version="1.0" encoding="{encoding}"?>{XML}'.encode(encoding)})
    repo.json("ontology", "--load", "o.owl")
    assert "sends" in [verb["name"] for verb in repo.json("ontology")["verbs"]]


def test_what_an_editor_of_ontologies_adds_is_read_or_named(repo):
    more = """
        :Job rdfs:subClassOf owl:Thing . :nightly a owl:NamedIndividual, :Job .
        :size a owl:DatatypeProperty . :bytes a owl:DatatypeProperty ; rdfs:subPropertyOf :size .
        :wakes a owl:ObjectProperty ; rdfs:comment "Weckt."@de, "Wakes it."@en-GB ;
            rdfs:subPropertyOf [ owl:inverseOf :handsOff ] ;
            rdfs:domain :Job, wm:Symbol ; rdfs:range [ a owl:Class ; owl:intersectionOf ( :Job wm:Symbol ) ] .
    """
    said = repo.write({"o.ttl": OWL + more}).kg("ontology", "--load", "o.ttl").err
    assert all(name in said.partition("left out")[2] for name in ("nightly", "size", "bytes"))
    assert "wakes: in OWL each rdfs:domain must hold" in said
    assert "wakes: kg cannot use owl:intersectionOf" in said
    written = (repo.root / "kg.toml").read_text()
    assert 'definition = "Wakes it."' in written
    assert written.count("inverse") == 1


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
        (XML.removesuffix("</rdf:RDF>"), "is not RDF/XML"),
        ('<?xml version="1.0"?><Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', "is OWL/XML"),
    ],
    ids=["namesakes", "comment", "cut short", "OWL/XML"],
)
def test_a_refusal_names_its_cause(repo, text, cause):
    assert cause in repo.write({"o.owl": text}).json("ontology", "--load", "o.owl", code=2)["detail"]
