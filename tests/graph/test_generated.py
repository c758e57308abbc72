"""The ontology, the shapes and the files made from them agree."""

import itertools
import runpy
from pathlib import Path

import pyshacl
import pytest
from rdflib import OWL, RDF, RDFS, SH, SKOS, BNode, Graph, Literal, Namespace, URIRef

from kg.graph import ontology, shape_text
from kg.graph.terms import property_of
from kg.model.confidence import STATUSES
from kg.model.errors import Refused
from kg.model.evidence import EVIDENCE_KINDS, ORACLE_KINDS
from kg.model.names import KINDS, Ref
from kg.model.record_types import RECORD_TYPES
from kg.model.vocabulary import BUILT_IN, check_triple

WM = Namespace("urn:world-model:ontology#")


@pytest.fixture(scope="module")
def stated():
    return Graph().parse(data=ontology.turtle(), format="turtle")


@pytest.fixture(scope="module")
def shapes():
    return Graph().parse(shape_text.path())


def test_generated_files_are_current(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts/generate.py"))
    for path, text in script["generated"]().items():
        assert path.read_text(encoding="utf-8") == text, f"run scripts/generate.py: {path.name} is stale"


def test_every_term_has_one_label_and_one_definition(stated, shapes):
    used = {term for triple in (*stated, *shapes) for term in triple if str(term).startswith(WM)}
    unclear = {
        term for term in used for about in (RDFS.label, SKOS.definition) if len(set(stated[term:about])) != 1
    }
    assert not unclear
    assert not [term for triple in stated for term in triple if isinstance(term, BNode)]


def test_the_ontology_names_the_verbs_and_statuses_of_the_code(stated):
    assert set(stated.subjects(RDF.type, WM.Verb)) == {WM[name] for name in BUILT_IN}
    assert set(stated.subjects(RDF.type, WM.Status)) == {WM[name] for name in STATUSES}
    assert all(stated.value(WM[name], OWL.inverseOf) for name in BUILT_IN)


def test_the_shapes_name_the_evidence_kinds_of_the_code(shapes):
    lists = [shapes.value(shape, SH["in"]) for shape in shapes.subjects(SH.path, WM.evidenceKind)]
    assert {frozenset(map(str, shapes.items(head))) for head in lists} == {
        frozenset(EVIDENCE_KINDS),
        frozenset(ORACLE_KINDS),
    }


@pytest.mark.parametrize("kind", [kind for kind, type_ in RECORD_TYPES.items() if type_.rdf_class])
def test_no_field_takes_a_property_that_means_something_else(kind):
    """Give such a field a `term` of its own."""
    taken = {"id", "changedAt", "duringTask", "status", "evidence", "polarity", "mergedInto", *BUILT_IN}
    properties = [property_of(field) for field in RECORD_TYPES[kind].fields]
    assert not taken & set(properties)
    assert len(set(properties)) == len(properties)


def allowed(subject, verb, object_):
    try:
        check_triple(BUILT_IN, Ref(subject, "s"), verb, Ref(object_, "o"))
    except Refused:
        return False
    return True


@pytest.mark.parametrize("reified", [False, True])
def test_the_table_and_pyshacl_agree_on_every_verb_and_pair_of_kinds(shapes, reified):
    data, cases = Graph(), {}
    for case in itertools.product(KINDS, [*BUILT_IN, "frobs"], KINDS):
        subject, object_, fact = (URIRef(f"urn:case:{'-'.join(case)}:{part}") for part in "sof")
        cases |= dict.fromkeys((subject, object_, fact), case)
        for node, kind in ((subject, case[0]), (object_, case[2])):
            data += [(node, RDF.type, WM[kind.capitalize()]), (node, WM.name, Literal(node.strip()))]
        if reified:
            data += [
                (fact, RDF.subject, subject),
                (fact, RDF.predicate, WM[case[1]]),
                (fact, RDF.object, object_),
            ]
            data.add((fact, WM.evidence, URIRef("urn:e")))
        else:
            data.add((subject, WM[case[1]], object_))
    data.parse(data=f'<urn:e> <{WM}evidenceKind> "static" ; <{WM}polarity> "supports" ; <{WM}weight> 0.9 .')
    report = pyshacl.validate(data, shacl_graph=shapes)[1]
    blamed = {*report.objects(None, SH.focusNode), *report.objects(None, SH.value)}
    rejected = {
        case
        for node, case in cases.items()
        if node in blamed or WM[case[1]] in blamed - set(map(WM.term, BUILT_IN))
    }
    assert rejected == {case for case in cases.values() if not allowed(*case)}
