"""Briefing the agent on the files that a tool opened, with only what is news to it."""

from collections.abc import Mapping, Sequence

from kg.agent.conversation import Conversation
from kg.agent.events import Event
from kg.answers.brief import Brief
from kg.operations.briefing import brief
from kg.operations.operation import run
from kg.store.workspace import Workspace

_MOST_BRIEFS = 3


def briefs(
    workspace: Workspace,
    event: Event,
    conversation: Conversation,
    read: Mapping[str, range | None],
    written: Sequence[str] = (),
) -> list[str]:
    """Of each file's brief, the sections that hold something which this conversation has not been told."""
    texts = []
    for path in list(dict.fromkeys([*read, *written]))[:_MOST_BRIEFS]:
        sections = run(brief, workspace, path, read.get(path, range(0))).sections
        gists = {(section.title, gist) for section in sections for gist in section.gists}
        untold = conversation.untold(f"brief {path}", gists, event.subagent)
        news = [
            section
            for section in sections
            if any((section.title, gist) in untold for gist in section.gists)
            and not (section.follows_edits and path in written)  # an agent knows of its own edit
        ]
        texts.append(Brief(path, news).text)
    return list(filter(None, texts))
