"""What converting one config gives."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from kg.model.errors import Refused
from kg.model.events import Json
from kg.rules.tables import checked_table


class Inconvertible(Exception):
    """Says why one contract has no equal among kg's rules."""


class Remark(NamedTuple):
    name: str
    reason: str


class Conversion:
    def __init__(self) -> None:
        self.tables: list[Json] = []
        self.not_converted: list[Remark] = []
        self.notes: list[Remark] = []
        self.drops_type_uses = False  # its source does not see an import whose names are used only as types

    def add(self, name: str, convert: Callable[[], Iterable[Json]]) -> None:
        """All of one contract's rules, or none of them. Keys with nothing to say are left out."""
        try:
            tables = [
                {key: value for key, value in table.items() if value not in (None, "", [])}
                for table in convert()
            ]
            for table in tables:
                checked_table(table)
        except (Inconvertible, Refused) as error:
            self.not_converted.append(Remark(name, str(error).rstrip(".")))
            return
        for table in tables:
            taken = {earlier["name"] for earlier in self.tables}
            numbered = (f"{table['name']} ({number})" for number in range(2, len(taken) + 2))
            table["name"] = next(free for free in (table["name"], *numbered) if free not in taken)
            self.tables.append(table)
