"""After a tool: record what it showed, and brief the agent on the files that it opened."""

from kg.agent import measuring
from kg.agent.conversation import TO_AGENT, Conversation
from kg.agent.events import Answer, Event, Host
from kg.agent.observer import Observation, observe
from kg.agent.trail import follow
from kg.model.errors import StoreError
from kg.oracles import shell_folder
from kg.store.spool import Spool
from kg.store.workspace import Workspace

_WRITE_WAIT = 0.2


def handle(workspace: Workspace, host: Host, event: Event, conversation: Conversation) -> Answer:
    moved = host.cwd_follows_shell and event.cwd != workspace.root
    is_measured = bool(event.tool.command) and shell_folder.has_results(workspace)
    # The probe's verdicts, test by test, say more than the line's status.
    tool = event.tool._replace(exit_code=None) if is_measured else event.tool
    seen = observe(workspace, event.cwd, tool, moved=moved)
    _record(workspace, seen)
    if not workspace.has_store:
        return Answer()
    follow(workspace, event, conversation, seen)
    if is_measured:
        measuring.take_in(workspace, conversation)
    held = [] if event.subagent else conversation.release(TO_AGENT)
    if not is_measured and (
        why := measuring.why_unproved(workspace, host, event, conversation, seen.commands)
    ):
        held.append(why)
    if seen.read or seen.written:
        from kg.agent.briefing import briefs  # a hook with no resident pays for what it loads

        held += briefs(workspace, event, conversation, seen.read, seen.written)
    return Answer("\n\n".join(held))


def _record(workspace: Workspace, seen: Observation) -> None:
    if not (changes := seen.changes):
        return
    try:
        store = workspace.create_store()
        stored = (store.entity(ref.name) for ref in seen.entities)
        if seen.edges or seen.runs or any(entity is None or entity.stub for entity in stored):
            store.submit_or_spool(workspace.actor, changes, _WRITE_WAIT)
    except StoreError as error:
        if error.code != "store_busy":
            raise
        Spool(workspace.folder).leave(workspace.actor, changes)
