"""`kg dead-end`: what was tried and failed."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from kg.ledgers.dead_ends import asking, integrity, recording
from kg.model import limits
from kg.model.errors import Refused
from kg.model.events import Json, canonical
from kg.model.record_types.dead_ends import DRAFTS, LIFECYCLE, SELECTORS
from kg.model.words import counted, quoted
from kg.operations.freshness import built, kept_up
from kg.operations.operation import Group, Help, Limit, Reply, json_reply, listing, operation
from kg.operations.tasks import flag_lines
from kg.store.workspace import Workspace

_BYTES = 4 * limits.DEAD_END_CHARS
Id = Annotated[str, Help("such as NEG-000001, or 1", "ID")]
Fields = Annotated[Json, Help("a JSON object, or - for stdin", "FILE", file_bytes=_BYTES)]
Proof = Annotated[
    Json | None,
    Help("the proof packet as JSON, or - for stdin; or use the flags below", "FILE", file_bytes=_BYTES),
]
Reason = Annotated[str | None, Help("why", "TEXT")]
Sources = Annotated[Sequence[str], Help("what shows it; may repeat", "KIND:REF")]
Changed = Annotated[
    Sequence[tuple[str, str, str]], Help("a reopening criterion that has changed", "CRITERION BEFORE AFTER")
]
_HEADINGS = {
    "blocked_by": "Blocked by",
    "blocking": "Do not try again",
    "may_no_longer_apply": "The code has changed since these failed",
    "reopened": "Reopened",
    "suggestions": "Related, and not blocking",
}


def _written(found: Json) -> Reply:
    id_, lines = found["neg_id"], [f"{found['neg_id']} {found['status']}", *flag_lines(found)]
    if found["status"] in DRAFTS and found["missing"]:
        lines.append(
            f"  missing: {', '.join(found['missing'])}. Add them with `kg dead-end amend {id_} FILE`."
        )
    elif found["status"] in DRAFTS:
        lines.append(
            f"  complete. `kg dead-end status {id_} active --reason TEXT --source KIND:REF` makes it block."
        )
    return Reply(found, lines)


def _packet(proof: Proof, reason: Reason, sources: Sources, changed: Changed) -> Json:
    if proof is not None:
        if reason or sources or changed:
            raise Refused("bad_usage", "Give --proof, or --reason and --source, but not both.")
        return proof
    return {
        "reason": reason,
        "source_refs": [dict(zip(("kind", "ref"), one.split(":", 1), strict=False)) for one in sources],
        "criterion_changes": [
            {"criterion_id": criterion, "before": before, "after": after}
            for criterion, before, after in changed
        ],
    }


def _summary_lines(summary: Json) -> Iterator[str]:
    yield summary["summary"]
    if changed := summary["changed"]:
        yield f"  changed since: {', '.join(changed[:5])}{', …' if len(changed) > 5 else ''}"
    yield from flag_lines(summary)


def _sections(found: Json) -> Iterator[str]:
    for name, heading in _HEADINGS.items():
        if found.get(name):
            yield f"{heading}:"
            yield from (f"  {line}" for summary in found[name] for line in _summary_lines(summary))


@operation(needs=built, writes=True)
def add(
    workspace: Workspace,
    tried: Annotated[str, Help("what was tried", "TRIED")],
    *,
    why: Annotated[str, Help("what went wrong", "TEXT")],
    instead: Annotated[str, Help("what to try next", "TEXT")] = "",
    about: Annotated[
        Sequence[str], Help("it holds until this symbol, file or folder changes; may repeat", "NAME")
    ] = (),
    evidence: Annotated[str, Help("what shows it, such as test:FILE::NAME or a URL", "REF")] = "",
) -> Reply:
    """Record a failed attempt in two sentences. Revert the attempt first."""
    if about:
        kept_up(workspace)  # the symbol may have been written a moment ago
    found = recording.add(workspace, tried, why, instead, about, evidence)
    route = asking.show(workspace, found["neg_id"])["scope_id"]
    return Reply(found | {"route_id": route}, [*_written(found).lines(), f"  route: {route}"])


@operation(writes=True)
def capture(workspace: Workspace, record: Fields) -> Reply:
    """Record a failed route. Revert the attempt first: its paths are hashed as they are now.

    To be active, and so block, it needs all of these but `applicable_paths`:

    {"record_version": "NER-v2", "kind": "realization_route",
    "hypothesis": "…", "attempted_change": "…", "observed_outcome": "…",
    "exclusion_rule": "…", "next_search_hint": "…",
    "failure_class": "no-effect", "confidence": "high",
    "exclusion_scope": "route", "route_id": "cache-prices",
    "artifact_state_id": "HEAD", "applicable_paths": ["shop/prices.py"],
    "source_refs": [{"kind": "test", "ref": "tests/test_prices.py"}],
    "applicability_conditions": ["…"], "reopening_criteria": [{"id": "…", "condition": "…"}]}
    """
    return _written(recording.capture(workspace, record))


@operation(writes=True)
def amend(workspace: Workspace, id: Id, record: Fields) -> Reply:
    """Add or replace fields of a record; null removes one."""
    return _written(recording.amend(workspace, id, record))


@operation(writes=True)
def status(
    workspace: Workspace,
    id: Id,
    status: Annotated[str, Help(", ".join(LIFECYCLE.moves), "STATUS")],
    *,
    proof: Proof = None,
    reason: Reason = None,
    source: Sources = (),
    changed: Changed = (),
) -> Reply:
    """Change a record's status, with a reason and sources."""
    return _written(recording.change_status(workspace, id, status, _packet(proof, reason, source, changed)))


