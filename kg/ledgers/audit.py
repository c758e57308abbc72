"""Showing that the journal was not rewritten. Leaf N of its tree is the hash of event N + 1."""

import json
import re

from kg.model.errors import Refused, StoreError
from kg.model.events import GENESIS, Event, Json, sha256
from kg.store import journal, proofs
from kg.store.state import State
from kg.store.workspace import Workspace

_HASH = re.compile(r"[0-9a-f]{64}")
_LARGEST_SIZE = 2**63


def _leaf(event_hash: str) -> bytes:
    return proofs.leaf_hash(bytes.fromhex(event_hash))


def _leaves(state: State, until: int) -> list[bytes]:
    try:
        return [_leaf(hash_) for hash_ in journal.hashes(state, until)]
    except (TypeError, ValueError):
        raise StoreError("store_damaged", "An event's hash was changed. Run `kg audit verify`.") from None


def _typed_hash(typed: str) -> str:
    if not _HASH.fullmatch(hash_ := typed.strip().lower()):
        raise Refused("bad_hash", "Give 64 hexadecimal digits, as `kg audit head` prints them.")
    return hash_


def head(workspace: Workspace) -> Json:
    newest = journal.head(workspace.store)
    root = proofs.root(_leaves(workspace.store, newest.seq))
    return {"seq": newest.seq, "hash": newest.hash, "root": root.hex()}


def log(
    workspace: Workspace, *, type_: str = "", after: int = 0, limit: int | None = None, payloads: bool = True
) -> Json:
    """The latest events, oldest first. `type_` is a whole type, or its part before the dot."""
    store = workspace.store
    matching = journal.numbers_of_type(store, type_, max(0, min(after, _LARGEST_SIZE - 1)))
    omitted = 0 if limit is None else max(len(matching) - limit, 0)
    try:
        events = [
            {**event._asdict(), "payload": json.loads(event.payload)}
            for event in map(store.event, matching[omitted:])
        ]
    except ValueError:
        raise StoreError("store_damaged", "An event's payload was changed. Run `kg audit verify`.") from None
    for event in () if payloads else events:
        del event["payload"]
    return {"events": events, "omitted": omitted}


def event_about(workspace: Workspace, id_: str) -> int:
    """The event that last changed a record or gave evidence for a fact. A number is an event's own."""
    store = workspace.store
    id_ = store.current_id(id_)
    seq = store.last_event_about(id_)
    if not seq and not (id_.isascii() and id_.isdigit() and len(id_) < 19):
        raise Refused("unknown_event", f"{id_[:100]!r} is no fact's or record's id, and no event's number.")
    return int(seq or id_)


def verify(workspace: Workspace, known_head: str | None = None) -> Json:
    """Check the chain, and that it holds `known_head`, a hash or root that was kept elsewhere."""
    known = None if known_head is None else _typed_hash(known_head)
    store = workspace.store
    size = journal.head(store).seq
    found: Json = {"ok": True, "status": "intact" if size else "empty", "events": size}
    found |= {"first_bad": None, "reason": None, "head_seq": None}
    if broken := journal.first_break(store):
        return found | {"ok": False, "status": "broken", "first_bad": broken.seq, "reason": broken.reason}
    if known is None:
        return found
    if (seq := _position_of(store, known, size)) is None:
        reason = "no event has that hash or root: the journal was cut short or rebuilt, or is another one"
        return found | {"ok": False, "status": "head_not_found", "reason": reason}
    return found | {"head_seq": seq}


def _position_of(state: State, hash_: str, size: int) -> int | None:
    if hash_ in (GENESIS, proofs.root([]).hex()):
        return 0
    if hash_ in (hashes := journal.hashes(state, size)):
        return hashes.index(hash_) + 1
    roots = enumerate(proofs.roots(_leaves(state, size)), 1)
    return next((seq for seq, root in roots if root.hex() == hash_), None)


def prove(workspace: Workspace, seq: int, *, consistency: bool = False) -> Json:
    """That event `seq` is in the journal; or that the journal has only grown since that event."""
    store = workspace.store
    size = journal.head(store).seq
    if broken := journal.first_break(store):
        raise StoreError("store_damaged", f"The journal is broken at event {broken.seq}: {broken.reason}.")
    if not 1 <= seq <= size:
        raise Refused("unknown_event", f"There is no event {seq}; the last is {size}. See `kg audit log`.")
    leaves = _leaves(store, size)
    if consistency:
        claim = {"type": "consistency", "seq": seq, "old_root": proofs.root(leaves[:seq]).hex()}
        path = proofs.consistency_path(leaves, seq)
    else:
        claim = {
            "type": "inclusion",
            "seq": seq,
            "event": store.event(seq)._asdict(),
        }
        path = proofs.inclusion_path(leaves, seq - 1)
    return claim | {"size": size, "root": proofs.root(leaves).hex(), "path": [node.hex() for node in path]}


def check(proof: object, known_root: str | None = None) -> Json:
    """Check a proof, with no store. With `known_root`, it must also be about that root."""
    known = None if known_root is None else _typed_hash(known_root)
    if not isinstance(proof, dict) or proof.get("type") not in ("inclusion", "consistency"):
        raise Refused("bad_proof", "This is not a proof. `kg audit prove SEQ` makes one.")
    try:
        reason = _fault(proof)
    except (KeyError, TypeError, ValueError):
        reason = "a part of it is missing or malformed"
    roots = [proof.get("root"), *([proof.get("old_root")] if proof["type"] == "consistency" else [])]
    if reason is None and known is not None and known not in roots:
        reason = "it is about another root"
    return {"ok": reason is None, "reason": reason} | {
        key: proof.get(key) for key in ("type", "seq", "size", "root")
    }


def _node(text: str) -> bytes:
    if not _HASH.fullmatch(text):
        raise ValueError(text)
    return bytes.fromhex(text)


def _fault(proof: Json) -> str | None:
    seq, size, root = proof["seq"], proof["size"], _node(proof["root"])
    path = [_node(text) for text in proof["path"]]
    if not (type(seq) is type(size) is int and 1 <= seq <= size < _LARGEST_SIZE):
        return "its event lies outside its tree"
    if proof["type"] == "consistency":
        grew = proofs.is_consistent(seq, _node(proof["old_root"]), size, root, path)
        return None if grew else "its path does not lead from the old root to the new one"
    event = Event(**proof["event"])
    if not isinstance(event.payload, str) or sha256(event.payload) != event.payload_hash:
        return "the event's payload was changed"
    if event.expected_hash() != event.hash or event.seq != seq:
        return "the event was changed"
    if not proofs.is_included(_leaf(event.hash), seq - 1, size, path, root):
        return "its path does not lead from the event to the root"
    return None
