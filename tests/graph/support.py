from kg.model import changes
from kg.model.actors import Actor
from kg.model.claims import Triple
from kg.model.names import Ref

WM = "urn:world-model:ontology#"
IMPORT = ("shop/signup.py", "imports", "auth/hash.py")
HEADING = f"""
@prefix wm: <{WM}> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix prov: <http://www.w3.org/ns/prov#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix : <urn:example:> .
:a a wm:File ; wm:name "a.py" .
:b a wm:File ; wm:name "b.py" .
:stripe a wm:Referent ; wm:name "stripe" .
"""
FACT = """
:f a wm:Fact ; rdf:subject :a ; rdf:predicate wm:imports ; rdf:object :b ; wm:evidence :e ;
   wm:observedConfidence 0.0 ; wm:normativeConfidence 0.7 ; wm:status wm:validated .
:e wm:evidenceKind "doc" ; wm:polarity "supports" ; wm:weight 0.7 ; wm:live true .
"""


def rows(repo, *arguments):
    answer = repo.json("sparql", *arguments)
    return [
        tuple(row[name]["value"].removeprefix(WM) if name in row else None for name in answer["head"]["vars"])
        for row in answer["results"]["bindings"]
    ]


def ask(repo, pattern):
    return repo.json("sparql", f"ASK {{ {pattern} }}")["boolean"]


def head(repo):
    with repo.workspace() as workspace:
        return workspace.store.value("SELECT max(seq) FROM event")


def submit(repo, channel, *proposed):
    with repo.workspace(channel) as workspace:
        workspace.create_store().submit(Actor(channel), *proposed)


def person_validates(repo, subject, verb, object_):
    triple = Triple(Ref("file", subject), verb, Ref("file", object_))
    submit(repo, "user", changes.add_evidence([changes.evidence(triple, "human", "review")]))
