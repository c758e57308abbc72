"""Finding an inherited member."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from kg.model import limits

Class = TypeVar("Class", bound=Hashable)
Member = TypeVar("Member")


def inherited(
    start: Iterable[Class | None],
    member_of: Callable[[Class], Member | None],
    bases_of: Callable[[Class], Iterable[Class | None]],
) -> Member | None:
    """The first member found, depth first. A base of None is unknown: it may hide those after it."""
    pending = list(start)[::-1]
    seen: set[Class] = set()
    while pending and len(seen) < limits.ANCESTORS:
        current = pending.pop()
        if current is None:
            return None
        if current not in seen:
            seen.add(current)
            if (member := member_of(current)) is not None:
                return member
            pending += list(bases_of(current))[::-1]
    return None
