"""Recording actions, decisions and test outcomes, and reading them back."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from kg.checkout.git import git_user
from kg.model import changes, limits, names
from kg.model.errors import Refused
from kg.model.record_types.capture import DECISION_TYPES, EVENT_TYPES
from kg.model.records import Fields, Record
from kg.model.redaction import MASK, is_secret_name, scrubbed
from kg.store import journal, lookup
from kg.store.workspace import Workspace

_EDITS = ("file_edit", "file_create", "file_delete")
_EDITS_LINKED = 10
_ERRORS_KEPT = 50
_DETAIL_CHARS = 2_000
_MOST_ENTITIES = 1_000


class TestResult(NamedTuple):
    name: str
    passed: bool
    file: str = ""
    error: str = ""


def file_name(workspace: Workspace, typed: str) -> str:
    """The name in the tree of a file that need not exist."""
    names.check(typed)
    path = typed.replace("\\", "/")
    if not (name := workspace.name_of(typed) or workspace.name_for(path)):
        raise Refused("bad_name", f"{typed!r} is no file in {workspace.root}. Give its path from there.")
    if os.path.isdir(workspace.path_of(name)):
        raise Refused("bad_name", f"{typed!r} is a folder. Name one file.")
    return name


def _kept(value: object, depth: int = 0) -> object:
    """Details as they are stored: without secrets, and with long text, such as a file's, cut short."""
    if depth > limits.DATA_NESTING:
        raise Refused("too_large", f"Details may be nested {limits.DATA_NESTING} deep.")
    if isinstance(value, str):
        return scrubbed(value[:_DETAIL_CHARS]) + ("…" if len(value) > _DETAIL_CHARS else "")
    if isinstance(value, Mapping):
        return {
            key: MASK if isinstance(item, str) and is_secret_name(key) else _kept(item, depth + 1)
            for key, item in value.items()
        }
    return [_kept(item, depth + 1) for item in value] if isinstance(value, list) else value


def _details(name: str, value: Fields | None) -> object:
    kept = _kept(value)
    try:
        size = len(json.dumps(kept, ensure_ascii=False, allow_nan=False))
    except ValueError:
        raise Refused("bad_usage", f"`{name}` holds a number that JSON cannot.") from None
    if size > limits.NOTE_CHARS:
        raise Refused("too_large", f"`{name}` may have {limits.NOTE_CHARS:,} characters; this has {size:,}.")
    return kept or None


def put(workspace: Workspace, kind: str, fields: Fields, about: Iterable[str] = ()) -> Record:
    """Store a report as a new record, even if it repeats another. Empty fields are left out."""
    store = workspace.create_store()
    given = {key: value for key, value in fields.items() if value not in (None, "", [])}
    given |= {key: scrubbed(given[key]) for key in ("reasoning", "description") if key in given}
    with store.write(workspace.actor) as writer:
        if known := sorted({entity.name for name in about if (entity := store.entity(name))}):
            given["about"] = known
        id_ = f"{kind}-{names.digest(journal.head(store).hash, os.urandom(8).hex())[:12]}"
        writer.append(changes.put_record(kind, "recorded", id_, given))
    record = store.record(id_)
    assert record is not None
    return record


def _one_of(value: str, allowed: Sequence[str]) -> str:
    if value not in allowed:
        raise Refused("bad_usage", f"{value!r} is not one of: {', '.join(allowed)}.")
    return value


def _meant(workspace: Workspace, typed: str) -> str:
    """The full name where there is one. A report is not refused for a name that is unknown."""
    with suppress(Refused):
        found = lookup.find(workspace, typed)
        return (
            found.name if found else file_name(workspace, typed) if os.path.isabs(typed) else scrubbed(typed)
        )
    return scrubbed(typed)


def record_action(
    workspace: Workspace,
    event_type: str,
    description: str,
    *,
    session: str = "",
    entities: Sequence[str] = (),
    reasoning: str = "",
    evidence: Fields | None = None,
    success: bool = True,
) -> Record:
    if len(entities) > _MOST_ENTITIES:
        raise Refused("too_large", f"An event may name {_MOST_ENTITIES:,} entities.")
    workspace.create_store()
    named = sorted({_meant(workspace, name) for name in entities if name.strip()})
    fields = {
        "event_type": _one_of(event_type, EVENT_TYPES),
        "session_id": session,
        "description": description,
        "reasoning": reasoning,
        "entities": named,
        "evidence": _details("evidence", evidence),
        "success": success,
    }
    return put(workspace, "action", fields, named)


def record_decision(
    workspace: Workspace,
    decision_type: str,
    *,
    session: str = "",
    file: str = "",
    reasoning: str = "",
    tool: str = "",
    proposal: Fields | None = None,
    correction: Fields | None = None,
) -> Record:
    path = file and file_name(workspace, file)
    fields = {
        "decision_type": _one_of(decision_type, DECISION_TYPES),
        "session_id": session,
        "tool_name": tool,
        "agent_proposal": _details("agent_proposal", proposal),
        "human_correction": _details("human_correction", correction),
        "file_path": path,
        "reasoning": reasoning,
        "author": git_user(workspace.root),
    }
    return put(workspace, "decision", fields, [path])


def reported(workspace: Workspace, kind: str, file: str = "", **wanted: str) -> list[Record]:
    """Newest first: the records of a kind whose fields have the values that are given."""
    if not workspace.has_store:
        return []
    given = {key: value for key, value in wanted.items() if value}
    given |= {"file_path": file_name(workspace, file)} if file else {}
    return workspace.store.records(kind, **given)[::-1]


def record_outcome(workspace: Workspace, session: str, results: Sequence[TestResult]) -> Record:
    """Tie reported results to the files of the session's last edits. They give no evidence."""
    if not results:
        raise Refused("bad_usage", "Give at least one test result.")
    edits = [r for r in reported(workspace, "action", session_id=session) if r.data["event_type"] in _EDITS]
    edited = {names.file_of(name) for edit in edits[:_EDITS_LINKED] for name in edit.data.get("entities", ())}
    passing, errors = set(), {}
    for result in results:
        names.check(result.name)
        path = result.file and "::" not in result.name and file_name(workspace, result.file)
        id_ = f"{path}::{result.name}" if path else result.name
        if result.passed:
            passing.add(id_)
        else:
            errors[id_] = scrubbed(result.error[:200])
    fields = {
        "session_id": session,
        "passing": sorted(passing),
        "failing": sorted(errors),
        "errors": dict([item for item in errors.items() if item[1]][:_ERRORS_KEPT]) or None,
        "edited": sorted(edited),
    }
    return put(workspace, "outcome", fields)
