"""A conversation's trail: the files that it read, the URLs that it fetched and the files that it wrote.

Every tool call passes through `follow`, so this is where a ledger learns what led to a write.
"""

from kg.agent.conversation import Conversation
from kg.agent.observer import Observation

_MOST_KEPT = 400


def follow(conversation: Conversation, seen: Observation) -> None:
    steps = {"read": seen.read, "fetched": seen.urls, "written": seen.written}
    known = trail_of(conversation) if any(steps.values()) else {}
    if all(set(new) <= set(known.get(kind, ())) for kind, new in steps.items()):
        return
    with conversation.revise("trail") as trail:
        for kind, new in steps.items():
            trail[kind] = list(dict.fromkeys([*trail.get(kind, ()), *new]))[-_MOST_KEPT:]


def trail_of(conversation: Conversation) -> dict[str, list[str]]:
    """`read`, `fetched` and `written`, each oldest first."""
    return conversation.recall("trail")
