"""Input just past each limit meets a clear refusal, in a process with little memory and time."""

import json
import os
import re
import subprocess
from pathlib import Path

import httpx2
import pytest

from kg.model import limits
from kg.scan import build, project
from tests.agent.playing import typed
from tests.faults.support import hampered, notes
from tests.support import KG

resource = pytest.importorskip("resource")
MEMORY_BYTES = 400_000_000
CPU_SECONDS = 15
ENDLESS = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?o ?p }"


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def hollow(path, size):
    """A file that takes no room on disk."""
    with open(path, "wb") as stream:
        stream.truncate(size)


def assert_refused(result, limit):
    assert result.code == 2, result
    assert f"{limit:,}" in result.out + result.err
    assert len(result.out + result.err) < 2_000


def test_each_limit_says_what_it_limits_and_what_happens_past_it():
    lines = re.findall(r"(?m)^[A-Z_]+ = .*", Path(limits.__file__).read_text(encoding="utf-8"))
    assert len(lines) == sum(map(str.isupper, vars(limits)))
    assert [line for line in lines if not re.search(r"  # [A-Z].+: .+", line)] == []


def test_a_scan_skips_files_past_a_limit_and_reads_those_at_it(shop):
    def nested(depth):
        return '{"a":' * depth + "1" + "}" * depth

    full = "import bcrypt\n#".ljust(limits.SOURCE_BYTES, "x")
    files = {
        "full.py": full,
        "over.py": f"{full}x",
        "at/package.json": nested(limits.DATA_NESTING),
        "over/package.json": nested(limits.DATA_NESTING + 1),
        "far/package.json": nested(200_000),
        "deep.py": "x = " + "(" * 200_000 + ")" * 200_000,
        "pom.xml": "<a>" * 100_000 + "</a>" * 100_000,
    }
    shop.write({name: text.encode() for name, text in files.items()})
    for name in ("huge.py", "compile_commands.json"):
        hollow(shop.root / name, 5_000_000_000)
    report = hampered(shop, cap, "build", "--json").json
    reasons = {item["path"]: item["reason"] for item in report["skipped"]}
    assert reasons.keys() == {*files, "huge.py", "compile_commands.json"} - {"full.py", "at/package.json"}
    assert all(f"{limits.SOURCE_BYTES:,}" in reasons[name] for name in ("over.py", "huge.py"))
    assert f"{limits.COMPILE_COMMANDS_BYTES:,}" in reasons["compile_commands.json"]
    assert all("nested" in reasons[name] for name in ("over/package.json", "far/package.json", "pom.xml"))
    assert ("full.py", "pkg:pypi/bcrypt") in shop.edges("depends_on")


@pytest.mark.parametrize(
    ("limit", "name", "arguments"),
    [
        (limits.SOURCE_BYTES, "kg.toml", ["check"]),
        (limits.BASELINE_BYTES, "kg-baseline.json", ["check"]),
        (limits.REPORT_BYTES, "junit.xml", ["results", "junit.xml"]),
        (limits.RDF_BYTES, "a.ttl", ["import", "a.ttl"]),
        (limits.LINEAGE_BYTES, "a.md", ["lineage", "record", "a", "--after", "a.md"]),
        (limits.HOOK_PAYLOAD_BYTES, "a.txt", ["precall", "shop/mail.py", "--content", "a.txt"]),
        (limits.HOST_SETTINGS_BYTES, ".claude/settings.json", ["install"]),
    ],
)
def test_a_file_past_its_limit_is_refused_unread(shop, limit, name, arguments):
    shop.write({name: ""})
    hollow(shop.root / name, limit + 1)
    assert_refused(hampered(shop, cap, *arguments), limit)


def test_text_is_taken_at_its_limit_and_refused_past_it(shop):
    for limit, before, after in [
        (limits.NOTE_CHARS, ["note"], []),
        (limits.NAME_CHARS, ["observe", "shop/mail.py", "uses"], []),
        (limits.SHELL_LINE_CHARS, ["exec"], ["--exit-code", "0"]),
    ]:
        assert hampered(shop, cap, *before, "x" * limit, *after).code == 0
        assert_refused(hampered(shop, cap, *before, "x" * (limit + 1), *after), limit)
    assert len(notes(shop)) == 2


def test_other_input_past_a_limit(shop):
    shop.write({"lcov.info": f"SF:shop/mail.py\nDA:{limits.REPORTED_LINE + 1},1\nend_of_record\n"})
    dead_end = json.dumps({"title": "x" * limits.DEAD_END_CHARS})
    for limit, arguments, stdin in [
        (limits.QUERY_CHARS, ["sparql", "-"], "ASK {}".ljust(limits.QUERY_CHARS + 1, "#")),
        (limits.LONGEST_QUERY_SECONDS, ["sparql", "ASK {}", "--timeout", "86401"], ""),
        (limits.REPORTED_LINE, ["results", "lcov.info"], ""),
        (limits.DEAD_END_CHARS, ["dead-end", "capture", "-"], dead_end),
        (limits.DATA_NESTING, ["dead-end", "capture", "-"], "[" * 500_000),
    ]:
        assert_refused(hampered(shop, cap, *arguments, stdin=stdin), limit)


