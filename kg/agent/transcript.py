"""Who wrote what, from a Claude Code transcript or from a bare prompt. Tool output is never looked at."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

from kg.agent.markers import SIGN
from kg.model import limits, names

PERSON = "person"  # the host's record shows that a person typed it
PROMPT = "prompt"  # sent as a prompt, by a host that does not say who sent it
AGENT = "agent"
OTHER = "other"  # pasted, summarised, relayed or made by the host

_OTHERS_FLAGS = (
    *("isSidechain", "agentId", "isMeta", "isSynthetic", "textNotTyped", "sourceToolUseID"),
    *("isCompactSummary", "isVisibleInTranscriptOnly"),
)
# Spans that the host sets into a person's message.
_INSERTS = "system-reminder|pasted[_-]content|ide_selection|ide_opened_file|ide_diagnostics"
_INSERT_START = rf"<({_INSERTS})\b"
# Any of these shows that the whole message is a machine's.
_MACHINE_TAG = (
    r"<(command-(name|message)|local-command-|bash-(input|stdout|stderr)|task-notification|agent-message|"
    r"teammate-message|cross-session-message|user-prompt-submit-hook|hook_prompt|subagent_notification)"
)
_MACHINE_START = (
    r"\s*(\S+ hook (feedback|blocking error)|\[Request interrupted|This session is being continued from|"
    r"Caveat: The messages below)"
)
# A wrapper that kg does not know. A person who starts with `<Button>` is believed only on the host's word.
_ANY_TAG = r"\s*<[a-zA-Z][\w-]*[\s>]"
_ATTACHED_FILES = "--- Content from referenced files ---"
_TAIL_BYTES = 256


class Passage(NamedTuple):
    author: str
    text: str
    id: str = ""  # of its message; the same in a transcript that was copied on resuming
    folder: str = ""  # where the conversation was at the time, if the transcript says


class Position(NamedTuple):
    offset: int = 0
    tail: str = ""  # a hash of what comes just before, to notice a rewritten file
    names_authors: bool = False


def passages_of(text: str, author: str, id_: str = "", *, is_vouched: bool = False) -> list[Passage]:
    """A message sent as the user's: what its author wrote, and apart from that what the host set into it."""
    if SIGN not in text:
        return []
    text, _, attached = text.partition(_ATTACHED_FILES)
    own, inserted, position = [], [attached], 0
    while start := re.compile(_INSERT_START).search(text, position):
        # To the last closing tag, since pasted text can hold one of its own.
        closing = text.rfind(f"</{start[1]}", start.end())
        end = text.find(">", closing) + 1 if closing >= 0 else 0
        own.append(text[position : start.start()])
        position = end or len(text)
        inserted.append(text[start.start() : position].replace(">", ">\n", 1))
    own.append(text[position:])
    typed = "\ufffc".join(own)  # what follows an insert does not thereby start a line
    start_signs = _MACHINE_START if is_vouched else f"{_MACHINE_START}|{_ANY_TAG}"
    is_machine = re.search(_MACHINE_TAG, typed) or re.match(start_signs, typed.lstrip("\ufffc"))
    found = [(OTHER if is_machine else author, typed), *((OTHER, span) for span in inserted)]
    return [Passage(who, span, id_) for who, span in found if SIGN in span]


def read_from(path: str, position: Position) -> tuple[list[Passage], Position]:
    """The passages that may hold markers, since `position`. A line still being written is left for later."""
    if not os.path.isfile(path):
        return [], position
    with open(path, "rb") as stream:
        offset = position.offset if _tail(stream, position.offset) == position.tail else 0
        names_authors, wanted = position.names_authors, []
        stream.seek(offset)
        while line := _next_line(stream):
            has_sign = SIGN.encode() in line
            may_name_author = not names_authors and (b'"origin"' in line or b'"promptSource"' in line)
            is_whole = line.endswith(b"\n")
            entry = _entry(line) if has_sign or may_name_author or not is_whole else {}
            if not is_whole and not entry:
                break
            names_authors = names_authors or _names_author(_as_prompt(entry) or {})
            if has_sign:
                wanted.append((f"{path}:{offset}", entry))
            offset = stream.tell()
        passages = [
            passage._replace(folder=entry["cwd"]) if isinstance(entry.get("cwd"), str) else passage
            for line_id, entry in wanted
            for passage in _passages(entry, line_id, names_authors)
        ]
        return passages, Position(offset, _tail(stream, offset), names_authors)


