"""A small project, and each host's side of a conversation about it, in that host's documented payloads."""

import json
import os
import re
import subprocess
from typing import NamedTuple

SHOP = {
    "kg.toml": """
        [[rule]]
        name = "utils-stay-low"
        kind = "forbids"
        predicate = "imports"
        from = ["shop/utils"]
        patterns = ["shop/db.py"]
        transitive = true
        message = "Helpers must work without a database."
    """,
    "README.md": "A shop.\n",
    "shop/__init__.py": "",
    "shop/db.py": "def save():\n    return 1\n",
    "shop/money.py": "def cents(amount):\n    return amount * 100\n",
    "shop/orders.py": "from shop import db\n",
    "shop/pay.py": "from shop.utils import text\n",
    "shop/utils/__init__.py": "",
    "shop/utils/text.py": "WIDTH = 80\n",
    "tests/test_pay.py": "from shop import pay\n",
}


class Heard(NamedTuple):
    """A reply, whichever host's form it came in."""

    context: str = ""
    decision: str = ""
    reason: str = ""
    notice: str = ""


class Claude:
    name = "claude"
    settings = ".claude/settings.local.json"
    proves_the_user = True
    START, PROMPT, BEFORE, AFTER, STOP = (
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
        "Stop",
    )

    def __init__(self, repo, session="s1", installed=False):
        self.repo, self.session, self.installed = repo, session, installed
        self.transcript = repo.root.parent / f"{session}.jsonl"
        self.raw = ""

    def common(self, event):
        place = {"cwd": str(self.repo.root), "transcript_path": str(self.transcript)}
        return {"hook_event_name": event, "session_id": self.session, **place}

    def send(self, event, **fields):
        payload = json.dumps(self.common(event) | fields)
        if self.installed:
            self.raw = self.through_settings(event, fields.get("tool_name", ""), payload)
        else:
            result = self.repo.kg("hook", "--host", self.name, stdin=payload)
            assert (result.code, result.err) == (0, "")
            self.raw = result.out
        return self.hear(json.loads(self.raw or "{}"))

    def through_settings(self, event, tool, payload):
        """As the host would: the commands that its settings match, by a shell, with no venv on PATH."""
        entries = json.loads((self.repo.root / self.settings).read_text())["hooks"].get(event, [])
        output = ""
        for entry in (entry for entry in entries if re.search(entry.get("matcher", ""), tool)):
            for handler in entry.get("hooks", [entry]):
                environment = {"PATH": "/usr/bin:/bin", "HOME": str(self.repo.root.parent), "PYTHONPATH": "."}
                environment["KG_RESIDENT"] = os.environ.get("KG_RESIDENT", "")
                done = subprocess.run(
                    handler["command"],
                    shell=True,
                    input=payload,
                    cwd=self.repo.root,
                    env=environment,
                    capture_output=True,
                    text=True,
                )
                assert (done.returncode, done.stderr) == (0, "")
                output += done.stdout
        return output

    def hear(self, reply):
        specific = reply.get("hookSpecificOutput", {})
        return Heard(
            specific.get("additionalContext", ""),
            specific.get("permissionDecision") or reply.get("decision", ""),
            specific.get("permissionDecisionReason") or reply.get("reason", ""),
            reply.get("systemMessage", ""),
        )

    def path(self, name):
        return str(self.repo.root / name)

    def start(self, source="startup"):
        return self.send(self.START, source=source)

    def read(self, name, **more):
        return self.send(self.AFTER, tool_name="Read", tool_input={"file_path": self.path(name)}, **more)

    def edit_call(self, name, old, new):
        return "Edit", {"file_path": self.path(name), "old_string": old, "new_string": new}

    def propose(self, name, old, new):
        tool, given = self.edit_call(name, old, new)
        return self.send(self.BEFORE, tool_name=tool, tool_input=given)

    def edit(self, name, old, new):
        tool, given = self.edit_call(name, old, new)
        self.repo.edit(name, old, new)
        return self.send(self.AFTER, tool_name=tool, tool_input=given)

    def run(self, command, code=0, output=""):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        if code:
            return self.send(
                "PostToolUseFailure", **call, error=f"Exit code {code}\n{output}", is_interrupt=False
            )
        return self.send(
            self.AFTER, **call, tool_response={"stdout": output, "stderr": "", "interrupted": False}
        )

    def log(self, *lines):
        with self.transcript.open("a", encoding="utf-8") as stream:
            stream.writelines(f"{json.dumps(line)}\n" for line in lines)

    def user_says(self, text):
        self.log(typed(text))
        return self.send(self.PROMPT, prompt=text)

    def stop(self, reply="Done.", again=False):
        return self.send(self.STOP, stop_hook_active=again, last_assistant_message=reply)


