"""Bringing a store that an earlier kg wrote to today's format.

No event is touched, so hashes and proofs still hold. The state is made again from the events, and so a
change to its tables needs no code here.
"""

from kg.model.errors import StoreError, is_lack_of_room
from kg.store import journal, layout
from kg.store.locks import locked
from kg.store.state import State


def bring_forward(state: State, folder: str, wait: float) -> None:
    """Whoever gets the write lock first does the work, and the others then find it done."""
    if layout.is_current(state):
        return
    try:
        with locked(folder, "write", wait):
            upgrade(state)
    except StoreError as error:
        if error.code != "store_unwritable" or is_lack_of_room(error.detail):
            raise
        raise StoreError(
            "store_unwritable",
            f"{folder} was written by an earlier kg and must be upgraded, but it is read-only. "
            "Make it writable, or copy it and name the copy with --db.",
        ) from None


def upgrade(state: State) -> None:
    """One transaction, so a kill leaves the earlier format whole."""
    with state.transaction():
        if layout.is_current(state):
            return
        if broken := journal.first_break(state):  # or a changed event would become the state
            raise StoreError(
                "store_damaged",
                f"{state.path} cannot be upgraded: its journal is broken at event {broken.seq} "
                f"({broken.reason}). Run `kg doctor`.",
            )
        journal.rebuild_state(state)
