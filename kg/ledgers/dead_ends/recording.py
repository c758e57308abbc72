"""Capturing a dead end, amending it, and changing its status."""

import glob
import os
from collections.abc import Iterable, Sequence
from typing import Any

from kg.claims.notes import signed
from kg.ledgers.dead_ends.standing import Present, artifact_id
from kg.ledgers.numbering import Series
from kg.model import changes, limits, names
from kg.model.errors import Refused
from kg.model.events import Json, canonical, timestamp
from kg.model.record_types.dead_ends import (
    ACTIVE,
    CHOICES,
    DEAD_END,
    LIFECYCLE,
    NEED_EVIDENCE,
    REOPENED,
    missing,
)
from kg.model.records import Fields
from kg.model.redaction import scrubbed_command, without_secrets
from kg.model.words import words
from kg.store import lookup
from kg.store.workspace import Workspace

DEAD_ENDS = Series("dead_end", "NEG-", 6, "kg dead-end query")
_DERIVED = ("status", "history", "path_hashes", "about", "informal", "author", "absent")
GIVEN_FIELDS = tuple(field.name for field in DEAD_END.fields if field.name not in _DERIVED)
_SOURCE_KINDS = ("test", "ci", "doc", "git", "commit", "review")
_ROUTE_WORDS = 6
_PROOF_FIELDS = ("reason", "source_refs", "criterion_changes")


def capture(workspace: Workspace, given: object) -> Json:
    """Record a dead end from the fields given.

    An incomplete request to be active is kept as `need-evidence`.
    """
    fields = _cleaned(workspace, given, (*GIVEN_FIELDS, "neg_id", "status"))
    named, status = fields.pop("neg_id", None), LIFECYCLE.state_named(str(fields.pop("status", "") or ACTIVE))
    if not any(fields.values()):
        raise Refused("bad_value", "The capture says nothing. See `kg dead-end capture --help`.")
    if named and not (isinstance(named, str) and named.startswith(DEAD_ENDS.prefix) and _is_id(named)):
        raise Refused("bad_value", "A `neg_id` looks like NEG-000001. Leave it out to get the next one.")
    fields = {name: value for name, value in _resolved(workspace, fields).items() if value is not None}
    status = NEED_EVIDENCE if status == ACTIVE and missing(fields) else status
    return _create(workspace, fields, status, named)


def add(
    workspace: Workspace,
    tried: str,
    why: str,
    instead: str = "",
    about: Sequence[str] = (),
    evidence: str = "",
) -> Json:
    """An active record from two sentences. It holds until what it is `about` changes."""
    if not (tried.strip() and why.strip()):
        raise Refused("bad_value", "Say what was tried, and with --why what went wrong.")
    workspace.create_store()
    subjects = sorted({_subject(workspace, typed) for typed in about})
    paths = [ref.name for ref in subjects if ref.kind != names.REFERENT]
    kind, _, ref = evidence.partition(":")
    source = {"kind": kind, "ref": ref} if kind in _SOURCE_KINDS and ref else {"kind": "ref", "ref": evidence}
    given = {
        "attempted_change": tried,
        "observed_outcome": why,
        "next_search_hint": instead,
        "exclusion_scope": "route",
        "route_id": "-".join(words(tried)[:_ROUTE_WORDS]) or names.digest(tried),
        "surface": ", ".join(ref.name for ref in subjects if ref.kind == names.REFERENT),
        "source_refs": [source if evidence.strip() else {"kind": "statement", "ref": str(workspace.actor)}],
        "reopening_criteria": [{"id": "reason", "condition": "the reason no longer holds"}],
    }
    fields = _cleaned(workspace, given, GIVEN_FIELDS) | {
        "informal": True,
        "applicable_paths": paths,
        "path_hashes": Present(workspace).hashes(paths),
        "about": [ref.name for ref in subjects if ref.kind == names.FILE or workspace.store.entity(ref.name)],
    }
    return _create(workspace, {name: value for name, value in fields.items() if value}, ACTIVE)


def _subject(workspace: Workspace, typed: str) -> names.Ref:
    folder = workspace.name_of(typed)
    if folder is not None and os.path.isdir(workspace.path_of(folder)):
        return names.module(folder)
    return lookup.resolve(workspace, typed)


def _create(workspace: Workspace, fields: Json, status: str, named: str | None = None) -> Json:
    fields = {**fields, **signed(workspace), "status": status, "history": [_step(workspace, status)]}
    DEAD_END.check(fields)
    store = workspace.create_store()
    with store.write(workspace.actor):
        id_ = named or DEAD_ENDS.next_id(store)
        if store.record(id_):
            raise Refused("duplicate_id", f"{id_} exists. Amend it, or leave `neg_id` out.")
        return _put(workspace, "captured", id_, fields)


def amend(workspace: Workspace, id_: str, given: object) -> Json:
    """Replace the fields given; null or an empty value removes one. The status stays as it is."""
    fields = _resolved(workspace, _cleaned(workspace, given, GIVEN_FIELDS))
    with workspace.store.write(workspace.actor):
        return _put(workspace, "amended", DEAD_ENDS.find(workspace.store, id_).id, fields)


