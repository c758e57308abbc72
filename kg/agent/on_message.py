"""A prompt or a reply, from a host whose transcript kg does not read: keep its markers for the harvest."""

from kg.agent import inbox
from kg.agent.conversation import Conversation
from kg.agent.events import Answer, Event, Host
from kg.agent.markers import SIGN
from kg.store.workspace import Workspace


def handle(workspace: Workspace, host: Host, event: Event, conversation: Conversation) -> Answer:
    if SIGN in event.prompt + event.reply:
        if not workspace.has_store:
            workspace.create_store()
        inbox.collect(conversation, event)
    return Answer()
