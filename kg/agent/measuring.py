"""After a shell line: have the test runs that it made taken in, or say once why it proved nothing."""

import os
import re
import shlex
from collections.abc import Iterable

from kg.agent.conversation import Conversation
from kg.agent.events import Event, Host, users_folder
from kg.agent.shell import UNKNOWN, Command
from kg.checkout.git import relative_to
from kg.operations.apart import run_apart
from kg.oracles import shell_folder
from kg.oracles.runners import MEASURABLE, NEVER_STARTED, recognise
from kg.store.workspace import Workspace

OFF_FILE = "kg-no-measure"  # in a host's folder
PATIENCE_SECONDS = 20.0  # of the 30 that a host gives the hook
_OWN_PATH = re.compile(r"(?<![\w$])PYTHONPATH=(?!\S*\$\{?PYTHONPATH)\S+")
_LONGEST_LINE = 200


def is_on(host: Host, root: str) -> bool:
    """Whether the agent's test runs are to be measured.

    `kg install --no-measure` turns it off for a project, or with `--global` for the user.
    """
    setup = host.setup
    return not any(
        os.path.exists(os.path.join(top, OFF_FILE))
        for top in (os.path.join(root, setup.home), users_folder(setup))
    )


def take_in(workspace: Workspace, conversation: Conversation) -> None:
    """Have the waiting test results recorded, in a process of its own.

    A large suite takes longer than a hook may. What there is to say is held for the agent.
    """
    run_apart("kg.agent.shell_probe", workspace, conversation.key, wait=PATIENCE_SECONDS)


def why_unproved(
    workspace: Workspace, host: Host, event: Event, conversation: Conversation, commands: Iterable[Command]
) -> str:
    """What to tell the agent, once, of a test run that was not measured; or "".

    For a line that left no results.
    """
    for command in commands:
        runner = recognise(command.argv)
        if (
            not (runner and runner.runs_tests and runner.name in MEASURABLE)
            or command.exit_code in NEVER_STARTED
        ):
            continue
        is_here = UNKNOWN not in command.folder and relative_to(workspace.root, command.folder) is not None
        is_expected = is_here and shell_folder.is_placed(workspace) and is_on(host, workspace.root)
        if not is_expected or shell_folder.is_running(workspace):
            continue
        own_path = _OWN_PATH.search(event.tool.command) if runner.name == "pytest" else None
        if own_path:
            reason = "setting PYTHONPATH left kg's probe out"
        elif runner.name == "pytest":
            reason = "it did not load kg's probe"
        else:
            reason = f"kg measures {runner.name} only when it starts it"
        words = shlex.join(word for word in command.argv if not _OWN_PATH.match(word))
        if UNKNOWN in words or len(words) > _LONGEST_LINE or not words.isprintable():
            words = runner.name
        start = f"{own_path[0][:_LONGEST_LINE]} " if own_path else ""
        if conversation.is_news(f"unproved {reason}", "", event.subagent):
            return f"kg: that run proved no call, since {reason}. Use `{start}kg run --coverage -- {words}`."
    return ""
