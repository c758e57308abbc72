"""Reading the current state: entities, facts, evidence, records and the vocabulary."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kg.model import names
from kg.model.changes import TREE_HASH
from kg.model.claims import Entity, Fact
from kg.model.confidence import STALE, STATUSES
from kg.model.events import Event, Json
from kg.model.evidence import Evidence, sighting
from kg.model.premises import PREFIX, is_own_text
from kg.model.record_types.notes import seen_by
from kg.model.records import Record
from kg.model.vocabulary import Verb, with_built_in
from kg.store import premises
from kg.store.database import LIST, Database, listed

# The column `form` holds a symbol's form, or a file's reader.
_ENTITY = (
    "SELECT name, kind, stub, gone, iif(kind = 'file', '', form), mark, hash, line, end_line, body_line, "
    "body_hash, iif(kind = 'file', form, '') FROM entity WHERE merged_into IS NULL AND"
)
_FACT = (
    "SELECT id, subject, predicate, object, status, observed, normative FROM claim "
    "WHERE predicate IS NOT NULL AND merged_into IS NULL AND"
)
_RECORD = (
    "SELECT kind, id, data, actor, at, changed_at, task, "
    "ifnull(status, ''), ifnull(observed, 0.0), ifnull(normative, 0.0) "
    "FROM record LEFT JOIN claim USING (id) WHERE"
)


SET_ASIDE = 2  # in the column `withdrawn`
SHARED_AS = "json_extract(nullif(detail, ''), '$.shared_as')"  # of evidence that came from `kg-shared/`
PRESENT = "json_extract(data, '$.absent') IS NULL"  # of a record


class HeldEvidence(NamedTuple):
    """Where a piece of evidence is, and how it stands."""

    claim: str
    id: str
    kind: str
    at: str
    withdrawn: int
    shared_as: str

    @property
    def is_set_aside(self) -> bool:
        return self.withdrawn == SET_ASIDE

    @property
    def is_ended(self) -> bool:
        return bool(self.withdrawn) and not self.is_set_aside


def past_prefix(prefix: str) -> str:
    """The first text that sorts after all that start with `prefix`."""
    return prefix[:-1] + chr(ord(prefix[-1]) + 1)


def within(column: str, name: str) -> tuple[str, tuple[str, ...]]:
    """An indexed condition: the entity itself, a file's symbols, a class's members, or all in a folder."""
    prefix = name if name.endswith("/") else name + ("." if "::" in name else "::")
    return f"({column} = ? OR ({column} > ? AND {column} < ?))", (name, prefix, past_prefix(prefix))


def loaded(text: str) -> Json:
    return json.loads(text) if text else {}


def line_numbers(text: str) -> list[int]:
    return [int(line) for line in text.split(",")]


class State(Database):
    """`where` arguments are SQL that kg wrote; users' text goes in the parameters."""

    def event(self, seq: int) -> Event:
        return Event(*self.row("SELECT * FROM event WHERE seq = ?", seq))

    def who_and_when(self, seq: int) -> tuple[str, str]:
        actor, at = self.row("SELECT actor, at FROM event WHERE seq = ?", seq)
        return actor, at

    def existing(self, table: str, keys: Iterable[str]) -> set[str]:
        """Those of the names or ids that the table `entity`, `claim` or `record` holds."""
        key = "name" if table == "entity" else "id"
        return set(self.column(f"SELECT {key} FROM {table} WHERE {key} IN {LIST}", listed(keys)))

    def sizes(self) -> dict[str, int]:
        tables = {"facts": "claim WHERE predicate IS NOT NULL", "evidence": "evidence", "entities": "entity"}
        return {key: self.value(f"SELECT count(*) FROM {table}") for key, table in tables.items()}

    def entity_count(self) -> int:
        return self.value("SELECT max(number) FROM entity") or 0

    def joined_stubs(self) -> dict[str, str]:
        return dict(self.rows("SELECT name, merged_into FROM entity WHERE merged_into NOT NULL"))

    def kinds_of(self, entity_names: Iterable[str]) -> dict[str, str]:
        return dict(self.rows(f"SELECT name, kind FROM entity WHERE name IN {LIST}", listed(entity_names)))

    def entities(self, where: str, *parameters: object) -> list[Entity]:
        return [Entity(*row) for row in self.rows(f"{_ENTITY} ({where})", *parameters)]

    def entity(self, name: str) -> Entity | None:
        """The entity of that name, or the real one that a stub of that name has joined."""
        joined = self.value("SELECT merged_into FROM entity WHERE name = ?", name)
        return next(iter(self.entities("name = ?", joined or name)), None)

    def symbols_in(self, path: str) -> list[Entity]:
        condition, parameters = within("name", path)
        return self.entities(f"{condition} AND kind = 'symbol' AND NOT gone AND NOT stub", *parameters)

    def marked_files(self) -> set[str]:
        """Vendored and generated files, which answers rank last."""
        return set(self.column("SELECT name FROM entity WHERE kind = 'file' AND NOT gone AND mark != ''"))

    def text_hashes(self, entity_names: Iterable[str]) -> dict[str, str]:
        """What a pin would hold now. A name with no known text is left out."""
        wanted = list(entity_names)
        hashes = dict(
            self.rows(f"SELECT name, hash FROM entity WHERE name IN {LIST} AND hash != ''", listed(wanted))
        )
        if names.WHOLE_TREE in wanted:
            hashes[names.WHOLE_TREE] = self.setting(TREE_HASH)
        if others := [name for name in wanted if name not in hashes]:
            if sets := [name for name in others if name.startswith(PREFIX)]:
                hashes |= premises.holding(self, sets)
            if own := set(filter(is_own_text, others)):
                hashes |= {
                    name: hash_ for name, hash_ in premises.own_hashes(self, own).items() if name in own
                }
        return hashes

    def facts(self, where: str, *parameters: object) -> list[Fact]:
        """Facts without their evidence; `with_evidence` adds it."""
        return [Fact(*row) for row in self.rows(f"{_FACT} ({where})", *parameters)]

    def learned_facts(self) -> list[Fact]:
        """The facts that rest on more than scans, with their evidence."""
        return self.with_evidence(self.facts("id IN (SELECT claim FROM evidence WHERE kind != 'static')"))

    def fact(self, id_: str) -> Fact | None:
        """The fact with its evidence. An id from before a stub was joined still finds it."""
        return next(iter(self.with_evidence(self.facts("id = ?", self.current_id(id_)))), None)

    def current_id(self, id_: str) -> str:
        while joined := self.value("SELECT merged_into FROM claim WHERE id = ?", id_):
            id_ = joined
        return id_

    def facts_touching(self, name: str, *, stale: bool = False) -> list[Fact]:
        """Facts whose subject or object is the entity or lies within it."""
        found: dict[str, Fact] = {}
        for column in ("subject", "object"):
            condition, parameters = within(column, name)
            facts = self.facts(condition, *parameters)
            found.update((fact.id, fact) for fact in facts if stale or fact.status != STALE)
        return list(found.values())

    def bases_of(self, class_: str) -> list[str]:
        """What a class extends or implements directly, as the code stands."""
        query = "SELECT object FROM claim WHERE subject = ? AND predicate = 'implements' AND observed > 0"
        return self.column(query, class_)

    def with_evidence(self, facts: Sequence[Fact]) -> list[Fact]:
        evidence = self.evidence_for(fact.id for fact in facts)
        return [fact._replace(evidence=evidence.get(fact.id, [])) for fact in facts]

    def evidence_for(self, claim_ids: Iterable[str]) -> dict[str, list[Evidence]]:
        """All evidence, live or not: sightings first, then the rest from oldest to newest."""
        wanted = listed(claim_ids)
        found: dict[str, list[Evidence]] = {}
        for claim, path, lines, detail, live, actor, at in self.rows(
            f"SELECT claim, file, lines, detail, live, actor, at FROM sighting JOIN event USING (seq) "
            f"WHERE claim IN {LIST}",
            wanted,
        ):
            numbers = line_numbers(lines)
            seen = sighting(path, f"{path}:{numbers[0]}", actor, at)._replace(
                live=bool(live), withdrawn=not live, detail={"file": path, "lines": numbers, **loaded(detail)}
            )
            found.setdefault(claim, []).append(seen)
        for claim, pin, detail, task, *plain, live, witnessed, withdrawn in self.rows(
            "SELECT claim, pin, detail, task, id, kind, ref, polarity, weight, actor, at, live, witnessed, "
            f"withdrawn FROM evidence WHERE claim IN {LIST} ORDER BY at, seq, id",
            wanted,
        ):
            flags = map(bool, (live, witnessed, withdrawn))
            item = Evidence._make((*plain, *flags, loaded(pin), loaded(detail), task))
            found.setdefault(claim, []).append(item)
        return found

    def evidence_with_ids(self, ids: Iterable[str], *, or_shared: bool = False) -> list[HeldEvidence]:
        """Under any claim. `or_shared` adds all that came from `kg-shared/`."""
        rows = self.rows(
            f"SELECT claim, id, kind, at, withdrawn, ifnull({SHARED_AS}, '') FROM evidence "
            f"WHERE id IN {LIST} OR (? AND NOT witnessed AND {SHARED_AS} NOT NULL)",
            *(listed(ids), or_shared),
        )
        return list(map(HeldEvidence._make, rows))

    def triples(self, ids: Iterable[str]) -> dict[str, tuple[str, str, str]]:
        """Of those that are facts, by id."""
        query = f"SELECT id, subject, predicate, object FROM claim WHERE id IN {LIST} AND predicate NOT NULL"
        return {
            id_: (subject, verb, object_) for id_, subject, verb, object_ in self.rows(query, listed(ids))
        }

    def records_where(self, where: str, *parameters: object) -> list[Record]:
        """The records that match, oldest first. Claims come with their evidence."""
        rows = self.rows(f"{_RECORD} ({where}) ORDER BY number", *parameters)
        records = [Record(kind, id_, json.loads(data), *rest) for kind, id_, data, *rest in rows]
        claims = [record.id for record in records if record.status]
        evidence = self.evidence_for(claims) if claims else {}
        return [one._replace(evidence=evidence.get(one.id, []), drift=self._drift(one)) for one in records]

    def _drift(self, note: Record) -> str:
        """What has become of a note's subjects, as of the last scan."""
        if note.kind != "note" or not (about := note.data.get("about")):
            return ""
        seen, subjects = seen_by(note.data), self.entities(f"name IN {LIST}", listed(about))
        # A note from another store waits on a stub until a scan has read the file.
        awaited = [names.file_of(one.name) for one in subjects if one.stub and one.name in seen]
        is_missed = awaited and self.entities(f"name IN {LIST} AND form != ''", listed(awaited))
        gone = [one for one in subjects if one.gone or (one.stub and is_missed)]
        if gone and len(gone) == len(about):
            return "gone"
        changed = (
            one.hash and one.name in seen and seen[one.name].hash != (one.body_hash or one.hash)
            for one in subjects
        )
        return "changed" if gone or any(changed) else ""

    def records_with_absent(self, kind: str) -> list[Record]:
        return self.records_where("kind = ?", kind)

    def records(self, kind: str, **wanted: str) -> list[Record]:
        """Oldest first: the records of a kind, whose fields have the values that are given."""
        where = "".join(f" AND json_extract(data, '$.{name}') = ?" for name in wanted)
        return self.records_where(f"kind = ? AND {PRESENT}{where}", kind, *wanted.values())

    def record(self, id_: str) -> Record | None:
        return next(iter(self.records_where("id = ?", id_)), None)

    def records_about(self, kind: str, target: str) -> list[Record]:
        """Records that link to an entity or to what lies within it, or to a claim's or a record's id."""
        condition, parameters = within("target", target)
        return self.records_where(
            f"id IN (SELECT record FROM link WHERE {condition} AND kind = ?) AND {PRESENT}", *parameters, kind
        )

    def record_texts(self, kind: str, holding: Sequence[str] = ("",)) -> Iterator[tuple[str, str]]:
        """Oldest first and read in pages: each id with its unparsed fields, if they hold one of the texts."""
        holds = " OR ".join("instr(data, ?)" for _ in holding)
        query = (
            f"SELECT number, id, data FROM record WHERE kind = ? AND number > ? AND ({holds}) ORDER BY number"
        )
        number = 0
        while page := self.rows(f"{query} LIMIT 50", kind, number, *holding):
            yield from ((id_, data) for _, id_, data in page)
            number, _, _ = page[-1]

    def record_ids(self, prefix: str) -> list[str]:
        return self.column("SELECT id FROM record WHERE id GLOB ?", f"{prefix}*")

    def last_event_about(self, id_: str) -> int | None:
        """The one that last changed a record or gave evidence for a fact."""
        said = "SELECT seq FROM evidence WHERE claim = ?1 UNION ALL SELECT seq FROM sighting WHERE claim = ?1"
        changed: int | None = self.value("SELECT seq FROM record WHERE id = ?", id_)
        return changed or self.value(f"SELECT max(seq) FROM ({said})", id_)

    def verbs(self) -> dict[str, Verb]:
        added = self.rows("SELECT name, domain, range, definition FROM verb")
        return with_built_in(
            Verb(name, tuple(domain.split()), tuple(range_.split()), definition)
            for name, domain, range_, definition in added
        )

    def setting(self, key: str) -> str:
        return self.value("SELECT value FROM setting WHERE key = ?", key) or ""

    def tally(self) -> dict[str, int]:
        """How many facts have each status."""
        latest = self.row(f"SELECT {', '.join(STATUSES)} FROM tally ORDER BY seq DESC LIMIT 1")
        return dict(zip(STATUSES, latest or (0, 0, 0, 0), strict=True))