@operation(writes=True)
def reopen(
    workspace: Workspace,
    id: Id,
    *,
    proof: Proof = None,
    reason: Reason = None,
    source: Sources = (),
    changed: Changed = (),
) -> Reply:
    """Lift a block, because one of its reopening criteria has changed."""
    return _written(recording.reopen(workspace, id, _packet(proof, reason, source, changed)))


@operation()
def query(
    workspace: Workspace,
    text: Annotated[str, Help("words that the record must hold", "TEXT")] = "",
    *,
    status: Annotated[str | None, Help("only records with this status", "STATUS")] = None,
    touching: Annotated[str | None, Help("only records about this file or folder", "PATH")] = None,
    limit: Limit = None,
) -> Reply:
    """List dead ends, active ones first."""
    found = asking.query(workspace, text, status=status, path=touching, limit=limit)
    lines = (line for summary in found["dead_ends"] for line in _summary_lines(summary))
    return listing(found, lines, "No dead end matches.")


@operation()
def map_(
    workspace: Workspace,
    *,
    route: Annotated[str | None, Help("the route to be tried", "ID")] = None,
    route_family: Annotated[str | None, Help("the route family to be tried", "ID")] = None,
    cluster: Annotated[str | None, Help("the cluster to be tried", "ID")] = None,
    authority_model: Annotated[str | None, Help("the authority model to be tried", "ID")] = None,
    distinction_pattern: Annotated[str | None, Help("the distinction pattern to be tried", "ID")] = None,
    proof_pattern: Annotated[str | None, Help("the proof pattern to be tried", "ID")] = None,
    artifact: Annotated[str | None, Help("for records with no paths (default: HEAD)", "REF")] = None,
    selectors: Json | None = None,
) -> Reply:
    """Ask whether a route is blocked. Exit 0: clear. 2: blocked. 3: unknown."""
    ids = (route, route_family, cluster, authority_model, distinction_pattern, proof_pattern)
    found = asking.map_route(workspace, selectors or dict(zip(SELECTORS, ids, strict=True)), artifact)
    if found["blocked"]:
        return Reply(found, _sections(found), 2)
    return Reply(found, ["Clear: no dead end blocks this.", *_sections(found)])


@operation()
def show(workspace: Workspace, id: Id) -> Reply:
    """Show one record, with its history."""
    found = asking.show(workspace, id)
    lines = list(_summary_lines(found))
    for name in (*recording.GIVEN_FIELDS, "missing", "task", "author"):
        if value := found.get(name):
            items = value if isinstance(value, list) else [value]
            shown = [
                quoted(one, limits.NOTE_CHARS) if isinstance(one, str) else canonical(one) for one in items
            ]
            lines.append(f"  {name}: {', '.join(shown)}")
    for step in found["history"]:
        reason = f": {quoted(step['reason'])}" if "reason" in step else ""
        lines.append(f"  {step['at'][:10]} {step['status']}, by {step['actor']}{reason}")
    return Reply(found, lines)


@operation()
def handoff(workspace: Workspace) -> Reply:
    """List what the next worker must know: blocking, lapsed and reopened records."""
    found = asking.handoff(workspace)
    flagged = [f"Flagged, so not shown: {', '.join(found['flagged'])}"] if found["flagged"] else []
    return Reply(found, [*_sections(found), *flagged] or ["No dead end is active or reopened."])


@operation()
def compact(workspace: Workspace) -> Reply:
    """Propose folding repeated failures of one family into one record. It changes nothing."""
    found = asking.compact(workspace)
    lines = [
        f"Fold {', '.join(one['members'])} into one record for {one['scope']} {quoted(one['scope_id'])}."
        for one in found["proposals"]
    ]
    advice = "With --json, each proposal has a `capture` to review and give to `kg dead-end capture`."
    return Reply(found, [*lines, advice] if lines else ["No family has three routes that still fail."])


@operation()
def doctor(workspace: Workspace) -> Reply:
    """Replay every dead end's events and check each move. It repairs nothing."""
    found = integrity.doctor(workspace)
    lines = [f"✗ event {issue['seq'] or '?'}: {issue['message']}" for issue in found["issues"]]
    sound = f"✓ {counted(found['records'], 'dead end')}, each as its events made it."
    return Reply(found, lines or [sound], 0 if found["ok"] else 1)


@operation()
def export(
    workspace: Workspace,
    id: Id,
    *,
    format: Annotated[str, Help("default: full", choices=integrity.FORMATS)] = "full",
) -> Reply:
    """Print a record with its fingerprints. A memory note must pass the admission gate."""
    return json_reply(integrity.export(workspace, id, format))


GROUP = Group(
    "dead-end",
    "Remember what was tried and failed, and ask before trying again.",
    (add, capture, map_, query, show, amend, status, reopen, handoff, compact, doctor, export),
)
