import json
import os
import sys

import pytest

from kg.rules.book import judge_rule
from tests.agent.playing import Claude
from tests.support import need_program

MD5 = "import hashlib\n\n\ndef sign(text):\n    return hashlib.md5(text)\n"


def correct(client, path, before, after, **more):
    action = {"file_path": path, "content": before}
    return client(
        "record_correction", session_id="s", claude_action=action, user_correction={"content": after}, **more
    )


def decision(client, path, content):
    return client("validate_change", change_type="edit", file_path=path, proposed_content=content)[
        "enforcement_decision"
    ]


@pytest.mark.parametrize(
    ("path", "before", "after", "name", "also_broken_in", "innocent"),
    [
        (
            "shop/net.py",
            "import requests\n",
            "import httpx\n",
            "no-requests",
            "auth/new.py",
            "# import requests\n",
        ),
        ("auth/sign.py", MD5, MD5.replace("md5", "sha256"), "no-md5", "shop/new.py", "md5 = 1\n"),
        ("shop/a.py", "import auth.hash\n", "import shop.mail\n", "no-hash", "shop/b.py", "import auth\n"),
        ("web/a.ts", "var x = 1;\n", "const x = 1;\n", "no-var", "lib/b.ts", "let variable; // var\n"),
        ("web/a.js", "console.log(x);\ngo();\n", "go();\n", "no-console-log", "b.js", "console.error(x);\n"),
        (
            "web/a.js",
            "if (a == b) go();\n",
            "if (a === b) go();\n",
            "no-loose-equality",
            "b.js",
            "a !== b;\n",
        ),
        ("shop/t.py", "timeout = 5\n", "timeout = 30\n", "no-5", None, "retries = 5\n"),
    ],
)
def test_a_correction_guards_its_kind(client, path, before, after, name, also_broken_in, innocent):
    assert correct(client, path, before, after)["learned_pattern"]["rule"].startswith(name[:3])
    assert [decision(client, path, text) for text in (before, after, innocent)] == [
        "warn",
        "proceed",
        "proceed",
    ]
    assert decision(client, also_broken_in or "shop/other.py", before) == (
        "warn" if also_broken_in else "proceed"
    )


def test_only_the_user_turns_a_warning_into_a_denial(client, shop):
    correct(client, "a.js", "var x;\n", "let x;\n")
    assert {decision(client, "a.js", "var y;\n") for _ in range(4)} == {"warn"}
    with shop.workspace("user") as workspace:
        judge_rule(workspace, "no-var", True)
    assert decision(client, "a.js", "var y;\n") == "deny"
    (rule,) = client("get_constraints", file_path="a.js")["constraints"]
    assert rule["examples"] == [{"incorrect": "var x;", "correct": "let x;"}]
    assert "✓ no-var" in client.text("export_claude_md")


def test_unrelated_corrections_stay_apart_and_a_repeat_is_one_rule(client):
    pairs = [("shop/a.py", "x = 1\n", "x = 2\n"), ("auth/b.py", "x = 1\n", "x = 3\n")]
    ids = [correct(client, *pair)["constraint_id"] for pair in (*pairs, pairs[0])]
    assert ids[0] == ids[2] != ids[1]
    assert [decision(client, path, before) for path, before, _ in pairs] == ["warn", "warn"]


def test_what_no_rule_can_hold_becomes_a_note(client, shop):
    assert correct(client, "README.md", "colour", "color")["constraint_id"].startswith("note-")
    assert shop.json("correction", "list")["corrections"][0]["correct"] == "color"


def test_decisions_are_in_the_graph_without_secrets(client, shop):
    proposal = {"command": "API_TOKEN=fake-0000 ./ship.sh", "password": "fake-0001"}
    client(
        "record_decision",
        session_id="s",
        decision_type="rejection",
        file_path="auth/hash.py",
        agent_proposal=proposal,
    )
    shop.json("decision", "record", "approval", "--why", "fine")
    assert [d["decision_type"] for d in client("get_decision_log")["decisions"]] == ["approval", "rejection"]
    assert client("get_decision_log", session_id="s")["count"] == 1
    assert b"fake-000" not in (shop.root / ".world-model/journal.db").read_bytes()
    query = "SELECT ?file { ?d a wm:Decision ; wm:about ?file }"
    assert client("sparql", query=query)["rows"] == [{"file": "auth/hash.py"}]
    assert shop.json("validate")["conforms"]


def test_reported_failures_predict_and_never_judge(client, shop):
    client("record_event", event_type="file_edit", session_id="s", description="x", entities=["shop/mail.py"])
    results = [{"name": "test_a", "file": "tests/t.py", "passed": False}, {"name": "test_b", "passed": True}]
    assert client("record_test_outcome", session_id="s", test_results=results)["failures_linked"] == 1
    (test,) = client("predict_test_failures", file_paths=["shop/mail.py"])["likely_failing_tests"]
    assert (test["test_name"], test["failure_rate"], test["witnessed"]) == ("test_a", 1, False)
    assert client("predict_regression", file_path="shop/mail.py")["factors"]["recent_test_failures"] == 1
    assert {fact["status"] for fact in shop.facts()} == {"unverified"}


