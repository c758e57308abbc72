"""`kg build`."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from kg.answers import whole_model
from kg.scan import build as scanning
from kg.store.workspace import Workspace

from .common import Reply, argument, command, count, flag

_WORTH_A_BAR = 200


@command(
    argument(
        "path", nargs="?", metavar="PATH", help="a repository, or the part of one to record (default: all)"
    ),
    flag("--prune", help="withdraw the facts of deleted files"),
    argument("--max-files", type=count, metavar="N", help="record at most N changed files now"),
)
def build(workspace: Workspace, options: Namespace) -> Reply:
    """Scan the working tree into the model. Only what changed is redone."""
    under = (workspace.name_for(os.path.abspath(options.path)) or "") if options.path else ""
    with _progress_bar() as progress:
        report = whole_model.build(
            workspace, scanning.Options(options.prune, under, options.max_files, progress)
        )
    return Reply(report.to_json(), report.lines())


@contextmanager
def _progress_bar() -> Iterator[scanning.Progress]:
    """On a terminal, and only once there is enough work to be worth loading rich."""
    bars: list[tuple[Any, Any]] = []
    with ExitStack() as cleanup:

        def advance(step: str, done: int, total: int) -> None:
            if not bars and total >= _WORTH_A_BAR and sys.stderr.isatty():
                from rich.console import Console
                from rich.progress import Progress

                bar = cleanup.enter_context(Progress(console=Console(stderr=True), transient=True))
                bars.append((bar, bar.add_task(step)))
            for bar, task in bars:
                bar.update(task, description=step, completed=done, total=total)

        yield advance
