"""The two built-in checks: facts of which the scanner says one thing and the oracles another."""

from collections.abc import Iterator

from kg.code_graph import facts
from kg.model import names
from kg.model.claims import Fact
from kg.model.confidence import VALIDATED_FROM
from kg.model.evidence import REFUTES
from kg.rules.findings import Finding
from kg.rules.tables import PERSISTS, VANISHED
from kg.store.state import State


def disagreements(state: State, after: int) -> Iterator[Finding]:
    """Among the facts that changed after an event."""
    for fact in facts.seen_and_judged(state, after):
        is_seen = any(item.is_sighting and item.live for item in fact.evidence)
        against = [item for item in fact.evidence if item.live and item.polarity == REFUTES]
        if is_seen and against:
            oracle = f"{against[0].kind} {against[0].ref}".strip()
            summary = f"{fact.sentence} is refuted by {oracle}, and is still in the code"
            yield _finding(PERSISTS, fact, summary, f"Change `{fact.sentence}` at {fact.location}.")
        elif not is_seen and fact.normative >= VALIDATED_FROM:
            summary = f"{fact.sentence} is validated, and is no longer in the code"
            yield _finding(
                VANISHED, fact, summary, f"Bring back `{fact.sentence}`, or retract it if it is meant to go."
            )


def _finding(check: str, fact: Fact, summary: str, fix: str) -> Finding:
    id_ = "con-" + names.digest(check, fact.id)[:12]
    return Finding(id_, check, "warning", summary, [fact], fact.location, [], fix, subject=fact.subject)