def typed(text, **more):
    marks = {"origin": {"kind": "human"}, "promptSource": "typed"}
    return {"type": "user", **marks, "message": {"role": "user", "content": text}} | more


class Codex(Claude):
    name = "codex"
    settings = ".codex/hooks.json"
    proves_the_user = False

    def read(self, name):
        return self.run(f"sed -n 1,200p {name}")

    def edit_call(self, name, old, new):
        lines = [*(f"-{line}" for line in old.splitlines()), *(f"+{line}" for line in new.splitlines())]
        patch = ["*** Begin Patch", f"*** Update File: {name}", "@@", *lines, "*** End Patch"]
        return "apply_patch", {"command": "\n".join(patch)}

    def run(self, command, code=0, output=""):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": os.urandom(4).hex()}
        if code is not None:
            item = {"id": call["tool_use_id"], "exit_code": code}
            self.log({"type": "event_msg", "payload": {"type": "item_completed", "item": item}})
        return self.send(self.AFTER, **call, tool_response=output)


class Copilot(Claude):
    name = "copilot"
    settings = ".github/copilot/settings.local.json"
    proves_the_user = False

    def common(self, event):
        place = {"cwd": str(self.repo.root), "timestamp": "2026-01-01T00:00:00Z"}
        return {"hook_event_name": event, "session_id": self.session, **place}

    def hear(self, reply):
        return super().hear(reply)._replace(context=reply.get("additionalContext", ""))

    def edit_call(self, name, old, new):
        return "Edit", {"path": self.path(name), "old_str": old, "new_str": new}

    def run(self, command, code=0, output=""):
        ending = "<still running>" if code is None else f"<shellId: 0 completed with exit code {code}>"
        result = {"text_result_for_llm": f"{output}\n{ending}"}
        return self.send(self.AFTER, tool_name="Bash", tool_input={"command": command}, tool_result=result)

    def stop(self, reply="Done.", again=False):
        self.log({"type": "assistant.message", "data": {"content": reply}})
        return self.send(self.STOP, stop_hook_active=again, transcript_path=str(self.transcript))


class Cursor(Claude):
    name = "cursor"
    settings = ".cursor/hooks.json"
    proves_the_user = False
    START, PROMPT, BEFORE, AFTER, STOP = (
        "sessionStart",
        "beforeSubmitPrompt",
        "preToolUse",
        "postToolUse",
        "stop",
    )

    def common(self, event):
        place = {"workspace_roots": [str(self.repo.root)], "cursor_version": "3.0"}
        return {"hook_event_name": event, "conversation_id": self.session, **place}

    def hear(self, reply):
        followup = reply.get("followup_message", "")
        decision = reply.get("permission") or "block" * ("new violation" in followup)
        return Heard(
            reply.get("additional_context", ""), decision, reply.get("agent_message", followup), followup
        )

    def edit_call(self, name, old, new):
        content = (self.repo.root / name).read_text().replace(old, new)
        return "Write", {"file_path": self.path(name), "content": content}

    def run(self, command, code=0, output=""):
        told = json.dumps({"exitCode": code, "stdout": output})
        return self.send(self.AFTER, tool_name="Shell", tool_input={"command": command}, tool_output=told)

    def stop(self, reply="Done.", again=False):
        self.send("afterAgentResponse", text=reply)
        return self.send(self.STOP, status="completed", loop_count=int(again))


class Gemini(Claude):
    name = "gemini"
    settings = ".gemini/settings.json"
    proves_the_user = False
    START, PROMPT, BEFORE, AFTER, STOP = (
        "SessionStart",
        "BeforeAgent",
        "BeforeTool",
        "AfterTool",
        "AfterAgent",
    )

    def read(self, name):
        return self.send(self.AFTER, tool_name="read_file", tool_input={"file_path": name})

    def edit_call(self, name, old, new):
        return "replace", super().edit_call(name, old, new)[1]

    def run(self, command, code=0, output=""):
        lines = [
            f"Output: {output or '(empty)'}",
            *[f"Exit Code: {code}"] * bool(code),
            "Process Group PGID: 7",
        ]
        return self.shell(command, "\n".join(["<untrusted_context>", *lines, "</untrusted_context>"]))

    def shell(self, command, told):
        call = {"tool_name": "run_shell_command", "tool_input": {"command": command}}
        return self.send(self.AFTER, **call, tool_response={"llmContent": told})

    def stop(self, reply="Done.", again=False):
        return self.send(self.STOP, prompt="", prompt_response=reply, stop_hook_active=again)


HOSTS = (Claude, Codex, Copilot, Cursor, Gemini)
