"""The stored facts behind edges, and the other selections of facts that rules and answers make."""

from collections.abc import Iterable

from kg.model.claims import Fact
from kg.store.database import LIST, listed
from kg.store.state import State


def with_ids(state: State, ids: Iterable[str]) -> dict[str, Fact]:
    """By id, without evidence. An id that no fact has is left out."""
    return {fact.id: fact for fact in state.facts(f"id IN {LIST}", listed(ids))}