def test_linters_run_only_when_the_environment_says(client, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    need_program("ruff")
    change = {"change_type": "create", "file_path": "new.py", "proposed_content": "import os\n"}
    assert client("validate_change", **change)["safe"]
    monkeypatch.setenv("KG_LINTERS", "ruff")
    found = client("validate_change", **change)
    assert found["enforcement_decision"] == "warn"
    assert ("F401", "linter", 1) in [(v["rule"], v["source"], v["line"]) for v in found["violations"]]


def test_eslint_reads_the_proposed_text(client, shop, monkeypatch):
    """ESLint's JSON, as version 10 prints it, from a stand-in that reads the text as ESLint does."""
    said = {"ruleId": "no-var", "severity": 2, "message": "Unexpected var", "line": 1, "column": 1}
    script = (
        f"#!{sys.executable}\nimport json, sys\n"
        f"print(json.dumps([{{'messages': [{said}] * sys.stdin.read().count('var')}}]))\n"
    )
    shop.write({"node_modules/.bin/eslint": script})
    (shop.root / "node_modules/.bin/eslint").chmod(0o755)
    monkeypatch.setenv("KG_LINTERS", "eslint")
    found = client("validate_change", change_type="create", file_path="a.js", proposed_content="var a;")
    assert [(v["rule"], v["severity"], v["source"]) for v in found["violations"]] == [
        ("no-var", "error", "linter")
    ]
    assert found["enforcement_decision"] == "warn"


def test_confidence_follows_the_rule_and_what_the_scan_traced(client, shop):
    def sureness():
        change = {"change_type": "create", "file_path": "b.js", "proposed_content": "var b;"}
        return client("validate_change", **change)["confidence"]

    def traced(path):
        return client("simulate_change", file_path=path, change_description="")["confidence"]

    clean = sureness()
    correct(client, "a.js", "var a = 1;", "const a = 1;")
    guessed = sureness()
    with shop.workspace("user") as workspace:
        judge_rule(workspace, "no-var", True)
    assert 0 < guessed < clean < sureness()
    whole = traced("auth/hash.py")
    shop.write({"shop/loose.py": "import auth.hash\n\n\ndef go(thing):\n    return thing.check(1)\n"})
    assert traced("nowhere.py") == 0 < traced("auth/hash.py") < whole


def test_a_correction_is_found_with_both_versions(client):
    correct(client, "web/a.js", "var a = 1;", "const a = 1;")
    client("record_decision", session_id="s", decision_type="approval", file_path="shop/mail.py")
    found = [fact["fact_text"] for fact in client("query_fact", query="web/a.js")["facts"]]
    assert "Corrected in web/a.js: `var a = 1;` became `const a = 1;`." in found
    assert "Reported approval in shop/mail.py." in client.text("query_fact", query="shop/mail.py")
    assert "Reported approval" not in client.text("query_fact", query="shop/signup.py")
    for query in ("web/a.js", "shop/mail.py"):
        facts = client("query_fact", query=query)["facts"]
        answer, ids = "".join(f"- {fact['fact_text']}\n" for fact in facts), [fact["id"] for fact in facts]
        assert client("verify_retrieval", query=query, answer=answer, fact_ids=ids)["confidence"] == "HIGH"


def test_history_follows_renames_skips_sweeps_and_forgets_rebased_commits(client, shop):
    def companions(path):
        found = client("get_co_edit_suggestions", file_path=path)["suggestions"]
        return {one["file_path"]: one["co_edit_count"] for one in found}

    for number in range(2):
        shop.write({"a.py": f"x = {number}\n", "d é.md": f"{number}"}).commit(f"Fix the total {number}")
        shop.write(
            {"a.py": f"x = {number}\ny = 1\n", **{f"s{i}.txt": f"{number}" for i in range(40)}}
        ).commit("Fix")
    assert companions("a.py") == {"d é.md": 2}
    shop.git("mv", "a.py", "b.py")
    shop.commit("Move")
    shop.write({"b.py": "x = 1\ny = 1\nz = 1\n", "d é.md": "3"}).commit("Fix a crash")
    assert companions("d é.md") == {"b.py": 3}
    bugs = client("get_related_bugs", file_path="b.py")["bugs"]
    assert (len(bugs), bugs[0]["critical_regions"]) == (3, [{"file": "b.py", "lines": "3"}])
    assert "d é.md  (3 of 4 commits)" in shop.kg("impact", "b.py").out
    assert "Fix a crash" in json.dumps(shop.json("precall", "b.py")["brief"])
    head = shop.json("audit", "head")
    assert shop.json("risk", "b.py")["factors"]["past_bugs"] == 3
    assert shop.json("audit", "head") == head
    shop.git("reset", "-q", "--hard", "HEAD~2")
    assert companions("d é.md") == {"a.py": 2}
    assert shop.json("validate")["conforms"]


def test_the_first_conversation_already_has_history(shop):
    for number in range(2):
        shop.write({"shop/mail.py": f"x = {number}\n", "README.md": str(number)}).commit("Fix the footer")
    shop.build()
    assert "commit" not in shop.json("stats")["records"]
    Claude(shop).start()
    assert "README.md  (2 of 2 commits)" in shop.json("precall", "shop/mail.py")["brief"]


def test_files_that_nobody_corrected_are_exempt(client, shop):
    shop.write({"shop/etag.py": MD5})
    correct(client, "auth/sign.py", MD5, MD5.replace("md5", "sha256"))
    assert client("find_contradictions")["count"] == 0
    assert decision(client, "shop/new.py", MD5) == "warn"
