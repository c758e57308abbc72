"""Finding dead ends, and the gate that says whether a route is blocked."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from kg.ledgers.dead_ends.integrity import require_sound
from kg.ledgers.dead_ends.recording import DEAD_ENDS
from kg.ledgers.dead_ends.standing import Present, active, artifact_id
from kg.model import names
from kg.model.errors import Refused, StoreError
from kg.model.events import Json, canonical
from kg.model.record_types.dead_ends import (
    ACTIVE,
    CHOICES,
    LIFECYCLE,
    REOPENED,
    SELECTORS,
    missing,
    scope_id,
    selector_of,
)
from kg.model.records import Record
from kg.model.words import words
from kg.store.workspace import Workspace

_REPEATED = 3


def _summary(present: Present, record: Record) -> Json:
    """`applies` is None unless the record is active."""
    data = record.data
    changed = present.changed(record) if data["status"] == ACTIVE else None
    shown = ("exclusion_scope", "attempted_change", "observed_outcome", "exclusion_rule", "next_search_hint")
    return {
        "neg_id": record.id,
        "status": data["status"],
        "applies": None if changed is None else not changed,
        "changed": changed or [],
        "scope_id": scope_id(data) or None,
        **{name: data.get(name) for name in shown},
        "flagged": record.flagged or None,
        "summary": present.line(record),
    }


def show(workspace: Workspace, id_: str) -> Json:
    record = DEAD_ENDS.find(workspace.store, id_)
    derived = {"missing": missing(record.data), "task": record.task or None}
    return _summary(Present(workspace), record) | record.to_json() | derived


def query(
    workspace: Workspace,
    text: str = "",
    *,
    status: str | None = None,
    path: str | None = None,
    limit: int | None = None,
) -> Json:
    """Active ones first, then the newest. Each word of `text` must begin a word of the record."""
    wanted = status and LIFECYCLE.state_named(status)
    name = path and (workspace.name_of(path) or workspace.name_for(path))
    if path and name is None:
        raise Refused("bad_value", f"{path!r} lies outside the repository.")
    found = [
        record
        for record in reversed(workspace.store.records("dead_end"))
        if (not wanted or record.data["status"] == wanted)
        and (not name or any(_overlap(name, other) for other in record.data.get("applicable_paths", ())))
        and _holds(record, words(text))
    ]
    found.sort(key=lambda record: record.data["status"] != ACTIVE)
    present = Present(workspace)
    listed = [_summary(present, record) for record in found[:limit]]
    return {"dead_ends": listed, "omitted": len(found) - len(listed)}


def _overlap(path: str, other: str) -> bool:
    one, two = (f"{names.file_of(name).rstrip('/')}/".removeprefix("./") for name in (path, other))
    return one.startswith(two) or two.startswith(one)


def _holds(record: Record, asked: Sequence[str]) -> bool:
    said = [record.id, *(value for name, value in record.data.items() if name != "history")]
    held = " " + " ".join(words(" ".join(map(str, said)))) if asked else ""
    return all(f" {word}" in held for word in asked)


def map_route(workspace: Workspace, selectors: Mapping[str, str | None], artifact: str | None = None) -> Json:
    """Whether an active, witnessed, exact and applicable record blocks the route.

    It fails closed: whatever keeps it from knowing is a `StoreError`.
    """
    asked = {name: id_.strip() for name, id_ in selectors.items() if id_ is not None}
    if not asked or not all(asked.values()) or set(asked) - set(SELECTORS):
        raise StoreError("invalid_gate_input", f"Give an id for one or more of: {', '.join(SELECTORS)}.")
    require_sound(workspace)
    try:
        present = Present(workspace, "" if artifact is None else artifact_id(workspace.root, artifact))
    except Refused as error:
        raise StoreError("invalid_gate_input", error.detail) from None
    found: dict[str, list[Json]] = {
        name: [] for name in ("blocked_by", "may_no_longer_apply", "reopened", "suggestions")
    }
    for record in workspace.store.records("dead_end"):
        if group := _bearing(present, record, asked):
            found[group].append(_summary(present, record))
    return {"blocked": bool(found["blocked_by"]), "artifact_state_id": present.artifact or None, **found}


def _bearing(present: Present, record: Record, asked: Mapping[str, str]) -> str:
    data = record.data
    is_exact = asked.get(selector_of(data)) == scope_id(data)
    if is_exact and data["status"] == ACTIVE:
        if not data.get("path_hashes") and "artifact_state_id" in data and not present.artifact:
            raise StoreError(
                "invalid_gate_input", f"{record.id} is bound to an artifact, and there is no HEAD. Name one."
            )
        return "may_no_longer_apply" if present.changed(record) else "blocked_by"
    if is_exact and data["status"] == REOPENED:
        return "reopened"
    ids = [data[f"{selector}_id"] for selector in SELECTORS if f"{selector}_id" in data]
    resembles = any(_resemble(id_, other) for id_ in ids for other in asked.values())
    return "suggestions" if is_exact or (resembles and data["status"] == ACTIVE) else ""


def _resemble(one: str, other: str) -> bool:
    """One holds the other, or most of their words are the same."""
    shorter, longer = sorted((one.lower(), other.lower()), key=len)
    these, those = set(words(one)), set(words(other))
    return (len(shorter) >= 3 and shorter in longer) or 2 * len(these & those) > len(these | those)


def handoff(workspace: Workspace) -> Json:
    """What the next worker must know. Flagged records are named, and their text is kept out."""
    require_sound(workspace)
    present, records = Present(workspace), workspace.store.records("dead_end")
    standing = [record for record in records if record.data["status"] in (ACTIVE, REOPENED)]
    summaries = [_summary(present, record) for record in standing if not record.flagged]
    groups = {"blocking": True, "may_no_longer_apply": False, "reopened": None}
    return {
        name: [one for one in summaries if one["applies"] is applies] for name, applies in groups.items()
    } | {"flagged": [record.id for record in standing if record.flagged]}


def compact(workspace: Workspace) -> Json:
    """Propose one record for each family or cluster in which three routes have failed. Nothing changes."""
    require_sound(workspace)
    present = Present(workspace)
    holding = [r for r in active(workspace.store)[::-1] if not r.flagged and not present.changed(r)]
    covered = {(selector_of(record.data), scope_id(record.data)) for record in holding}
    families = defaultdict(list)
    for record in holding:
        scope = next((name for name in ("route_family", "cluster") if f"{name}_id" in record.data), "")
        if scope and selector_of(record.data) == "route" and "informal" not in record.data:
            families[scope, record.data[f"{scope}_id"]].append(record)
    proposals = [
        {"scope": scope, "scope_id": id_, "members": [member.id for member in members]}
        | {"capture": _folded(scope, id_, members)}
        for (scope, id_), members in families.items()
        if len(members) >= _REPEATED and (scope, id_) not in covered
    ]
    return {"proposals": proposals}


def _folded(scope: str, id_: str, members: Sequence[Record]) -> Json:
    """A capture that covers the members, and claims no more confidence than the weakest."""

    def joined(name: str) -> str:
        return "; ".join(dict.fromkeys(member.data[name] for member in members))

    def gathered(name: str) -> list[Any]:
        return list(
            {canonical(item): item for member in members for item in member.data.get(name, ())}.values()
        )

    latest = members[-1].data
    kept = ("record_version", "kind", "failure_class", "next_search_hint", "artifact_state_id")
    lists = ("source_refs", "applicability_conditions", "reopening_criteria", "applicable_paths")
    return {
        **{name: latest[name] for name in kept},
        **{name: joined(name) for name in ("hypothesis", "attempted_change", "observed_outcome")},
        **{name: gathered(name) for name in lists},
        "confidence": max((member.data["confidence"] for member in members), key=CHOICES["confidence"].index),
        "exclusion_scope": scope,
        f"{scope}_id": id_,
        "exclusion_rule": f"Try no more of {id_}: {', '.join(member.id for member in members)} failed.",
    }
