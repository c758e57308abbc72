import json
import socket

import pyoxigraph
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdflib import Dataset, Graph

from kg.graph import export
from kg.model import changes, names
from kg.model.claims import Triple
from kg.model.record_types import RECORD_TYPES
from kg.model.records import Field, RecordType
from kg.rules import book
from tests.graph.support import FACT, HEADING, IMPORT, WM, head, person_validates, submit
from tests.shop import SHOP

TEST = "test:tests/test_auth.py::test_hash"
RDFLIB_NAMES = {"ntriples": "nt", "jsonld": "json-ld"}


def beliefs(repo):
    facts = repo.facts() + repo.facts("--status", "stale")
    return {(f["id"], f["subject"], f["predicate"], f["object"], f["status"], f["observed"]) for f in facts}


def share(source, target, *options, learned=True):
    path = source.root.parent / "shared.ttl"
    source.json("export", "-o", path, *["--learned"] * learned)
    return target.json("import", path, *options)


@pytest.fixture
def teammate(new_repo):
    repo = new_repo().write(SHOP)
    repo.build()
    return repo


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("format_", export.FORMATS)
def test_every_format_parses_in_both_libraries_and_comes_back(shop, new_repo, format_):
    shop.edit("shop/signup.py", "send_mail(address)", "pass").build()
    text = shop.kg("export", "--format", format_).out
    count = shop.json("export", "--format", format_, "-o", "model.txt")["triples"]
    assert len(set(pyoxigraph.parse(text, export.FORMATS[format_]))) == count
    assert (
        len(
            list(
                Dataset()
                .parse(data=text, format=RDFLIB_NAMES.get(format_, format_))
                .store.triples((None,) * 3)
            )
        )
        == count
    )
    other = new_repo()
    other.json("import", shop.root / "model.txt", "--all")
    assert beliefs(other) == beliefs(shop)
    assert other.json("validate")["conforms"]


AWKWARD = [
    "..",
    "./",
    "a/../b",
    "%41",
    "A",
    "pkg:",
    "pkg:npm/%40a/b",
    "pkg:x/..",
    "pkg:a b",
    "\\u0041",
    "x .\n",
]
NAMES = st.one_of(
    st.sampled_from(AWKWARD), st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1)
)


@settings(max_examples=15)
@given(
    found=st.lists(NAMES.filter(str.strip), min_size=3, max_size=12, unique=True),
    format_=st.sampled_from(list(export.FORMATS)),
    weight=st.floats(0, 1),
)
def test_export_and_import_keep_every_fact_whatever_its_names(new_repo, found, format_, weight):
    source, target = new_repo(git=False), new_repo(git=False)
    triples = [Triple(names.file(found[0]), "uses", names.referent(name)) for name in found[1:]]
    submit(
        source,
        "api",
        changes.add_evidence(changes.evidence(t, "runtime", t.object.name, weight=weight) for t in triples),
    )
    source.json("export", "--format", format_, "-o", "out")
    assert target.json("import", source.root / "out", "--all")["facts"] == len(triples)
    assert beliefs(target) == beliefs(source)
    for options in ([], ["--learned"]):
        parsed = Graph().parse(data=source.kg("export", *options).out, format="turtle")
        assert sorted(str(name) for _, term, name in parsed if str(term) == f"{WM}name") == sorted(found)


def test_imported_evidence_has_the_agents_authority(shop, teammate):
    shop.json("validate", *IMPORT, "--by", TEST)
    person_validates(shop, *IMPORT)
    counts = share(shop, teammate, learned=False)
    assert (counts["facts"], counts["evidence"], counts["static_skipped"]) == (0, 2, len(shop.facts()))
    _, test, doc = teammate.json("show", *IMPORT)["evidence"]
    assert (test["kind"], test["live"], test["witnessed"]) == ("test", True, False)
    assert (doc["kind"], doc["weight"], doc["actor"]) == ("doc", 0.7, "import:user")
    assert "shared.ttl" in doc["ref"]
    teammate.edit("auth/hash.py", "bcrypt.hashpw", "str").build()
    assert not teammate.json("show", *IMPORT)["evidence"][1]["live"]


RULE = {"name": "no-auth", "kind": "forbids", "predicate": "imports", "patterns": ["auth"]}


