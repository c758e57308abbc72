"""Dead ends, tasks, lineage and proofs. Each ledger is one tool, with its commands as actions."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel

from kg.ledgers import audit as auditing
from kg.ledgers.lineage import recording as lineage_writes
from kg.mcp.tool import Limit, said
from kg.model.errors import Refused
from kg.model.events import GENESIS, Json
from kg.model.record_types.dead_ends import SELECTORS
from kg.model.record_types.tasks import LIFECYCLE, PRIORITIES, ROLES, THOUGHT_TYPES
from kg.operations import audit as audits
from kg.operations import dead_ends, tasks
from kg.operations import lineage as lineages
from kg.operations.operation import FileText, Group, operation, run
from kg.operations.signatures import REQUIRED, parameters_of
from kg.store.workspace import Workspace

_CAPTURE = (
    "To block, it needs record_version NER-v2, kind, hypothesis, attempted_change, observed_outcome, "
    "exclusion_rule, next_search_hint, failure_class, confidence, exclusion_scope and its id (route_id...), "
    "artifact_state_id (HEAD), source_refs [{kind, ref}], applicability_conditions and "
    "reopening_criteria [{id, condition}]. Add applicable_paths to outlast commits."
)
_PROOF = "{reason, source_refs: [{kind, ref}]}; to reopen, criterion_changes: [{criterion_id, before, after}]"


def _act(workspace: Workspace, group: Group, action: str, **offered: object) -> Json:
    """Run a group's operation on those of the arguments that it takes."""
    chosen = next(member for member in group.operations if member.name == action)
    parameters = parameters_of(chosen)
    given = {name: value for name, value in offered.items() if name in parameters and value is not None}
    for name, parameter in parameters.items():
        if parameter.default is REQUIRED and name not in given:
            spelled = "path" if action == "why" else name
            raise Refused("bad_arguments", f"This action needs `{spelled}`.")
    return dict(run(chosen, workspace, **given).to_json())


def _short(found: Json, limit: int, *keys: str) -> Json:
    """With the lists under these keys capped, and what that leaves out counted."""
    lists = {key: found[key] for key in keys if key in found}
    omitted = sum(len(items[limit:]) for items in lists.values())
    kept = {key: items[:limit] for key, items in lists.items()}
    return found | kept | {"omitted": found.get("omitted", 0) + omitted} if lists else found


@operation(tool="all", writes=True)
def dead_end(
    workspace: Workspace,
    action: Literal[
        "map",
        "query",
        "show",
        "add",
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
    record: Annotated[Json | None, said(_CAPTURE)] = None,
    selectors: Annotated[dict[str, str] | None, said(f"For map: ids by {', '.join(SELECTORS)}")] = None,
    artifact: str | None = None,
    text: Annotated[str, said("For add: what was tried")] = "",
    why: str | None = None,
    instead: str | None = None,
    about: list[str] | None = None,
    path: str | None = None,
    status: str | None = None,
    proof: Annotated[Json | None, said(_PROOF)] = None,
    format: Literal["full", "memory-note"] = "full",
    limit: Limit = 20,
) -> Json:
    """What was tried and failed. Call map before retrying a route, and treat an error as not clear."""
    given = {"id": id, "record": record, "selectors": selectors, "artifact": artifact, "text": text}
    given |= {"touching": path, "status": status, "proof": proof or {}, "format": format}
    told = {"tried": text, "why": why, "instead": instead, "about": about}
    found = _act(workspace, dead_ends.GROUP, action, limit=limit, **given, **told)
    lists = (
        "blocked_by",
        "blocking",
        "may_no_longer_apply",
        "reopened",
        "suggestions",
        "proposals",
        "issues",
    )
    return _short(found, limit, *lists)


@operation(tool="all", writes=True)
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
    given: Json = {"id": id, "title": title, "state": state, "type": type, "text": text, "reason": text}
    given |= {"actor": actor, "role": role, "description": description, "priority": priority}
    given |= {"assignee": assignee, "project": project, "later": later, "name": path, "none": id is None}
    found = _act(workspace, tasks.GROUP, action, limit=limit, **given)
    return _short(found, limit, "tasks", "thoughts", "files", "facts", "records")


@operation(tool="all")
def skills(workspace: Workspace, text: str = "", limit: Limit = 50) -> Json:
    """List the project's skills and the user's."""
    return _short(run(tasks.skills, workspace, text).to_json(), limit, "skills", "skipped")


class Source(BaseModel):
    name: Annotated[str, said("A path or a URL")]
    text: str = ""


@operation(tool="all", writes=True)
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
    given: Json = {"name": name, "before": before, "asked": asked, "version": version, "context": context}
    given["after"] = None if after is None else FileText(after)
    given["texts"] = [lineage_writes.Source(source.name, source.text) for source in sources]
    found = _act(workspace, lineages.GROUP, action, **given)
    lists = {"descendants": "versions", "report": "unexplained", "status": "latest"}
    return _short(found, limit, lists.get(action, "edges"))


@operation(tool="all")
def audit(
    workspace: Workspace,
    action: Literal["head", "verify", "prove", "check", "log"],
    seq: Annotated[int | None, said("The event to prove; for log, the one to start after")] = None,
    consistency: Annotated[bool, said("Prove that the journal has only grown since seq")] = False,
    hash: Annotated[str | None, said("A head or root kept from earlier, for verify or check")] = None,
    proof: Json | None = None,
    limit: Limit = 20,
) -> Json:
    """Check that kg's journal, which holds every ledger, was not rewritten."""
    given = {"seq": seq, "after": seq, "consistency": consistency, "head": hash, "root": hash, "proof": proof}
    return _act(workspace, audits.GROUP, action, limit=limit, payloads=False, **given)


# world-model-mcp closes its log in signed epochs. kg has one unsigned tree, told here as a single epoch.
def _epoch(size: int, root: str) -> Json:
    span = {"entry_count": size, "first_entry_seq": 1, "last_entry_seq": size}
    unsigned = {"signature_envelope": None, "closed_at": None}
    return {"seq": 1, "merkle_root": root, "prev_epoch_root": GENESIS, **span, **unsigned}


@operation(tool="all")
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


@operation(tool="all")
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
