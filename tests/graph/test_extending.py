"""Verbs and classes that a team adds take effect everywhere."""

import owlrl
import pyshacl
import pytest
from rdflib import RDF, Graph, Namespace

from kg.model import limits
from kg.web.documents import Documents
from tests.agent.playing import Claude
from tests.graph.support import FACT, HEADING, WM, ask, rows

TERMS = Namespace(WM)
CODE = {
    "api/orders.py": "def place():\n    pass\n",
    "api/admin.py": "def purge():\n    pass\n",
    "jobs/mail.py": "def send():\n    pass\n",
    "jobs/audit.py": "def log():\n    pass\n",
}
CONFIG = """
[[class]]
name = "Entry"
parent = "symbol"

[[class]]
name = "Handler"
parent = "Entry"
members = ["api/*", "!api/admin.py"]

[[verb]]
name = "triggers"
domain = ["symbol"]
range = ["symbol"]
parent = "dependency"
inverse = "triggeredBy"
transitive = true

[[verb]]
name = "enqueues"
domain = ["Handler"]
range = ["symbol"]
parent = "triggers"
"""
OWL = """
@prefix : <https://example.org/team#> .
@prefix wm: <urn:world-model:ontology#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Job a owl:Class ; rdfs:subClassOf wm:Symbol ; wm:memberPattern "jobs" .
:handedTo a owl:ObjectProperty ; owl:inverseOf :handsOff .
:handsOff a owl:TransitiveProperty, owl:FunctionalProperty ; rdfs:subPropertyOf wm:calls ;
    rdfs:domain [ owl:unionOf ( wm:File wm:Symbol ) ] ; rdfs:range :Job ; rdfs:comment "Queues it." .
"""


@pytest.fixture
def team(repo):
    repo.write(CODE | {"kg.toml": CONFIG}).build()
    repo.json("observe", "place", "enqueues", "send")
    repo.json("observe", "log", "triggeredBy", "send")
    return repo


def named(repo, pattern):
    return sorted(
        name.partition("::")[2]
        for (name,) in rows(repo, f"SELECT DISTINCT ?n {{ {pattern} . ?x wm:name ?n }}")
    )


def test_commands_write_what_kg_toml_would_say(team, new_repo):
    other = new_repo().write(CODE)
    for line in (
        "--add-class Entry --parent symbol",
        "--add-class Handler --parent Entry --members api/*,!api/admin.py",
        "--add triggers --domain symbol --range symbol --parent dependency --inverse triggeredBy",
        "--add triggers --transitive",
        "--add enqueues --domain Handler --parent triggers",
    ):
        other.json("ontology", *line.split())
    assert other.json("ontology") == team.json("ontology")
    verbs = {verb["name"]: verb for verb in other.json("ontology")["verbs"]}
    assert verbs["enqueues"]["groups"] == ["dependency", "relation", "triggers"]


def test_queries_know_parents_inverses_chains_and_classes(team):
    place = '?p wm:name "api/orders.py::place"'
    assert named(team, f"{place} . ?p wm:triggers ?x") == ["log", "send"]
    assert named(team, f"{place} . ?x wm:triggeredBy ?p") == ["log", "send"]
    assert named(team, f"{place} . ?p wm:enqueues ?x") == ["send"]
    assert named(team, "?x a wm:Entry") == ["place"]
    team.edit("kg.toml", ', "!api/admin.py"', "")
    assert named(team, "?x a wm:Handler") == ["place", "purge"]


def test_a_member_that_is_a_path_covers_no_namesake(repo):
    namesakes = {"tests/api/check.py": "def probe():\n    pass\n", "main.py": "def api():\n    pass\n"}
    repo.write(CODE | namesakes).build()
    repo.json("ontology", "--add-class", "Handler", "--parent", "symbol", "--members", "api,send")
    assert named(repo, "?x a wm:Handler") == ["place", "purge", "send"]


def test_walks_follow_an_added_dependency(team):
    found = team.json("impact", "log")
    assert [(one["name"], one["distance"]) for one in found["symbols"]] == [
        ("jobs/mail.py::send", 1),
        ("api/orders.py::place", 2),
    ]
    files = ["api/orders.py", "jobs/mail.py", "jobs/audit.py"]
    assert [one["name"] for one in team.json("impact", files[-1])["files"]] == [files[1], files[0]]
    assert team.json("path", files[0], files[-1])["chain"] == files
    assert len(team.json("path", "place", "log")["chain"]) == 3
    assert [site["verb"] for site in team.json("refs", "send")["sites"]] == ["enqueues"]
    assert not team.json("callers", "send")["callers"]
    team.edit("kg.toml", 'parent = "dependency"', "")
    assert not team.json("impact", "log")["symbols"]


