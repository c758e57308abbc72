"""`kg import`: shapes first, then all or nothing, through the one write path."""

import os
from collections import Counter
from collections.abc import Mapping
from contextlib import closing, suppress
from graphlib import CycleError, TopologicalSorter

from kg.checkout import text
from kg.checkout.git import STORE_FOLDER
from kg.graph import document, learned, shapes, terms, vocabulary
from kg.graph.document import Document, plain
from kg.graph.incoming import Incoming, IncomingRecord
from kg.graph.projection import Projection, snapshot
from kg.graph.terms import RDF, WM, Iris
from kg.model import changes, limits, names
from kg.model.actors import Actor
from kg.model.claims import Triple
from kg.model.errors import Refused, StoreError
from kg.model.events import Change, Json, canonical
from kg.model.names import Ref
from kg.model.payloads import EvidenceItem, triple_of
from kg.model.premises import KIND as PREMISES
from kg.model.premises import premise_files
from kg.model.records import LINKING_TYPES, Field, Fields, Record, RecordType
from kg.model.vocabulary import Verb
from kg.store import layout, migration
from kg.store.state import State
from kg.store.store import Writer
from kg.store.workspace import Workspace

COUNTS = ("facts", "evidence", "records", "entities", "verbs", "already_there", "static_skipped", "refused")
_BATCH = 1_000


def import_from(workspace: Workspace, source: str, *, everything: bool = False) -> dict[str, int]:
    """Take in an RDF file, a store, or a checkout's store, and count what is new."""
    data, origin = _read(source, everything)
    in_force = vocabulary.in_force(workspace)
    verbs = in_force.verbs
    declared = vocabulary.declared_in(data, verbs)
    report = shapes.check_foreign(data, in_force, declared)
    if not report.conforms:
        first, *rest = report.lines(most=5)
        raise Refused(
            "ontology_violation", "\n".join([f"Nothing was imported from {source}. {first}", *rest])
        )
    if not data.subjects_by_object(f"<{WM}name>") and not data.subjects_by_object(f"<{WM}id>"):
        workspace.warn(f"{source} holds no entity or record in kg's vocabulary.")
    if not everything:
        _refuse_new_verbs(data, declared, verbs)
        declared = {}
    store = workspace.create_store()
    workspace.adopt_config_verbs()
    with store.write(Actor("import", origin)) as writer:
        before = store.sizes()
        for verb in declared.values():
            writer.append(changes.add_verb(verb))
        counts = _Import(workspace, writer, Incoming(data, origin), everything).run()
        counts.update({key: size - before[key] for key, size in store.sizes().items()}, verbs=len(declared))
    for name, verb in declared.items():
        done = f"{'Widened' if name in verbs else 'Added'} the verb `{name}`, in this store alone."
        workspace.warn(f"{done} `{_command_adding(verb)}` writes it to kg.toml for the team.")
    return {key: counts[key] for key in COUNTS}


def _read(source: str, everything: bool) -> tuple[Document, str]:
    path = os.path.abspath(source)
    if os.path.basename(path) == layout.DATABASE:
        path = os.path.dirname(path)
    elif not os.path.isdir(path):
        return document.from_file(source), _label(path)
    folder = path if layout.exists(path) else os.path.join(path, STORE_FOLDER)
    if not layout.exists(folder):
        raise Refused("unreadable_file", f"{source} is a folder with no kg store in it.")
    iris = Iris("urn:world-model:repository:other")
    try:
        with closing(State(layout.prepare(folder, create=False))) as other, snapshot(other) as state:
            layout.check_format(other)
            migration.upgrade(state)
            if everything:
                data = document.from_pages(Projection(state, iris).text())
            else:
                data = document.from_pages(f"{' '.join(triple)} ." for triple in learned.triples(state, iris))
    except StoreError as error:
        raise Refused(
            "unreadable_file", f"The store in {source} cannot be imported: {error.detail}"
        ) from None
    return data, _label(folder.removesuffix(os.sep + STORE_FOLDER))


def _label(path: str) -> str:
    return os.path.basename(path).encode("utf-8", "replace").decode().replace(":", "_")


def _refuse_new_verbs(data: Document, declared: Mapping[str, Verb], known: Mapping[str, Verb]) -> None:
    used = data.subjects_by_object(f"<{RDF}predicate>")
    for name, verb in declared.items():
        if name not in known and (f"<{WM}{name}>" in used or data.subjects_by_object(f"<{WM}{name}>")):
            advice = f"Run `{_command_adding(verb)}`, or use --all."
            raise Refused("ontology_violation", f"`{name}` is not a verb here. {advice}")


