"""Dead ends, tasks, lineage and proofs. Each ledger is one tool, with its commands as actions."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel

from kg.ledgers import audit as auditing
from kg.ledgers import skills as skill_files
from kg.ledgers.dead_ends import asking as dead_ends
from kg.ledgers.dead_ends import integrity
from kg.ledgers.dead_ends import recording as dead_end_writes
from kg.ledgers.lineage import asking as lineages
from kg.ledgers.lineage import recording as lineage_writes
from kg.ledgers.tasks import asking as tasks
from kg.ledgers.tasks import recording as task_writes
from kg.mcp.tool import Limit, capped, said, tool
from kg.model.errors import Refused
from kg.model.events import GENESIS, Json
from kg.model.record_types.dead_ends import SELECTORS
from kg.model.record_types.tasks import LIFECYCLE, PRIORITIES, ROLES, THOUGHT_TYPES
from kg.store.workspace import Workspace

_T = TypeVar("_T")
Actions = dict[str, Callable[[], Json]]
_CAPTURE = (
    "To block, it needs record_version NER-v2, kind, hypothesis, attempted_change, observed_outcome, "
    "exclusion_rule, next_search_hint, failure_class, confidence, exclusion_scope and its id (route_id...), "
    "artifact_state_id (HEAD), source_refs [{kind, ref}], applicability_conditions and "
    "reopening_criteria [{id, condition}]. Add applicable_paths to outlast commits."
)
_PROOF = "{reason, source_refs: [{kind, ref}]}; to reopen, criterion_changes: [{criterion_id, before, after}]"


def _needed(value: _T | None, name: str) -> _T:
    if value is None:
        raise Refused("bad_arguments", f"This action needs `{name}`.")
    return value


def _short(found: Json, limit: int, *keys: str) -> Json:
    """With the lists under these keys capped, and what that leaves out counted."""
    lists = {key: found[key] for key in keys if key in found}
    omitted = sum(len(items[capped(limit) :]) for items in lists.values())
    kept = {key: items[: capped(limit)] for key, items in lists.items()}
    return found | kept | {"omitted": found.get("omitted", 0) + omitted} if lists else found


@tool(writes=True)
def dead_end(
    workspace: Workspace,
    action: Literal[
        "map",
        "query",
        "show",
        "capture",
        "amend",
        "status",
        "reopen",
        "handoff",
        "compact",
        "doctor",
        "export",
    ],
    id: str | None = None,
    record: Annotated[dict[str, Any] | None, said(_CAPTURE)] = None,
    selectors: Annotated[dict[str, str] | None, said(f"For map: ids by {', '.join(SELECTORS)}")] = None,
    artifact: str | None = None,
    text: str = "",
    path: str | None = None,
    status: str | None = None,
    proof: Annotated[dict[str, Any] | None, said(_PROOF)] = None,
    format: Literal["full", "memory-note"] = "full",
    limit: Limit = 20,
) -> Json:
    """What was tried and failed. Call map before retrying a route, and treat an error as not clear."""
    actions: Actions = {
        "map": lambda: dead_ends.map_route(workspace, selectors or {}, artifact),
        "query": lambda: dead_ends.query(workspace, text, status=status, path=path, limit=capped(limit)),
        "show": lambda: dead_ends.show(workspace, _needed(id, "id")),
        "capture": lambda: dead_end_writes.capture(workspace, _needed(record, "record")),
        "amend": lambda: dead_end_writes.amend(workspace, _needed(id, "id"), _needed(record, "record")),
        "status": lambda: dead_end_writes.change_status(
            workspace, _needed(id, "id"), _needed(status, "status"), proof or {}
        ),
        "reopen": lambda: dead_end_writes.reopen(workspace, _needed(id, "id"), proof or {}),
        "handoff": lambda: dead_ends.handoff(workspace),
        "compact": lambda: dead_ends.compact(workspace),
        "doctor": lambda: integrity.doctor(workspace),
        "export": lambda: integrity.export(workspace, _needed(id, "id"), format),
    }
    lists = (
        "blocked_by",
        "blocking",
        "may_no_longer_apply",
        "reopened",
        "suggestions",
        "proposals",
        "issues",
    )
    return _short(actions[action](), limit, *lists)


@tool(writes=True)
def task(
    workspace: Workspace,
    action: Literal["create", "move", "think", "seal", "show", "list", "next", "update", "use", "why"],
    id: str | None = None,
    title: str | None = None,
    state: Annotated[str | None, said(", ".join(LIFECYCLE.moves))] = None,
    type: Annotated[str | None, said(", ".join(THOUGHT_TYPES))] = None,
    text: Annotated[str, said("The thought, or the reason for a move")] = "",
    actor: str = "",
    role: Annotated[str | None, said(", ".join(ROLES))] = None,
    description: str | None = None,
    priority: Annotated[str | None, said(", ".join(PRIORITIES))] = None,
    assignee: str | None = None,
    project: str | None = None,
    later: Annotated[bool, said("Create it without making it current")] = False,
    path: Annotated[str | None, said("For why: the changed file")] = None,
    limit: Limit = 20,
) -> Json:
    """Track work. What is recorded while a task is current links to it. DONE needs a reflection."""
    details = dict(zip(task_writes.DETAILS, (title, description, priority, assignee, project), strict=True))
    actions: Actions = {
        "create": lambda: task_writes.create(
            workspace, _needed(title, "title"), details, current=not later, actor=actor, role=role
        ),
        "move": lambda: task_writes.move(
            workspace, _needed(id, "id"), _needed(state, "state"), text, actor=actor, role=role
        ),
        "think": lambda: task_writes.think(
            workspace, _needed(id, "id"), _needed(type, "type"), text, actor=actor, role=role
        ),
        "seal": lambda: task_writes.seal(workspace, _needed(id, "id")),
        "show": lambda: tasks.show(workspace, _needed(id, "id")),
        "list": lambda: tasks.list_tasks(workspace, state=state, project=project, limit=capped(limit)),
        "next": lambda: tasks.next_actions(workspace, limit=capped(limit)),
        "update": lambda: task_writes.update(workspace, _needed(id, "id"), details),
        "use": lambda: task_writes.use(workspace, id),
        "why": lambda: tasks.why(workspace, _needed(path, "path")),
    }
    return _short(actions[action](), limit, "tasks", "thoughts", "files", "facts", "records")


@tool()
def skills(workspace: Workspace, text: str = "", limit: Limit = 50) -> Json:
    """List the project's skills and the user's."""
    return _short(skill_files.list_skills(workspace, text), limit, "skills", "skipped")


class Source(BaseModel):
    name: Annotated[str, said("A path or a URL")]
    text: str = ""


@tool(writes=True)
def lineage(
    workspace: Workspace,
    action: Literal["record", "trace", "descendants", "report", "status"],
    name: Annotated[str | None, said("A skill or instruction file; for descendants, also a source")] = None,
    after: Annotated[str | None, said("The whole text after the write")] = None,
    before: str = "",
    sources: Sequence[Source] = (),
    asked: Annotated[str, said("What the user asked for")] = "",
    version: int | None = None,
    context: Annotated[bool, said("Also follow sources that were only seen")] = False,
    limit: Limit = 50,
) -> Json:
    """Where skills and instruction files came from. Only keyed hashes of text are stored."""
    given = [lineage_writes.Source(source.name, source.text) for source in sources]
    actions: Actions = {
        "record": lambda: lineage_writes.record(
            workspace,
            _needed(name, "name"),
            _needed(after, "after"),
            before=before,
            sources=given,
            asked=asked,
        ),
        "trace": lambda: lineages.trace(workspace, _needed(name, "name"), version=version, context=context),
        "descendants": lambda: lineages.descendants(workspace, _needed(name, "name"), context=context),
        "report": lambda: lineages.report(workspace),
        "status": lambda: lineages.status(workspace),
    }
    lists = {"descendants": "versions", "report": "unexplained", "status": "latest"}
    return _short(actions[action](), limit, lists.get(action, "edges"))


@tool()
def audit(
    workspace: Workspace,
    action: Literal["head", "verify", "prove", "check", "log"],
    seq: Annotated[int | None, said("The event to prove; for log, the one to start after")] = None,
    consistency: Annotated[bool, said("Prove that the journal has only grown since seq")] = False,
    hash: Annotated[str | None, said("A head or root kept from earlier, for verify or check")] = None,
    proof: dict[str, Any] | None = None,
    limit: Limit = 20,
) -> Json:
    """Check that kg's journal, which holds every ledger, was not rewritten."""
    actions: Actions = {
        "head": lambda: auditing.head(workspace),
        "verify": lambda: auditing.verify(workspace, hash),
        "prove": lambda: auditing.prove(workspace, _needed(seq, "seq"), consistency=consistency),
        "check": lambda: auditing.check(_needed(proof, "proof"), hash),
        "log": lambda: auditing.log(workspace, after=seq or 0, limit=capped(limit), payloads=False),
    }
    return actions[action]()


