"""Codex CLI. It never tells a command's exit status, and runs a tool whose hook says `ask`."""

from kg.agent.events import AFTER_TOOL, BEFORE_TOOL, SAID, START, STOP, Event, Host, Setup, ToolCall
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


def _read(payload: Json) -> Event | None:
    if not (moment := _MOMENTS.get(text(payload, "hook_event_name"))):
        return None
    said = {"prompt": text(payload, "prompt"), "reply": text(payload, "last_assistant_message")}
    return common.event_of(moment, payload, tool=_tool(payload), **said)


def _tool(payload: Json) -> ToolCall:
    name, given = text(payload, "tool_name"), table(payload, "tool_input")
    if name == "apply_patch":
        return ToolCall(patch=text(given, "command"))
    if name == "Bash":
        return ToolCall(command=text(given, "command"), folder=text(given, "workdir"))
    return common.any_tool(given)


HOST = Host(
    "codex",
    "Codex",
    _read,
    common.nested_reply,
    Setup(
        ".codex",
        "hooks.json",
        {
            "SessionStart": ("", START_SECONDS),
            "UserPromptSubmit": ("", TOOL_SECONDS),
            "PreToolUse": ("apply_patch|Bash", TOOL_SECONDS),  # a patch may come through the shell
            "PostToolUse": ("", TOOL_SECONDS),
            "Stop": ("", STOP_SECONDS),
        },
        "config.toml",
        home_variable="CODEX_HOME",
        afterwards="Restart Codex and trust the new hooks: it skips them until you do.",
    ),
    informs_before_tool=True,
)
