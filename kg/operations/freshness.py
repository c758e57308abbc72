"""How current a model an operation can ask for, by naming one of these functions as its `needs`.

Whatever it names, `run` first takes in what other stores have learned, by `kg/sharing/step.py`.
"""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from kg.model.errors import KgError, Refused, StoreError
from kg.model.words import counted
from kg.scan.build import Options, refresh, scan
from kg.scan.cache import has_cache, was_recorded
from kg.scan.report import BuildReport
from kg.store.locks import LONG_WAIT
from kg.store.side_files import read_side_file, write_side_file
from kg.store.workspace import Workspace

_SCOPE_FILE = "scope.json"


class Scope(NamedTuple):
    """Which checkout the last scan was of, and what `kg build` was asked to leave out."""

    root: str
    under: str = ""
    keeps_deleted: bool = False
    is_capped: bool = False


def scanned(workspace: Workspace, wait: float = LONG_WAIT) -> BuildReport:
    """The facts match the whole working tree. A missing store is made."""
    report = refresh(workspace, wait)
    keep_scope(workspace, Scope(workspace.root))
    return report


def scanned_with_terms(workspace: Workspace) -> None:
    """A walk follows the verbs of `kg.toml`. After a mistake there, those that were last read stay."""
    scanned(workspace)
    try:
        workspace.adopt_config_verbs()
    except Refused as error:
        workspace.warn(f"The added verbs were not read: {error.detail}")


def rescanned(workspace: Workspace) -> None:
    """As `scanned`, but a missing store is refused."""
    workspace.store  # noqa: B018
    scanned(workspace)


def judged(workspace: Workspace) -> None:
    """As `scanned`, and the rules and contradictions match too."""
    from kg.answers.whole_model import make_current  # with the rules, which a plain look-up never needs

    make_current(workspace)
    keep_scope(workspace, Scope(workspace.root))


def built(workspace: Workspace) -> None:
    """There is a model of the working tree. For agents, who cannot be told to run `kg build`."""
    if not (workspace.has_store and _scope(workspace) and was_recorded(workspace.folder)):
        scanned(workspace)


def past_first_scan(workspace: Workspace) -> None:
    """A first scan that is under way, or was cut short, is finished. Half a model would misname things."""
    if workspace.has_store and not was_recorded(workspace.folder):
        kept_up(workspace)


def kept_up(workspace: Workspace) -> None:
    """The facts match the tree, as far as `kg build` was asked to take them. No store is made."""
    if workspace.has_store and (scope := _scope(workspace)):
        _scan_within(workspace, scope)


def current(workspace: Workspace) -> None:
    """As `judged`, for a question that a store can answer by itself.

    No store is made. What `kg build` was asked to leave out stays out, and a store that was never built from
    this checkout is not scanned. One that cannot be brought up to date answers with a warning.
    """
    from kg.answers.whole_model import take_in_rules
    from kg.rules.contradictions import consolidate

    if not workspace.has_store:
        return
    try:
        if scope := _scope(workspace):
            _scan_within(workspace, scope)
        elif workspace.had_no_store:
            workspace.warn("The store is new, and holds only what was learned. `kg build` scans the code.")
        take_in_rules(workspace)
        consolidate(workspace)
    except KgError as error:
        if isinstance(error, StoreError) and error.code != "store_unwritable":
            raise
        workspace.warn(f"The answer may be behind the code: {error.detail}")


def keep_scope(workspace: Workspace, scope: Scope) -> None:
    path, content = os.path.join(workspace.folder, _SCOPE_FILE), json.dumps(scope).encode()
    if read_side_file(path) != content:
        with suppress(OSError):  # a read-only store can still be asked
            write_side_file(path, content)


def _scope(workspace: Workspace) -> Scope | None:
    """None for a store that holds no scan of this checkout, which a scan would empty or flood."""
    is_own = workspace.has_own_store_folder
    with suppress(ValueError, TypeError):
        scope = Scope(*json.loads(read_side_file(os.path.join(workspace.folder, _SCOPE_FILE))))
        return scope if is_own or scope.root == workspace.root else None
    return Scope(workspace.root) if is_own and has_cache(workspace.folder) else None


def _scan_within(workspace: Workspace, scope: Scope) -> None:
    if scope.is_capped:
        workspace.warn("The last build stopped at --max-files. `kg build` takes the rest.")
    elif not (scope.under or scope.keeps_deleted):
        refresh(workspace)
    elif missing := scan(workspace, Options(prune=not scope.keeps_deleted, under=scope.under)).missing:
        workspace.warn(f"{counted(missing, 'deleted file')} still in the model, until `kg build --prune`.")
    elif scope.under:
        workspace.warn(f"Only {scope.under} is kept up to date, until `kg build` takes the rest.")
    else:
        keep_scope(workspace, Scope(workspace.root))
