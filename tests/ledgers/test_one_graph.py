"""The ledgers are vocabularies in the one graph: joined, exchanged and replayed like all else."""

import json

import pytest

from kg.rules.in_force import live_rules, rules_for_file
from tests.ledgers.examples import capture, finish, set_status
from tests.shop import SHOP

RULE = '[[rule]]\nname = "{}"\nkind = "forbids"\npredicate = "uses"\npatterns = ["md5"]\n{}\n'
TEXT = "Drain the queue before you restart the workers and then watch the error rate.\n"


def rows(repo, name, file):
    found = repo.json("sparql", "--named", name, "--bind", f"name={file}")["results"]["bindings"]
    return [{key: cell["value"] for key, cell in row.items()} for row in found]


@pytest.fixture
def worked(shop):
    shop.write(
        {"kg.toml": RULE.format("no-md5", 'from = ["auth"]'), "ops.md": TEXT, "skill.md": TEXT}
    ).build()
    shop.json("task", "create", "Harden hashing")
    shop.edit("auth/hash.py", "hashpw", "kdf")
    shop.json("validate", "hash_pw", "uses", "bcrypt", "--by", "doc:README.md")
    capture(shop, applicable_paths=["auth/hash.py"])
    for status in ("reopened", "active"):
        set_status(shop, "1", status)
    finish(shop, "T-1")
    shop.json("task", "seal", "1")
    shop.json("lineage", "record", "deploy", "--after", "skill.md", "--source", "ops.md")
    return shop


def test_one_query_joins_a_files_rules_dead_ends_tasks_and_proof(worked):
    assert [(row["what"], row["id"]) for row in rows(worked, "about-file", "hash.py")] == [
        ("dead end", "NEG-000001"),
        ("proof", "doc:README.md"),
        ("rule", "no-md5"),
        ("task", "T-1"),
    ]
    assert rows(worked, "about-file", "mail.py") == []
    assert [row["what"] for row in rows(worked, "why-changed", "hash.py")] == [
        "task",
        "fact",
        "dead end",
        "reflection",
    ]
    assert worked.json("validate")["conforms"] and worked.json("doctor")["ok"]


def test_the_query_finds_the_rules_that_a_brief_finds(shop):
    scopes = ["shop/", "./shop/mail.py", "**/test_*.py", "*.py", "shop/*.py", "!shop", "hash", ".", "sho"]
    scopes += ["shop/mail.py::send", "SHOP", "mail.py", "tests"]
    lists = [*([scope] for scope in scopes), ["auth", "tests"], ["shop", "!shop/mail.py"], []]
    rules = [
        RULE.format(f"r{n}", f"from = {json.dumps(listed)}" * bool(listed)) for n, listed in enumerate(lists)
    ]
    layers = '[[rule]]\nname = "tiers"\nkind = "layers"\nlayers = ["shop", "auth"]\nignore = ["a -> b"]\n'
    shop.write({"kg.toml": "".join(rules) + layers, "lib/shop/tests.py": ""}).build()
    for file in ("auth/hash.py", "shop/mail.py", "lib/shop/tests.py", "tests/test_auth.py"):
        with shop.workspace() as workspace:
            expected = {record.data["name"] for record in rules_for_file(workspace.store, file)}
        assert {row["id"] for row in rows(shop, "about-file", file)} == expected != set()


@pytest.mark.parametrize("command", [["build"], ["export"], ["sparql", "ASK {}"]])
def test_the_graph_follows_the_rules_of_kg_toml(shop, command):
    def stored():
        with shop.workspace() as workspace:
            return [record.data["name"] for record in live_rules(workspace.store)]

    shop.build()
    shop.write({"kg.toml": RULE.format("no-md5", "")}).json(*command)
    assert stored() == ["no-md5"]
    mistaken = shop.write({"kg.toml": RULE.format("no-md5", 'form = ["auth"]')}).kg(*command)
    assert (mistaken.code, "rules were not read" in mistaken.err, stored()) == (0, True, ["no-md5"])
    shop.write({"kg.toml": None}).json(*command)
    assert stored() == []


def test_unbound_the_query_estimates_the_scopes(shop):
    shop.write({"kg.toml": RULE.format("no-md5", 'from = ["shop", "!shop/mail.py"]')}).build()
    found = shop.json("sparql", "--named", "about-file")["results"]["bindings"]
    covered = {row["name"]["value"] for row in found}
    assert covered == {name for name in SHOP if name.startswith("shop/")} - {"shop/mail.py"}


