"""Taking in a parcel that another store of this repository has admitted. Twice changes nothing."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress

from kg.checkout import text
from kg.model import changes, limits, names
from kg.model.claims import Triple
from kg.model.errors import Refused
from kg.model.events import Change, Json
from kg.model.names import Ref
from kg.model.payloads import EvidenceItem
from kg.model.record_types import RECORD_TYPES
from kg.model.records import LINKING_TYPES, values_of
from kg.sharing.parcels import Parcel, RecordCopy, id_here
from kg.store.store import Writer
from kg.store.workspace import Workspace

_BATCH = 1_000


def make_entities(
    workspace: Workspace, writer: Writer, kinds: Mapping[str, str], stubs: Collection[str] = ()
) -> None:
    """Code that this checkout lacks is gone rather than a stub, which could join a namesake."""
    store, awaited, present, gone = workspace.store, [], [], []
    for name in sorted(kinds.keys() - store.existing("entity", kinds)):
        ref, path = Ref(kinds[name], name), names.file_of(name)
        if name in stubs:
            awaited.append(ref)
        elif ref.kind not in (names.FILE, names.SYMBOL):
            present.append(ref)
        elif not os.path.isfile(workspace.path_of(path)) or (
            ref.kind == names.SYMBOL and _is_read(workspace, path)
        ):
            gone.append(ref)
        else:
            (present if ref.kind == names.FILE else awaited).append(ref)
    writer.append(changes.see_entities(awaited, stub=True))
    writer.append(changes.see_entities([*present, *gone], {ref.name: "" for ref in gone}))


def _is_read(workspace: Workspace, path: str) -> bool:
    file = workspace.store.entity(path)
    return bool(file and file.reader and not file.gone)


def putting(record: RecordCopy, action: str, id_: str, fields: Json, task: str = "") -> Change:
    """The change that makes a record, with its own maker and times."""
    change = changes.put_record(record["kind"], action, id_, fields)
    origin = {"actor": record["actor"], "at": record["at"], "changed_at": record["changed_at"], "task": task}
    return Change(change.type, {**change.payload, **origin})


def unpack(workspace: Workspace, writer: Writer, parcel: Parcel) -> None:
    store = workspace.store
    for verb in parcel["verbs"]:
        with suppress(Refused):  # it is wider here
            writer.append(Change("verb.added", verb))
    make_entities(workspace, writer, parcel["kinds"], set(parcel["stubs"]))
    for subject_kind, subject, predicate, object_kind, object_ in parcel["facts"]:
        item = changes.evidence(
            Triple(Ref(subject_kind, subject), predicate, Ref(object_kind, object_)), "static"
        )
        if not store.existing("claim", [item["claim"]]):
            writer.copy(changes.add_evidence([item | {"withdrawn": True}]))
    ids = {record["id"]: id_here(store, record) for record in (*parcel["background"], *parcel["records"])}
    for record in parcel["background"]:
        if not store.record(ids[record["id"]]):
            _put(workspace, writer, record, ids)
    for record in parcel["records"]:
        _put(workspace, writer, record, ids)
    evidence = [item | {"task": ids.get(item.get("task", ""), "")} for item in parcel["evidence"]]
    for start in range(0, len(evidence), _BATCH):
        _add_evidence(workspace, writer, evidence[start : start + _BATCH])
    for moved in parcel["moves"]:
        known = store.existing("entity", moved)
        writer.append(changes.rename_entities({old: moved[old] for old in _absent(workspace, known)}))


def _put(workspace: Workspace, writer: Writer, record: RecordCopy, ids: Mapping[str, str]) -> None:
    """Of two versions of a record, the one changed last wins."""
    store, fields = workspace.store, dict(record["fields"])
    for field in RECORD_TYPES[record["kind"]].fields:
        if field.holds in LINKING_TYPES and (targets := values_of(field, fields)):
            here = [ids.get(one, one) if field.holds != "entity" else one for one in targets]
            fields[field.name] = here if field.many else here[0]
    stored = store.record(ids[record["id"]])
    if stored is None or (stored.changed_at <= record["changed_at"] and stored.data != fields):
        replacing = dict.fromkeys(stored.data if stored else ()) | fields
        writer.copy(putting(record, "kept", ids[record["id"]], replacing, ids.get(record["task"], "")))


def _add_evidence(workspace: Workspace, writer: Writer, items: Sequence[EvidenceItem]) -> None:
    store = workspace.store
    stored = store.evidence_for({item["claim"] for item in items})
    known = {(claim, one.id) for claim, evidence in stored.items() for one in evidence}
    if new := [item for item in items if (item["claim"], item["id"]) not in known]:
        writer.copy(changes.add_evidence(new))
    if ended := {(item["id"], item["at"]) for item in items if item.get("withdrawn")}:
        # By its id alone, since a rename or a joined stub may have passed it to another fact.
        held = store.evidence_with_ids(id_ for id_, _ in ended)
        standing = [(one.claim, one.id) for one in held if (one.id, one.at) in ended and not one.is_ended]
        if standing:
            writer.copy(changes.withdraw_evidence(standing, "withdrawn in another store"))


def _absent(workspace: Workspace, entity_names: Iterable[str]) -> list[str]:
    """Those that this checkout does not hold. A rename on another branch must not move its notes."""

    def is_here(name: str) -> bool:
        path = names.file_of(name)
        if _is_read(workspace, path):
            return bool(workspace.store.text_hashes([name]))
        try:
            source = text.read_text(workspace.path_of(path), limits.SOURCE_BYTES)
        except Refused:
            return False
        return name == path or names.last_part(Ref(names.SYMBOL, name)) in re.findall(r"\w+", source)

    return [name for name in sorted(entity_names) if not is_here(name)]
