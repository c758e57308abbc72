import pytest

from kg.claims import facts
from tests.shop import SHOP

USES = ("hash_pw", "uses", "bcrypt")
BY_TEST = ("--by", "test:tests/test_auth.py::test_hash")


def belief(fact):
    return fact["status"], fact["observed"], fact["normative"]


def events(repo):
    return repo.json("stats")["events"]


def test_a_scanned_fact_is_seen_and_unverified(shop):
    fact = shop.json("show", *USES)
    assert (fact["subject"], fact["object"]) == ("auth/hash.py::hash_pw", "pkg:pypi/bcrypt")
    assert belief(fact) == ("unverified", 0.9, 0.0)
    assert [(item["kind"], item["ref"]) for item in fact["evidence"]] == [("static", "auth/hash.py:5")]


def test_sources_combine_and_repeats_change_nothing(shop):
    assert belief(shop.json("observe", *USES)) == ("unverified", 0.95, 0.0)
    assert shop.json("observe", *USES, "--evidence", "auth/hash.py:5")["observed"] == 0.985
    assert shop.json("observe", *USES, "--evidence", "./auth/hash.py:4", "--conf", "0.6")["observed"] == 0.985
    before = events(shop)
    shop.json("observe", "hash_pw,uses,bcrypt")
    assert events(shop) == before


def test_oracles_raise_normative_confidence_by_source(shop):
    fact = shop.json("validate", *USES, *BY_TEST)
    assert belief(fact) == ("validated", 0.9, 0.8)
    assert fact["claimed"]
    assert shop.json("validate", *USES, "--by", "test:tests/test_auth.py::test_other")["normative"] == 0.8
    assert shop.json("validate", *USES, "--by", "doc:README.md")["normative"] == 0.94
    assert "normative 0.94 = [1 − (1 − 0.80) × (1 − 0.70)]" in shop.kg("show", *USES).out


def test_the_latest_verdict_counts(shop):
    shop.json("validate", *USES, "--by", "doc:README.md")
    assert belief(shop.json("refute", *USES, *BY_TEST)) == ("contradicted", 0.9, 0.14)
    fact = shop.json("validate", *USES, *BY_TEST)
    assert belief(fact) == ("validated", 0.9, 0.94)
    assert [item["live"] for item in fact["evidence"] if item["polarity"] == "refutes"] == [False]


@pytest.mark.parametrize(
    ("path", "old", "new", "status"),
    [
        ("auth/hash.py", "hashpw(password)", "hashpw(password * 2)", "unverified"),
        ("tests/test_auth.py", '"x"', '"z"', "unverified"),
        ("auth/hash.py", "self.stored", "self.kept", "validated"),
        ("auth/hash.py", "import bcrypt", "import os\nimport bcrypt", "validated"),
        ("tests/test_auth.py", '"y"', '"z"', "validated"),
    ],
)
def test_proof_lapses_with_the_text_it_proved_and_returns_with_it(shop, path, old, new, status):
    shop.json("validate", *USES, *BY_TEST)
    shop.edit(path, old, new).build()
    assert shop.json("show", *USES)["status"] == status
    assert ("changed since" in shop.kg("show", *USES).out) == (status == "unverified")
    shop.git("checkout", path)
    shop.build()
    assert shop.json("show", *USES)["status"] == "validated"


def test_proof_is_pinned_to_text_that_no_build_has_read_yet(shop):
    shop.edit("auth/hash.py", "hashpw(password)", "hashpw(password * 2)")
    shop.json("validate", *USES, *BY_TEST)
    shop.build()
    assert shop.json("show", *USES)["status"] == "validated"


def test_proof_pinned_to_a_file_with_no_reader_lapses_too(shop):
    shop.write({"checks.txt": "one"})
    shop.json("validate", *USES, "--by", "test:checks.txt")
    shop.write({"checks.txt": "two"}).build()
    assert shop.json("show", *USES)["status"] == "unverified"


def test_retract_withdraws_assertions_and_new_evidence_revives(shop):
    triple = ("sign_up", "realizes", "stripe/customers-api")
    assert shop.json("map", "sign_up", "--to", "stripe/customers-api")["predicate"] == "realizes"
    assert shop.json("retract", *triple)["status"] == "stale"
    assert shop.facts("stripe") == []
    assert len(shop.facts("stripe", "--status", "stale")) == 1
    assert shop.json("show", *triple)["evidence"][0]["live"] is False
    assert shop.json("observe", *triple)["status"] == "unverified"


