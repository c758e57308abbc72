"""The patches of a tool call, among them those that its shell line hands to `apply_patch`."""

import os
from collections.abc import Iterator, Sequence

from kg.agent.events import ToolCall
from kg.agent.shell import commands_of
from kg.checkout.patches import BEGIN, FilePatch, parse_patch
from kg.checkout.text import Unreadable, read_text
from kg.model import limits, names
from kg.oracles.runners import unwrapped

_APPLIERS = ("apply_patch", "applypatch")


def patches_of(cwd: str, tool: ToolCall) -> list[FilePatch]:
    """What a tool call patches, itself or through its shell line, with each path from `cwd` or absolute."""
    files = parse_patch(tool.patch)
    if any(name in tool.command for name in _APPLIERS):  # other lines are spared a parse
        for folder, patch in _patches_in(tool.command, os.path.join(cwd, tool.folder)):
            for file in parse_patch(patch):
                moved_to = file.moved_to and os.path.join(folder, file.moved_to)
                files.append(file._replace(path=os.path.join(folder, file.path), moved_to=moved_to))
    return files


def _patches_in(line: str, folder: str) -> Iterator[tuple[str, str]]:
    """Each with the folder in which it is applied. It is an argument, a here-document, piped or a file."""
    pending = ""  # the latest patch that the line spells out, which an earlier command may be passing on
    for command in commands_of(line, folder, None):
        pending = next((text for text in (*command.argv[1:], command.stdin) if BEGIN in text), pending)
        if os.path.basename((unwrapped(command.argv) or command.argv)[0]) in _APPLIERS:
            yield command.folder, pending or _redirected(command.inputs)
            pending = ""


def _redirected(paths: Sequence[str]) -> str:
    if not (paths and names.is_storable(paths[-1]) and os.path.isfile(paths[-1])):
        return ""
    try:
        return read_text(paths[-1], limits.HOOK_PAYLOAD_BYTES)
    except Unreadable:
        return ""
