"""Codex CLI. A command's exit status is only in its transcript, and it runs a tool whose hook says `ask`."""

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
# Codex lists skills by name alone, which does not tell the model when to open this one.
_SKILL_PURPOSE = "Open the kg skill to learn what a change breaks and which tests to run, or to keep a note."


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
        code = _exit_code(payload) if payload["hook_event_name"] == "PostToolUse" else None
        return ToolCall(command=text(given, "command"), folder=text(given, "workdir"), exit_code=code)
    return common.any_tool(given)


def _exit_code(payload: Json) -> int | None:
    call = text(payload, "tool_use_id")
    for entry in common.latest_entries(text(payload, "transcript_path"), call):
        happening = table(entry, "payload")
        if happening.get("type") == "item_completed" and (item := table(happening, "item")).get("id") == call:
            return code if type(code := item.get("exit_code")) is int else None
    return None


def _reply(event: Event, answer: Answer) -> Json:
    if event.moment == START and answer.context:
        answer = answer._replace(context=f"{answer.context.rstrip()}\n{_SKILL_PURPOSE}")
    return common.nested_reply(event, answer)


HOST = Host(
    "codex",
    "Codex",
    _read,
    _reply,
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
