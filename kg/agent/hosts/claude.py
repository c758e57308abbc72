"""Claude Code."""

from kg.agent.events import AFTER_TOOL, BEFORE_TOOL, SAID, START, STOP, Event, Host, Setup, ToolCall
from kg.agent.hosts import common
from kg.agent.hosts.common import START_SECONDS, STOP_SECONDS, TOOL_SECONDS, table, text
from kg.model.events import Json

_MOMENTS = {
    "SessionStart": START,
    "UserPromptSubmit": SAID,
    "PreToolUse": BEFORE_TOOL,
    "PostToolUse": AFTER_TOOL,
    "PostToolUseFailure": AFTER_TOOL,
    "Stop": STOP,
}
_EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_NOT_PLAINLY_DONE = (
    "interrupted",
    "backgroundTaskId",
    "backgroundedByUser",
    "timedOutAfterMs",
    "returnCodeInterpretation",
)


def _read(payload: Json) -> Event | None:
    if not (moment := _MOMENTS.get(text(payload, "hook_event_name"))):
        return None
    return common.event_of(
        moment,
        payload,
        transcript=text(payload, "transcript_path"),
        attached=common.attached_to(text(payload, "prompt")),  # its markers come from the transcript
        reply=text(payload, "last_assistant_message"),
        tool=_tool(payload),
    )


def _tool(payload: Json) -> ToolCall:
    name, given = text(payload, "tool_name"), table(payload, "tool_input")
    failed = payload["hook_event_name"] == "PostToolUseFailure"
    if name == "Bash":
        code = _failure_code(payload) if failed else _success_code(payload)
        in_background = bool(given.get("run_in_background"))
        return ToolCall(command=text(given, "command"), exit_code=None if in_background else code)
    if name == "Read":
        call = common.reading(given)
    elif name == "WebFetch":
        call = ToolCall(urls=(text(given, "url"),))
    else:
        call = common.editing(given) if name in _EDITORS else common.any_tool(given)
    return call._replace(failed=failed)


def _success_code(payload: Json) -> int | None:
    response = payload.get("tool_response")
    is_done = isinstance(response, dict) and not any(response.get(key) for key in _NOT_PLAINLY_DONE)
    return 0 if is_done else None


def _failure_code(payload: Json) -> int | None:
    error = text(payload, "error")
    if payload.get("is_interrupt") or "Command timed out after" in error:
        return None
    return common.status_in(error.partition("\n")[0], "Exit code ") or None


HOST = Host(
    "claude",
    "Claude Code",
    _read,
    common.nested_reply,
    Setup(
        ".claude",
        "settings.json",
        {
            "SessionStart": ("", START_SECONDS),
            "UserPromptSubmit": ("", TOOL_SECONDS),
            "PreToolUse": ("|".join(_EDITORS), TOOL_SECONDS),
            "PostToolUse": ("", TOOL_SECONDS),
            "PostToolUseFailure": ("Bash", TOOL_SECONDS),
            "Stop": ("", STOP_SECONDS),
        },
        "../.mcp.json",
        local_hooks_file="settings.local.json",
        users_mcp_file="../.claude.json",
        home_variable="CLAUDE_CONFIG_DIR",
        only_at_root=True,
        afterwards="Restart Claude Code, and approve the `kg` MCP server when it asks.",
    ),
    can_ask=True,
    informs_before_tool=True,
    cwd_follows_shell=True,
)
