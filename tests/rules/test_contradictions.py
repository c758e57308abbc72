import pytest

from kg.claims import facts
from kg.code_graph import records
from kg.model.errors import Refused
from kg.rules import book, contradictions, in_force
from kg.scan.build import refresh
from kg.store import journal
from tests.rules.support import IMPORTS_DB, ORDERS, SHOP, STAY_LOW, TEXT, config, propose

IMPORT = ("shop/service.py", "imports", ORDERS)


@pytest.fixture
def shop(repo):
    repo.write(SHOP | config(STAY_LOW)).json("consolidate")
    return repo


def consolidated(workspace):
    refresh(workspace)
    return contradictions.consolidate(workspace)


def opened(repo, *arguments):
    return repo.json("contradictions", "--open", *arguments)["contradictions"]


def statuses(repo):
    return {rule["name"]: rule["status"] for rule in repo.json("rules")["rules"]}


def test_a_contradiction_opens_closes_and_comes_back_under_one_id(shop):
    (first,) = opened(shop.write({TEXT: IMPORTS_DB}))
    assert (first["location"], first["members"][0]["status"]) == (f"{TEXT}:1", "contradicted")
    assert statuses(shop) == {"stay-low": "validated"}
    assert shop.json("resolve", first["id"], "--as", "fixed_code", code=2)["error"] == "still_broken"
    assert shop.json("resolve", first["id"], "--as", "retract", code=2)["error"] == "still_observed"
    assert shop.write({TEXT: ""}).json("resolve", first["id"], "--as", "fixed_code")["open"] is False
    (again,) = opened(shop.write({TEXT: f"x = 1\n{IMPORTS_DB}"}))
    assert (again["id"], again["location"]) == (first["id"], f"{TEXT}:2")
    assert shop.json("validate")["conforms"]


def test_only_an_edit_makes_a_new_violation_and_it_is_told_once(repo):
    repo.write(SHOP | config(STAY_LOW) | {TEXT: IMPORTS_DB})
    with repo.workspace() as workspace:
        book.sync_config_rules(workspace)
        first = consolidated(workspace)
        assert (len(first.opened), first.new_violations) == (1, [])
        repo.write({"shop/utils/new.py": IMPORTS_DB})
        assert [found.location for found in consolidated(workspace).new_violations] == ["shop/utils/new.py:1"]
        head = journal.head(workspace.store)
        assert consolidated(workspace).opened == []
        assert journal.head(workspace.store) == head
    assert not (repo.root / ".world-model/graph").exists()


def test_the_fix_names_the_least_entrenched_link(shop):
    shop.write({TEXT: "import shop.service", "why.md": ""}).build()
    shop.json("validate", TEXT, "imports", "shop/service.py", "--by", "doc:why.md")
    (found,) = opened(shop, "--touching", "shop/db")
    assert found["fix"].startswith(f"Remove `{' '.join(IMPORT)}` at shop/service.py:1")
    assert opened(shop, "--touching", "shop/plain.py") == []


@pytest.mark.parametrize("resolution", ["accept_both", "defer"])
def test_accepting_or_deferring_quiets_the_digest_and_never_check(shop, resolution):
    (found,) = opened(shop.write({TEXT: IMPORTS_DB}))
    assert found["id"] in shop.kg("digest").out
    shop.json("resolve", found["id"], "--as", resolution)
    assert len(opened(shop.write({TEXT: f"x = 1\n{IMPORTS_DB}"}))) == (resolution == "defer")
    assert found["id"] not in shop.kg("digest").out
    assert shop.kg("check").code == 1
    shop.write({TEXT: ""}).json("consolidate")
    assert opened(shop.write({TEXT: IMPORTS_DB}))[0]["resolution"] == ""


@pytest.mark.parametrize(("resolution", "left"), [("retract", "team-a"), ("supersede", "team-b")])
def test_retract_drops_the_weakest_fact_and_supersede_the_older(shop, resolution, left):
    propose(shop, "one-owner", {"kind": "functional", "predicate": "owned_by"})
    shop.json("observe", TEXT, "owned_by", "team-a", "--evidence", f"{TEXT}:1")
    shop.json("observe", TEXT, "owned_by", "team-b")
    (found,) = opened(shop)
    assert shop.json("resolve", found["id"], "--as", resolution)["resolution"] == resolution
    assert (opened(shop), shop.edges("owned_by")) == ([], {(TEXT, left)})


def test_supersede_lifts_an_unverified_rule_and_no_other(shop):
    propose(shop.write({TEXT: IMPORTS_DB}), "mine", STAY_LOW)
    ids = {found["rule"]: found["id"] for found in opened(shop)}
    assert shop.json("resolve", ids["stay-low"], "--as", "supersede", code=2)["error"] == "untrusted_channel"
    assert shop.json("resolve", ids["mine"], "--as", "supersede")["open"] is False
    assert statuses(shop) == {"stay-low": "validated"}


