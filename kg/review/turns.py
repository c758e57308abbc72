"""What one turn of an agent broke, and what it left untested.

The tree at a turn's start is a commit, and the surfaces of the files that differed from it then.
"""

from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from kg.checkout.git import head_commit
from kg.code_graph.entities import scanned_under
from kg.model import limits, names
from kg.model.events import Json
from kg.review.broken import broken_in
from kg.review.comparison import Break, Comparison
from kg.review.surfaces import Surface, Surfaces, as_scanned, is_code, surface_of
from kg.scan import registry
from kg.scan.build import with_snapshot
from kg.scan.cache import ScanCache
from kg.scan.diff import contents_at, differing_paths
from kg.scan.snapshot import Snapshot
from kg.store.workspace import Workspace


class Turn(NamedTuple):
    start_of_next: Json
    broken: Sequence[Break] = ()
    gone: Sequence[str] = ()  # files and symbols
    edited: Sequence[str] = ()  # symbols that are new, or have another text


def _on_disk(workspace: Workspace, paths: Sequence[str]) -> Surfaces:
    with closing(ScanCache(workspace.folder)) as cache:
        return as_scanned(workspace, cache, paths)


def _as_json(surfaces: Surfaces) -> Json:
    return {path: surface and surface._asdict() for path, surface in surfaces.items()}


def _start(commit: str, differing: Surfaces) -> Json:
    """Another version of kg may not know these outlines."""
    return {"commit": commit, "files": _as_json(differing), "readers": registry.source_hash()}


def start_of_turn(workspace: Workspace) -> Json:
    """After a scan, as JSON for `turn_since`. With no commit every file differs. Empty if too many do."""
    commit = workspace.from_git(head_commit)
    paths = differing_paths(workspace.root, commit) if commit else scanned_under(workspace.store, "")
    paths = list(filter(is_code, paths))
    return _start(commit, _on_disk(workspace, paths)) if len(paths) <= limits.TURN_FILES else {}


def turn_since(workspace: Workspace, start: Json | None, changed: Sequence[str], wait: float) -> Turn:
    """`changed` holds the files that a scan has found changed since the start. With no start, it is HEAD."""
    if start is None and (commit := workspace.from_git(head_commit)):
        start, changed = _start(commit, {}), differing_paths(workspace.root, commit)
    paths, settings = list(filter(is_code, changed)), workspace.config.get("scan", {})
    if not start or start["readers"] != registry.source_hash() or len(paths) > limits.TURN_FILES:
        return Turn(start_of_turn(workspace))
    kept = start["files"]
    others = [path for path in paths if path not in kept]
    committed = (
        contents_at(workspace.root, start["commit"], others) if start["commit"] else dict.fromkeys(others)
    )
    old = {path: surface_of(path, content, settings) for path, content in committed.items()}
    old |= {path: kept[path] and Surface.from_json(kept[path]) for path in paths if path in kept}
    new = _on_disk(workspace, paths)
    # A file that cannot be parsed keeps its last surface, so that its losses are found once it is whole.
    now = {path: old[path] if one and not one.is_whole else one for path, one in new.items()}
    following = start | {"files": kept | _as_json(now)}
    if len(following["files"]) > limits.TURN_FILES or workspace.from_git(head_commit) != start["commit"]:
        following = start_of_turn(workspace)

    def compared(snapshot: Snapshot) -> tuple[list[Break], list[str]]:
        comparison = Comparison(snapshot, old, new)
        return broken_in(comparison), [*comparison.deleted, *comparison.fates.gone]

    may_break = any(was and not was.is_within(new[path]) for path, was in old.items())
    broken, gone = with_snapshot(workspace, settings, compared, wait) if may_break else ([], [])
    edited = [
        names.symbol(path, name).name
        for path, surface in new.items()
        for name, defined in (surface.symbols.items() if surface else ())
        if (was := old[path]) is None or was.symbols.get(name) != defined
    ]
    return Turn(following, broken, gone, edited)
