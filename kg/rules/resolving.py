"""Settling a contradiction in the way that someone has chosen."""

from kg.claims.facts import retract_fact
from kg.code_graph import records, timeline
from kg.model import changes, names
from kg.model.errors import Refused
from kg.rules import book
from kg.rules.contradictions import (
    ACCEPT,
    DEFER,
    FIXED,
    RESOLUTIONS,
    RETRACT,
    SUPERSEDE,
    consolidate,
)
from kg.rules.findings import Finding, entrenchment, findings_in
from kg.rules.tables import BUILT_IN_CHECKS
from kg.store.state import State
from kg.store.workspace import Workspace


def _find(state: State, id_: str) -> Finding:
    """An id may be typed without `con-`, or cut short while it stays unique."""
    start = id_ if id_.startswith("con-") else f"con-{id_}"
    found = records.contradictions_starting(state, start) if names.is_storable(id_) and len(start) > 7 else []
    if len(found) != 1:
        raise Refused(
            "unknown_contradiction",
            f"No one contradiction has the id {id_!r}. `kg contradictions` lists them.",
        )
    return findings_in(state, found)[0]


def resolve(workspace: Workspace, id_: str, resolution: str) -> Finding:
    """Settle a contradiction. None of the ways lets the same code past the gate or `check`."""
    if resolution not in RESOLUTIONS:
        raise Refused("bad_usage", f"{resolution!r} is not one of: {', '.join(RESOLUTIONS)}.")
    store = workspace.store
    failures = consolidate(workspace).failures
    found = _find(store, id_)
    if not found.open and found.resolution != ACCEPT:
        if resolution in (FIXED, found.resolution):
            return found
        raise Refused("already_closed", f"{found.id} is closed already, as {found.resolution}.")
    if resolution == FIXED:
        raise Refused(
            "still_broken", f"It is still there: {found.headline()}. {found.fix} {' '.join(failures)}".strip()
        )
    if resolution in (RETRACT, SUPERSEDE):
        (_retract if resolution == RETRACT else _supersede)(workspace, found)
        consolidate(workspace)
        if (now := _find(store, found.id)).open or now.resolution == ACCEPT:
            workspace.warn(f"{found.id} still stands: {now.summary}.")
            return now
    fields = {"open": resolution == DEFER, "resolution": resolution}
    store.submit(workspace.actor, changes.put_record("contradiction", "resolved", found.id, fields))
    return _find(store, found.id)


def _retract(workspace: Workspace, found: Finding) -> None:
    if not found.members:
        raise Refused("still_observed", f"{found.id} has no fact to retract. {found.fix}")
    retract_fact(workspace, min(found.members, key=entrenchment))


def _supersede(workspace: Workspace, found: Finding) -> None:
    """The newest member wins: over the older ones or, if it stands alone, over the rule or the oracle."""
    store = workspace.store
    if found.rule in BUILT_IN_CHECKS:
        fact = found.members[0]
        verdicts = [(fact.id, item.id) for item in fact.evidence if not item.is_sighting]
        store.submit(workspace.actor, changes.withdraw_evidence(verdicts, "superseded"))
    elif len(found.members) > 1:
        with store.write(workspace.actor):
            for fact in sorted(found.members, key=lambda fact: timeline.last_said(store, fact.id))[:-1]:
                retract_fact(workspace, fact)
    else:
        book.withdraw_rule(workspace, found.rule)
