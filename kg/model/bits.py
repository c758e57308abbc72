"""Sets of small numbers, such as lines or versions of code, as the bits of one integer."""

import zlib
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_

_MOST_BYTES = 1_000_000  # of a packed set, once unpacked


def span(first: int, last: int) -> int:
    return (1 << last + 1) - (1 << first) if last >= first else 0


def bits_of(numbers: Iterable[int]) -> int:
    return union(1 << number for number in numbers)


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def numbers_in(bits: int) -> Iterator[int]:
    digits = bin(bits)[:1:-1]
    position = -1
    while (position := digits.find("1", position + 1)) >= 0:
        yield position


def packed(bits: int) -> bytes:
    return zlib.compress(bits.to_bytes((bits.bit_length() + 7) // 8, "little"), 1, wbits=-9)


def unpacked(blob: bytes) -> int:
    return int.from_bytes(zlib.decompressobj(wbits=-9).decompress(blob, _MOST_BYTES), "little")
