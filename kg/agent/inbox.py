"""A conversation's markers that wait to be taken in. Each message is queued once."""

import os
from collections.abc import Container, Iterable
from typing import NamedTuple

from kg.agent import transcript
from kg.agent.conversation import Conversation
from kg.agent.events import Event
from kg.agent.markers import SIGN, Marker, markers_in
from kg.agent.transcript import AGENT, PERSON, PROMPT, Passage, Position
from kg.model import limits, names

_PART = "inbox"
_QUEUE = "letters"  # the key under which stores keep the queue
_MOST_REPLIES = 20


class Queued(NamedTuple):
    """A marker that waits to be taken in, and who wrote it."""

    key: str
    author: str
    tag: str
    body: str
    tried: bool = False  # it was refused in mid-turn, and waits for the turn's end
    folder: str = ""  # where it was said

    @property
    def marker(self) -> Marker:
        return Marker(self.tag, self.body)

    @property
    def is_urgent(self) -> bool:
        """Whether the next edit must be judged with it."""
        return self.author in (PERSON, PROMPT) and not self.tried


def waiting(conversation: Conversation) -> list[Queued]:
    return [Queued(*row) for row in conversation.recall(_PART).get(_QUEUE, ())]


def collect(conversation: Conversation, event: Event) -> None:
    """From the transcript, where the last reading ended, and from what the event itself carries."""
    if not event.transcript and SIGN not in event.prompt + event.reply:
        return
    start = conversation.recall(_PART).get("position", [])
    written, position = transcript.read_from(event.transcript, Position(*start))
    said = transcript.passages_of(event.prompt, PROMPT) if not event.subagent else []
    with conversation.revise(_PART) as inbox:
        if inbox.get("position", []) == start:
            inbox["position"] = position
        else:  # another hook has read the same lines meanwhile
            written = []
        if SIGN in event.reply:
            said.append(Passage(AGENT, event.reply))
        fresh = [passage for passage in (*written, *said) if not _is_echo(passage, inbox)]
        queue = [*inbox.get(_QUEUE, ()), *_queued_in(fresh)]
        inbox[_QUEUE] = _within_limit([Queued(*row) for row in queue], inbox)


def settle(conversation: Conversation, done: Container[str], tried: Container[str]) -> int:
    """Let go of the markers that are done, and return how many the limit has turned away since last time."""
    with conversation.revise(_PART) as inbox:
        queue = [Queued(*row) for row in inbox.get(_QUEUE, ()) if row[0] not in done]
        inbox[_QUEUE] = [queued._replace(tried=queued.tried or queued.key in tried) for queued in queue]
        return int(inbox.pop("dropped", 0))


def _is_echo(passage: Passage, inbox: dict[str, list[str]]) -> bool:
    """The last reply comes with the stop event, and sooner or later in the transcript as well."""
    if passage.author != AGENT:
        return False
    digest, replies = names.digest(passage.text.strip()), inbox.setdefault("replies", [])
    if (twin := f"{not passage.id} {digest}") in replies:
        replies.remove(twin)
        return True
    replies[:] = [*replies, f"{bool(passage.id)} {digest}"][-_MOST_REPLIES:]
    return False


def _queued_in(passages: Iterable[Passage]) -> Iterable[Queued]:
    for author, text, id_, folder in passages:
        message = names.digest(id_ or os.urandom(8).hex(), text)
        for number, (tag, body) in enumerate(markers_in(text)):
            key = names.digest(message, str(number))
            yield Queued(key, author, tag, body[: limits.NOTE_CHARS + 1], folder=folder)


def _within_limit(queue: list[Queued], inbox: dict[str, int]) -> list[Queued]:
    """A flood from elsewhere never pushes out what a person wrote."""
    if (excess := len(queue) - limits.MARKERS_PER_TURN) <= 0:
        return queue
    inbox["dropped"] = inbox.get("dropped", 0) + excess
    kept = set(sorted(queue, key=lambda queued: queued.author != PERSON)[:-excess])
    return [queued for queued in queue if queued in kept]
