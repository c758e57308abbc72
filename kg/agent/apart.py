"""Work that may take longer than a hook has, in a process that outlives it."""

import subprocess
import warnings
from contextlib import suppress

from kg.agent.conversation import Conversation
from kg.model.interpreter import python_running
from kg.store.workspace import Workspace


def run_apart(module: str, workspace: Workspace, conversation: Conversation, wait: float) -> bool:
    """Start a module's `main(root, folder, host, key)`, and say whether it ended within `wait` seconds."""
    arguments = [workspace.root, workspace.folder, workspace.actor.name, conversation.key]
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):  # it is meant to run on
        process = subprocess.Popen(
            python_running(module, *arguments),
            cwd=workspace.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
        with suppress(subprocess.TimeoutExpired):
            process.wait(wait)
        has_ended = process.returncode is not None
        del process
    return has_ended
