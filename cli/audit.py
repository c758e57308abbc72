"""`kg audit`: the journal, and proofs about it."""

from argparse import Namespace
from typing import Any

from kg.ledgers import audit as ledger
from kg.model import describe, limits
from kg.model.words import counted
from kg.store.workspace import Workspace

from .common import LIMIT, Group, Reply, argument, command, count, flag, limit_of
from .documents import json_reply, read_json


def _event_line(event: dict[str, Any]) -> str:
    payload = event["payload"]
    subject = next((payload[key] for key in ("id", "file", "name", "key") if key in payload), "")
    subject = subject or (counted(len(payload["items"]), "item") if "items" in payload else "")
    return f"{event['seq']:>6} {event['at'][:19]}Z {event['actor']} {event['type']} {subject}".rstrip()


@command(
    argument("--type", default="", metavar="TYPE", help="only these events, such as task or task.moved"),
    argument("--after", type=count, default=0, metavar="SEQ", help="only later events"),
    LIMIT,
)
def log(workspace: Workspace, options: Namespace) -> Reply:
    """List the latest events, oldest first."""
    found = ledger.log(workspace, type_=options.type, after=options.after, limit=limit_of(options))
    lines = [*map(_event_line, found["events"]), *describe.omitted(found["omitted"], "raise --limit")]
    return Reply(found, lines or ["No events."])


@command()
def head(workspace: Workspace, options: Namespace) -> Reply:
    """Print the newest event's hash and the tree's root, to keep elsewhere."""
    found = ledger.head(workspace)
    return Reply(found, [f"{name:<4} {value}" for name, value in found.items()])


@command(argument("--head", metavar="HASH", help="a hash or root from an earlier `kg audit head`"))
def verify(workspace: Workspace, options: Namespace) -> Reply:
    """Check the journal's chain, and name the first bad event."""
    found = ledger.verify(workspace, options.head)
    anchored = "" if found["head_seq"] is None else f"; the given head is event {found['head_seq']}"
    line = {
        "intact": f"✓ The chain holds over {counted(found['events'], 'event')}{anchored}.",
        "empty": "The journal is empty.",
        "broken": f"✗ Broken at event {found['first_bad']}: {found['reason']}.",
        "head_not_found": f"✗ The chain holds, but {found['reason']}.",
    }[found["status"]]
    return Reply(found, [line], 0 if found["ok"] else 1)


@command(
    argument("seq", type=count, metavar="SEQ", help="an event's number"),
    flag("--consistency", help="prove instead that the journal has only grown since that event"),
)
def prove(workspace: Workspace, options: Namespace) -> Reply:
    """Print a proof that an event is in the journal. It holds the event's payload."""
    return json_reply(ledger.prove(workspace, options.seq, consistency=options.consistency))


@command(
    argument("file", metavar="FILE", help="a proof, or - for stdin"),
    argument("--root", metavar="HASH", help="the root that you trust; the proof must be about it"),
)
def check(workspace: Workspace, options: Namespace) -> Reply:
    """Check a proof. It needs no store."""
    found = ledger.check(read_json(options.file, 3 * limits.EVENT_BYTES), options.root)
    if not found["ok"]:
        return Reply(found, [f"✗ The proof fails: {found['reason']}."], 1)
    claim = (
        f"Event {found['seq']} is in" if found["type"] == "inclusion" else f"Events 1 to {found['seq']} begin"
    )
    return Reply(found, [f"✓ {claim} the journal with root {found['root']}."])


audit = Group(
    "Prove that the journal was not rewritten.",
    {"log": log, "head": head, "verify": verify, "prove": prove, "check": check},
)
