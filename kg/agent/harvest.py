"""Taking in a conversation's markers, each with the authority of whoever wrote it.

This is the only place that speaks on the user's channel.
"""

import json
import os

from kg.agent import inbox, markers
from kg.agent.conversation import TO_AGENT, TO_PERSON, Conversation
from kg.agent.inbox import Queued
from kg.agent.markers import Marker
from kg.agent.roots import is_same_repository
from kg.agent.transcript import AGENT, OTHER, PERSON, PROMPT
from kg.checkout.git import STORE_FOLDER, find_root
from kg.claims import facts, notes
from kg.model import describe
from kg.model.actors import Actor
from kg.model.errors import KgError, Refused, StoreError
from kg.model.words import counted, one_line, quoted
from kg.rules import book
from kg.rules.proposing import propose_rule
from kg.store.locks import is_held, locked
from kg.store.side_files import append_to_side_file, read_side_file
from kg.store.workspace import Workspace

_DONE_FILE = "harvested"  # shared by all conversations, since resuming one copies its transcript
_MOST_REPORTED = 5
_NOT_THE_USERS = {
    AGENT: "It counts only in the user's own message, and the agent wrote this one.",
    PROMPT: "This host does not show who wrote a prompt. Use kg.toml, or `kg validate --by doc:FILE`.",
    OTHER: "Nothing shows that a person typed it: it was pasted, relayed or written by the host.",
}


def harvest(workspace: Workspace, conversation: Conversation, *, mid_turn: bool, wait: float) -> None:
    """Apply the waiting markers, and hold a report of those that were refused.

    In mid-turn only the prompts' markers are taken, and one that fails gets another try at the end.
    """
    with locked(workspace.folder, "harvest", wait):
        queue = [queued for queued in inbox.waiting(conversation) if not mid_turn or queued.is_urgent]
        if mid_turn and is_held(workspace.folder, "scan"):  # a fact's marker would wait for that scan
            queue = [queued for queued in queue if _is_about_a_rule(queued.marker)]
        path = os.path.join(workspace.folder, _DONE_FILE)
        done = _done_in(workspace.folder) | _done_elsewhere(workspace, queue)
        refusals: dict[Queued, str] = {}
        taken: list[Queued] = []
        try:
            for queued in (queued for queued in queue if queued.key not in done):
                try:
                    _take_in(workspace, queued)
                    taken.append(queued)
                except StoreError:
                    raise
                except Exception as error:  # or one marker would hold up all that follow it, for ever
                    known = error if isinstance(error, Refused) else KgError.unexpected(error)
                    refusals[queued] = known.detail
                if not (mid_turn and queued in refusals):
                    append_to_side_file(path, queued.key)
                    done.add(queued.key)
        finally:
            dropped = inbox.settle(conversation, done, tried={queued.key for queued in refusals})
            _report(conversation, taken, {} if mid_turn else refusals, dropped)


def _done_in(store_folder: str) -> set[str]:
    return set(read_side_file(os.path.join(store_folder, _DONE_FILE)).decode("ascii", "replace").split())


def _done_elsewhere(workspace: Workspace, queue: list[Queued]) -> set[str]:
    """What was said and taken in another repository does not follow the agent into this one."""
    folders = (folder for folder in {queued.folder for queued in queue} if os.path.isdir(folder))
    others = {find_root(folder) for folder in folders if not is_same_repository(workspace.root, folder)}
    return {key for root in others for key in _done_in(os.path.join(root, STORE_FOLDER))}


def _is_about_a_rule(marker: Marker) -> bool:
    return marker.tag == "CONSTRAINT" or (marker.is_oracle and bool(markers.rule_name_of(marker)))


def _take_in(workspace: Workspace, queued: Queued) -> None:
    if queued.author == OTHER or (queued.marker.is_oracle and queued.author != PERSON):
        raise Refused("untrusted_channel", _NOT_THE_USERS[queued.author])
    queued.marker.check()
    own = workspace.actor
    workspace.actor = Actor("user") if queued.author == PERSON else Actor("agent", own.name)
    try:
        _apply(workspace, queued.marker)
    finally:
        workspace.actor = own


def _apply(workspace: Workspace, marker: Marker) -> None:
    holds = marker.tag == "VALIDATED"
    if marker.tag == "OBSERVE":
        subject, verb, object_, location = markers.triple_of(marker, "@")
        facts.observe(workspace, subject, verb, object_, location=location or None)
    elif marker.tag == "MAPS":
        facts.map_to(workspace, *markers.mapping_of(marker))
    elif marker.tag == "CONTRADICTS":
        notes.add_note(workspace, marker.body, contradicts=True)
    elif marker.tag == "CONSTRAINT":
        fields = markers.constraint_of(marker)._asdict()
        params = json.loads(fields.pop("params") or "{}")
        if not isinstance(params, dict):
            raise marker.malformed()
        propose_rule(workspace, params | {key: value for key, value in fields.items() if value})
    elif name := markers.rule_name_of(marker):
        book.judge_rule(workspace, name, holds)
    else:
        subject, verb, object_, by = markers.triple_of(marker, "by")
        facts.judge(workspace, subject, verb, object_, by or "human", holds=holds)


def _report(
    conversation: Conversation, taken: list[Queued], refusals: dict[Queued, str], dropped: int
) -> None:
    lines = []
    if own := [queued for queued in taken if queued.author != AGENT]:
        lines.append(f"kg took in {counted(len(own), 'marker')} from your message.")
    if any(queued.author == PROMPT and queued.tag == "CONSTRAINT" for queued in taken):
        lines.append(
            "This host does not show who wrote a prompt, so the rule only warns. In kg.toml it denies."
        )
    lines += _skipped(refusals)
    if dropped:
        lines.append(f"kg left out {counted(dropped, 'marker')} past the limit for one turn.")
    if lines:
        conversation.hold(TO_PERSON, "\n".join(lines))
    if agents := _skipped({queued: why for queued, why in refusals.items() if queued.author == AGENT}):
        conversation.hold(TO_AGENT, "\n".join(agents))


def _skipped(refusals: dict[Queued, str]) -> list[str]:
    lines = [
        f"kg skipped {quoted(str(queued.marker), 120)}. {one_line(reason[:400])}"
        for queued, reason in list(refusals.items())[:_MOST_REPORTED]
    ]
    return lines + describe.omitted(len(refusals) - _MOST_REPORTED)
