"""Gemini CLI. Its time-outs are in milliseconds, and a command's status is a line after its output."""

import os
import re

from kg.agent.events import AFTER_TOOL, BEFORE_TOOL, SAID, START, STOP, Answer, Event, Host, Setup, ToolCall
from kg.agent.hosts import common
from kg.agent.hosts.common import START_SECONDS, STOP_SECONDS, TOOL_SECONDS, table, text
from kg.model.events import Json

_MOMENTS = {
    "SessionStart": START,
    "BeforeAgent": SAID,
    "BeforeTool": BEFORE_TOOL,
    "AfterTool": AFTER_TOOL,
    "AfterAgent": STOP,
}
_EDITORS = ("write_file", "replace")
_WRAPPER = ("<untrusted_context>", "</untrusted_context>")


def _read(payload: Json) -> Event | None:
    if not (moment := _MOMENTS.get(text(payload, "hook_event_name"))):
        return None
    if moment != SAID:  # `AfterAgent` repeats the prompt
        return common.event_of(moment, payload, tool=_tool(payload), reply=text(payload, "prompt_response"))
    # With `-p`, the digest stands in front of the prompt.
    prompt = re.sub(r"\A(?:<hook_context>[^<]*</hook_context>\s*)+", "", text(payload, "prompt"))
    typed = prompt.partition("--- Content from referenced files ---")[0]
    return common.event_of(moment, payload, prompt=prompt, attached=common.attached_to(typed))


def _tool(payload: Json) -> ToolCall:
    name, given = text(payload, "tool_name"), table(payload, "tool_input")
    response = table(payload, "tool_response")
    if name == "run_shell_command":
        code = None if given.get("is_background") else _exit_code(response)
        return ToolCall(command=text(given, "command"), folder=text(given, "dir_path"), exit_code=code)
    if name == "read_file":
        call = common.reading(given)
    elif name == "web_fetch":
        urls = re.findall(r"https?://[^\s<>\"']+", text(given, "url", "prompt"))
        call = ToolCall(urls=tuple(url.rstrip(".,;:!?)") for url in urls))
    elif name in _EDITORS:
        everywhere = bool(given.get("allow_multiple")) or given.get("expected_replacements", 1) != 1
        call = common.editing(given, everywhere=everywhere)
        edits = (edit._replace(path=_path_meant(payload, edit.path), loose=True) for edit in call.edits)
        call = call._replace(edits=tuple(edits))
    else:
        call = common.any_tool(given)
    return call._replace(failed=bool(response.get("error")))


def _path_meant(payload: Json, path: str) -> str:
    """It drops the `@` that a model copies from a prompt."""
    is_literal = os.path.lexists(os.path.join(text(payload, "cwd"), path.partition("/")[0]))
    return path[1:].lstrip("/") if path.startswith("@") and not is_literal else path


def _exit_code(response: Json) -> int | None:
    """The host's own lines come last. Success has none, so it counts only if told as `Output: ...`."""
    told = text(response, "llmContent").strip().removeprefix(_WRAPPER[0]).removesuffix(_WRAPPER[1]).strip()
    if told.startswith("Command "):  # was cancelled, or moved to the background
        return None
    lines = told.rsplit("\n", 3)
    for trailer in ("Process Group PGID: ", "Background PIDs: "):
        if len(lines) > 1 and lines[-1].startswith(trailer):
            lines.pop()
    if lines[-1].startswith("Exit Code: "):
        return common.status_in(lines[-1], "Exit Code: ")
    is_cut_short = lines[-1].startswith("Signal: ") or response.get("error")
    return 0 if told.startswith("Output:") and not is_cut_short else None


def _reply(event: Event, answer: Answer) -> Json:
    reply = dict(common.nested_reply(event, Answer(answer.context, notice=answer.notice)))
    if reason := answer.deny or answer.send_back:
        reply |= {"decision": "deny", "reason": reason}
        if answer.notice:  # the person is shown this in place of the reason
            reply["systemMessage"] = f"{reason}\n{answer.notice}"
    return reply


HOST = Host(
    "gemini",
    "Gemini CLI",
    _read,
    _reply,
    Setup(
        ".gemini",
        "settings.json",
        {
            "SessionStart": ("", START_SECONDS * 1000),
            "BeforeAgent": ("", TOOL_SECONDS * 1000),
            "BeforeTool": (f"^({'|'.join(_EDITORS)})$", TOOL_SECONDS * 1000),
            "AfterTool": ("", TOOL_SECONDS * 1000),
            "AfterAgent": ("", STOP_SECONDS * 1000),
        },
        "settings.json",
        only_at_root=True,
        afterwards="Restart Gemini CLI.",
    ),
    repeats_send_backs=True,
)
