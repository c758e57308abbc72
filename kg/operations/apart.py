"""Work that may take longer than its caller can wait, in a process that outlives the caller."""

import subprocess
import warnings
from contextlib import suppress

from kg.model.interpreter import python_running
from kg.store.workspace import Workspace


def run_apart(module: str, workspace: Workspace, *arguments: str, wait: float) -> bool:
    """Start a module's `main(root, folder, host, *arguments)`, and say whether it ended within `wait` s."""
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):  # it is meant to run on
        process = subprocess.Popen(
            python_running(module, workspace.root, workspace.folder, workspace.actor.name, *arguments),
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
