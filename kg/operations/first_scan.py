"""Letting a search for code go ahead of a large tree's first scan, which then runs in the background."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kg.answers.finding.code import Code, ScannedCode, UnscannedCode
from kg.model.actors import Actor
from kg.operations.apart import run_apart
from kg.operations.freshness import Scope, keep_scope, scanned
from kg.scan.cache import has_cache, was_recorded
from kg.scan.marks import check_settings
from kg.sharing.step import in_step
from kg.store.locks import is_held
from kg.store.workspace import Workspace

_WORTH_WAITING_FOR = 500  # source files, which are scanned in about three seconds
_STARTED = "scan.started"  # left in the store by the call that starts the scan
_STARTING_SECONDS = 10  # by then it has taken its lock, or has died


@contextmanager
def code_to_search(workspace: Workspace) -> Iterator[Code]:
    """The scan starts after the block, since it would take every core from the search."""
    if not (code := _ahead_of_scan(workspace)):
        scanned(workspace)
        yield ScannedCode(workspace)
        return
    workspace.create_store()
    yield code
    if not has_cache(workspace.folder):
        with suppress(FileExistsError, FileNotFoundError):  # another call was first, or the store is gone
            Path(workspace.folder, _STARTED).touch(0o600, exist_ok=False)
            keep_scope(workspace, Scope(workspace.root))  # so that any question takes the scan up
            run_apart(__name__, workspace, wait=0)


def _ahead_of_scan(workspace: Workspace) -> UnscannedCode | None:
    """A program gets whole answers, and so does whoever forbids kg to leave a process running."""
    if workspace.actor.channel == "api" or os.environ.get("KG_RESIDENT") == "0":
        return None
    # A scan that began and stopped, or that cannot write, belongs in the foreground, where its fault is seen.
    if workspace.has_store and not os.access(workspace.folder, os.W_OK):
        return None
    if _has_scan_begun(workspace.folder) and (
        was_recorded(workspace.folder) or not is_held(workspace.folder, "scan")
    ):
        return None
    settings = workspace.config.get("scan", {})
    check_settings(settings)
    code = UnscannedCode(workspace, settings)
    return code if code.source_count() > _WORTH_WAITING_FOR else None


def _has_scan_begun(store_folder: str) -> bool:
    """A sandbox may end every process of a command, before the scan has made its cache."""
    with suppress(OSError):
        if abs(time.time() - os.lstat(os.path.join(store_folder, _STARTED)).st_mtime) > _STARTING_SECONDS:
            return True
    return has_cache(store_folder)


def main(root: str, folder: str, host: str) -> None:
    with Workspace(root, Actor("cli", host), folder) as workspace:
        if workspace.has_store:  # or it was removed meanwhile, and must not be made again
            with in_step(workspace):
                scanned(workspace)