def _command_adding(verb: Verb) -> str:
    return f"kg ontology --add {verb.name} --domain {','.join(verb.domain)} --range {','.join(verb.range)}"


def _comparable(type_: RecordType, data: Fields) -> Json:
    """What RDF keeps of a record's fields: a list is a set, and an empty one is no field."""
    many = {field.name for field in type_.fields if field.many}
    return {
        name: set(map(canonical, value)) if name in many else value
        for name, value in data.items()
        if value or name not in many
    }


class _Import:
    def __init__(self, workspace: Workspace, writer: Writer, incoming: Incoming, everything: bool) -> None:
        self.workspace, self.store, self.writer = workspace, workspace.store, writer
        self.incoming, self.everything = incoming, everything
        self.counts: Counter[str] = Counter()
        self._ids: dict[str, str] = {}  # the id here of each fact and record, by its node
        self._joined = self.store.joined_stubs()

    def run(self) -> Counter[str]:
        if self.everything:
            for stub in (False, True):
                refs = [
                    ref for node, ref in self.incoming.entities.items() if self.incoming.is_stub(node) == stub
                ]
                for start in range(0, len(refs), _BATCH):
                    self.writer.append(changes.see_entities(refs[start : start + _BATCH], stub=stub))
        records = [record for record in self.incoming.records() if self.everything or record.type.learned]
        self._see_pinned_files(
            {path for one in records if one.type.kind == PREMISES for path in premise_files(one.data)}
        )
        # Tasks come first, since anything may have been made under one.
        items = self._add_records([record for record in records if record.type.kind == "task"])
        for node, (subject, verb, object_) in self.incoming.statements(self.store.verbs()):
            triple = Triple(self._here(subject), verb, self._here(object_))
            self._ids[node] = names.fact_id(*triple.names)
            items += self.incoming.evidence(node, triple)
        self._add_evidence(items)
        self._add_evidence(self._add_records([record for record in records if record.type.kind != "task"]))
        return self.counts

    def _here(self, ref: Ref) -> Ref:
        return ref._replace(name=self._joined.get(ref.name, ref.name))

    def _add_evidence(self, items: list[EvidenceItem]) -> None:
        wanted = [
            item | {"task": self._ids.get(item.get("task", ""), "")}
            for item in items
            if self.everything or item["kind"] != "static"
        ]
        self.counts["static_skipped"] += len(items) - len(wanted)
        self._see_pinned_files({name for item in wanted for name in item.get("pin", ())})
        for start in range(0, len(wanted), _BATCH):
            batch = wanted[start : start + _BATCH]
            stored = self.store.evidence_for(item["claim"] for item in batch)
            present = {(claim, old.id) for claim, evidence in stored.items() for old in evidence}
            new = [item for item in batch if (item["claim"], item["id"]) not in present]
            self.counts["already_there"] += len(batch) - len(new)
            try:
                self.writer.append(changes.add_evidence(new))
            except Refused:
                for item in new:
                    about = " ".join(triple.names) if (triple := triple_of(item)) else item["claim"]
                    self._unless_refused(changes.add_evidence([item]), about, only="untrusted_channel")

    def _unless_refused(self, change: Change, about: str, only: str = "") -> bool:
        """What may not override this store is left out, with a warning, or the file could never come in."""
        try:
            self.writer.append(change)
        except Refused as error:
            if only not in ("", error.code):
                raise
            self.counts["refused"] += 1
            self.workspace.warn(f"Left out a change to {about}: {error.detail}")
            return False
        return True

    def _see_pinned_files(self, pinned: set[str]) -> None:
        """A pin can hold only if the store knows the text, and no scan reads some files."""
        hashes = {}
        for name in sorted(pinned - self.store.text_hashes(pinned).keys()):
            with suppress(text.Unreadable, ValueError):
                path = self.workspace.path_of(name)
                inside = os.path.realpath(path).startswith(os.path.join(self.workspace.root, ""))
                if inside and self.workspace.name_of(name) == name and os.path.isfile(path):
                    hashes[name] = names.text_hash(text.read_bytes(path, limits.SOURCE_BYTES))
        self.writer.append(changes.see_entities(map(names.file, hashes), hashes))

    def _add_records(self, records: list[IncomingRecord]) -> list[EvidenceItem]:
        """Returns the evidence of those that are claims."""
        items, unfinished = [], []
        for record in _targets_first(records):
            data, complete = self._fields(record)
            id_, stored = self._id_here(record, data)
            self._ids[record.node] = id_
            if stored is None or self._supersedes(record, data, stored):
                written = self._put(record, id_, data, stored)
                unfinished += [record] if written and not complete else []
            else:
                self.counts["already_there"] += 1
            is_rule = record.type.kind == "rule"
            if record.type.is_claim and not (is_rule and stored and stored.at != record.at):
                items += self.incoming.evidence(record.node, id_, of_rule=is_rule)
        for record in unfinished:  # those in a cycle, or that name what is not here
            data, complete = self._fields(record)
            self.writer.append(self._change(record, self._ids[record.node], data))
            if not complete:
                self.workspace.warn(
                    f"{record.id} names a fact or record that is not here; that link is left out."
                )
        return items

    def _fields(self, record: IncomingRecord) -> tuple[Json, bool]:
        """The record's fields with its links as they are called here, and whether every target exists."""
        data, complete = dict(record.data), True
        for field in record.type.fields:
            if field.holds in LINKING_TYPES and field.name in data:
                nodes = data.pop(field.name)
                targets = self._targets(field, nodes)
                complete &= len(targets) == len(nodes)
                if targets or field.many:
                    data[field.name] = targets if field.many else targets[0]
        return data, complete

    def _targets(self, field: Field, nodes: list[str]) -> list[str]:
        if field.holds == "entity":
            refs = [self._here(self.incoming.entity(node)) for node in nodes]
            self.writer.append(changes.see_entities(refs, stub=True))
            return [ref.name for ref in refs]
        # A record of this document that has no id here yet must not be taken for one of ours.
        outside = [node for node in nodes if not self.incoming.data.values(node, f"<{WM}id>")]
        known = {node: self.store.current_id(terms.name_in(plain(node))) for node in outside}
        ids = [self._ids.get(node) or known.get(node, "") for node in nodes]
        present = self.store.existing(field.holds, ids)
        return [id_ for id_ in ids if id_ in present]

    def _id_here(self, record: IncomingRecord, data: Fields) -> tuple[str, Record | None]:
        """The record's id here, and what is stored under it.

        Two stores may each have made a `T-1`. The newcomer then gets a suffix that depends on it alone,
        so it is recognised when it comes again, and when it goes back.
        """
        suffix = names.id_suffix(record.type.kind, record.at or canonical(record.data))
        first = record.id.removesuffix(suffix)
        found = {id_: self.store.record(id_) for id_ in (first, first + suffix)}
        for id_, stored in found.items():
            if stored and stored.kind == record.type.kind:
                same = _comparable(record.type, stored.data) == _comparable(record.type, data)
                if same or stored.at == record.at or id_ != first or not record.type.learned:
                    return id_, stored
        is_free = found[record.id] is None and self.store.fact(record.id) is None
        return record.id if is_free else first + suffix, None

    def _supersedes(self, record: IncomingRecord, data: Fields, stored: Record) -> bool:
        differs = _comparable(record.type, stored.data) != _comparable(record.type, data)
        return differs and record.at == stored.at and record.changed_at > stored.changed_at

    def _put(self, record: IncomingRecord, id_: str, data: Fields, stored: Record | None) -> bool:
        if stored is None:
            if not self._unless_refused(self._change(record, id_, data), id_, only="task_sealed"):
                return False
            if id_ != record.id:
                self.workspace.warn(f"{record.id} is another record here, so the imported one is {id_}.")
        elif not self._unless_refused(self._change(record, id_, {**dict.fromkeys(stored.data), **data}), id_):
            return False
        self.counts["records"] += 1
        return True

    def _change(self, record: IncomingRecord, id_: str, data: Fields) -> Change:
        change = changes.put_record(record.type.kind, "imported", id_, data)
        origin = {"actor": record.actor, "at": record.at, "changed_at": record.changed_at}
        known = {key: value for key, value in origin.items() if value}
        return Change(change.type, {**change.payload, **known, "task": self._ids.get(record.task, "")})


def _targets_first(records: list[IncomingRecord]) -> list[IncomingRecord]:
    """Each record after those that it links to, as far as cycles allow."""
    by_node = {record.node: record for record in records}
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(by_node, ()))
    for record in records:
        linking = [field for field in record.type.fields if field.holds in ("record", "claim")]
        sorter.add(
            record.node, *(n for field in linking for n in record.data.get(field.name, ()) if n in by_node)
        )
    with suppress(CycleError):
        sorter.prepare()
    ordered = []
    while ready := sorter.get_ready():
        ordered += [by_node.pop(node) for node in ready]
        sorter.done(*ready)
    return [*ordered, *by_node.values()]
