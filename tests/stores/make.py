"""Make `format-N.zip`: a small checkout whose store holds every type of event, and what it must answer.

Run it once for each new format version, as `python -m tests.stores.make`. Never make a released one again:
its worth is that an earlier kg wrote it.
"""

import asyncio
import json
import tempfile
import zipfile
from pathlib import Path

import mcp

from kg.claims import facts
from kg.store.layout import FORMAT_VERSION
from tests.shop import SHOP
from tests.stores.contents import contents
from tests.support import KG, Repo

CONFIG = """
    repository = "https://example.org/shop"

    [[rule]]
    name = "mail-stays-low"
    kind = "forbids"
    predicate = "imports"
    from = ["shop/mail.py"]
    patterns = ["auth/"]
"""
DEAD_END = {
    "record_version": "NER-v2",
    "kind": "realization_route",
    "hypothesis": "Caching hashes makes sign-up faster",
    "attempted_change": "memoise hash_pw",
    "observed_outcome": "two users got one salt",
    "exclusion_rule": "Do not cache password hashes",
    "next_search_hint": "lower the work factor",
    "failure_class": "unsound",
    "confidence": "high",
    "exclusion_scope": "route",
    "route_id": "cache-hashes",
    "artifact_state_id": "HEAD",
    "applicable_paths": ["auth/hash.py"],
    "source_refs": [{"kind": "test", "ref": "tests/test_auth.py"}],
    "applicability_conditions": ["hash_pw makes its own salt"],
    "reopening_criteria": [{"id": "salt", "condition": "the salt becomes an argument"}],
}
RUNBOOK = "Restart the mail queue before each release and wait until it has drained all waiting messages.\n"


def state_facts(repo):
    repo.json("observe", "hash_pw", "uses", "bcrypt")
    repo.write({**SHOP, "kg.toml": CONFIG, ".gitignore": "__pycache__/\n"}).commit()
    repo.build()
    repo.json("ontology", "--add", "notifies", "--domain", "symbol", "--range", "referent")
    repo.json("observe", "send_mail", "notifies", "ops/pager", "--evidence", "shop/mail.py:2")
    repo.json("validate", "hash_pw,uses,bcrypt", "--by", "doc:README.md")
    repo.json("refute", "sign_up,calls,send_mail", "--by", "ci:nightly")
    repo.json("map", "sign_up", "--to", "crm/contacts")
    repo.json("retract", "sign_up,realizes,crm/contacts")
    with repo.workspace("user") as workspace:
        facts.judge(workspace, "sign_up", "calls", "hash_pw", "human:owner", holds=True)
    repo.json("note", "Replies are split on blanks", "--about", "parseHTTPReply")
    repo.edit("shop/mail.py", "parseHTTPReply", "parse_reply").commit("Fix the parser's name")
    repo.build()
    repo.json("co-edits", "shop/mail.py")


def undo_an_edit(repo):
    repo.write({"extra.py": "import auth.hash\n"}).edit(
        "shop/mail.py", "def send_mail", "import os\ndef send_mail"
    )
    repo.build()
    repo.write({"extra.py": None}).git("checkout", "shop/mail.py")
    repo.build("--prune")


def break_rules(repo):
    repo.json(
        "constraint",
        "no-md5",
        "--kind",
        "forbids",
        "--predicate",
        "uses",
        "--params",
        '{"patterns": ["md5"]}',
    )
    repo.edit("shop/mail.py", "def send_mail", "import auth.hash\ndef send_mail")
    repo.json("contradictions")
    repo.edit("shop/mail.py", "import auth.hash", "\nimport auth.hash")
    (broken,) = [
        item for item in repo.json("contradictions")["contradictions"] if item["rule"] == "mail-stays-low"
    ]
    repo.json("resolve", broken["id"], "--as", "defer")
    repo.git("checkout", "shop/mail.py")
    repo.json("consolidate")


def run_tests(repo):
    test = "from sums import add\ndef test_add():\n    assert add(1, 2) == 3\n"
    repo.write({"tests/test_sums.py": test})
    for body in ("a + b", "a - b - 0", "a + b"):
        repo.write({"sums.py": f"def add(a, b):\n    return {body}\n"})
        repo.spawn("run", "--coverage", "--", KG[0], "-m", "pytest", "-q", "tests/test_sums.py")
    repo.spawn("run", "--mutate", "add", "--", KG[0], "-m", "pytest", "-q", "tests/test_sums.py")


def keep_ledgers(repo):
    task = repo.json("task", "create", "Harden hashing")["id"]
    repo.json("task", "update", task, "--priority", "high")
    repo.json("task", "move", task, "GATHER")
    repo.json("task", "think", task, "--type", "decision", "Keep bcrypt.")
    for route in ("cache-hashes", "skip-hashes"):
        repo.json("dead-end", "capture", "-", stdin=json.dumps({**DEAD_END, "route_id": route}))
    repo.json("dead-end", "amend", "2", "-", stdin='{"next_search_hint": "hash later"}')
    repo.json("dead-end", "status", "2", "accepted_risk", "--reason", "Test data", "--source", "review:first")
    repo.json("task", "move", task, "CANCELLED", "--reason", "Not needed")
    repo.json("task", "seal", task)
    repo.write({"runbook.md": RUNBOOK, "AGENTS.md": RUNBOOK})
    repo.json("lineage", "record", "AGENTS.md", "--after", "AGENTS.md", "--source", "runbook.md")


async def capture_over_mcp(repo):
    before, after = (
        {"file_path": "shop/mail.py", "content": f"import {name}\n"} for name in ("pickle", "yaml")
    )
    calls = {
        "record_event": {
            "event_type": "file_edit",
            "description": "Edited mail",
            "entities": ["shop/mail.py"],
        },
        "record_decision": {"decision_type": "approval", "reasoning": "Small enough"},
        "record_correction": {"claude_action": before, "user_correction": after},
        "record_test_outcome": {
            "test_results": [{"name": "test_add", "passed": False, "file": "tests/test_sums.py"}]
        },
    }
    server = mcp.StdioServerParameters(command=KG[0], args=[*KG[1:], "mcp"], cwd=repo.root)
    async with mcp.Client(server) as client:
        for tool, arguments in calls.items():
            result = await client.call_tool(tool, {"session_id": "first", **arguments})
            assert not result.is_error, result


def import_a_note(repo, scratch):
    other = Repo(scratch / "other")
    other.json("note", "Mail is rate limited")
    other.kg("export", "--learned", "-o", scratch / "learned.ttl")
    repo.json("import", scratch / "learned.ttl")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        repo = Repo(Path(scratch, "shop"))
        for step in (state_facts, undo_an_edit, break_rules, run_tests, keep_ledgers):
            step(repo)
        asyncio.run(capture_over_mcp(repo))
        import_a_note(repo, Path(scratch))
        repo.build()
        left_out = {".git", "__pycache__", ".pytest_cache", "graph"}
        target = Path(__file__).parent / f"format-{FORMAT_VERSION}.zip"
        with zipfile.ZipFile(target, "x", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("contents.json", json.dumps(contents(repo)))
            for path in sorted(repo.root.rglob("*")):
                name = path.relative_to(repo.root)
                if path.is_file() and not left_out.intersection(name.parts) and path.suffix != ".lock":
                    archive.write(path, Path("shop", name))


if __name__ == "__main__":
    main()
