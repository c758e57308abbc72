"""Dead ends: what was tried, failed, and should not be tried again while the code is as it was."""

from typing import Any

from kg.model.errors import Refused
from kg.model.lifecycle import Lifecycle, check_choice, has_text
from kg.model.records import ABSENT, AUTHOR, Field, Fields, Record, RecordType
from kg.model.words import quoted

ACTIVE, NEED_EVIDENCE, REOPENED, SUPERSEDED = "active", "need-evidence", "reopened", "superseded"
LAPSED = "may no longer apply"  # said of an active one whose code has changed
DRAFTS = ("capture_candidate", NEED_EVIDENCE, "unknown")
_SETTLED = (ACTIVE, "accepted_risk", "stale", REOPENED)


def _others(states: tuple[str, ...], *left_out: str) -> tuple[str, ...]:
    return (*(state for state in states if state not in left_out), SUPERSEDED)


LIFECYCLE = Lifecycle(
    "dead end",
    "status",
    (ACTIVE, *DRAFTS),
    {draft: _others(DRAFTS + _SETTLED, draft, REOPENED) for draft in DRAFTS}
    | {state: _others(_SETTLED, state) for state in _SETTLED}
    | {SUPERSEDED: ()},
)

SELECTORS = ("route", "route_family", "cluster", "authority_model", "distinction_pattern", "proof_pattern")
CHOICES = {
    "record_version": ("NER-v2",),
    "kind": ("realization_route", "authority_model", "kernel_distinction", "proof_pattern"),
    "failure_class": (
        *("no-effect", "local-regression", "global-regression", "unsound", "too-complex", "stale"),
        "unknown",
    ),
    "confidence": ("high", "medium", "low", "unknown"),
    "exclusion_scope": ("exact", *SELECTORS),
}
_PROSE = ("hypothesis", "attempted_change", "observed_outcome", "exclusion_rule", "next_search_hint")
_SCOPE_IDS = tuple(f"{selector}_id" for selector in SELECTORS)
_NEEDED_INFORMALLY = ("attempted_change", "observed_outcome", "exclusion_scope")
_NEEDED: tuple[str, ...] = (
    *CHOICES,
    *_PROSE,
    *("artifact_state_id", "source_refs", "applicability_conditions", "reopening_criteria"),
)
# What decides whether a record blocks, and what would lift it.
_BINDING = ("exclusion_scope", *_SCOPE_IDS, "artifact_state_id", "path_hashes", "reopening_criteria")
_STORY = (
    ("tried", "attempted_change", 55),
    ("but", "observed_outcome", 95),
    ("instead", "next_search_hint", 95),
)


def selector_of(data: Fields) -> str:
    scope: str = data.get("exclusion_scope", "")
    return "route" if scope == "exact" else scope


def scope_id(data: Fields) -> str:
    id_: str = data.get(f"{selector_of(data)}_id", "")
    return id_


def missing(data: Fields) -> list[str]:
    """The fields that the record lacks to be active."""
    needed = _NEEDED_INFORMALLY if data.get("informal") else _NEEDED
    needed = (*needed, f"{selector_of(data)}_id") if selector_of(data) else needed
    return [name for name in needed if not data.get(name) or (name in CHOICES and data[name] == "unknown")]


def check_entries(name: str, entries: Any, *keys: str) -> None:
    if not isinstance(entries, list) or not all(
        isinstance(entry, dict) and all(has_text(entry.get(key)) for key in keys) for entry in entries
    ):
        raise Refused("bad_value", f"`{name}` is a list of objects, each with text in: {', '.join(keys)}.")


def _check_proof(step: Fields, criteria: list[str]) -> None:
    if not has_text(step.get("reason")) or not step.get("source_refs"):
        raise Refused("proof_required", "A change of status needs a `reason` and `source_refs`.")
    check_entries("source_refs", step["source_refs"], "kind", "ref")
    changes = step.get("criterion_changes", [])
    check_entries("criterion_changes", changes, "criterion_id", "before", "after")
    known = f"The record's criteria are: {', '.join(criteria) or 'none'}."
    if step["status"] == REOPENED and not changes:
        raise Refused("proof_required", f"Reopening needs `criterion_changes`. {known}")
    for change in changes:
        if change["criterion_id"] not in criteria:
            raise Refused("unknown_criterion", f"{change['criterion_id']!r} is no criterion. {known}")
        if change["before"].lower().split() == change["after"].lower().split():
            raise Refused("unchanged_criterion", f"{change['criterion_id']!r} is the same before and after.")


def _guard(before: Fields | None, after: Fields) -> None:
    LIFECYCLE.check(before, after)
    for name, choices in CHOICES.items():
        check_choice(name, after.get(name), choices)
    check_entries("source_refs", after.get("source_refs", []), "kind", "ref")
    check_entries("reopening_criteria", after.get("reopening_criteria", []), "id", "condition")
    hashes = after.get("path_hashes", {})
    if not isinstance(hashes, dict) or set(hashes) != set(after.get("applicable_paths", ())):
        raise Refused("bad_value", "Each of `applicable_paths` needs its hash in `path_hashes`.")
    criteria = [criterion["id"] for criterion in after.get("reopening_criteria", ())]
    for step in after["history"][1:]:
        _check_proof(step, criteria)
    if after["status"] == ACTIVE and (lacking := missing(after)):
        raise Refused("incomplete_record", f"An active dead end needs: {', '.join(lacking)}.")
    if before and before["history"] == after["history"]:
        _check_amendment(before, after)


def _check_amendment(before: Fields, after: Fields) -> None:
    if before["status"] == SUPERSEDED:
        raise Refused("illegal_transition", "A superseded dead end is final. Capture a new one.")
    if before["status"] == ACTIVE and any(before.get(name) != after.get(name) for name in _BINDING):
        raise Refused(
            "proof_required",
            "An active dead end keeps its scope, artifact, paths and criteria. Move it to `stale` first.",
        )


def line(record: Record, standing: str = "", *, short: bool = False) -> str:
    """What was tried, why it failed and what to try next. A short one fits a brief's line."""
    data = record.data
    said = [
        f"{word} {quoted(data[name], cap if short else 200)}" for word, name, cap in _STORY if name in data
    ]
    scope = f", {selector_of(data)} {quoted(scope_id(data), 60)}" if scope_id(data) and not short else ""
    story = "; ".join(said) or quoted(data.get("hypothesis", ""))
    return f"{record.id} ({standing or data['status']}{scope}): {story}"


DEAD_END = RecordType(
    "dead_end",
    "DeadEnd",
    (
        Field("status", required=True, term="deadEndStatus"),
        Field("history", "json", required=True),
        Field("record_version"),
        Field("kind", term="deadEndKind"),
        *(Field(name, searched=True) for name in (*_PROSE, *_SCOPE_IDS)),
        Field("failure_class"),
        Field("confidence", term="statedConfidence"),
        Field("exclusion_scope"),
        Field("artifact_state_id"),
        Field("artifact_state_label"),
        Field("repository_id"),
        Field("source_refs", "json"),
        Field("falsifying_evidence", "json"),
        Field("applicability_conditions", many=True, searched=True, term="applicabilityCondition"),
        Field("reopening_criteria", "json"),
        Field("surface", searched=True),
        Field("applicable_paths", many=True, searched=True, term="applicablePath"),
        Field("path_hashes", "json"),
        Field("about", "entity", many=True),
        Field("informal", "boolean", term="isInformal"),  # told in two sentences, so it needs no other field
        AUTHOR,
        ABSENT,
    ),
    guard=_guard,
    line=line,
)
