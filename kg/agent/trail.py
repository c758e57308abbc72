"""A conversation's trail: the files that it read, the URLs that it fetched and the files that it wrote.

Every tool call passes through `follow`, so this is where a ledger learns what led to a write.
"""

import os
from collections.abc import Iterable

from kg.agent.conversation import Conversation
from kg.agent.events import Event
from kg.agent.observer import Observation
from kg.checkout.git import relative_to
from kg.model import limits, names
from kg.model.instructions import instruction_name
from kg.store.workspace import Workspace

_MOST_KEPT = 400


def follow(workspace: Workspace, event: Event, conversation: Conversation, seen: Observation) -> None:
    tool = event.tool
    read = [*seen.read, *_outside(workspace, event, tool.read)]
    _remember(conversation, {"read": read, "fetched": seen.urls, "written": seen.written})
    written = [*seen.written, *_outside(workspace, event, (edit.path for edit in tool.edits))]
    for path in filter(instruction_name, dict.fromkeys(written)):
        from kg.ledgers.lineage.watching import record_write  # few of the tool calls need it

        trail = trail_of(conversation)
        replacements = tool.edits[0].replacements if len(tool.edits) == 1 else ()
        record_write(workspace, path, trail.get("read", ()), trail.get("fetched", ()), replacements)


def _outside(workspace: Workspace, event: Event, paths: Iterable[str]) -> list[str]:
    """Files beyond the tree, such as the user's own skills, by their full paths."""
    usable = (
        path for path in paths if len(path) <= limits.NAME_CHARS and names.is_storable(event.cwd + path)
    )
    full = () if event.tool.failed else (os.path.normpath(os.path.join(event.cwd, path)) for path in usable)
    return [path for path in full if relative_to(workspace.root, path) is None and os.path.isfile(path)]


def _remember(conversation: Conversation, steps: dict[str, list[str]]) -> None:
    known = trail_of(conversation) if any(steps.values()) else {}
    if all(set(new) <= set(known.get(kind, ())) for kind, new in steps.items()):
        return
    with conversation.revise("trail") as trail:
        for kind, new in steps.items():
            trail[kind] = list(dict.fromkeys([*trail.get(kind, ()), *new]))[-_MOST_KEPT:]


def trail_of(conversation: Conversation) -> dict[str, list[str]]:
    """`read`, `fetched` and `written`, each oldest first."""
    return conversation.recall("trail")
