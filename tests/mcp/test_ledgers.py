"""The ledgers' tools."""

import json

from tests.ledgers.examples import CAPTURE, PROOF, TO_VERIFY

STEPS = "Drain the queue before you restart the workers and then watch the error rate."


def test_dead_ends(client):
    route = {"route": "cache-hashes"}
    assert client.refusal("dead_end", action="map", selectors=route)["error"] == "store_missing"
    assert client("dead_end", action="capture", record=CAPTURE)["neg_id"] == "NEG-000001"
    client("dead_end", action="amend", id="1", record={"surface": "auth"})
    assert client("dead_end", action="map", selectors=route)["blocked"]
    assert client("dead_end", action="export", id="1", format="memory-note")["record"]["surface"] == "auth"
    assert client("dead_end", action="handoff", limit=0)["omitted"] == 1
    assert client.refusal("dead_end", action="status", id="1", status="stale")["error"] == "proof_required"
    assert "`id`" in client.refusal("dead_end", action="show")["detail"]
    client("dead_end", action="reopen", id="1", proof=PROOF)
    assert not client("dead_end", action="map", selectors=route)["blocked"]
    assert client("dead_end", action="query", text="salt")["dead_ends"][0]["status"] == "reopened"
    assert client("dead_end", action="doctor")["ok"] and not client("dead_end", action="compact")["proposals"]


def test_a_task_from_start_to_seal(client, shop):
    shop.build()
    client("task", action="create", title="Harden hashing", priority="high")
    client("task", action="update", id="T-1", assignee="worker")
    shop.edit("auth/hash.py", "hashpw", "kdf")
    for state in TO_VERIFY:
        client("task", action="move", id="T-1", state=state)
    assert client("task", action="next")["tasks"][0]["assignee"] == "worker"
    assert client.refusal("task", action="move", id="T-1", state="DONE")["error"] == "reflection_required"
    client("task", action="think", id="T-1", type="reflection", text="Safer.", actor="w", role="executor")
    client("task", action="move", id="T-1", state="DONE")
    assert client("task", action="seal", id="T-1")["root"] == client("task", action="show", id="1")["root"]
    (thought,) = client("task", action="why", path="auth/hash.py")["tasks"][0]["thoughts"]
    assert (thought["author"], thought["role"]) == ("mcp:w", "executor")


def test_lineage_and_skills(client, shop):
    page = "https://wiki.example/ops"
    client("lineage", action="record", name="deploy", after=STEPS, sources=[{"name": page, "text": STEPS}])
    assert client("lineage", action="trace", name="deploy")["edges"][0]["source"] == page
    assert client("lineage", action="descendants", name=page)["versions"][0]["via"] == "strong"
    assert client("lineage", action="status")["versions"] == 1
    assert client("lineage", action="report")["unexplained"] == []
    shop.write({".claude/skills/deploy/SKILL.md": STEPS})
    assert client("skills")["skills"][0]["name"] == "deploy"


def test_proofs_of_a_fact_a_record_and_an_event(client, shop, new_repo):
    fact = client("show", subject="signup.py", predicate="imports", object="hash.py")
    note = client("note", text="Salts are random.")
    head, elsewhere = client("get_audit_log_head"), new_repo(git=False)
    assert client("audit", action="verify", hash=head["hash"])["head_seq"] == head["head_entry_seq"]
    for row_id, held in ((fact["id"], "shop/signup.py"), (note["id"], "Salts are random."), (1, "file")):
        proof = client("prove_entry_inclusion", row_id=row_id)["inclusion"]
        assert held in proof["event"]["payload"]
        assert elsewhere.json("audit", "check", "-", "--root", head["root"], stdin=json.dumps(proof))["ok"]
    assert client.refusal("prove_entry_inclusion", row_id="nothing")["error"] == "unknown_event"
    assert client("audit", action="check", proof=client("audit", action="prove", seq=2, consistency=True))[
        "ok"
    ]
    assert "payload" not in client("audit", action="log", limit=1)["events"][0]
