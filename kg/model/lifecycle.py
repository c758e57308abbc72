"""A state machine for records.

A record carries its moves in `history`. So the write path can judge one move, and also a record that
arrives whole, or several moves on, from another store.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from kg.model.errors import Refused
from kg.model.records import Fields


def has_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise Refused("bad_value", f"`{name}` is one of: {', '.join(choices)}; not {str(value)[:80]!r}.")


class Lifecycle(NamedTuple):
    noun: str
    field: str  # holds the present state, and each history entry's
    starts: tuple[str, ...]
    moves: Mapping[str, tuple[str, ...]]

    def state_named(self, typed: str) -> str:
        """The state that was typed, in any letter case, with `-` or `_`."""
        by_spelling = {state.lower().replace("-", "_"): state for state in self.moves}
        state = by_spelling.get(typed.strip().lower().replace("-", "_"), typed)
        check_choice(self.field, state, tuple(self.moves))
        return state

    def check_move(self, old: str, new: str) -> None:
        if new not in (legal := self.moves[old]):
            way_out = f"It can go to: {', '.join(legal)}." if legal else f"{old} is final."
            raise Refused("illegal_transition", f"A {self.noun} cannot go from {old} to {new}. {way_out}")

    def check(self, before: Fields | None, after: Fields) -> None:
        history = after["history"]
        if not (isinstance(history, list) and history and all(isinstance(step, dict) for step in history)):
            raise Refused("bad_value", f"A {self.noun}'s `history` lists its moves.")
        if not all(has_text(step.get(key)) for step in history for key in (self.field, "actor", "at")):
            raise Refused("bad_value", f"Each move of a {self.noun} has `{self.field}`, `actor` and `at`.")
        states = [step[self.field] for step in history]
        if states[0] not in self.starts:
            raise Refused("illegal_transition", f"A {self.noun} starts as one of: {', '.join(self.starts)}.")
        for old, new in pairwise(states):
            self.check_move(old, new)
        if states[-1] != after[self.field]:
            raise Refused("illegal_transition", f"A {self.noun}'s {self.field} changes only by a move.")
        if before and history[: len(before["history"])] != before["history"]:
            raise Refused("illegal_transition", f"A {self.noun}'s past moves cannot be rewritten.")
