"""What reaches kg twice: an event through two installs, and the first part of a turn that was sent back."""

import time
from contextlib import suppress

from kg.agent.conversation import Conversation, keep_latest
from kg.agent.events import SAID, STOP, Answer, Event
from kg.model import names
from kg.model.errors import StoreError

_MOST_CALLS = 20
_SAME_CALL_SECONDS = 150  # a host may run its hooks one after the other
_LAST_STOP = "stop"  # the part of a conversation that says how its latest stop went


def is_taken(conversation: Conversation, payload_hash: str, install: str) -> bool:
    """Whether another install's hook answers this payload, as a plugin's may beside the project's."""
    now = int(time.time())
    with suppress(OSError, StoreError), conversation.revise("calls") as calls:  # a full disk spares the gate
        taker, taken_at = calls.get(payload_hash, (install, now))
        if taker != install and abs(now - taken_at) < _SAME_CALL_SECONDS:
            return True
        keep_latest(calls, payload_hash, (install, now), _MOST_CALLS)
    return False


def without_repeats(conversation: Conversation, event: Event) -> Event:
    """The event without what the host repeats after a send-back.

    kg's own send-back is no prompt, the stop after it is a second one, and no reply is new twice.
    """
    last = conversation.recall(_LAST_STOP) if event.moment in (SAID, STOP) else {}
    if not last:
        return event
    sent_back, length = last.get("sent_back", ""), last.get("reply_length", 0)
    if event.moment == STOP:
        earlier, later = event.reply[:length], event.reply[length:]
        is_repeated = names.digest(earlier) == last.get("reply") and later[:1] in ("", "\n")
        return event._replace(
            reply=later if is_repeated else event.reply, continued=event.continued or bool(sent_back)
        )
    if sent_back and sent_back in event.prompt:
        return event._replace(prompt="", attached=())
    with conversation.revise(_LAST_STOP) as last:
        last.pop("sent_back", None)
    return event


def remember_stop(conversation: Conversation, event: Event, answer: Answer) -> None:
    with conversation.revise(_LAST_STOP) as last:
        last.update(
            sent_back=answer.send_back, reply=names.digest(event.reply), reply_length=len(event.reply)
        )
