import json
import os
import shutil
import subprocess

import anyio
import mcp
import pytest
import rdflib

from kg.checkout.watcher import Watcher
from kg.mcp.server import Door, server
from tests.mcp.support import Client
from tests.support import KG

TRIPLE = {"subject": "sign_up", "predicate": "calls", "object": "hash_pw"}


def connected(repo, use, **options):
    async def run():
        async with mcp.Client(server(Door(str(repo.root), **options))) as session:
            return await use(session)

    return anyio.run(run)


def test_the_core_tools_fit_in_10_kb(shop):
    listed = connected(shop, lambda session: session.list_tools(), core_only=True)
    assert len(json.dumps([t.model_dump(by_alias=True, exclude_none=True) for t in listed.tools])) < 10_000
    assert all(tool.description for tool in listed.tools)
    assert [tool.name for tool in listed.tools[:3]] == ["context", "outline", "refs"]
    assert {"callers", "impact", "observe"} <= {tool.name for tool in listed.tools}


def test_resources(shop):
    async def read(session):
        assert (await session.list_resource_templates()).resource_templates == []
        listed = await session.list_resources()
        return {r.name: (await session.read_resource(r.uri)).contents[0].text for r in listed.resources}

    shop.json("ontology", "--add", "sends_to", "--domain", "file", "--range", "referent")
    texts = connected(shop, read)
    terms = set(map(str, rdflib.Graph().parse(data=texts["ontology"], format="turtle").subjects()))
    assert {"urn:world-model:ontology#imports", "urn:world-model:ontology#sends_to"} <= terms
    assert "kg's model of this repository" in texts["digest"]


def test_a_notice_is_given_once(shop):
    (shop.root / ".git/shallow").write_text(f"{shop.git('rev-parse', 'HEAD')}\n")
    file = next(name for name in shop.git("ls-files").split() if name.endswith(".py"))
    [notice] = Client(shop)("predict_regression", file_path=file, change_description="x")["notices"]
    assert "shallow" in notice


def test_errors_say_how_to_correct_the_call(client):
    assert "Did you mean callers?" in client.refusal("caller")["detail"]
    assert "`name`: Field required. Call callers(name, [limit])." in client.refusal("callers")["detail"]
    assert "`limit`" in client.refusal("callers", name="hash_pw", limit=-1)["detail"]
    assert "send_mail" in client.refusal("callers", name="send_mall")["detail"]
    assert "Ignored limt" in client("callers", name="hash_pw", limt=1, limit=None)["notices"][0]


def test_it_speaks_with_the_agents_authority(client):
    assert client.refusal("validate", **TRIPLE, by="human:me")["error"] == "untrusted_channel"
    fact = client("validate", **TRIPLE, by="test:tests/test_auth.py::test_hash")
    assert (fact["status"], fact["claimed"]) == ("validated", True)
    (said,) = (item for item in client("show", **TRIPLE)["evidence"] if item["kind"] == "test")
    assert (said["actor"], said["witnessed"]) == ("mcp", False)


def test_sparql_reads_and_never_writes(client):
    found = client("sparql", query='SELECT ?f { ?f wm:imports/wm:name "auth/hash.py" } ORDER BY ?f', limit=1)
    assert found == {"rows": [{"f": "shop/signup.py"}], "omitted": 1}
    assert client.refusal("sparql", query="CLEAR ALL")["error"] == "forbidden_query"


def test_lists_count_what_they_omit(client):
    found = client("callers", name="hash_pw", limit=1)
    assert (len(found["callers"]), found["omitted"]) == (1, 3)
    found = client("impact", names=["auth/hash.py"], limit=1)
    assert (len(found["files"]), found["totals"]["files"]) == (1, 2)


def test_it_sees_what_other_doors_write(client, shop):
    client("callers", name="hash_pw")
    shop.json("observe", "send_mail", "calls", "hash_pw")
    assert "shop/mail.py::send_mail" in client.text("callers", name="hash_pw")


CALLER = "from auth.hash import hash_pw\n\n\ndef late():\n    hash_pw(1)\n"


