"""`kg audit`: the journal, and proofs about it. Asking moves no head, so none of these scans."""

from typing import Annotated

from kg.ledgers import audit as ledger
from kg.model import limits
from kg.model.events import Json
from kg.model.words import counted
from kg.operations.operation import Group, Help, Limit, Reply, json_reply, listing, operation
from kg.store.workspace import Workspace


def _event_line(event: Json) -> str:
    payload = event["payload"]
    subject = next((payload[key] for key in ("id", "file", "name", "key") if key in payload), "")
    subject = subject or (counted(len(payload["items"]), "item") if "items" in payload else "")
    return f"{event['seq']:>6} {event['at'][:19]}Z {event['actor']} {event['type']} {subject}".rstrip()


@operation()
def log(
    workspace: Workspace,
    *,
    type: Annotated[str, Help("only these events, such as task or task.moved", "TYPE")] = "",
    after: Annotated[int, Help("only later events", "SEQ", is_count=True)] = 0,
    limit: Limit = None,
    payloads: bool = True,
) -> Reply:
    """List the latest events, oldest first."""
    found = ledger.log(workspace, type_=type, after=after, limit=limit, payloads=payloads)
    return listing(found, map(_event_line, found["events"] if payloads else ()), "No events.")


@operation()
def head(workspace: Workspace) -> Reply:
    """Print the newest event's hash and the tree's root, to keep elsewhere."""
    found = ledger.head(workspace)
    return Reply(found, [f"{name:<4} {value}" for name, value in found.items()])


@operation()
def verify(
    workspace: Workspace,
    *,
    head: Annotated[str | None, Help("a hash or root from an earlier `kg audit head`", "HASH")] = None,
) -> Reply:
    """Check the journal's chain, and name the first bad event."""
    found = ledger.verify(workspace, head)
    anchored = "" if found["head_seq"] is None else f"; the given head is event {found['head_seq']}"
    line = {
        "intact": f"✓ The chain holds over {counted(found['events'], 'event')}{anchored}.",
        "empty": "The journal is empty.",
        "broken": f"✗ Broken at event {found['first_bad']}: {found['reason']}.",
        "head_not_found": f"✗ The chain holds, but {found['reason']}.",
    }[found["status"]]
    return Reply(found, [line], 0 if found["ok"] else 1)


@operation()
def prove(
    workspace: Workspace,
    seq: Annotated[int, Help("an event's number", "SEQ", is_count=True)],
    *,
    consistency: Annotated[
        bool, Help("prove instead that the journal has only grown since that event")
    ] = False,
) -> Reply:
    """Print a proof that an event is in the journal. It holds the event's payload."""
    return json_reply(ledger.prove(workspace, seq, consistency=consistency))


@operation()
def check(
    workspace: Workspace,
    proof: Annotated[Json, Help("a proof, or - for stdin", "FILE", file_bytes=3 * limits.EVENT_BYTES)],
    *,
    root: Annotated[str | None, Help("the root that you trust; the proof must be about it", "HASH")] = None,
) -> Reply:
    """Check a proof. It needs no store."""
    found = ledger.check(proof, root)
    if not found["ok"]:
        return Reply(found, [f"✗ The proof fails: {found['reason']}."], 1)
    seq = found["seq"]
    claim = f"Event {seq} is in" if found["type"] == "inclusion" else f"Events 1 to {seq} begin"
    return Reply(found, [f"✓ {claim} the journal with root {found['root']}."])


GROUP = Group("audit", "Prove that the journal was not rewritten.", (log, head, verify, prove, check))
