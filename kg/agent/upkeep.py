"""Bringing the model up to date between turns, in this process or in one that outlives the hook."""

from contextlib import suppress

from kg.agent import inbox, shell_probe, turn_review
from kg.agent.conversation import TO_AGENT, WATCH, Conversation
from kg.agent.harvest import harvest
from kg.answers.digest import digest, write_digest
from kg.answers.outline import keep_overview
from kg.ledgers.commits.mining import mine
from kg.model.actors import Actor
from kg.operations.apart import run_apart
from kg.operations.freshness import scanned
from kg.rules.contradictions import Consolidation, consolidate
from kg.sharing.step import in_step
from kg.store import journal
from kg.store.faults import fault_of, log_fault
from kg.store.locks import LONG_WAIT
from kg.store.workspace import Workspace

OWED = "owed"  # the start could not wait, so the digest follows when the scan is done


def upkeep(workspace: Workspace, conversation: Conversation, wait: float) -> Consolidation:
    """A person's rule came before this turn's edits, and the agent's markers speak of the code after them."""
    if any(queued.is_urgent for queued in inbox.waiting(conversation)):
        harvest(workspace, conversation, mid_turn=True, wait=wait)
    scanned(workspace, wait)
    shell_probe.record_runs(workspace, conversation)  # those that ended in the background
    if inbox.waiting(conversation):
        harvest(workspace, conversation, mid_turn=False, wait=wait)
    outcome = consolidate(workspace)
    write_digest(workspace)
    return outcome


def upkeep_apart(workspace: Workspace, conversation: Conversation, wait: float) -> bool:
    """Start it in a process of its own, and say whether that ended within `wait` seconds."""
    return run_apart("kg.agent.upkeep", workspace, conversation.key, wait=wait)


def main(root: str, folder: str, host: str, key: str) -> None:
    conversation = Conversation(folder, key)
    try:
        with Workspace(root, Actor("hook", host), folder) as workspace, in_step(workspace):
            upkeep(workspace, conversation, LONG_WAIT)
            if "since" not in conversation.recall(WATCH):
                turn_review.begin(workspace, conversation)
            keep_overview(workspace)
            with conversation.revise(WATCH) as watch:
                watch.setdefault("since", journal.head(workspace.store).seq)
                is_owed = watch.pop("digest", "") == OWED
            if is_owed:
                conversation.hold(TO_AGENT, digest(workspace))
            mine(workspace)  # here, a long history cannot hold a hook up
    except Exception as error:
        fault = fault_of(f"{host} upkeep", error)
        log_fault(folder, fault)
        with suppress(Exception), conversation.revise(WATCH) as watch:
            watch["failure"] = [fault.code, fault.detail]
