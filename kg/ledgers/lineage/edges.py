"""How strongly each source is tied to what a write added."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kg.ledgers.lineage.key import Key, unpack
from kg.store.state import State

STRONG_SHINGLES = 3
_FEWEST_FOR_BOILERPLATE = 5


class Overlap(NamedTuple):
    """What one source shares with the added text, as keyed hashes."""

    source_class: str
    family: str  # revisions of one file count as one source
    shingles: set[int]
    anchors: set[int]


def _recorded(state: State, key: Key) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Each recorded source's family and hashes, read in pages."""
    for _, text in state.record_texts("lineage_hashes"):
        if (data := json.loads(text))["key_id"] == key.id and "family" in data:
            yield data["family"], unpack(data["packed"])


def boilerplate(state: State, key: Key, candidates: set[int], overlaps: Sequence[Overlap]) -> set[int]:
    """The candidates that are in five sources and in one source of twenty, counting those of this write."""
    if not candidates:
        return set()
    held: dict[str, set[int]] = defaultdict(set)
    for family, numbers in _recorded(state, key):
        held[family] |= candidates.intersection(numbers)
    for overlap in overlaps:
        held[overlap.family] |= overlap.shingles | overlap.anchors
    common = max(_FEWEST_FOR_BOILERPLATE, math.ceil(len(held) / 20))
    counts = Counter(number for numbers in held.values() for number in numbers)
    return {number for number, count in counts.items() if count >= common}


def strengths(overlaps: Sequence[Overlap], common: set[int]) -> list[str]:
    """What two sources of one class share counts for neither. Instructions that were read are exempt."""
    holders = Counter(
        (overlap.source_class, number)
        for overlap in overlaps
        if overlap.source_class != "instructions"
        for number in overlap.shingles | overlap.anchors
    )

    def telling(overlap: Overlap, numbers: set[int]) -> int:
        return sum(holders[overlap.source_class, number] < 2 for number in numbers - common)

    def strength(overlap: Overlap) -> str:
        if telling(overlap, overlap.shingles) >= STRONG_SHINGLES:
            return "strong"
        return "anchor" if telling(overlap, overlap.anchors) else "context"

    return [strength(overlap) for overlap in overlaps]
