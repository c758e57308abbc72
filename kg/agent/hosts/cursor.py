"""Cursor. It also runs Claude Code's hooks, with payloads of its own."""

import json

from kg.agent.events import (
    AFTER_TOOL,
    BEFORE_TOOL,
    SAID,
    START,
    STOP,
    Answer,
    Edit,
    Event,
    Host,
    Setup,
    ToolCall,
)
from kg.agent.hosts import common
from kg.agent.hosts.common import START_SECONDS, STOP_SECONDS, TOOL_SECONDS, table, text
from kg.model.events import Json

_MOMENTS = {
    "sessionStart": START,
    "beforeSubmitPrompt": SAID,
    "afterAgentResponse": SAID,
    "preToolUse": BEFORE_TOOL,
    "postToolUse": AFTER_TOOL,
    "postToolUseFailure": AFTER_TOOL,
    "stop": STOP,
}
_EDITORS = ("Write", "StrReplace", "Edit")


def _read(payload: Json) -> Event | None:
    name = text(payload, "hook_event_name")
    if not (moment := _MOMENTS.get(name)):
        return None
    roots = payload.get("workspace_roots")
    root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
    return Event(
        moment,
        name,
        text(payload, "conversation_id", "session_id"),
        text(payload, "cwd") or root,
        tool=_tool(payload, failed=name == "postToolUseFailure"),
        prompt=text(payload, "prompt"),
        reply=text(payload, "text"),
        continued=bool(payload.get("loop_count")) or payload.get("status") in ("aborted", "error"),
    )


def _tool(payload: Json, *, failed: bool) -> ToolCall:
    name, given = text(payload, "tool_name"), table(payload, "tool_input")
    if name == "Shell" and not failed:
        folder = text(given, "working_directory", "cwd")
        return ToolCall(command=text(given, "command"), folder=folder, exit_code=_exit_code(payload))
    if name == "Read":
        call = common.reading(given)
    elif name == "Delete":
        call = ToolCall(edits=tuple(Edit(path, removes=True) for path in common.paths_in(given)))
    elif name == "WebFetch":
        call = ToolCall(urls=(text(given, "url"),))
    else:
        call = common.editing(given) if name in _EDITORS else common.any_tool(given)
    return call._replace(failed=failed)


def _exit_code(payload: Json) -> int | None:
    try:
        output = json.loads(text(payload, "tool_output"))
    except (ValueError, RecursionError):
        return None
    code = output.get("exitCode") if isinstance(output, dict) else None
    return code if type(code) is int else None


def _reply(event: Event, answer: Answer) -> Json:
    if answer.deny:
        return {"permission": "deny", "agent_message": answer.deny, "user_message": answer.deny}
    if event.moment == STOP:  # a follow-up is the only thing that the person gets to see
        message = "\n".join(filter(None, (answer.send_back, answer.notice)))
        return {"followup_message": message} if message else {}
    return {"additional_context": answer.context} if answer.context else {}


HOST = Host(
    "cursor",
    "Cursor",
    _read,
    _reply,
    Setup(
        ".cursor",
        "hooks.json",
        {
            "sessionStart": ("", START_SECONDS),
            "beforeSubmitPrompt": ("", TOOL_SECONDS),
            "afterAgentResponse": ("", TOOL_SECONDS),
            "preToolUse": ("|".join((*_EDITORS, "Delete")), TOOL_SECONDS),
            "postToolUse": ("", TOOL_SECONDS),
            "stop": ("", STOP_SECONDS),
        },
        "mcp.json",
        flat=True,
        afterwards="Restart Cursor.",
    ),
)
