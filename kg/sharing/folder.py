"""`kg-shared/`: writing what was learned here, and making the store agree with the files that are there.

No file is ever changed: a withdrawal and a record's next version are new files, so git merges any branches.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from kg.checkout.git import SHARED_FOLDER, git_text, git_user, moved_to
from kg.checkout.text import write_atomically
from kg.model import changes, names
from kg.model.actors import FROM_TREE, parse_actor
from kg.model.errors import Refused
from kg.model.events import Json, canonical, timestamp
from kg.model.payloads import EvidenceItem, payload_of
from kg.model.records import ABSENT, FLAGGED
from kg.scan.renames import strays_found
from kg.sharing import files
from kg.sharing.files import ASSERTED, LEDGERS, Entry
from kg.sharing.parcels import Packer, Parcel, RecordCopy, copy_of, id_here, item_of
from kg.sharing.reading import read_entries
from kg.sharing.unpacking import make_entities, putting
from kg.store import journal
from kg.store.effects.records import merged
from kg.store.state import HeldEvidence, State
from kg.store.store import Writer
from kg.store.workspace import Workspace

_UNTOLD = "A note that this tree does not hold"


class SharedFolder:
    def __init__(self, workspace: Workspace, hashes: Mapping[str, str]) -> None:
        self._workspace, self._store = workspace, workspace.store
        self.hashes = dict(hashes)  # of each file, by name
        self._entries, self.skipped = read_entries(workspace, hashes)

    def _evidence(self, *, withdrawn: bool) -> dict[str, EvidenceItem]:
        """By file."""
        items = ((name, entry["evidence"]) for name, entry in self._entries.items())
        return {name: item for name, item in items if item and item.get("withdrawn", False) == withdrawn}

    def _versions(self) -> dict[str, RecordCopy]:
        """Of the ledgers' records, by file."""
        records = ((name, entry["record"]) for name, entry in self._entries.items())
        return {name: record for name, record in records if record and record["kind"] in LEDGERS}

    def write(self, said: Parcel) -> list[str]:
        """Write the parcel's notes, dead ends, decisions and asserted facts that no file has yet."""
        records = {record["id"]: record for record in (*said["background"], *said["records"])}
        versions = {(one["kind"], one["at"], one["changed_at"]) for one in self._versions().values()}
        written = [
            self._write(Entry(record=record, evidence=None, kinds=said["kinds"]))
            for record in said["records"]
            if record["kind"] in LEDGERS
            and (record["kind"], record["at"], record["changed_at"]) not in versions
        ]
        asserted = {item["id"]: name for name, item in self._evidence(withdrawn=False).items()}
        ended = {item["id"] for item in self._evidence(withdrawn=True).values()}
        for item in said["evidence"]:
            note = records.get(item["claim"])
            if item["id"] in ended or not _is_for_the_team(item, note):
                continue
            entry = Entry(record=note, evidence=item, kinds=said["kinds"])
            if not item.get("withdrawn"):
                if item["id"] not in asserted and "origin" not in item.get("detail", {}):
                    written.append(asserted.setdefault(item["id"], self._write(entry)))
            elif not self._take_back(asserted.get(item["id"])):
                if note and item["id"] not in asserted:  # another branch may have it, or none may
                    entry["record"] = note | {"fields": {"text": _UNTOLD}}
                who = git_user(self._workspace.root) or str(self._workspace.actor)
                written.append(self._write(entry, f"Withdrawn by {who} at {timestamp()}"))
        return [name for name in written if name in self.hashes]

    def _write(self, entry: Entry, remark: str = "") -> str:
        content = files.as_turtle(entry, remark)
        name = files.name_for(entry, content)
        if os.path.islink(self._workspace.path_of(name)):
            os.unlink(self._workspace.path_of(name))
        write_atomically(self._workspace.path_of(name), content.encode())
        self.hashes[name] = names.text_hash(content.encode())
        return name

    def _take_back(self, name: str | None) -> bool:
        """Delete a file that git has never seen, so that what is withdrawn at once is not published."""
        root = self._workspace.root
        if (
            not name
            or git_text(root, "ls-files", "--", name)
            or git_text(root, "log", "--all", "-1", "--", name)
        ):
            return False
        os.unlink(self._workspace.path_of(name))
        del self.hashes[name]
        return True

    def write_what_is_missing(self) -> list[str]:
        """All that stands here, and each withdrawal of what a file still asserts."""
        self._entries, self.skipped = read_entries(self._workspace, self.hashes)
        store, packer = self._store, Packer(self._store)
        asserted = {item["id"] for item in self._evidence(withdrawn=False).values()}
        held = store.evidence_with_ids(asserted)
        ended = {one.id for one in held} - {one.id for one in held if not one.is_ended}
        claims = {claim.id: claim.evidence for claim in store.learned_facts()}
        claims |= {note.id: note.evidence for note in store.records("note")}
        packer.evidence = list(
            {
                one.id: item_of(claim, one)
                for claim, evidence in claims.items()
                for one in evidence
                if not one.withdrawn or (one.id in ended and one.kind != "human")
            }.values()
        )
        own = _own_versions(store)
        packer.record_ids = dict.fromkeys(own)
        return self.write(packer.parcel() | {"records": list(own.values())})

    def take_in(self) -> list[str]:
        """Returns the files that told the store something."""
        self._entries, self.skipped = read_entries(self._workspace, self.hashes)
        with self._store.write(FROM_TREE) as writer:
            taken = [*self._take_in_evidence(writer), *self._take_in_records(writer)]
            if taken:
                writer.append(changes.rename_entities(strays_found(self._store)))
        return sorted(taken)

    @contextmanager
    def _unless_refused(self, name: str) -> Iterator[None]:
        try:
            with self._store.transaction():
                yield
        except Refused as error:
            self.skipped[name] = error.detail

    def _take_in_evidence(self, writer: Writer) -> list[str]:
        asserted, withdrawals = self._evidence(withdrawn=False), self._evidence(withdrawn=True)
        ended = {item["id"] for item in withdrawals.values()}
        # What a file says is part of what it is, so an edited file is another assertion.
        wanted = {
            name: _gist(self._entries[name], item)
            for name, item in asserted.items()
            if item["id"] not in ended
        }
        gists = set(wanted.values())
        held = self._store.evidence_with_ids(
            {*ended, *(item["id"] for item in asserted.values())}, or_shared=True
        )
        reworded = self._reworded(held)
        # What was said here gives way to its edited file, and does not return when that is withdrawn.
        replaced = {*ended, *reworded, *(one.id for one in held if one.shared_as and one.is_ended)}

        def stands(one: HeldEvidence) -> bool:
            return one.shared_as in gists if one.shared_as else one.id not in replaced or one.kind == "human"

        aside = [one for one in held if not one.withdrawn and not stands(one)]
        back = [one for one in held if one.is_set_aside and stands(one)]
        writer.append(changes.set_evidence_aside([one[:2] for one in aside], [one[:2] for one in back]))
        known = {one.shared_as or one.id for one in held} - reworded
        turned = {one.id for one in (*aside, *back)}
        taken = [name for name, item in (withdrawals | asserted).items() if item["id"] in turned]
        for name, gist in sorted(wanted.items(), key=lambda pair: asserted[pair[0]]["at"]):
            if known.isdisjoint((gist, asserted[name]["id"])):
                with self._unless_refused(name):
                    self._add(writer, self._entries[name], asserted[name], gist)
                    known.add(gist)
                    taken.append(name)
        return [name for name in dict.fromkeys(taken) if name in wanted or name in withdrawals]

    def _reworded(self, held: Iterable[HeldEvidence]) -> set[str]:
        """The ids of this store's own assertions of notes whose files now have another text."""
        texts = defaultdict(set)
        for name, item in self._evidence(withdrawn=False).items():
            if record := self._entries[name]["record"]:
                texts[item["id"]].add(record["fields"]["text"])
        own = (one for one in held if one.id in texts and not one.shared_as and not one.is_ended)
        notes = ((one.id, self._store.record(one.claim)) for one in own)
        return {id_ for id_, note in notes if note and note.data.get("text") not in texts[id_]}

    def _add(self, writer: Writer, entry: Entry, item: EvidenceItem, gist: str) -> None:
        item = item | {"detail": {**item["detail"], "shared_as": gist}}
        make_entities(self._workspace, writer, entry["kinds"] | _pinned_files(item))
        if note := entry["record"]:
            item["claim"] = self._put_note(writer, note)
        if any(
            one.id == item["id"] for one in self._store.evidence_for([item["claim"]]).get(item["claim"], ())
        ):
            item["id"] = gist  # of the file as it was before an edit
        writer.append(changes.add_evidence([item]))
        self._follow_moved_files(writer, entry["kinds"])

    def _put_note(self, writer: Writer, note: RecordCopy) -> str:
        """A file never rewrites a note: under an id that another has, it gets a new one."""
        fields, stored = note["fields"], self._store.record(note["id"])
        is_free = stored is None and note["id"].startswith("note-")
        is_same = stored and stored.data.get("text") == fields["text"] and "local" not in stored.data
        id_ = note["id"] if is_free or is_same else "note-" + names.digest(fields["text"], *fields["about"])
        if not (stored := self._store.record(id_)):
            writer.append(putting(note, "shared", id_, fields))
        elif (
            stored.data.get("about") == fields["about"]
            and "seen" in fields
            and stored.changed_at < note["at"]
        ):
            writer.append(putting(note, "shared", id_, {"seen": fields["seen"]}))  # someone has confirmed it
        return id_

    def _follow_moved_files(self, writer: Writer, kinds: Mapping[str, str]) -> None:
        """A clone that came after a file was moved has no scan that saw it move, but has git's history."""
        moves = {}
        for name, kind in kinds.items():
            path = names.file_of(name)
            is_lost = kind in (names.FILE, names.SYMBOL) and not os.path.lexists(
                self._workspace.path_of(path)
            )
            if is_lost and (now := moved_to(self._workspace.root, path)):
                moves[name] = now + name[len(path) :]
        make_entities(self._workspace, writer, {new: kinds[old] for old, new in moves.items()})
        writer.append(changes.rename_entities(moves))

    def _take_in_records(self, writer: Writer) -> list[str]:
        """Each record becomes the latest of its own version and those in the tree, or else absent."""
        offered: dict[tuple[str, str, str], dict[str, RecordCopy]] = defaultdict(dict)
        for name, record in self._versions().items():
            first_id = record["id"].removesuffix(names.id_suffix(record["kind"], record["at"]))
            offered[record["at"], record["kind"], first_id][name] = record
        own, settled, taken = _own_versions(self._store), set(), []
        for _, by_file in sorted(offered.items()):
            for name, record in sorted(by_file.items(), key=lambda pair: _recency(pair[1]), reverse=True):
                id_ = id_here(self._store, record)
                mine = own.get(id_)
                if id_ in settled or (mine and mine["changed_at"] >= record["changed_at"]):
                    break
                with self._unless_refused(name):
                    make_entities(self._workspace, writer, self._entries[name]["kinds"])
                    taken += [name] if self._become(writer, id_, record) else []
                    settled.add(id_)
        for stored in (one for kind in LEDGERS for one in self._store.records_with_absent(kind)):
            if stored.id not in settled:
                absent = copy_of(stored._replace(data={**stored.data, ABSENT.name: True}))
                self._become(writer, stored.id, own.get(stored.id, absent))
        return taken

    def _become(self, writer: Writer, id_: str, version: RecordCopy) -> bool:
        stored = self._store.record(id_)
        if (
            stored
            and stored.changed_at == version["changed_at"]
            and _standing(stored.data) == _standing(version["fields"])
        ):
            return False
        fields = dict.fromkeys(stored.data if stored else ()) | version["fields"]
        return writer.append(putting(version, "shared", id_, fields)) is not None


