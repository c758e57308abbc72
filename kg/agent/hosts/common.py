"""What the hosts' payloads and replies share. A field of the wrong type counts as absent."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from kg.agent.events import Answer, Edit, Event, ToolCall
from kg.model.events import Json

START_SECONDS = 60
TOOL_SECONDS = 30
STOP_SECONDS = 120

_TAIL_BYTES = 4 << 20
_MOST_ATTACHED = 50
_NO_END = 10**9
_PATH_KEYS = ("file_path", "path", "absolute_path", "notebook_path")


def text(payload: Json, *keys: str) -> str:
    """The first of these fields that holds text."""
    return next((value for key in keys if isinstance(value := payload.get(key), str) and value), "")


def table(payload: Json, key: str) -> Json:
    value = payload.get(key)
    return value if isinstance(value, dict) else {}


def status_in(line: str, prefix: str) -> int | None:
    number = line.strip().removeprefix(prefix)
    return int(number) if line.startswith(prefix) and number.isdecimal() and len(number) < 11 else None


def event_of(moment: str, payload: Json, **fields: Any) -> Event:
    common = (text(payload, "hook_event_name"), text(payload, "session_id"), text(payload, "cwd"))
    fields["continued"] = payload.get("stop_hook_active") is True
    fields["compacted"] = payload.get("source") == "compact"
    return Event(moment, *common, text(payload, "agent_id"), **fields)


def latest_entries(transcript: str, holding: str) -> Iterator[Json]:
    """The JSON lines near the end of a transcript that hold some text, newest first."""
    tail = b""
    if holding and os.path.isfile(transcript):
        with suppress(OSError), open(transcript, "rb") as stream:
            stream.seek(max(0, os.path.getsize(transcript) - _TAIL_BYTES))
            tail = stream.read()
    wanted = json.dumps(holding).encode()
    for line in (line for line in reversed(tail.split(b"\n")) if wanted in line):
        with suppress(ValueError, RecursionError):
            if isinstance(entry := json.loads(line), dict):
                yield entry


def attached_to(prompt: str) -> tuple[str, ...]:
    """The paths of `@path`, `@"a path"` and `@a\\ path`, less a line range and what ends the sentence."""
    found = re.findall(r'(?<!\S)@(?:"([^"\n@]+)"|((?:\\ |[^\s#])+))', prompt)[:_MOST_ATTACHED]
    return tuple(quoted or bare.replace("\\ ", " ").rstrip(".,;:!?)") for quoted, bare in found)


def paths_in(given: Json) -> tuple[str, ...]:
    return (path,) if (path := text(given, *_PATH_KEYS)) else ()


def reading(given: Json) -> ToolCall:
    """A tool that shows a file, or the lines from `offset` or `start_line` on."""
    numbers = {key: value for key, value in given.items() if isinstance(value, int) and 0 < value < _NO_END}
    first = numbers.get("offset") or numbers.get("start_line", 1)
    end = numbers["end_line"] + 1 if "end_line" in numbers else first + numbers.get("limit", _NO_END)
    return ToolCall(read=paths_in(given), lines=range(first, end))


def editing(given: Json, *, everywhere: bool = False) -> ToolCall:
    """A tool that writes a file whole, or replaces text in it."""
    steps = given.get("edits") if isinstance(given.get("edits"), list) else [given]
    replacements = tuple(
        (
            step["old_string"],
            text(step, "new_string"),
            everywhere or step.get("replace_all") in (True, "true"),
        )
        for step in steps or ()
        if isinstance(step, dict) and isinstance(step.get("old_string"), str)
    )
    content = next((given[key] for key in ("content", "contents") if isinstance(given.get(key), str)), None)
    return ToolCall(edits=tuple(Edit(path, content, replacements) for path in paths_in(given)))


def any_tool(given: Json) -> ToolCall:
    return ToolCall(named=paths_in(given))


def nested_reply(event: Event, answer: Answer) -> Json:
    """Claude Code's reply, which Codex shares. It never says `allow`, which would skip the user's prompt."""
    specific = {"additionalContext": answer.context} if answer.context else {}
    if reason := answer.deny or answer.ask:
        specific["permissionDecision"] = "deny" if answer.deny else "ask"
        specific["permissionDecisionReason"] = reason
    reply: dict[str, Any] = {"systemMessage": answer.notice} if answer.notice else {}
    if specific:
        reply["hookSpecificOutput"] = {"hookEventName": event.name, **specific}
    if answer.send_back:
        reply |= {"decision": "block", "reason": answer.send_back}
    return reply