def test_records_come_whole_into_a_store_that_has_taken_their_ids(worked, new_repo):
    other = new_repo().write(SHOP).edit("auth/hash.py", "hashpw", "kdf")
    other.commit()
    other.json("task", "create", "Mine", "--later")
    capture(other, route_id="mine")
    worked.kg("export", "-o", other.root.parent / "model.ttl")
    assert other.json("import", "../model.ttl")["refused"] == 0
    assert other.json("import", "../model.ttl")["records"] == 0
    task = other.json("task", "show", other.json("task", "list", "--state", "DONE")["tasks"][0]["id"])
    assert (task["seal_holds"], task["root"]) == (True, worked.json("task", "show", "1")["root"])
    assert other.kg("dead-end", "map", "--route", "cache-hashes").code == 2
    assert other.json("lineage", "trace", "deploy")["edges"][0]["source"] == "ops.md"
    assert capture(other)["neg_id"] == "NEG-000002"
    assert other.json("doctor")["ok"]


@pytest.mark.parametrize("options", [[], ["--learned"]])
def test_an_import_keeps_what_was_done_under_a_task(worked, new_repo, options):
    other = new_repo().write(SHOP)
    other.commit()
    other.json("task", "create", "Mine")
    worked.kg("export", *options, "-o", other.root.parent / "model.ttl")
    other.json("import", "../model.ttl")
    (task,) = other.json("task", "why", "auth/hash.py")["tasks"]
    theirs, mine = (other.json("task", "show", id_) for id_ in (task["id"], "T-1"))
    assert (theirs["title"], theirs["files"]) == ("Harden hashing", ["auth/hash.py"])
    assert (len(theirs["facts"]), theirs["records"]) == (1, [{"kind": "dead_end", "id": "NEG-000001"}])
    assert mine["files"] == mine["facts"] == mine["records"] == []
    told = [row["what"] for row in rows(other, "why-changed", "hash.py")]
    assert told == ["task", "fact", "dead end", "reflection"]
    assert task["id"] in [row["id"] for row in rows(other, "about-file", "hash.py")]
    assert other.json("validate")["conforms"] and other.json("doctor")["ok"]


def test_a_thought_for_a_task_sealed_here_is_left_out_and_the_rest_comes_in(shop, new_repo):
    other = new_repo()
    shop.json("task", "create", "Shared")
    other.json("import", shop.root)
    for repo, text in ((shop, "Ours"), (other, "Theirs")):
        repo.json("task", "think", "1", "--type", "plan", text)
    shop.json("task", "seal", "1")
    other.json("note", "Worth keeping")
    counts = shop.json("import", other.root)
    assert (counts["refused"], counts["records"]) == (1, 1)
    assert shop.json("task", "show", "1")["seal_holds"]


def test_an_older_version_that_is_imported_does_not_become_the_newest(shop, new_repo):
    other = new_repo()
    for repo, source in ((other, "old.md"), (shop, "new.md")):
        repo.write({source: TEXT}).json("lineage", "record", "deploy", "--after", source, "--source", source)
    shop.json("import", other.root)
    edges = shop.json("lineage", "trace", "deploy")["edges"]
    assert [(edge["source"], edge["into"]["version"]) for edge in edges] == [("new.md", 2), ("old.md", 1)]


def test_a_task_made_before_the_first_build_gets_only_its_own_edits(repo):
    repo.write(SHOP).commit()
    repo.json("task", "create", "Harden hashing")
    repo.edit("auth/hash.py", "hashpw", "kdf").build()
    assert repo.json("task", "show", "1")["files"] == ["auth/hash.py"]


def test_an_import_may_bring_several_moves_but_no_illegal_one(shop, new_repo):
    other = new_repo()
    shop.json("task", "create", "Shared")
    other.json("import", shop.root)
    finish(shop, "T-1")
    shop.json("task", "seal", "1")
    forged = new_repo().write({"model.ttl": shop.kg("export").out.replace("ANALYZE", "VERIFY").encode()})
    assert forged.json("import", "model.ttl", code=2)["error"] == "illegal_transition"
    other.json("import", shop.root)
    shown = other.json("task", "show", "1")
    assert (shown["state"], shown["seal_holds"]) == ("DONE", True)