def test_the_write_path_and_the_shapes_hold_a_verb_to_its_classes(team):
    assert "must be a Handler" in team.json("observe", "purge", "enqueues", "send", code=2)["detail"]
    shapes = Graph().parse(data=team.kg("ontology", "--format", "shacl").out)
    data = Graph().parse(data=team.kg("export").out)
    assert pyshacl.validate(data, shacl_graph=shapes)[0]
    assert team.json("validate")["conforms"]
    data.remove((None, RDF.type, TERMS.Handler))
    assert not pyshacl.validate(data, shacl_graph=shapes)[0]
    team.edit("kg.toml", '"api/*"', '"jobs/*"')
    assert "must be a Handler" in team.kg("validate").out


def test_exports_come_back_in_with_or_without_the_classes(team, new_repo):
    team.json("export", "-o", "all.ttl")
    team.json("export", "--learned", "-o", "learned.ttl")
    mate = new_repo().write(CODE | {"kg.toml": CONFIG})
    assert mate.json("import", str(team.root / "learned.ttl"))["facts"] == 2
    assert new_repo().json("import", str(team.root / "all.ttl"), "--all")["verbs"] == 2


def test_inferred_edges_are_those_of_owlrl(team):
    team.write({"jobs/run.py": "from jobs.mail import send\nsend()\n"})
    plain, inferred = (Graph().parse(data=team.kg("export", *more).out) for more in ([], ["--inferred"]))
    entities = set(plain.subjects(TERMS.name))

    def edges(graph):
        return {(s, p, o) for s, p, o in graph if s in entities and o in entities and p.startswith(WM)}

    stated = edges(plain)
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(plain)
    assert edges(inferred) == edges(plain) > stated


@pytest.mark.parametrize("engine", ["native", "sparql"])
def test_rules_take_groups_and_classes(team, engine):
    rule = '[[rule]]\nname = "r"\nkind = "forbids"\nfrom = ["wm:Entry"]\npredicate = "dependency"\n'
    calling = "from jobs.mail import send\ndef {}():\n    send()\n"
    team.write({"api/orders.py": calling.format("place"), "api/admin.py": calling.format("purge")})
    team.write({"kg.toml": f'{CONFIG}{rule}patterns = ["jobs"]\n'})
    found = team.json("check", "--engine", engine, code=1)["violations"]
    assert {one["location"] for one in found} == {"api/orders.py:1", "api/orders.py:3"}


def test_a_rule_on_a_transitive_verb_follows_its_chains(team):
    rule = '[[rule]]\nname = "r"\nkind = "forbids"\nfrom = ["api"]\npredicate = "triggers"\n'
    team.write({"kg.toml": f'{CONFIG}{rule}patterns = ["jobs/audit.py"]\n'})
    assert len(team.kg("contradictions", "--json").json["contradictions"]) == 1


def test_a_marker_takes_an_inverse_and_is_held_to_the_classes(team):
    notice = Claude(team).stop("WM-OBSERVE: log triggeredBy purge\nWM-OBSERVE: purge enqueues log").notice
    assert "must be a Handler" in notice
    assert team.json("show", "purge", "triggers", "log")["observed"] > 0


def test_the_explorer_shows_classes_and_inverses(team):
    with team.workspace() as workspace:
        page = Documents().get(workspace, workspace.store, "entity", "api/orders.py::place")
    assert (page["classes"], page["inverses"]) == (["Entry", "Handler"], {"triggers": "triggeredBy"})


def test_owlrl_runs_once_for_each_change_and_never_in_a_hook(repo, monkeypatch):
    repo.write(CODE).build()
    runs = []
    expand = owlrl.DeductiveClosure.expand
    monkeypatch.setattr(owlrl.DeductiveClosure, "expand", lambda *given: runs.append(expand(*given)))
    repo.write({"kg.toml": CONFIG})
    for channel, expected in (("hook", 0), ("cli", 1), ("cli", 1), ("hook", 1)):
        with repo.workspace(channel) as workspace:
            workspace.adopt_config_verbs()
            assert (len(runs), "enqueues" in workspace.store.verbs()) == (expected, True)


