"""Putting the probe in the agent's shell at the start, and recording the runs that it measured."""

import os
import shlex
from contextlib import suppress

from kg.agent import measuring
from kg.agent.conversation import TO_AGENT, Conversation
from kg.agent.events import Host
from kg.model.actors import Actor
from kg.model.words import one_line
from kg.oracles import shell_runs
from kg.store.faults import fault_of, log_fault
from kg.store.workspace import Workspace


def offer(workspace: Workspace, host: Host) -> None:
    """Put the probe on the PYTHONPATH of the agent's shell, where the host allows.

    Rewriting the agent's commands would break the user's permission rules, so this uses a variable.
    """
    if not measuring.is_on(host, workspace.root) or os.pathsep in workspace.folder:
        return
    with suppress(OSError):  # the tests then just run
        wheel = shlex.quote(shell_runs.keep_probe(workspace))
        if env_file := os.environ.get("CLAUDE_ENV_FILE"):
            added = f'export PYTHONPATH="${{PYTHONPATH:+$PYTHONPATH{os.pathsep}}}"{wheel}'
            with open(env_file, "a", encoding="utf-8", errors="surrogateescape") as stream:
                stream.write(f'\ncase "${{PYTHONPATH-}}" in *{wheel}*) ;; *) {added} ;; esac\n')


def record_runs(workspace: Workspace, conversation: Conversation) -> None:
    for note in shell_runs.take_in(workspace):
        if conversation.is_news(f"unproved {note}", ""):
            conversation.hold(TO_AGENT, one_line(f"kg: {note}"))


def main(root: str, folder: str, host: str, key: str) -> None:
    try:
        with Workspace(root, Actor("hook", host), folder) as workspace:
            record_runs(workspace, Conversation(folder, key))
    except Exception as error:
        log_fault(folder, fault_of(f"{host} test results", error))
