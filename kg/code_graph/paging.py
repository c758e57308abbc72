"""Reading much of a table in short steps, so that no writer waits for the whole of it."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from kg.store.database import listed
from kg.store.state import State

_ROWS_PER_READ = 500
_VALUES_PER_READ = 100


def paged(state: State, table: str, key: str, columns: str, where: str) -> Iterator[list[Any]]:
    """Rows that begin with their key."""
    page = f"SELECT {key}, {columns} FROM {table} WHERE ({where}) AND {key} > ? ORDER BY {key} LIMIT ?"
    query = f"SELECT max({key}), json_group_array(json_array({key}, {columns})) FROM ({page})"
    last, rows = state.row(query, -1, _ROWS_PER_READ)  # SQLite sorts every number before all text
    while last is not None:
        yield from json.loads(rows)
        last, rows = state.row(query, last, _ROWS_PER_READ)


def batches(values: Iterable[str]) -> Iterator[str]:
    """Parameters for `LIST`, with a few of the values in each."""
    values = list(values)
    return (listed(values[at : at + _VALUES_PER_READ]) for at in range(0, len(values), _VALUES_PER_READ))