def test_an_owl_file_is_loaded_and_kgs_own_comes_back(team, new_repo):
    done = team.write({"team.ttl": OWL}).kg("ontology", "--load", "team.ttl")
    assert "owl:FunctionalProperty" in done.err
    (verb,) = (verb for verb in team.json("ontology")["verbs"] if verb["name"] == "hands_off")
    assert (verb["domain"], verb["range"], verb["inverse"]) == (["file", "symbol"], ["Job"], "handedTo")
    assert (verb["transitive"], verb["definition"]) == (True, "Queues it.")
    team.json("observe", "purge", "hands_off", "log")
    assert "purge" in team.kg("callers", "log").out
    as_xml = Graph().parse(data=team.kg("ontology", "--format", "owl").out).serialize(format="xml")
    other = new_repo().write({"team.owl": as_xml})
    other.json("ontology", "--load", "team.owl")
    for key, field in (("verbs", "groups"), ("verbs", "inverse"), ("classes", "parent")):
        ours, theirs = ([one[field] for one in side.json("ontology")[key]] for side in (team, other))
        assert ours == theirs


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (OWL + "<urn:o> owl:imports <urn:other> .", "owl:imports"),
        ('{"@context": "http://127.0.0.1:9/c.jsonld", "@id": "urn:a"}', "remote JSON-LD context"),
        ('<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><a/>', "DOCTYPE"),
        (OWL.replace("wm:calls", "wm:cals"), "`parent` must be among"),
        (OWL.replace("rdfs:subClassOf wm:Symbol", "rdfs:subClassOf :Job"), "needs one rdfs:subClassOf"),
    ],
    ids=["imports", "context", "entities", "parent", "circle"],
)
def test_a_bad_owl_file_changes_nothing(repo, text, cause):
    assert cause in repo.write({"o.owl": text}).json("ontology", "--load", "o.owl", code=2)["detail"]
    assert not (repo.root / "kg.toml").exists()


def test_an_owl_file_stays_in_the_tree_and_in_time(repo, new_repo, monkeypatch):
    (repo.root / "link.ttl").symlink_to(new_repo().write({"o.ttl": OWL}).root / "o.ttl")
    assert "outside the repository" in repo.json("ontology", "--load", "link.ttl", code=2)["detail"]
    monkeypatch.setattr(limits, "REASONING_SECONDS", -limits.REASONING_SECONDS)
    assert "stopped" in repo.write({"o.ttl": OWL}).json("ontology", "--load", "o.ttl", code=2)["detail"]
    assert not (repo.root / "kg.toml").exists()


@pytest.mark.parametrize(
    "line", ['parnet = "calls"', 'parent = "nothing"', "parent = 3", 'inverse = "name"', 'transitive = "yes"']
)
def test_what_kg_cannot_use_in_kg_toml_gets_one_warning(repo, line):
    verbs = (
        f'[[verb]]\nname = "{name}"\ndomain = ["file"]\nrange = ["file"]\n'
        for name in ("imports_standard", "noticed", "feeds")
    )
    done = repo.write(CODE | {"kg.toml": "".join(verbs) + line}).kg("build")
    assert (done.code, done.err.count(f"`{line.split()[0]}`")) == (0, 1)
    repo.json("observe", "api/orders.py", "feeds", "jobs/mail.py")
    assert repo.json("validate")["conforms"]


def test_an_import_may_carry_labels_and_comments(repo):
    notes = "".join(f':{node} rdfs:label "x"@en ; rdfs:comment "y" .\n' for node in "afe")
    repo.write({"in.ttl": f"@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .{HEADING}{FACT}{notes}"})
    assert repo.json("import", "in.ttl")["facts"] == 1
    assert ask(repo, "?f rdf:predicate wm:imports")


def test_cycles_follow_a_verb_under_imports_as_a_rule_does(repo):
    config = """
        [[verb]]
        name = "loads"
        domain = ["file"]
        range = ["file"]
        parent = "imports"

        [[verb]]
        name = "notifies"
        domain = ["file"]
        range = ["file"]
        parent = "dependency"

        [[rule]]
        name = "no-cycles"
        kind = "acyclic"
        """
    repo.write(
        {"app.py": "", "plugin.py": "import app\n", "log.py": "import app\n", "kg.toml": config}
    ).build()
    repo.json("observe", "app.py", "loads", "plugin.py")
    repo.json("observe", "app.py", "notifies", "log.py")
    [broken] = repo.json("contradictions")["contradictions"]
    [cycle] = repo.json("cycles")["cycles"]
    assert cycle["files"] == sorted(set(broken["chain"])) == ["app.py", "plugin.py"]
    assert [fact["predicate"] for fact in cycle["facts"]] == ["loads", "imports"]
    repo.edit("kg.toml", 'parent = "imports"', 'parent = "dependency"')
    assert repo.json("cycles")["cycles"] == []
