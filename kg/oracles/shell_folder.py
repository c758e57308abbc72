"""The folder in the store that holds the probe for the agent's shell. A hook asks it after each command."""

import os
import time
from contextlib import suppress

from kg.oracles.probe import wire
from kg.store.workspace import Workspace

NAME = "probe"
_LONGEST_RUN = 3_600  # seconds, after which one that has left no result is taken to have been killed


def path_of(workspace: Workspace) -> str:
    return os.path.join(workspace.folder, NAME)


def is_placed(workspace: Workspace) -> bool:
    return os.path.isdir(path_of(workspace))


def _results(workspace: Workspace, suffix: str) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(os.path.join(path_of(workspace), wire.RESULTS)) as entries:
        return [entry for entry in entries if entry.name.endswith(suffix)]
    return []


def has_results(workspace: Workspace) -> bool:
    return bool(_results(workspace, ".json"))


def is_running(workspace: Workspace) -> bool:
    """Whether a pytest that has the probe is still at work, as in the background."""
    for entry in _results(workspace, wire.RUNNING):
        with suppress(OSError):
            if entry.stat().st_mtime < time.time() - _LONGEST_RUN:
                os.unlink(entry.path)
    return bool(_results(workspace, wire.RUNNING))
