"""The patches that a shell line hands to `apply_patch`: as an argument, a here-document, a pipe or a file."""

import os
from collections.abc import Iterator
from contextlib import suppress

from kg.agent.patches import APPLIERS
from kg.agent.shell import UNKNOWN, Command, commands_of
from kg.checkout.text import Unreadable, read_text
from kg.model import limits
from kg.oracles.runners import unwrapped

_BEGIN = "*** Begin Patch"


def patches_in(line: str, folder: str) -> Iterator[tuple[str, str]]:
    """Each with the folder in which it is applied."""
    pending = ""  # the latest patch that the line spells out, which an earlier command may be passing on
    for command in commands_of(line, folder, None):
        pending = next((text for text in (*command.argv[1:], command.stdin) if _BEGIN in text), pending)
        if os.path.basename((unwrapped(command.argv) or command.argv)[0]) in APPLIERS:
            yield command.folder, pending or _redirected(command)
            pending = ""


def _redirected(command: Command) -> str:
    for path in command.inputs[-1:]:
        if UNKNOWN not in path and os.path.isfile(path):
            with suppress(Unreadable):
                return read_text(path, limits.HOOK_PAYLOAD_BYTES)
    return ""
