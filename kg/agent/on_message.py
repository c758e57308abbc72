"""A prompt or a reply: keep its markers for the harvest, and brief the agent on the files attached to it."""

from kg.agent import after_tool, between_turns, inbox
from kg.agent.conversation import Conversation
from kg.agent.events import Answer, Event, Host, ToolCall
from kg.agent.markers import SIGN
from kg.store.workspace import Workspace


def handle(workspace: Workspace, host: Host, event: Event, conversation: Conversation) -> Answer:
    if not (event.reply or event.subagent):
        between_turns.leave_out(workspace, conversation)
    if SIGN in event.prompt + event.reply:
        if not workspace.has_store:
            workspace.create_store()
        inbox.collect(conversation, event)
    if not event.attached:
        return Answer()
    return after_tool.handle(
        workspace, host, event._replace(tool=ToolCall(read=event.attached)), conversation
    )
