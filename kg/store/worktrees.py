"""A linked worktree's first store: what the main checkout has learned, without what it has seen."""

import os
from collections.abc import Iterator
from contextlib import closing

from kg.checkout.git import STORE_FOLDER
from kg.model import changes, names
from kg.model.actors import Actor
from kg.model.claims import Triple
from kg.model.events import Event, canonical
from kg.model.names import Ref
from kg.model.payloads import EvidenceItem, payload_of, triple_row
from kg.model.record_types import RECORD_TYPES
from kg.model.records import values_of
from kg.store import journal, layout
from kg.store.effects.evidence import kinds_mentioned
from kg.store.state import State
from kg.store.store import Store, Writer

_MOVES = ("entities.renamed", "stubs.joined")
_LEARNED = ("evidence.added", "evidence.withdrawn", "verb.added", *_MOVES)
_SEEDER = Actor("import", "main checkout")


def seed(store: Store, main_root: str) -> None:
    """All or nothing, and only into an empty journal. Each event keeps its actor, time and content."""
    main_folder = os.path.join(main_root, STORE_FOLDER)
    if not layout.exists(main_folder) or os.path.islink(main_folder):
        return
    with closing(State(layout.prepare(main_folder, create=False))) as main, store.write(_SEEDER) as writer:
        layout.check_format(main)
        if journal.head(store).seq:
            return
        copier = _Copier(main, store, writer)
        for event in _learned_events(main):
            copier.copy(event)
        writer.append(changes.change_setting(changes.CURRENT_TASK, ""))  # the main checkout's own business


def _learned_events(main: State) -> Iterator[Event]:
    for seq, type_ in main.rows("SELECT seq, type FROM event WHERE type != 'file.scanned' ORDER BY seq"):
        record_type = RECORD_TYPES.get(type_.partition(".")[0])
        if record_type.learned if record_type else type_ in (*_LEARNED, "setting.changed"):
            yield main.event(seq)


class _Copier:
    """Learned events lean on entities and facts that scans made: those come first, as stubs or stale."""

    def __init__(self, main: State, store: Store, writer: Writer) -> None:
        self._main, self._store, self._writer = main, store, writer

    def copy(self, event: Event) -> None:
        payload = payload_of(event)
        if event.type == "setting.changed" and payload["key"] != changes.CURRENT_TASK:
            return
        if event.type == "evidence.added":
            items = [self._standing_alone(event, item) for item in payload["items"]]
            payload["items"] = [
                item for item in items if "triple" in item or self._store.existing("claim", [item["claim"]])
            ]
            self._make_entities(list(kinds_mentioned(items)), event)
        elif event.type == "evidence.withdrawn":
            payload["items"] = [
                (claim, id_) for claim, id_ in payload["items"] if self._store.existing("claim", [claim])
            ]
        elif event.type in _MOVES:
            self._make_entities([*payload["names"], *payload["names"].values()], event)
        elif record_type := RECORD_TYPES.get(event.type.partition(".")[0]):
            fields = {key: value for key, value in payload["fields"].items() if value is not None}
            for field in record_type.fields:
                if field.holds == "entity":
                    self._make_entities(values_of(field, fields), event)
                elif field.holds == "claim":
                    self._make_facts(values_of(field, fields), event)
        if payload.get("items") != []:
            self._writer.copy(event, payload)

    def _ref(self, name: str) -> Ref:
        return Ref(self._main.value("SELECT kind FROM entity WHERE name = ?", name), name)

    def _triple(self, id_: str) -> Triple | None:
        row = self._main.row("SELECT subject, predicate, object FROM claim WHERE id = ?", id_)
        subject, predicate, object_ = row or ("", "", "")
        return Triple(self._ref(subject), predicate, self._ref(object_)) if predicate else None

    def _standing_alone(self, event: Event, item: EvidenceItem) -> EvidenceItem:
        """Evidence with its fact spelled out, and with the id by which later events withdraw it."""
        item.setdefault("id", names.digest(event.hash, canonical(item)))
        if "triple" not in item and (triple := self._triple(item["claim"])):
            item["triple"] = triple_row(triple)
        return item

    def _make_entities(self, entity_names: list[str], event: Event) -> None:
        for name in dict.fromkeys(entity_names):
            if not self._store.row("SELECT 1 FROM entity WHERE name = ?", name):
                kind, stub = self._main.row("SELECT kind, stub FROM entity WHERE name = ?", name)
                seen = changes.see_entities([Ref(kind, name)], stub=bool(stub) or kind != names.REFERENT)
                self._writer.append(seen, at=event.at)

    def _make_facts(self, ids: list[str], event: Event) -> None:
        for id_ in ids:
            if not self._store.existing("claim", [id_]) and (triple := self._triple(id_)):
                self._make_entities([triple.subject.name, triple.object.name], event)
                item = changes.evidence(triple, "static")
                item["withdrawn"] = True
                self._writer.append(changes.add_evidence([item]), at=event.at)
