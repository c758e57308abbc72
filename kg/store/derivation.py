"""Deriving confidence and status again for each claim that an event touched."""

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache

from kg.model import confidence, names
from kg.model.changes import CURRENT_TASK
from kg.model.events import Event
from kg.model.evidence import EVIDENCE_KINDS, SUPPORTS
from kg.model.names import Ref
from kg.model.words import indexed_words
from kg.store import premises
from kg.store.database import LIST, listed
from kg.store.state import State, loaded

# Most claims of one scan have the very same evidence.
_believe = lru_cache(maxsize=256)(confidence.believe)


class Derivation:
    """One event's work on the state. Nothing else writes a confidence or a status."""

    def __init__(self, state: State, event: Event) -> None:
        self.state = state
        self.event = event
        self._touched: dict[str, tuple[str, str, str] | None] = {}
        self._texts: dict[str, None] = {}  # those that changed, in order

    @cached_property
    def task(self) -> str:
        return self.state.setting(CURRENT_TASK)

    def touch(self, claim: str, triple: tuple[str, str, str] | None = None) -> None:
        """Note that a claim has changed. A fact that may be new comes with its triple."""
        if triple or claim not in self._touched:
            self._touched[claim] = triple

    def texts_changed(self, entity_names: Iterable[str]) -> None:
        self._texts.update(dict.fromkeys(entity_names))

    def _touch_pinned(self) -> None:
        changed = [*self._texts, *premises.follow(self.state, self._texts, self.state.text_hashes)]
        for claim in self.state.column(f"SELECT claim FROM pin WHERE name IN {LIST}", listed(changed)):
            self.touch(claim)

    def ensure_entities(self, kinds: Mapping[str, str], *, stub: bool) -> None:
        """Make the named entities that are missing. Unless `stub`, those that were stubs become real."""
        if not kinds:
            return
        state, seq = self.state, self.event.seq
        known = dict(state.rows(f"SELECT name, stub FROM entity WHERE name IN {LIST}", listed(kinds)))
        if not stub:
            state.run_many(
                "UPDATE entity SET stub = 0, merged_into = NULL, kind = ?, seq = ? WHERE name = ?",
                [(kinds[name], seq, name) for name, was_stub in known.items() if was_stub],
            )
        if len(known) == len(kinds):
            return
        first = state.entity_count() + 1
        missing = sorted([Ref(kind, name) for name, kind in kinds.items() if name not in known])
        new = [
            (number, ref.name, ref.kind, names.last_part(ref), int(stub), seq)
            for number, ref in enumerate(missing, first)
        ]
        state.run_many(
            "INSERT INTO entity (number, name, kind, short, stub, seq) VALUES (?, ?, ?, ?, ?, ?)", new
        )
        state.run_many(
            "INSERT INTO search (rowid, title, context) VALUES (?, ?, ?)",
            [(number, indexed_words(short), indexed_words(name)) for number, name, _, short, _, _ in new],
        )

    def settle(self) -> None:
        if self._texts:
            self._touch_pinned()
        if not self._touched:
            return
        state, ids = self.state, listed(self._touched)
        votes = self._live_votes(ids)
        contested = set(
            state.column(
                f"SELECT target FROM link JOIN record ON record.id = link.record WHERE target IN {LIST} "
                "AND link.kind = 'contradiction' AND field = 'members' AND json_extract(data, '$.open')",
                ids,
            )
        )
        query = f"SELECT id, status, predicate IS NOT NULL, merged_into FROM claim WHERE id IN {LIST}"
        stored = {claim: rest for claim, *rest in state.rows(query, ids)}
        rows, before, after, seq = [], [], [], self.event.seq
        for claim, triple in self._touched.items():
            observed, normative, status = _believe(tuple(votes.get(claim, ())), claim in contested)
            rows.append((claim, *(triple or (None, None, None)), status, observed, normative, seq))
            was, is_fact, merged_into = stored.get(claim) or ("", triple, None)
            if is_fact and was and not merged_into:
                before.append(was)
            if is_fact and not (merged_into and status == confidence.STALE):
                after.append(status)
        state.run_many(
            "INSERT INTO claim (id, subject, predicate, object, status, observed, normative, seq) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET status = excluded.status, "
            "observed = excluded.observed, normative = excluded.normative, seq = excluded.seq, "
            "merged_into = iif(excluded.status = 'stale', merged_into, NULL)",
            rows,
        )
        self.shift_tally(before, after)

    def _live_votes(self, ids: str) -> dict[str, list[confidence.Vote]]:
        state = self.state
        votes: dict[str, list[confidence.Vote]] = {}
        static = EVIDENCE_KINDS["static"].weight
        for claim, path in state.rows(
            f"SELECT claim, file FROM sighting WHERE claim IN {LIST} AND live", ids
        ):
            votes.setdefault(claim, []).append(("static", path, SUPPORTS, static))
        standing = state.rows(
            "SELECT claim, id, kind, ref, polarity, weight, live, pin FROM evidence "
            f"WHERE claim IN {LIST} AND NOT withdrawn",
            ids,
        )
        if not standing:
            return votes
        pins = {pin: loaded(pin) for pin in {row[7] for row in standing}}
        texts = state.text_hashes({name for pin in pins.values() for name in pin}).items()
        flipped = []
        for claim, id_, kind, ref, polarity, weight, was_live, pin in standing:
            live = pins[pin].items() <= texts
            if live:
                votes.setdefault(claim, []).append((kind, ref, polarity, weight))
            if live != was_live:
                flipped.append((live, claim, id_))
        state.run_many("UPDATE evidence SET live = ? WHERE claim = ? AND id = ?", flipped)
        return votes

    def shift_tally(self, before: list[str], after: list[str]) -> None:
        """The statuses of the facts that leave the count, and of those that enter it."""
        shifts = [after.count(status) - before.count(status) for status in confidence.STATUSES]
        if any(shifts):
            totals = [n + shift for n, shift in zip(self.state.tally().values(), shifts, strict=True)]
            self.state.run(
                "REPLACE INTO tally VALUES (?, ?, ?, ?, ?, ?)", self.event.seq, self.event.at, *totals
            )