def _standing(fields: Mapping[str, object]) -> Json:
    """Without what this store works out by itself."""
    return {name: value for name, value in fields.items() if name not in ("about", FLAGGED.name)}


def _recency(record: RecordCopy) -> tuple[str, str]:
    return record["changed_at"], canonical(record["fields"])


def _gist(entry: Entry, item: EvidenceItem) -> str:
    said = entry["record"]["fields"] if entry["record"] else item["claim"]
    return names.digest(item["id"], canonical([said, item["kind"], item["ref"], item["polarity"]]))


def _pinned_files(item: EvidenceItem) -> dict[str, str]:
    """A pin can hold only if the store knows of the file, which a scan may not read."""
    paths = (name for name in item.get("pin", ()) if "::" not in name and name != names.WHOLE_TREE)
    return {path: names.FILE for path in paths if files.is_in_tree(path)}


def _is_for_the_team(item: EvidenceItem, record: RecordCopy | None) -> bool:
    """Not proof, what a hook saw, what an import brought, a rule, or a local note."""
    is_said = (
        item["kind"] in ASSERTED
        and not item.get("witnessed")
        and parse_actor(item["actor"]).channel != "hook"
    )
    if not is_said or item.get("detail", {}).get("origin", SHARED_FOLDER) != SHARED_FOLDER:
        return False
    return "triple" in item or bool(record and record["kind"] == "note" and "local" not in record["fields"])


def _own_versions(state: State) -> dict[str, RecordCopy]:
    """Each dead end and decision as it last was by other means than a shared file, by id."""
    fields: dict[str, Json] = {}
    own = {}
    for kind in LEDGERS:
        stored = {record.id: record for record in state.records_with_absent(kind)}
        for event in map(state.event, journal.numbers_of_type(state, kind)):
            payload = payload_of(event)
            id_, changed_at = payload["id"], payload.get("changed_at", event.at)
            fields[id_] = merged(fields.get(id_, {}), payload["fields"])
            if event.actor != str(FROM_TREE):
                own[id_] = copy_of(stored[id_]._replace(data=fields[id_], changed_at=changed_at))
                own[id_]["fields"]["about"] = stored[id_].data.get("about")
                own[id_]["fields"] = merged({}, own[id_]["fields"])
    return own
