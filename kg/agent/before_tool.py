"""Before an edit: put it to the gate, and say its decision in the way that the host understands."""

from kg.agent import inbox
from kg.agent.conversation import TO_AGENT, Conversation
from kg.agent.events import Answer, Event, Host
from kg.agent.proposals import proposed_contents
from kg.agent.roots import is_same_repository, name_in
from kg.answers.gate import DEFER, DENY, PROCEED, WARN
from kg.model.errors import KgError
from kg.operations.gate import gate
from kg.operations.operation import run
from kg.store.faults import fault_of, log_fault
from kg.store.locks import Busy
from kg.store.workspace import Workspace

_HARVEST_WAIT = 3.0
_MOST_CHARS = 6_000
_CANNOT_ASK = "This host cannot ask them, so kg denies the edit. Tell the user what to change there."


def handle(workspace: Workspace, host: Host, event: Event, conversation: Conversation) -> Answer:
    if event.tool.read and host.informs_before_tool:  # where someone has set the hook before every tool
        from kg.agent.briefing import briefs

        opened = [name_in(workspace.root, event.cwd, path) for path in event.tool.read]
        read = dict.fromkeys(filter(None, opened), event.tool.lines)
        return Answer("\n\n".join(briefs(workspace, event, conversation, read)))
    if not (contents := proposed_contents(workspace.root, event.cwd, event.tool)):
        return Answer()
    if is_same_repository(workspace.root, event.cwd):  # markers speak of the repository where they were said
        _take_in_markers(workspace, event, conversation)
    try:
        verdict = run(gate, workspace, contents)
    except Busy:
        return Answer(notice="kg is still scanning, so it could not check this edit against the rules.")
    if verdict.decision == PROCEED:
        return Answer()
    reason = "\n".join(verdict.lines())[:_MOST_CHARS]
    if verdict.decision == DENY:
        return Answer(deny=reason)
    if verdict.decision == DEFER and host.can_ask:
        return Answer(ask=reason)
    if verdict.guarded:
        return Answer(deny=f"{reason}\n{_CANNOT_ASK}")
    warning = "\n".join(["kg warns:", *verdict._replace(decision=WARN).lines()])[:_MOST_CHARS]
    if host.informs_before_tool:
        return Answer(warning)
    conversation.hold(TO_AGENT, warning)
    return Answer()


def _take_in_markers(workspace: Workspace, event: Event, conversation: Conversation) -> None:
    """A rule that the user has just stated or lifted holds for this edit. A failure here spares the gate."""
    try:
        workspace.create_store()
        inbox.collect(conversation, event)
        if any(queued.is_urgent for queued in inbox.waiting(conversation)):
            from kg.agent.harvest import harvest  # few edits follow a marker

            harvest(workspace, conversation, mid_turn=True, wait=_HARVEST_WAIT)
    except (KgError, OSError) as error:
        log_fault(workspace.folder, fault_of(f"{workspace.actor.name} {event.name}", error))