def test_a_hooks_payload_is_read_at_its_limit_and_dropped_past_it(shop):
    def payload(size):
        given = {"file_path": "shop/mail.py", "content": "import auth.hash\n"}
        call = {"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": given}
        return json.dumps(call).ljust(size)

    assert '"deny"' in hampered(shop, cap, "hook", stdin=payload(limits.HOOK_PAYLOAD_BYTES)).out
    dropped = hampered(shop, cap, "hook", stdin=payload(limits.HOOK_PAYLOAD_BYTES + 1))
    assert (dropped.code, dropped.out) == (0, "")
    assert f"{limits.HOOK_PAYLOAD_BYTES:,}" in shop.kg("doctor").out


def test_a_query_is_stopped_at_its_time_or_its_memory_and_leaves_the_graph_usable(shop):
    shop.build()
    stopped = hampered(shop, cap, "sparql", ENDLESS, "--timeout", "0.3", "--json")
    assert (stopped.code, stopped.json["error"]) == (2, "query_timeout")
    doubling = "".join(f"BIND(CONCAT({f'?v{n}, ' * 7}?v{n}) AS ?v{n + 1}) " for n in range(12))
    greedy = hampered(shop, cap, "sparql", f'SELECT (STRLEN(?v12) AS ?n) {{ BIND("x" AS ?v0) {doubling} }}')
    assert (greedy.code, "memory" in greedy.err) == (2, True), greedy
    assert shop.json("doctor")["ok"]


def test_a_result_past_its_limit_is_refused_before_it_fills_the_memory(shop):
    rows = "".join(f"VALUES ?{name} {{ {' '.join(map(str, range(100)))} }} " for name in "abc")
    query = f'SELECT ?text {{ {rows} BIND("{"x" * 1_000}" AS ?text) }}'
    assert_refused(hampered(shop, cap, "sparql", query), limits.RESULT_BYTES)


def test_a_change_too_large_for_one_event_leaves_no_trace(shop, monkeypatch):
    monkeypatch.setattr(limits, "EVENT_BYTES", 1_000)
    assert_refused(shop.kg("note", "x" * 1_000), 1_000)
    assert notes(shop) == ["worth keeping"]


def stop_after(shop, *entries):
    """What the stop hook says of a transcript."""
    (path := shop.root.parent / "transcript.jsonl").write_text("".join(f"{json.dumps(e)}\n" for e in entries))
    payload = {"hook_event_name": "Stop", "session_id": "s", "transcript_path": str(path)}
    stopped = hampered(shop, cap, "hook", stdin=json.dumps(payload))
    assert (stopped.code, stopped.err) == (0, "")
    return stopped.out


def test_a_transcripts_line_past_its_limit_is_passed_over_and_the_next_is_read(shop):
    long = typed("WM-CONTRADICTS: too long\n" + "x" * limits.TRANSCRIPT_LINE_BYTES)
    stop_after(shop, long, typed("WM-CONTRADICTS: short"))
    assert notes(shop) == ["short", "worth keeping"]


def test_a_flood_of_markers_is_counted_and_does_not_push_out_a_persons(shop):
    flood = "\n".join(f"WM-MAPS: flood {n}" for n in range(limits.MARKERS_PER_TURN + 4))
    reply = {"type": "assistant", "message": {"content": [{"type": "text", "text": flood}]}}
    assert "left out 5 markers" in stop_after(shop, reply, typed("WM-CONTRADICTS: mine"))
    assert "mine" in notes(shop)


def test_the_mcp_server_refuses_what_is_past_a_limit_and_goes_on(shop):
    with subprocess.Popen(
        [*KG, "mcp", "--http", "--port", "0"],
        cwd=shop.root,
        env={**os.environ, "KG_TOKEN": "fake-0000"},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=cap,
    ) as server:
        try:
            url = server.stderr.readline().split()[-1]

            def verify(size):
                arguments = {"query": "q", "answer": "x" * size, "fact_ids": []}
                params = {"name": "verify_retrieval", "arguments": arguments}
                call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
                headers = {"Authorization": "Bearer fake-0000", "Accept": "application/json"}
                return httpx2.post(url, json=call, headers=headers, timeout=120, trust_env=False)

            assert verify(limits.MCP_REQUEST_BYTES).status_code == 413
            assert f"{limits.ANSWER_CHARS:,}" in verify(limits.ANSWER_CHARS + 1).text
            assert not verify(limits.ANSWER_CHARS).json()["result"]["isError"]
        finally:
            server.kill()


def test_a_scan_that_forgets_to_save_memory_finds_the_same(new_repo, monkeypatch):
    files = {f"m{n:03}.py": f"from m{n // 2:03} import f as g\ndef f():\n    g()\n" for n in range(90)}
    expected = new_repo().write(files)
    expected.build()
    monkeypatch.setattr(project, "_MOST_REMEMBERED", 1)
    monkeypatch.setattr(build, "_BATCH", 1)
    (forgetful := new_repo().write(files)).build()
    assert len(expected.edges("calls")) >= 89
    assert forgetful.edges("calls") == expected.edges("calls")