def rule_statuses(repo):
    with repo.workspace() as workspace:
        return {record.data["name"]: record.status for record in workspace.store.records("rule")}


def test_imported_rules_are_unverified_and_a_lifted_one_stays_out_of_force(shop, teammate):
    with shop.workspace("user") as workspace:
        book.add_rule(workspace, RULE)
        book.add_rule(workspace, RULE | {"name": "lifted"})
        book.judge_rule(workspace, "lifted", holds=False)
    share(shop, teammate)
    assert rule_statuses(teammate) == {"no-auth": "unverified", "lifted": "stale"}
    assert len(teammate.json("contradictions")["contradictions"]) == 2
    share(teammate, shop)
    assert rule_statuses(shop) == {"no-auth": "validated", "lifted": "contradicted"}


def test_a_rule_of_kg_toml_and_its_contradictions_travel_only_in_a_whole_model(shop, new_repo):
    config = "[[rule]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in RULE.items())
    shop.write({"kg.toml": config}).json("contradictions")
    assert shop.json("validate")["conforms"]
    other = new_repo()
    assert share(shop, other)["records"] == 0
    assert share(shop, other, "--all", learned=False)["records"] == 3
    assert rule_statuses(other) == {"no-auth": "unverified"}
    assert beliefs(other) == beliefs(shop)


def test_a_file_cannot_claim_a_witness_extra_weight_or_the_future(repo):
    forged = FACT.replace('"doc"', '"ci"').replace("weight 0.7", "weight 1.0")
    extra = ':e wm:witnessed true ; prov:generatedAtTime "2999-01-01T00:00:00Z"^^xsd:dateTime .'
    repo.write({"in.ttl": HEADING + forged + extra}).json("import", "in.ttl")
    [fact] = repo.facts()
    assert (fact["normative"], fact["claimed"]) == (0.8, True)
    assert fact["evidence"][0]["at"] < "2999"


def test_a_refutation_of_a_persons_word_is_left_out(shop, teammate):
    shop.json("refute", *IMPORT, "--by", "doc:README.md")
    shop.json("note", "Kept.")
    person_validates(teammate, *IMPORT)
    counts = share(shop, teammate)
    assert (counts["refused"], counts["records"]) == (1, 1)
    assert teammate.json("show", *IMPORT)["status"] == "validated"


def test_the_learned_file_is_sorted_idempotent_and_the_same_from_a_teammate(shop, teammate):
    shop.json("validate", *IMPORT, "--by", TEST)
    person_validates(shop, *IMPORT)
    shop.json("note", "Slow on purpose.\nTwo lines.", "--about", "hash_pw")
    shop.json("observe", "hash_pw", "reads", "vault", "--evidence", "README.md:1")
    text = shop.kg("export", "--learned").out
    body = text.partition("\n\n")[2].splitlines()
    assert body == sorted(body)
    assert "send_mail" not in text
    share(shop, teammate)
    assert teammate.kg("export", "--learned").out == text
    assert beliefs(teammate) == beliefs(shop)
    heads = head(shop), head(teammate)
    share(shop, teammate), share(teammate, shop), teammate.json("import", shop.root)
    assert (head(shop), head(teammate)) == heads


def test_two_learned_files_merge_by_union(shop, teammate, new_repo):
    shop.json("note", "Ours.", "--about", "hash_pw")
    teammate.json("note", "Theirs.", "--about", "hash_pw")
    merged = new_repo().write({"base": ""})
    merged.write({name: repo.kg("export", "--learned").out for name, repo in (("a", shop), ("b", teammate))})
    merged.git("merge-file", "--union", "a", "base", "b")
    assert merged.json("import", "a")["records"] == 2


@pytest.mark.parametrize("part", [".", ".world-model", ".world-model/journal.db"])
def test_another_store_is_imported(shop, new_repo, part):
    shop.json("ontology", "--add", "sends_to", "--domain", "file", "--range", "referent")
    shop.json("observe", "shop/mail.py", "sends_to", "postmark")
    other = new_repo()
    assert "kg ontology --add sends_to" in other.json("import", shop.root / part, code=2)["detail"]
    whole = other.kg("import", shop.root / part, "--all", "--json")
    assert whole.json["verbs"] == 1 and "Added the verb `sends_to`" in whole.err
    assert beliefs(other) == beliefs(shop)


