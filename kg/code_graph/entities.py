"""The selections of entities that rules and answers make."""

from collections.abc import Iterable
from typing import NamedTuple

from kg.code_graph.paging import paged
from kg.model.claims import Entity
from kg.model.names import Ref
from kg.store.database import LIST, listed
from kg.store.state import State, within

_PRESENT = "NOT gone AND merged_into IS NULL"
_SCANNED = "kind = 'file' AND NOT gone AND form != ''"
_AT_OR_BELOW = (
    f"SELECT name FROM entity WHERE {_SCANNED} AND name = ?1 UNION ALL "
    f"SELECT name FROM entity WHERE {_SCANNED} AND name > ?1 || '/' AND name < ?1 || '0' ORDER BY name"
)


def present(state: State, *kinds: str) -> list[Ref]:
    """The entities of some kinds that are there now, stubs included."""
    where = f"{_PRESENT} AND kind IN ({', '.join(map(repr, kinds))})"
    return [Ref(kind, name) for _, kind, name in paged(state, "entity", "number", "kind, name", where)]


def names_of(state: State, kind: str, *, stubs: bool) -> list[str]:
    query = f"SELECT name FROM entity WHERE kind = ? AND {_PRESENT} AND (? OR NOT stub)"
    return state.column(query, kind, stubs)


def count_by_kind(state: State) -> dict[str, int]:
    return dict(state.rows(f"SELECT kind, count(*) FROM entity WHERE {_PRESENT} GROUP BY 1 ORDER BY 2 DESC"))


def files_within(state: State, folder: str) -> list[str]:
    """Every file that is there now, whether or not a reader takes it. "" is the whole tree."""
    condition, parameters = within("name", folder) if folder else ("1", ())
    query = f"SELECT name FROM entity WHERE kind = 'file' AND NOT gone AND {condition} ORDER BY name"
    return state.column(query, *parameters)


def scanned_under(state: State, root: str) -> list[str]:
    """The files that a reader takes, at or below a path with no final slash. "" is the whole tree."""
    if root:
        return state.column(_AT_OR_BELOW, root)
    return state.column(f"SELECT name FROM entity WHERE {_SCANNED} ORDER BY name")


def has_scanned_under(state: State, root: str) -> bool:
    return bool(state.row(f"{_AT_OR_BELOW} LIMIT 1", root))


def count_scanned(state: State) -> int:
    return int(state.value(f"SELECT count(*) FROM entity WHERE {_SCANNED}"))


def scanned_files(state: State, among: Iterable[str] | None = None) -> list[Entity]:
    if among is None:
        return sorted(state.entities(_SCANNED))
    return sorted(state.entities(f"name IN {LIST} AND {_SCANNED}", listed(among)))


def removed_among(state: State, names: Iterable[str]) -> set[str]:
    return {entity.name for entity in state.entities(f"name IN {LIST} AND gone", listed(names))}


def code_stubs(state: State) -> list[Entity]:
    """Code that someone named and no scan has found."""
    return state.entities("stub AND kind != 'referent'")


def with_form(state: State, forms: Iterable[str]) -> set[str]:
    return set(state.column(f"SELECT name FROM entity WHERE form IN {LIST}", listed(forms)))


def text_hashes(state: State) -> dict[str, str]:
    """Of every file and symbol whose text is known."""
    return dict(state.rows("SELECT name, hash FROM entity WHERE hash != ''"))


class Span(NamedTuple):
    name: str
    line: int
    end_line: int


def spans_in(state: State, path: str) -> list[Span]:
    """A file's symbols, each before those inside it."""
    inside, parameters = within("name", path)
    query = f"SELECT name, line, end_line FROM entity WHERE {inside} AND line AND {_PRESENT}"
    return list(map(Span._make, state.rows(f"{query} ORDER BY line, end_line DESC", *parameters)))


def symbols_called(state: State, last_name: str, *, with_fields: bool = True) -> list[str]:
    query = f"SELECT name FROM entity WHERE short = ?1 AND short = ?1 COLLATE BINARY AND line AND {_PRESENT}"
    return state.column(f"{query} AND (?2 OR form != 'field')", last_name, with_fields)


def routes(state: State) -> list[str]:
    return state.column("SELECT name FROM entity WHERE name > 'route:' AND name < 'route;'")
