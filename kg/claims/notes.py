"""Notes: what someone wants remembered about the code."""

from collections.abc import Sequence

from kg.checkout.git import git_user
from kg.claims import pins
from kg.model import changes, names
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.records import Record
from kg.model.sketches import sketch_of
from kg.scan.renames import Bodies
from kg.store import lookup
from kg.store.workspace import Workspace


def signed(workspace: Workspace) -> dict[str, str]:
    """The field of a record, or the detail of evidence, that names git's user."""
    return {"author": author} if (author := git_user(workspace.root)) else {}


def add_note(
    workspace: Workspace,
    text: str,
    about: Sequence[str] = (),
    *,
    contradicts: bool = False,
    local: bool = False,
) -> Record:
    """Keep a note about some entities.

    A note is unverified, like anything merely said. Said again, it speaks of today's code.
    """
    if not text.strip():
        raise Refused("bad_text", "A note cannot be empty.")
    store = workspace.create_store()
    subjects = sorted({lookup.resolve(workspace, name) for name in about}, key=lambda ref: ref.name)
    pins.bring_texts_up_to_date(workspace, subjects)
    subject_names, author = [ref.name for ref in subjects], signed(workspace)
    id_ = "note-" + names.digest(text, *subject_names, *(["local"] if local else []))
    seen = _as_seen_now(workspace, subject_names)
    fields = {
        "text": text,
        "about": subject_names,
        "contradicts": contradicts or None,
        "local": local or None,
    }
    with store.write(workspace.actor) as writer:
        stored = store.record(id_)
        if stored and stored.data.get("seen") != seen:  # said anew, so that teammates hear of it too
            outdated = [(id_, item.id) for item in stored.evidence if item.kind == "agent_assert"]
            writer.append(changes.withdraw_evidence(outdated, "confirmed"))
        writer.append(changes.see_entities(ref for ref in subjects if not store.entity(ref.name)))
        writer.append(
            changes.put_record("note", "added", id_, {**fields, "seen": seen, **({} if stored else author)})
        )
        writer.append(changes.add_evidence([changes.evidence(id_, "agent_assert", detail=author)]))
    return _note(workspace, id_)


def _as_seen_now(workspace: Workspace, subject_names: Sequence[str]) -> Json | None:
    words = Bodies(workspace.root).words
    subjects = filter(None, map(workspace.store.entity, subject_names))
    return {
        one.name: [one.body_hash or one.hash, *sketch_of(words(one))] for one in subjects if one.hash
    } or None


def withdraw_note(workspace: Workspace, id_: str) -> Record:
    standing = [(id_, item.id) for item in _note(workspace, id_).evidence]
    workspace.store.submit(workspace.actor, changes.withdraw_evidence(standing, "withdrawn"))
    return _note(workspace, id_)


def contradicting(workspace: Workspace) -> list[Record]:
    """The standing notes that someone gave as contradicting the model."""
    notes = workspace.store.records("note")
    return [note for note in notes if note.data.get("contradicts") and note.observed]


def _note(workspace: Workspace, id_: str) -> Record:
    note = workspace.store.record(id_) if names.is_storable(id_) else None
    if note is None or note.kind != "note":
        raise Refused("unknown_note", f"No note has the id {id_!r}. `kg query` shows notes with their ids.")
    return note
