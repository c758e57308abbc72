"""At the start of a conversation, and after compaction: refresh the model, and hand over the digest."""

from kg.agent import inbox, rule_files, shell_probe
from kg.agent.conversation import IDLE, WATCH, Conversation, forget_old_conversations
from kg.agent.events import Answer, Event, Host
from kg.agent.upkeep import OWED, upkeep_apart
from kg.operations.briefing import digest
from kg.operations.operation import run
from kg.store.workspace import Workspace

PATIENCE_SECONDS = 4.0
_UNFINISHED = "kg is still scanning in the background, so what follows may be behind the code."


def handle(workspace: Workspace, host: Host, event: Event, conversation: Conversation) -> Answer:
    workspace.create_store()
    shell_probe.offer(workspace, host)
    conversation.forget("told")  # the briefs may be gone from the agent's context
    settings = rule_files.as_on_disk(workspace.root)
    with conversation.revise(WATCH) as watch:
        watch.setdefault("settings", settings)
        watch.pop("failure", None)
        watch["digest"] = "awaited"
        if not event.compacted:
            watch.pop("since", None)
            watch[IDLE] = True
    forget_old_conversations(workspace.folder)
    if event.transcript:
        inbox.collect(conversation, event)  # an interrupted turn has no stop
    if not upkeep_apart(workspace, conversation, PATIENCE_SECONDS):
        with conversation.revise(WATCH) as watch:
            if "digest" in watch:
                watch["digest"] = OWED
        return Answer(f"{_UNFINISHED}\n{run(digest, workspace).text}")
    code, detail = conversation.recall(WATCH).get("failure", ("", ""))
    notice = f"kg could not bring its model up to date: {detail}" if code else ""
    return Answer(run(digest, workspace).text, notice=notice)
