"""What facts, notes and rules have in common: a text, live support, and who stands behind it."""

from kg.model import confidence, names
from kg.model.claims import Fact
from kg.model.evidence import SUPPORTS, Evidence
from kg.model.record_types import RECORD_TYPES
from kg.model.records import Record, values_of
from kg.rules import book, in_force
from kg.store.state import State

Held = Fact | Record


def find_held(state: State, id_: str) -> Held | None:
    return (state.fact(id_) or state.record(id_)) if names.is_storable(id_) else None


def text_of(held: Held) -> str:
    if isinstance(held, Fact):
        return held.sentence
    if held.flagged:
        return f"(withheld: {held.flagged})"
    if held.kind == "rule":
        return f"{book.meaning_of(in_force.table_of(held))}. {held.data.get('message', '')}".strip()
    if held.kind == "correction":
        path, wrong, right = (held.data.get(key, "") for key in ("file_path", "incorrect", "correct"))
        return f"Corrected in {path}: `{wrong}` became `{right}`. {held.data.get('reasoning', '')}".strip()
    if held.kind == "decision":
        path, why = (held.data.get(key, "") for key in ("file_path", "reasoning"))
        return f"Reported {held.data['decision_type']}{f' in {path}' if path else ''}. {why}".strip()
    said = [value for field in RECORD_TYPES[held.kind].prose for value in values_of(field, held.data)]
    return " ".join(said) or str(held.data.get("summary", held.kind))


def support(held: Held) -> list[Evidence]:
    return [item for item in held.evidence if item.live and item.polarity == SUPPORTS]


def source_count(held: Held) -> int:
    found = confidence.sources((item.kind, item.ref, item.polarity, item.weight) for item in support(held))
    return len(found.seen) + len(found.support)


def confirmer(held: Held) -> Evidence | None:
    """A person's word, kg.toml's, or a run that kg saw. What an agent only claims does not count."""
    vouched = [
        item
        for item in support(held)
        if item.kind == "human" or item.actor == "config" or (item.witnessed and item.kind in ("test", "ci"))
    ]
    return max(vouched, key=lambda item: item.weight, default=None)


def sureness(held: Held) -> float:
    """How sure kg is that the text is so. For a fact, that may only mean that the code does it."""
    return max(held.observed, held.normative)