@pytest.mark.parametrize(
    ("holds", "text", "check"), [(True, "", "validated-but-gone"), (False, None, "refuted-but-seen")]
)
def test_the_built_in_checks_warn_and_close_themselves(shop, holds, text, check):
    with shop.workspace("user") as workspace:
        facts.judge(workspace, *IMPORT, "human:review", holds=holds)
    (found,) = opened(shop.write({IMPORT[0]: text} if holds else {}))
    assert (found["rule"], found["severity"]) == (check, "warning")
    assert opened(shop.write({TEXT: "x = 1"})) == [found]
    assert shop.kg("check").code == 0
    assert opened(shop.write({IMPORT[0]: IMPORTS_DB if holds else ""})) == []


def test_a_proposed_rule_is_unverified_replaceable_and_withdrawable(shop):
    rule = shop.json("constraint", "mine", "--kind", "acyclic", "--assert-valid")
    assert (rule["status"], [item["kind"] for item in rule["evidence"]]) == ("unverified", ["agent_assert"])
    propose(shop, "mine", {"kind": "forbids", "predicate": "imports", "patterns": ["shop/db"]})
    assert [found["rule"] for found in opened(shop)] == ["mine"]
    shop.json("rules", "--withdraw", "mine")
    assert (opened(shop), statuses(shop)) == ([], {"stay-low": "validated"})


@pytest.mark.parametrize("name", ["stay-low", "the-users"])
def test_the_command_line_cannot_touch_a_rule_that_is_not_its_own(shop, name):
    with shop.workspace("user") as workspace:
        book.add_rule(workspace, {"name": "the-users", "kind": "acyclic"})
    for arguments in (
        ["constraint", name, "--kind", "acyclic", "--severity", "info"],
        ["rules", "--withdraw", name],
    ):
        assert shop.json(*arguments, code=2)["error"] == "untrusted_channel"
    with shop.workspace("mcp") as workspace, pytest.raises(Refused):
        book.judge_rule(workspace, name, False)
    assert statuses(shop)[name] == "validated"


@pytest.mark.parametrize(
    "arguments",
    [
        ["--kind", "nonsense"],
        ["--kind", "forbids", "--predicate", "uses"],
        ["--kind", "acyclic", "--params", "[]"],
        ["--kind", "acyclic", "--params", "{"],
        ["--kind", "acyclic", "--params", '{"from": ["\\ud800"]}'],
        ["--kind", "cardinality", "--predicate", "uses", "--params", '{"minCount": 2, "maxCount": 1}'],
        ["--kind", "sparql", "--params", '{"query": "SELECT ?a {"}'],
    ],
)
def test_a_malformed_rule_is_refused_when_it_is_entered(shop, arguments):
    assert shop.json("constraint", "bad", *arguments, code=2)["error"] == "bad_rule"
    assert "bad" not in statuses(shop)


@pytest.mark.parametrize(
    ("kind", "predicate", "params"),
    [
        ("disjoint", "reads", '{"predicate_a": "reads", "predicate_b": "writes"}'),
        ("text", "uses", '{"regex": "print"}'),
        ("acyclic", "-", "{}"),
    ],
)
def test_a_predicate_that_a_kind_has_no_use_for_is_left_out(shop, kind, predicate, params):
    entering = ["constraint", "mine", "--kind", kind, "--params", params]
    assert shop.json(*entering, "--predicate", predicate)["id"] == shop.json(*entering)["id"]


def test_the_rules_follow_kg_toml_and_outlast_a_mistake_in_it(shop):
    shop.write({TEXT: IMPORTS_DB} | config(STAY_LOW | {"kind": "nonsense"}))
    done = shop.json("consolidate", code=3)
    assert (len(done["opened"]), len(done["failures"])) == (1, 1)
    shop.write({"kg.toml": None})
    assert shop.json("consolidate")["closed"][0]["resolution"] == "rule_withdrawn"
    assert len(opened(shop.write(config(STAY_LOW)))) == 1


def test_the_rules_for_a_file_are_those_that_it_could_break(shop):
    propose(shop, "apart", {"kind": "independent", "groups": ["shop/db", "shop/plain.py"]})
    with shop.workspace() as workspace:
        lines = {
            path: list(map(book.describe_rule, in_force.rules_for_file(workspace.store, path)))
            for path in (ORDERS, "shop/service.py")
        }
    assert lines == {
        ORDERS: ["? apart: none of these imports another: shop/db, shop/plain.py."],
        "shop/service.py": [],
    }


def test_a_build_opens_and_closes_contradictions(shop):
    """The explorer and the exports show what the store holds, and judge nothing themselves."""

    def open_after_a_build():
        shop.build()
        with shop.workspace() as workspace:
            return records.count_open(workspace.store)

    shop.write({TEXT: IMPORTS_DB})
    assert open_after_a_build() == 1
    shop.write({TEXT: ""})
    assert open_after_a_build() == 0
