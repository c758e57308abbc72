"""The selections of entities that rules and answers make."""

from collections.abc import Iterable

from kg.store.database import LIST, listed
from kg.store.state import State, within


def files_within(state: State, folder: str) -> list[str]:
    """Every file that is there now, whether or not a reader takes it. "" is the whole tree."""
    condition, parameters = within("name", folder) if folder else ("1", ())
    query = f"SELECT name FROM entity WHERE kind = 'file' AND NOT gone AND {condition} ORDER BY name"
    return state.column(query, *parameters)


def removed_among(state: State, names: Iterable[str]) -> set[str]:
    return {entity.name for entity in state.entities(f"name IN {LIST} AND gone", listed(names))}