# world-model-mcp closes its log in signed epochs. kg has one unsigned tree, told here as a single epoch.
def _epoch(size: int, root: str) -> Json:
    span = {"entry_count": size, "first_entry_seq": 1, "last_entry_seq": size}
    unsigned = {"signature_envelope": None, "closed_at": None}
    return {"seq": 1, "merkle_root": root, "prev_epoch_root": GENESIS, **span, **unsigned}


@tool()
def get_audit_log_head(workspace: Workspace) -> Json:
    """The journal's newest event and Merkle root."""
    head = auditing.head(workspace)
    chain = [_epoch(head["seq"], head["root"])] if head["seq"] else []
    return head | {
        "head_entry_seq": head["seq"],
        "head_epoch_seq": len(chain),
        "unclosed_entry_count": 0,
        "epoch_chain": chain,
        "genesis_entry_hash": GENESIS,
        "genesis_epoch_root": GENESIS,
    }


@tool()
def prove_entry_inclusion(
    workspace: Workspace, row_id: Annotated[str | int, said("A fact's or record's id, or an event's number")]
) -> Json:
    """Prove that an entry is in the journal. `inclusion` is what `kg audit check` takes."""
    proof = auditing.prove(workspace, auditing.event_about(workspace, str(row_id)))
    epoch, event = _epoch(proof["size"], proof["root"]), proof["event"]
    return {
        "row_id": str(row_id),
        "entry_seq": proof["seq"],
        "row_hash": event["payload_hash"],
        "entry_hash": event["hash"],
        "entry_ts": event["at"],
        "entry_kind": event["type"],
        "prev_hash": event["previous_hash"],
        "epoch": epoch,
        "inclusion": proof
        | {"leaf_index": proof["seq"] - 1, "tree_size": proof["size"], "proof": proof["path"]},
        "epoch_chain": [epoch],
    }
