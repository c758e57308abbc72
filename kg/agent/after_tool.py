"""After a tool: record what it showed, and brief the agent on the files that it opened."""

from collections.abc import Mapping, Sequence

from kg.agent import measuring
from kg.agent.conversation import TO_AGENT, Conversation
from kg.agent.events import Answer, Event, Host
from kg.agent.observer import Observation, observe
from kg.agent.trail import follow
from kg.answers.brief import Brief
from kg.model.errors import StoreError
from kg.operations.briefing import brief
from kg.operations.operation import run
from kg.oracles import shell_folder
from kg.store.spool import Spool
from kg.store.workspace import Workspace

_WRITE_WAIT = 0.2
_MOST_BRIEFS = 3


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
    opened = briefs(workspace, event, conversation, seen.read, seen.written)
    return Answer("\n\n".join([*held, *opened]))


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
