"""Notes: what someone wants remembered about the code."""

from collections.abc import Sequence

from kg.model import changes, names
from kg.model.errors import Refused
from kg.model.records import Record
from kg.store import lookup
from kg.store.workspace import Workspace


def add_note(
    workspace: Workspace, text: str, about: Sequence[str] = (), *, contradicts: bool = False
) -> Record:
    """A note is unverified, like anything merely said. The same note twice is one note."""
    if not text.strip():
        raise Refused("bad_text", "A note cannot be empty.")
    store = workspace.create_store()
    subjects = sorted({lookup.resolve(workspace, name) for name in about}, key=lambda ref: ref.name)
    subject_names = [ref.name for ref in subjects]
    id_ = "note-" + names.digest(text, *subject_names)
    fields = {"text": text, "about": subject_names, "contradicts": contradicts or None}
    store.submit(
        workspace.actor,
        changes.see_entities(ref for ref in subjects if not store.entity(ref.name)),
        changes.put_record("note", "added", id_, fields),
        changes.add_evidence([changes.evidence(id_, "agent_assert")]),
    )
    return _note(workspace, id_)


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
