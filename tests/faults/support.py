"""Running kg in a process that is short of something."""

import json
import os
import subprocess

from tests.support import KG, Result

NOTES = "SELECT ?text { ?note a wm:Note ; wm:text ?text }"


def hampered(repo, prepare, *arguments, stdin="", seconds=120):
    """`prepare` runs in the child, before kg starts. A bug shows as `internal_error`, as users see it."""
    done = subprocess.run(
        [*KG, *map(str, arguments)],
        cwd=repo.root,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env={name: value for name, value in os.environ.items() if name != "KG_DEBUG"},
        preexec_fn=prepare,
        timeout=seconds,
    )
    assert "Traceback" not in done.stderr
    return Result(done.returncode, done.stdout, done.stderr)


def fetch(url):
    """The hook payload of a fetch, which makes the hook write."""
    call = {"tool_name": "WebFetch", "tool_input": {"url": url}, "tool_response": {}}
    return json.dumps({"hook_event_name": "PostToolUse", "session_id": "s", **call})


def forbidden_edit(repo):
    given = {"file_path": str(repo.root / "shop/mail.py"), "content": "import auth.hash\n"}
    return json.dumps({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": given})


def notes(repo):
    return sorted(note["text"] for note in repo.json("query")["notes"])
