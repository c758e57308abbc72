"""What a person edits while the agent waits for a prompt is no part of the agent's next turn."""

from contextlib import closing, suppress

from kg.agent.conversation import IDLE, WATCH, Conversation
from kg.code_graph import timeline
from kg.model.errors import KgError
from kg.operations.apart import run_apart
from kg.scan.cache import CacheDamaged, ScanCache, has_cache
from kg.scan.snapshot import Snapshot
from kg.store.workspace import Workspace

_PATIENCE_SECONDS = 10.0


def leave_out(workspace: Workspace, conversation: Conversation) -> None:
    """At a prompt. One that comes in mid-turn, or after an interrupted turn, changes nothing."""
    if not conversation.recall(WATCH).get(IDLE):
        return
    with conversation.revise(WATCH) as watch:
        watch.pop(IDLE, None)
    if "since" in watch and _has_changed(workspace, watch["since"]):
        with conversation.revise(WATCH) as watch:
            watch.pop("since", None)  # the upkeep then begins the turn afresh
        run_apart("kg.agent.upkeep", workspace, conversation.key, wait=_PATIENCE_SECONDS)


def _has_changed(workspace: Workspace, since: int) -> bool:
    if workspace.has_store and has_cache(workspace.folder):
        # The end of the turn reports a fault, and repairs the cache.
        with suppress(KgError, CacheDamaged), closing(ScanCache(workspace.folder)) as cache:
            now = Snapshot(workspace, cache, workspace.config.get("scan", {}))
            return bool(now.changed or now.removed or timeline.files_changed_since(workspace.store, since))
    return False