@pytest.mark.parametrize(
    "path", ["shop/mail.py", "shop/new.py", "empty/deep/new.py", "assets/new.py", "fresh/new.py", "store"]
)
def test_any_change_to_a_still_tree_is_seen(shop, path):
    shop.write({"assets/logo.bin": b"x", ".gitignore": "logs/", "logs/1": ""}).build()
    (shop.root / "empty/deep").mkdir(parents=True)
    client = Client(shop)
    before = client("callers", name="hash_pw")
    shop.write({"logs/2": ""})
    assert client("callers", name="hash_pw") == before
    if path == "store":
        shutil.rmtree(shop.root / ".world-model")
        assert client("callers", name="hash_pw") == before
    else:
        shop.write({path: CALLER})
        assert f"{path}::late" in client.text("callers", name="hash_pw")


@pytest.mark.parametrize("change", ["in place", "renamed over", "removed", "folder swapped"])
def test_a_change_after_a_quiet_spell_is_seen_at_once(shop, change, request):
    shop.write({"shop/late.py": CALLER}).build()
    watcher = Watcher(str(shop.root), str(shop.root / ".world-model"))
    request.addfinalizer(watcher.close)
    client, late = Client(shop, watcher=watcher), shop.root / "shop/late.py"
    for _ in range(3):
        assert "shop/late.py::late" in client.text("callers", name="hash_pw")
    if change == "in place":
        late.write_text(late.read_text().replace("late", "lame"))
    elif change == "renamed over":
        os.replace(shop.root / "shop/mail.py", late)
    elif change == "removed":
        late.unlink()
    else:
        os.rename(shop.root / "shop", shop.root / "moved")
    assert "shop/late.py::late" not in client.text("callers", name="hash_pw")


def _filled(schema, text):
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") == "array":
        return [_filled(schema["items"], text)]
    details = {"file_path": "a.py", "content": text, "name": text, "passed": False}
    return {"string": text, "integer": 1, "number": 1, "boolean": False}.get(schema.get("type"), details)


@pytest.mark.parametrize("text", ["", "a\0b", "\ud800", "../x", "-\"' (*\n", "x" * 30_000], ids=range(6))
def test_odd_text_is_answered_or_refused(client, text):
    faults = []
    for name, tool in client.door.tools.items():
        properties = tool.schema["properties"]
        for keys in (properties, tool.schema.get("required", ())):
            said = (
                client.door.call(name, {key: _filled(properties[key], text) for key in keys}).content[0].text
            )
            faults += [(name, said[:200])] * ('"internal_error"' in said or '"system_error"' in said)
    assert faults == []


def test_a_client_may_give_up_on_discovery_and_shake_hands(shop):
    version = {"protocolVersion": "2026-07-28", "clientCapabilities": {}}
    envelope = {f"io.modelcontextprotocol/{key}": value for key, value in version.items()}
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*KG, "mcp"], cwd=shop.root, **pipes) as process:
        for id_, (method, params) in enumerate(
            {"server/discover": {"_meta": envelope}, "initialize": hello}.items()
        ):
            request = {"jsonrpc": "2.0", "id": id_, "method": method, "params": params}
            print(json.dumps(request), file=process.stdin, flush=True)
        found, greeted = (json.loads(process.stdout.readline())["result"] for _ in range(2))
    assert ("2026-07-28" in found["supportedVersions"], greeted["protocolVersion"]) == (True, "2025-11-25")
    assert process.returncode == 0


def test_tools_say_what_they_may_do_and_answer_with_structure(shop):
    async def use(session):
        return (await session.list_tools()).tools, await session.call_tool("callers", {"name": "hash_pw"})

    tools, result = connected(shop, use)
    hints = {tool.name: tool.annotations for tool in tools}
    assert {hint.open_world_hint for hint in hints.values()} == {False}
    assert hints["callers"].read_only_hint
    assert (hints["note"].read_only_hint, hints["note"].destructive_hint) == (None, False)
    assert hints["resolve_contradiction"].destructive_hint
    assert result.structured_content == json.loads(result.content[0].text)