@pytest.mark.parametrize(
    ("arguments", "error", "hint"),
    [
        (("observe", "hash_pw", "frobs", "bcrypt"), "ontology_violation", "depends_on"),
        (("observe", "bcrypt", "imports", "auth/hash.py"), "ontology_violation", "file | module"),
        (("observe", *USES, "--conf", "1.5"), "bad_confidence", "between 0 and 1"),
        (("observe", *USES, "--conf", "nan"), "bad_confidence", "between 0 and 1"),
        (("observe", *USES, "--conf", "much"), "bad_usage", "--conf"),
        (("observe", "a,b"), "bad_triple", "three"),
        (("observe", "", "uses", "x"), "bad_name", "empty"),
        (("observe", "x" * 5000, "uses", "x"), "too_large", "4,096"),
        (("observe", "caf\udce9", "uses", "x"), "bad_name", "UTF-8"),
        (("observe", "__init__.py", "imports", "auth/hash.py"), "ambiguous_name", "shop/__init__.py"),
        (("validate", *USES, "--by", "human:owner"), "untrusted_channel", "own message"),
        (("refute", *USES, "--by", "Human"), "untrusted_channel", "own message"),
        (("validate", *USES, "--by", "static:auth/hash.py"), "bad_evidence", "never makes it correct"),
        (("validate", *USES, "--by", "test:tests/test_gone.py"), "bad_evidence", "must name a file"),
        (("validate", "sign_up", "uses", "bcrypt", *BY_TEST), "unknown_fact", "hash_pw uses"),
        (("retract", *USES), "still_observed", "kg refute"),
        (("callers", "send_mall"), "unknown_name", "shop/mail.py::send_mail"),
        (("note", "x" * 30_000), "too_large", "20,000"),
        (("note", "why", "--about", "nothing_at_all"), "unknown_name", "nothing_at_all"),
        (("query", "--as-of", "lately"), "bad_time", "ISO"),
        (("biuld",), "bad_usage", "kg build"),
    ],
)
def test_a_refusal_names_the_way_out_and_writes_nothing(shop, arguments, error, hint):
    before = events(shop)
    refusal = shop.json(*arguments, code=2)
    assert refusal["error"] == error
    assert hint in refusal["detail"]
    assert events(shop) == before


def test_the_command_line_cannot_undo_what_a_person_said(shop):
    shop.json("map", "sign_up", "--to", "crm")
    with shop.workspace("user") as workspace:
        facts.judge(workspace, "sign_up", "realizes", "crm", "human:owner", holds=True)
    for command in (("retract",), ("refute", *BY_TEST)):
        assert shop.json(*command, "sign_up,realizes,crm", code=2)["error"] == "untrusted_channel"
    fact = shop.json("show", "sign_up,realizes,crm")
    assert (fact["normative"], fact["claimed"]) == (0.95, False)


def test_a_stub_joins_the_real_entity_with_its_evidence_and_old_id(repo):
    repo.write({"README.md": "bcrypt"})
    made = repo.kg("observe", *USES, "--json")
    assert "stub symbol" in made.err
    assert "stub referent" in made.err
    repo.json("validate", *USES, "--by", "doc:README.md")
    repo.json("note", "salted", "--about", "hash_pw")
    repo.write(SHOP).build()
    fact = repo.json("show", *USES)
    assert (fact["subject"], *belief(fact)) == ("auth/hash.py::hash_pw", "validated", 0.95, 0.7)
    assert repo.json("query", "salted")["notes"][0]["about"] == ["auth/hash.py::hash_pw"]
    assert repo.facts("--status", "stale") == []
    with repo.workspace() as workspace:
        assert workspace.store.fact(made.json["id"]).id == fact["id"]
    assert repo.json("doctor")["ok"]


@pytest.mark.parametrize(
    "typed",
    ["Hasher.check", "check", "hash.py::check", "./auth/hash.py::Hasher.check", "{root}/auth/hash.py::check"],
)
def test_short_names(shop, typed):
    fact = shop.json("show", typed.format(root=shop.root), "calls", "hash_pw")
    assert fact["subject"] == "auth/hash.py::Hasher.check"


def test_urls_lose_their_credentials_and_query(shop):
    url = "https://me:fake-0000@example.org/spec?token=fake-0000#hashing"
    fact = shop.json("validate", *USES, "--by", f"doc:{url}")
    assert fact["evidence"][-1]["ref"] == "https://example.org/spec#hashing"
    shop.json("map", "sign_up", "--to", url)
    assert b"fake-0000" not in (shop.root / ".world-model/journal.db").read_bytes()


def test_an_outside_thing_may_share_its_name_with_a_symbol(shop):
    for _ in ("makes the stub", "finds it"):
        fact = shop.json("map", "send_mail", "--to", "send_mail")
        assert (fact["subject"], fact["object"]) == ("shop/mail.py::send_mail", "send_mail")
    assert shop.json("show", "send_mail", "realizes", "send_mail")["id"] == fact["id"]
    assert shop.json("callers", "send_mail")["callers"][0]["name"] == "shop/signup.py::sign_up"
    for code in ("auth/hash.py::hash_pw", "auth/hash.py"):
        assert shop.json("map", "sign_up", "--to", code, code=2)["error"] == "ontology_violation"


def test_stats_gives_no_place_to_a_stub(shop):
    shop.write({"till.go": "package till\nfunc (t Till) Open() {}\n"}).build()
    for stub in ("bar", "till.go::Till"):
        shop.json("observe", "sign_up", "calls", stub)
    assert {spot["location"] for spot in shop.json("stats")["unproved"]} == {
        "auth/hash.py:4",
        "shop/mail.py:1",
    }
