"""Ids that count upwards, such as NEG-000001 and T-1."""

from typing import NamedTuple

from kg.model import names
from kg.model.errors import Refused
from kg.model.records import ABSENT, Record
from kg.store.state import State


class Series(NamedTuple):
    kind: str
    prefix: str
    width: int
    listed_by: str  # the command that shows them all

    def _id(self, number: int) -> str:
        return f"{self.prefix}{number:0{self.width}d}"

    def _number(self, id_: str) -> int | None:
        digits = id_.strip().upper().removeprefix(self.prefix)
        return int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 18 else None

    def next_id(self, state: State) -> str:
        """The next free id. Call it inside the write transaction, or two writers may get one id."""
        taken = state.record_ids(self.prefix)
        return self._id(max((self._number(id_) or 0 for id_ in taken), default=0) + 1)

    def find(self, state: State, typed: str) -> Record:
        """The number alone will do."""
        number = self._number(typed)
        for id_ in (typed, "" if number is None else self._id(number)):
            record = state.record(id_) if names.is_storable(id_) else None
            if record and record.kind == self.kind and ABSENT.name not in record.data:
                return record
        noun = self.kind.replace("_", " ")
        raise Refused(f"unknown_{self.kind}", f"No {noun} has the id {typed!r}. See `{self.listed_by}`.")
