"""kg's things in the shapes that clients of world-model-mcp read."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from kg.answers import beliefs
from kg.answers.beliefs import Held
from kg.answers.corrections import examples
from kg.ledgers.commits.asking import Change, CoEdit
from kg.model import confidence, names
from kg.model.claims import Fact, only_claimed
from kg.model.events import Json, timestamp
from kg.model.records import Record
from kg.model.words import clipped
from kg.rules import in_force
from kg.rules.breaks import times_broken
from kg.store.workspace import Workspace

SEVERITIES = {"violation": "error", "warning": "warning", "info": "info"}
_EVIDENCE_TYPES = {
    "static": "source_code",
    "file_loc": "source_code",
    "doc": "source_code",
    "test": "test",
    "ci": "test",
    "human": "user_correction",
}
_INFLUENCE = {confidence.VALIDATED: "approved", confidence.CONTRADICTED: "blocked"}
_MOST_TEXT = 2_000


def local(at: str = "") -> str:
    """Local time with no zone; by default, now."""
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(at or timestamp()).astimezone().replace(tzinfo=None).isoformat()
    return at.removesuffix("Z")


def text(held: Held) -> str:
    return clipped(beliefs.text_of(held), _MOST_TEXT)


def fact(held: Held) -> Json:
    """`confidence` says that it is so, `normative` that it is right, and `standing` is kg's own status."""
    support, confirmer = beliefs.support(held), beliefs.confirmer(held)
    strongest = max(support, key=lambda item: (item.weight, item.kind != "runtime"), default=None)
    if isinstance(held, Fact):
        times, entities, kind = [item.at for item in held.evidence], [held.subject, held.object], "fact"
        location, actor = held.location, strongest.actor if strongest else None
    else:
        about = held.data.get("about", [])
        times, entities = [held.at], about if isinstance(about, list) else [about]
        kind = {"rule": "rule", "note": "fact"}.get(held.kind, "procedure")
        location, actor = names.file_of(entities[0]) if entities else "", held.actor
    is_backed = beliefs.source_count(held) > 1 or any(item.is_sighting for item in support)
    is_proved = held.status == confidence.VALIDATED and (confirmer or not only_claimed(held.evidence))
    return {
        "id": held.id,
        "fact_text": text(held),
        "valid_at": local(max((item.at for item in support), default=min(times, default=""))),
        "created_at": local(min(times, default="")),
        "status": "canonical" if is_proved else "corroborated" if is_backed else "synthesized",
        "entity_ids": entities[:20],
        "evidence_type": _EVIDENCE_TYPES.get(strongest.kind if strongest else "", "session"),
        "evidence_path": location or (strongest.ref if strongest else ""),
        "confidence": beliefs.sureness(held) if held.status else 0.5,
        "source_count": max(beliefs.source_count(held), 1),
        **dict.fromkeys(("invalid_at", "derived_from", "session_id", "last_decay_at", "expires_at")),
        "last_confirmed_at": confirmer and local(confirmer.at),
        "source_tool": actor,
        "confirmer": confirmer and confirmer.actor,
        "content_type": kind,
        "influence_state": _INFLUENCE.get(held.status, "observed"),
        "standing": held.status or confidence.UNVERIFIED,
        "normative": held.normative,
    }


def rule_type(table: Json) -> str:
    if table.get("kind") == "text":
        return "linting" if not table.get("from") or "*" in str(table["from"]) else "style"
    by_verb = {
        "tests": "testing",
        "uses": "api_contract",
        "calls": "api_contract",
        "implements": "api_contract",
    }
    return by_verb.get(table.get("predicate", ""), "architecture")


def constraint(workspace: Workspace, rule: Record, name_key: str = "rule_name") -> Json:
    return {
        name_key: rule.data["name"],
        "type": rule_type(in_force.table_of(rule)),
        "description": text(rule),
        "severity": SEVERITIES.get(rule.data["severity"], "warning"),
        "violation_count": times_broken(workspace.store, rule.id),
        "examples": examples(workspace, rule.id)[:3],
        "validated": in_force.is_validated(rule),
    }


def co_edit(found: CoEdit) -> Json:
    return {"file_path": found.name, "co_edit_count": found.together, "last_co_edited": local(found.last)}


def bug(path: str, fix: Change, lines: Sequence[str]) -> Json:
    regions = [{"file": path, "lines": span} for span in lines]
    return {
        "bug_id": fix.commit,
        "description": fix.fix,
        "fixed_at": local(fix.at),
        "critical_regions": regions,
    }
