"""The one event that every host's payload becomes, and the one answer that every host's reply is made of."""

import os
from collections.abc import Callable, Mapping
from typing import NamedTuple

from kg.model.events import Json

START = "start"
SAID = "said"  # a prompt or a reply
BEFORE_TOOL = "before_tool"
AFTER_TOOL = "after_tool"
STOP = "stop"


class Edit(NamedTuple):
    """A whole new text, replacements (old, new, everywhere) in the present text, or a removal."""

    path: str
    content: str | None = None
    replacements: tuple[tuple[str, str, bool], ...] = ()
    removes: bool = False
    loose: bool = False  # the host fits a path or an old text that is slightly wrong


class ToolCall(NamedTuple):
    """What a tool does, in the same terms for every host.

    Paths are as the tool got them: absolute, or from the event's folder.
    """

    read: tuple[str, ...] = ()
    lines: range | None = None  # the line numbers that were read, if not all
    named: tuple[str, ...] = ()  # neither read whole nor written, as by a search
    edits: tuple[Edit, ...] = ()
    patch: str = ""
    urls: tuple[str, ...] = ()
    command: str = ""
    folder: str = ""  # where the command starts, if not in the event's folder
    exit_code: int | None = None  # of the whole shell line; None unless the host tells
    failed: bool = False  # the tool did not do its work


class Event(NamedTuple):
    moment: str
    name: str  # the host's own name for it
    conversation: str
    cwd: str
    subagent: str = ""
    transcript: str = ""  # set only where kg can read the format
    tool: ToolCall = ToolCall()
    prompt: str = ""
    attached: tuple[str, ...] = ()  # files whose text the host puts into the prompt
    reply: str = ""
    compacted: bool = False  # a start in mid-conversation
    continued: bool = False  # a stop hook has already sent the agent back in this turn


class Answer(NamedTuple):
    context: str = ""  # for the agent
    deny: str = ""  # why the tool may not run
    ask: str = ""  # what the person is to decide
    send_back: str = ""  # why the agent may not stop yet
    notice: str = ""  # for the person


class Setup(NamedTuple):
    """Where a host keeps its settings, and what kg's hooks are called there."""

    home: str  # its folder, in a project and in the user's home
    hooks_file: str  # in that folder
    hooks: Mapping[str, tuple[str, int]]  # event -> matcher, time-out in the host's own unit
    mcp_file: str  # from that folder
    local_hooks_file: str = ""  # beside the other; a project's, but not meant for commits
    skills_folder: str = "skills"  # from that folder, in a project
    users_home: str = ""  # in the user's home, where that differs
    users_mcp_file: str = ""  # from the user's folder, where that differs
    home_variable: str = ""  # moves the user's folder
    flat: bool = False  # an event lists commands, not groups of them
    only_at_root: bool = False  # started in a sub-folder, it finds only the project's local settings
    afterwards: str = ""  # what the person must still do


def users_folder(setup: Setup) -> str:
    moved = os.environ.get(setup.home_variable)
    return os.path.abspath(moved or os.path.join(os.path.expanduser("~"), setup.users_home or setup.home))


class Host(NamedTuple):
    name: str
    title: str
    read: Callable[[Json], Event | None]
    reply: Callable[[Event, Answer], Json]
    setup: Setup
    can_ask: bool = False
    informs_before_tool: bool = False
    cwd_follows_shell: bool = False
    repeats_send_backs: bool = False  # as a prompt, and may then repeat the reply as well
