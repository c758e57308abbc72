"""Events: the entries of the hash-chained journal."""

import hashlib
import json
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

GENESIS = "0" * 64

# A JSON object at the edge of kg: read from a host or a file, or about to be printed.
Json = dict[str, Any]
# What an event of any type holds. `payloads.py` and `scans.py` name the shape of each.
Payload = Mapping[str, Any]


class Change(NamedTuple):
    """What someone proposes. The write path turns it into an event, or into nothing."""

    type: str
    payload: Payload


class Event(NamedTuple):
    seq: int
    at: str
    actor: str
    type: str
    version: int
    payload: str  # canonical JSON
    payload_hash: str
    previous_hash: str
    hash: str

    def expected_hash(self) -> str:
        about = [self.seq, self.at, self.actor, self.type, self.version]
        return sha256(canonical([*about, self.payload_hash, self.previous_hash]))


class Head(NamedTuple):
    seq: int = 0
    hash: str = GENESIS
    at: str = ""


canonical = json.JSONEncoder(
    ensure_ascii=False, sort_keys=True, separators=(",", ":"), allow_nan=False
).encode


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def timestamp(seconds: float | None = None) -> str:
    """UTC to the millisecond, written so that it sorts as text."""
    seconds = time.time() if seconds is None else seconds
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{int(seconds % 1 * 1000):03d}Z"


def follow(head: Head, at: str, actor: str, change: Change, version: int) -> Event:
    """The event after `head`. Its time never runs backwards, even when the clock does."""
    payload = canonical(change.payload)
    at = max(at, head.at)
    event = Event(head.seq + 1, at, actor, change.type, version, payload, sha256(payload), head.hash, "")
    return event._replace(hash=event.expected_hash())
