"""Contradictions as pairs, and the strategies that pick which of a pair to give up."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import combinations
from typing import NamedTuple

from kg.answers.beliefs import Held, confirmer, find_held, source_count, support, text_of
from kg.answers.search import telling_words
from kg.claims.facts import retract_fact
from kg.claims.notes import add_note, withdraw_note
from kg.code_graph.records import standing
from kg.model import confidence
from kg.model.claims import Fact
from kg.model.errors import Refused
from kg.model.records import Record
from kg.model.words import quoted, words
from kg.rules import book
from kg.rules.contradictions import consolidate, list_contradictions
from kg.store.state import State
from kg.store.workspace import Workspace

_DAY = 86_400
_HALF_LIFE_DAYS = {"agent_assert": 14, "test": 180, "ci": 180, "human": 730}  # other kinds: a year
_NOTES_COMPARED = 200
_NEGATION = re.compile(r"(?i)\b(not|never|no|cannot)\b|n[’']t\b")
_HELPERS = {"not", "never", "no", "cannot", "t", "don", "doesn", "always", "must", "should"}


class Clash(NamedTuple):
    a: Held
    b: Held
    reason: str
    contradiction: str = ""  # its id, unless two notes only seem to disagree

    @property
    def similarity(self) -> float:
        return round(_overlap(*(set(words(text_of(held))) for held in (self.a, self.b))), 2)


class Settlement(NamedTuple):
    strategy: str
    winner: Held | None = None
    loser: Held | None = None


def _overlap(a: set[str], b: set[str]) -> float:
    return len(a & b) / max(len(a | b), 1)


def _of_rules(state: State) -> Iterator[Clash]:
    """Two facts where only one may hold; otherwise a fact, or the finding itself, against the rule."""
    for found in list_contradictions(state, open_only=True):
        if record := state.record(found.id):
            rule = state.record(record.data.get("rule_id", ""))
            is_either_or = rule and rule.data["kind"] in ("functional", "cardinality", "disjoint")
            sides: list[Held] = [*found.members[: 2 if is_either_or else 1]] or [record]
            a, b, *_ = (*sides, rule or record)
            yield Clash(a, b, f"{found.headline()}. {found.fix}", found.id)


def _of_notes(state: State) -> Iterator[Clash]:
    notes = standing(state, "note")[-_NOTES_COMPARED:]
    read = []
    for note in notes:
        said = {word.removesuffix("s") for word in telling_words(note.data["text"]) if word not in _HELPERS}
        numbers = set(filter(str.isdigit, said))
        read.append((note, said - numbers, numbers, len(_NEGATION.findall(note.data["text"])) % 2))
    for (a, words_a, numbers_a, is_not_a), (b, words_b, numbers_b, is_not_b) in combinations(read, 2):
        about = [set(note.data.get("about", ())) for note in (a, b)]
        if _overlap(words_a, words_b) >= 0.7 and (not all(about) or about[0] & about[1]):
            if is_not_a != is_not_b:
                yield Clash(a, b, "One note seems to deny the other.")
            elif numbers_a and numbers_b and numbers_a != numbers_b:
                yield Clash(a, b, "Two like notes give different numbers.")


def clashes(workspace: Workspace, text: str = "") -> list[Clash]:
    found, asked = [*_of_rules(workspace.store), *_of_notes(workspace.store)], set(telling_words(text))
    return [c for c in found if not asked or asked & set(words(f"{text_of(c.a)} {text_of(c.b)} {c.reason}"))]


def _age_in_days(at: str) -> float:
    return max(time.time() - datetime.fromisoformat(at).timestamp(), 0) / _DAY


def _decayed(held: Held) -> confidence.Belief:
    """What the scanner sees is as fresh as the last scan."""
    return confidence.believe(
        (item.kind, item.ref, item.polarity, item.weight * 0.5 ** (age / _HALF_LIFE_DAYS.get(item.kind, 365)))
        for item in held.evidence
        if item.live
        for age in [0 if item.is_sighting else _age_in_days(item.at)]
    )


def _lead(gaps: Sequence[float], least: float) -> float:
    """The first gap that is wide enough. It is positive if `a` leads."""
    return next((gap for gap in gaps if gap and round(abs(gap), 6) >= least), 0)


def _surer(a: Held | confidence.Belief, b: Held | confidence.Belief, least: float, by_sight: bool) -> float:
    return _lead([a.normative - b.normative, a.observed - b.observed if by_sight else 0], least)


def _newer(a: Held, b: Held, least: float) -> float:
    ages = [min((_age_in_days(item.at) for item in support(held)), default=1e6) for held in (a, b)]
    latest = [max((item.at for item in support(held)), default="") for held in (a, b)]
    return _lead([ages[1] - ages[0]], least) if least else (latest[0] > latest[1]) - (latest[0] < latest[1])


def _is_rule(held: Held) -> bool:
    return isinstance(held, Record) and held.kind == "rule"


def _tests(a: Held, b: Held, is_auto: bool) -> dict[str, Callable[[], float]]:
    """In the order that `auto` tries them, with wider margins. Being seen never outweighs a rule."""
    by_sight = not (_is_rule(a) or _is_rule(b))
    counts = source_count(a), source_count(b)
    has_far_more = max(counts) >= 2 * min(counts)
    tests: dict[str, Callable[[], float]] = {
        "keep_higher_confidence_decayed": lambda: _surer(_decayed(a), _decayed(b), 0.05, by_sight),
        "keep_most_sources": lambda: counts[0] - counts[1] if has_far_more or not is_auto else 0,
        "keep_higher_confidence": lambda: _surer(a, b, 0.1 if is_auto else 0, by_sight),
        "keep_most_recent": lambda: _newer(a, b, 2 if is_auto else 0),
    }
    if not is_auto:
        return tests | {"supersede_a": lambda: -1, "supersede_b": lambda: 1, "manual": lambda: 0}
    confirmed = bool(confirmer(a)) - bool(confirmer(b))
    return {"supersede_b" if confirmed > 0 else "supersede_a": lambda: confirmed} | (
        tests if by_sight else {}
    )


def _side(state: State, id_: str) -> Held:
    held = find_held(state, id_)
    if held is None:
        raise Refused("unknown_fact", f"Nothing has the id {quoted(id_)}. find_contradictions gives the ids.")
    if not isinstance(held, Fact) and held.kind not in ("note", "rule"):
        advice = f"Change the code, or see `kg resolve {held.id}`." if held.kind == "contradiction" else ""
        raise Refused("bad_usage", f"{held.id} is a {held.kind}, not a fact, note or rule. {advice}".strip())
    if held.status == confidence.STALE:
        raise Refused("already_closed", f"{held.id} is stale already, so there is nothing to settle.")
    return held


def settle(workspace: Workspace, id_a: str, id_b: str, strategy: str, notes: str = "") -> Settlement:
    """Withdraw the loser's evidence. Refused if a person, kg.toml or the scanner stands behind it."""
    a, b = _side(workspace.store, id_a), _side(workspace.store, id_b)
    if a.id == b.id:
        raise Refused("bad_usage", "Give the ids of two different facts.")
    tests = _tests(a, b, strategy == "auto")
    if strategy != "auto" and strategy not in tests:
        raise Refused("bad_usage", f"A strategy is one of: auto, {', '.join(tests)}.")
    tried = tests if strategy == "auto" else [strategy]
    used, lead = next(((name, lead) for name in tried if (lead := tests[name]())), ("", 0))
    if not lead:
        return Settlement("manual" if strategy == "auto" else strategy)
    winner, loser = (a, b) if lead > 0 else (b, a)
    with workspace.store.write(workspace.actor):
        if isinstance(loser, Fact):
            retract_fact(workspace, loser)
        elif loser.kind == "rule":
            book.withdraw_rule(workspace, loser.data["name"])
        else:
            withdraw_note(workspace, loser.id)
        if notes.strip():
            add_note(workspace, f"Kept {winner.id} over {loser.id}: {notes}")
    consolidate(workspace)
    return Settlement(used, winner, loser)
