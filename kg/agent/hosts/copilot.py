"""Copilot CLI. It takes Claude Code's settings and tool names, but has arguments and replies of its own."""

import os
import re
import time

from kg.agent.events import AFTER_TOOL, BEFORE_TOOL, SAID, START, STOP, Answer, Event, Host, Setup, ToolCall
from kg.agent.hosts import common
from kg.agent.hosts.common import START_SECONDS, STOP_SECONDS, TOOL_SECONDS, table, text
from kg.model.events import Json

_MOMENTS = {
    "SessionStart": START,
    "UserPromptSubmit": SAID,
    "PreToolUse": BEFORE_TOOL,
    "PostToolUse": AFTER_TOOL,
    "Stop": STOP,
}
_FLUSH_SECONDS = 2.0
_EDITORS = ("Edit", "Write")
_ARGUMENTS = {"old_str": "old_string", "new_str": "new_string", "file_text": "content"}


def has_sent(payload: Json) -> bool:
    """Whether a payload for Claude Code's hook is Copilot's."""
    return "timestamp" in payload and (
        "COPILOT_PROJECT_DIR" in os.environ or "transcript_path" not in payload
    )


def _read(payload: Json) -> Event | None:
    if not (moment := _MOMENTS.get(text(payload, "hook_event_name"))):
        return None
    reply = _last_reply(text(payload, "transcript_path")) if moment == STOP else ""
    return common.event_of(moment, payload, tool=_tool(payload), prompt=text(payload, "prompt"), reply=reply)


def _is_behind(transcript: str) -> bool:
    """Copilot writes its transcript a moment late. It is whole once it shows that this hook has started."""
    if not any(common.latest_entries(transcript, "hook.start")):
        return False
    return next(common.latest_entries(transcript, "agentStop"), {}).get("type") != "hook.start"


def _last_reply(transcript: str) -> str:
    deadline = time.monotonic() + _FLUSH_SECONDS
    while _is_behind(transcript) and time.monotonic() < deadline:
        time.sleep(0.02)
    entries = common.latest_entries(transcript, "assistant.message")
    return next(
        (text(table(e, "data"), "content") for e in entries if e.get("type") == "assistant.message"), ""
    )


def _tool(payload: Json) -> ToolCall:
    name = text(payload, "tool_name")
    given = {_ARGUMENTS.get(key, key): value for key, value in table(payload, "tool_input").items()}
    if name in _EDITORS:  # OpenAI's models send a patch instead of arguments
        return common.editing(given)._replace(patch=text(payload, "tool_input"))
    if name == "Bash":
        ending = text(table(payload, "tool_result"), "text_result_for_llm").rstrip().rpartition("\n")[2]
        status = re.fullmatch(r"<shellId: \S+ completed with exit code (\d{1,9})>", ending)
        is_awaited = given.get("mode", "sync") == "sync" and not given.get("detach")
        code = int(status[1]) if status and is_awaited else None
        return ToolCall(command=text(given, "command"), exit_code=code)
    if name == "Read":
        lines = given.get("view_range")
        bounds = zip(("start_line", "end_line"), lines if isinstance(lines, list) else (), strict=False)
        return common.reading(given | dict(bounds))
    if name == "WebFetch":
        return ToolCall(urls=(text(given, "url"),))
    return common.any_tool(given)


def _reply(event: Event, answer: Answer) -> Json:
    """It takes context only at the top level."""
    context = {"additionalContext": answer.context} if answer.context else {}
    return {**common.nested_reply(event, answer._replace(context="")), **context}


HOST = Host(
    "copilot",
    "Copilot CLI",
    _read,
    _reply,
    Setup(
        ".github/copilot",
        "settings.json",
        {
            "SessionStart": ("", START_SECONDS),
            "UserPromptSubmit": ("", TOOL_SECONDS),
            "PreToolUse": ("|".join(_EDITORS), TOOL_SECONDS),
            "PostToolUse": ("", TOOL_SECONDS),
            "Stop": ("", STOP_SECONDS),
        },
        "../mcp.json",
        local_hooks_file="settings.local.json",
        skills_folder="../skills",
        users_home=".copilot",
        users_mcp_file="mcp-config.json",
        home_variable="COPILOT_HOME",
        afterwards="Restart Copilot CLI.",
    ),
    can_ask=True,
    informs_before_tool=True,
    repeats_send_backs=True,
)