def _tail(stream: BinaryIO, offset: int) -> str:
    stream.seek(max(0, offset - _TAIL_BYTES))
    return names.text_hash(stream.read(min(offset, _TAIL_BYTES)))


def _next_line(stream: BinaryIO) -> bytes:
    """A line past the limit comes back blank."""
    line = part = stream.readline(limits.TRANSCRIPT_LINE_BYTES)
    while len(part) == limits.TRANSCRIPT_LINE_BYTES and not part.endswith(b"\n"):
        line, part = b"\n", stream.readline(limits.TRANSCRIPT_LINE_BYTES)
    return line


def _entry(line: bytes) -> dict[str, Any]:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return entry if isinstance(entry, dict) else {}


def _as_prompt(entry: dict[str, Any]) -> dict[str, Any] | None:
    """A user's line, or one typed in mid-turn, with its `content`."""
    attachment = entry.get("attachment")
    if entry.get("type") == "attachment" and isinstance(attachment, dict):
        is_queued = attachment.get("type") == "queued_command"
        return {**entry, **attachment, "content": attachment.get("prompt")} if is_queued else None
    return {**entry, "content": _content(entry)} if entry.get("type") == "user" else None


def _content(entry: dict[str, Any]) -> Any:
    message = entry.get("message")
    return message.get("content") if isinstance(message, dict) else None


def _blocks(content: Any) -> list[dict[str, Any]]:
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
    return [block for block in blocks if isinstance(block, dict)]


def _text(content: Any) -> str:
    texts = (block.get("text") for block in _blocks(content) if block.get("type") == "text")
    return "\n".join(text for text in texts if isinstance(text, str))


def _names_author(prompt: dict[str, Any]) -> bool:
    return prompt.get("origin") is not None or prompt.get("promptSource") is not None


def _is_persons(prompt: dict[str, Any], names_authors: bool) -> bool:
    if any(prompt.get(flag) for flag in _OTHERS_FLAGS) or prompt.get("commandMode", "prompt") != "prompt":
        return False
    if not _names_author(prompt):
        is_scripted = str(prompt.get("entrypoint")).startswith("sdk")  # `claude -p`, which an agent can run
        return not (names_authors or is_scripted)
    origin, source = prompt.get("origin"), prompt.get("promptSource")
    is_human = origin is None or (isinstance(origin, dict) and origin.get("kind") == "human")
    return is_human and source in (None, "typed", "queued")


def _passages(entry: dict[str, Any], line_id: str, names_authors: bool) -> Iterator[Passage]:
    id_ = entry["uuid"] if isinstance(entry.get("uuid"), str) else line_id
    if entry.get("type") == "assistant":
        yield Passage(AGENT, _text(_content(entry)), id_)
    elif prompt := _as_prompt(entry):
        is_output = any(block.get("type") == "tool_result" for block in _blocks(prompt["content"]))
        if not is_output and "toolUseResult" not in prompt:
            author = PERSON if _is_persons(prompt, names_authors) else OTHER
            own = []
            for block in _blocks(prompt["content"]):
                if _is_one_insert(text := _text([block])):
                    yield from passages_of(text, OTHER, id_)
                else:
                    own.append(text)
            yield from passages_of("\n".join(own), author, id_, is_vouched=_names_author(prompt))


def _is_one_insert(block: str) -> bool:
    """Such a block is set aside first, so that what a person typed between two of them still counts."""
    start = re.match(_INSERT_START, block.lstrip())
    return start is not None and block.rstrip().endswith(f"</{start[1]}>")