def change_status(workspace: Workspace, id_: str, status: str, proof: object) -> Json:
    """Move a dead end to another status, on the given proof.

    Becoming active pins the record to its paths as they are now.
    """
    status, store = LIFECYCLE.state_named(status), workspace.store
    packet = {name: value for name, value in _cleaned(workspace, proof, _PROOF_FIELDS).items() if value}
    with store.write(workspace.actor):
        record = DEAD_ENDS.find(store, id_)
        history = [*record.data["history"], _step(workspace, status) | packet]
        fields: Json = {"status": status, "history": history}
        if status == ACTIVE and (paths := record.data.get("applicable_paths")):
            fields["path_hashes"] = Present(workspace).hashes(paths)
        return _put(workspace, "moved", record.id, fields)


def reopen(workspace: Workspace, id_: str, proof: object) -> Json:
    return change_status(workspace, id_, REOPENED, proof)


def _is_id(text: str) -> bool:
    return len(text) <= 64 and text.isascii() and text.replace("-", "").replace("_", "").isalnum()


def _step(workspace: Workspace, status: str) -> Json:
    return {"status": status, "actor": str(workspace.actor), "at": timestamp()}


def _put(workspace: Workspace, action: str, id_: str, fields: Fields) -> Json:
    store = workspace.store
    store.submit(
        workspace.actor,
        changes.see_entities(
            names.file(name) for name in fields.get("about") or () if os.path.isfile(workspace.path_of(name))
        ),
        changes.put_record(DEAD_END.kind, action, id_, fields),
    )
    record = DEAD_ENDS.find(store, id_)
    found = {"neg_id": id_, "status": record.data["status"], "missing": missing(record.data)}
    return found | ({"flagged": record.flagged} if record.flagged else {})


def _cleaned(workspace: Workspace, given: object, known: Iterable[str]) -> Json:
    """Known fields alone, with empty values as None and no credentials in a source's URL."""
    if not isinstance(given, dict):
        raise Refused("bad_value", "Give one JSON object.")
    try:
        size = len(canonical(given))
    except (TypeError, ValueError):
        raise Refused("bad_value", "The JSON holds a value, such as NaN, that cannot be stored.") from None
    if size > limits.DEAD_END_CHARS:
        raise Refused("too_large", f"It may have {limits.DEAD_END_CHARS:,} characters; this has {size:,}.")
    if "status" in given and "status" not in known:
        raise Refused("proof_required", "A status changes only with its proof: see `kg dead-end status`.")
    if unknown := sorted(set(given) - set(known)):
        workspace.warn(f"Left out, as kg has no such field: {', '.join(unknown)}.")
    fields = {name: _trimmed(value) for name, value in given.items() if name not in unknown}
    for source in fields["source_refs"] if isinstance(fields.get("source_refs"), list) else ():
        if isinstance(source, dict) and isinstance(source.get("ref"), str):
            source["ref"] = scrubbed_command(source["ref"])
    return fields


def _trimmed(value: Any) -> Any:
    if isinstance(value, list):
        return [item for item in map(_trimmed, value) if item is not None] or None
    if isinstance(value, dict):
        return dict(value)
    return value.strip() or None if isinstance(value, str) else value


def _resolved(workspace: Workspace, fields: Json) -> Json:
    """With the artifact as an id that cannot move, and the paths named from the root and hashed."""
    DEAD_END.check({"status": "", "history": []} | {k: v for k, v in fields.items() if v is not None})
    for name, choices in CHOICES.items():
        if typed := fields.get(name):
            fields[name] = next((choice for choice in choices if choice.lower() == typed.lower()), typed)
    if repository := fields.get("repository_id"):
        fields["repository_id"] = without_secrets(repository)
    if typed := fields.get("artifact_state_id"):
        fields["artifact_state_id"] = artifact_id(workspace.root, typed)
        fields["artifact_state_label"] = fields.get("artifact_state_label") or typed
    if "applicable_paths" in fields:
        paths = sorted(
            {path for given in fields["applicable_paths"] or () for path in _paths(workspace, given)}
        )
        fields["applicable_paths"] = paths or None
        fields["path_hashes"] = Present(workspace).hashes(paths) or None
        fields["about"] = [path for path in paths if os.path.isfile(workspace.path_of(path))] or None
    return fields


def _paths(workspace: Workspace, typed: str) -> list[str]:
    path = names.file_of(typed).replace("\\", "/")
    name = workspace.name_of(path)
    if name is None and "*" in path and workspace.name_for(path) is not None:
        matches = glob.glob(path, root_dir=workspace.root, recursive=True)
        if matches := [match for match in matches if os.path.isfile(workspace.path_of(match))]:
            return [found for match in matches if (found := workspace.name_of(match))]
    if name is None:
        name = workspace.name_for(path)
        if name is None:
            raise Refused("bad_value", f"{typed!r} lies outside the repository.")
        workspace.warn(f"{name} does not exist, so the dead end holds only while it is absent.")
    return [names.module(name).name if os.path.isdir(workspace.path_of(name)) else name]