def test_a_model_imported_whole_can_then_be_built(shop, new_repo):
    other = new_repo().write(SHOP)
    other.json("import", shop.root, "--all")
    other.build()
    assert beliefs(other) == beliefs(shop)
    other.json("doctor")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_bare_triple_is_an_assertion(repo, encoding):
    repo.write({"in.ttl": (HEADING + ":a wm:imports :b .").replace("\n", "\r\n").encode(encoding)})
    assert [repo.json("import", "in.ttl")["facts"] for _ in range(2)] == [1, 0]
    assert [(fact["observed"], fact["normative"]) for fact in repo.facts()] == [(0.5, 0.0)]


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (HEADING + FACT + ":a wm:imports :stripe .", "ontology_violation"),
        (HEADING + FACT + ':s a wm:File ; wm:name "pkg:pypi/bcrypt" ; wm:imports :a .', "ontology_violation"),
        (HEADING + FACT + f':n a wm:Note ; wm:id "n" ; wm:text "{"x" * 30_000}" .', "too_large"),
        (HEADING + FACT + ':e wm:pin "[1" .', "bad_rdf"),
        (HEADING + FACT + ":a wm:imports", "bad_rdf"),
        (HEADING + ":a wm:about <<( :a :b :c )>> .", "bad_rdf"),
        ("[" * 100_000, "bad_rdf"),
        (b"\x00\x01\x02" * 9, "unreadable_file"),
    ],
    ids=range(8),
)
def test_a_bad_file_imports_nothing(shop, content, error):
    before = head(shop)
    assert shop.write({"in.ttl": content}).json("import", "in.ttl", code=2)["error"] == error
    assert head(shop) == before


def test_a_remote_context_is_never_fetched(repo):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        context = f"http://127.0.0.1:{listener.getsockname()[1]}/context"
        repo.write({"in.jsonld": json.dumps({"@context": context, "@id": "urn:a", "name": "a"})})
        assert "never fetches" in repo.json("import", "in.jsonld", code=2)["detail"]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_failed_export_leaves_the_old_file(repo):
    repo.write({"out.ttl": "old"}).json("export", "-o", "out.ttl", code=3)
    assert [path.read_text() for path in repo.root.glob("out*")] == ["old"]


@pytest.fixture
def ticket(monkeypatch):
    """A ledger that the graph has no code for, on terms that the ontology has."""
    fields = (
        Field("title", required=True, term="text"),
        Field("steps", "json", term="detail"),
        Field("size", "number", term="weight"),
        Field("line", "integer"),
        Field("after", "record", many=True, term="about"),
        Field("fact", "claim", term="changedFile"),
    )
    monkeypatch.setitem(RECORD_TYPES, "ticket", RecordType("ticket", "Record", fields))
    return lambda repo, id_, **data: submit(repo, "api", changes.put_record("ticket", "put", id_, data))


def tickets(repo):
    with repo.workspace() as workspace:
        return {record.data["title"]: record for record in workspace.store.records("ticket")}


def test_any_record_type_travels_and_its_newer_version_wins(shop, teammate, ticket):
    ticket(shop, "T-1", title="one", steps=[2, {"a": None}], size=1e-9, line=3, fact=names.fact_id(*IMPORT))
    ticket(shop, "T-2", title="two", after=["T-1"], size=2)
    ticket(shop, "T-1", after=["T-2"])
    share(shop, teammate)
    assert tickets(teammate) == tickets(shop)
    old = shop.kg("export", "--learned").out
    ticket(shop, "T-2", line=9, size=None)
    share(shop, teammate)
    teammate.write({"old.ttl": old}).json("import", "old.ttl")
    assert tickets(teammate) == tickets(shop)


def test_colliding_ids_lose_nothing_in_either_direction(shop, teammate, ticket):
    ticket(teammate, "T-1", title="theirs")
    ticket(shop, "T-1", title="ours")
    ticket(shop, "T-2", title="next", after=["T-1"])
    for _ in range(2):
        share(shop, teammate), share(teammate, shop)
    for repo in (shop, teammate):
        found = tickets(repo)
        assert set(found) == {"ours", "theirs", "next"}
        assert found["next"].data["after"] == [found["ours"].id]
    assert (tickets(shop)["ours"].id, tickets(teammate)["theirs"].id) == ("T-1", "T-1")
    assert shop.json("import", teammate.root)["already_there"] == 3
