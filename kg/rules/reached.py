"""Which objects each entity reaches. The pairs grow with the square of a tangle, so each is one bit."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from kg.code_graph.traversal import Neighbours, strong_components
from kg.model.bits import bits_of, numbers_in


class Objects:
    """A set of names, drawn from a numbered few that many such sets share."""

    def __init__(self, names: list[str], numbers: Mapping[str, int], bits: int) -> None:
        self._names, self._numbers, self.bits = names, numbers, bits

    def __len__(self) -> int:
        return self.bits.bit_count()

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._numbers and bool(self.bits >> self._numbers[name] & 1)

    def __iter__(self) -> Iterator[str]:
        return (self._names[number] for number in numbers_in(self.bits))

    def without(self, names: Iterable[str]) -> Objects:
        bits = bits_of(self._numbers[name] for name in names if name in self._numbers)
        return Objects(self._names, self._numbers, self.bits & ~bits)


def objects_reached(
    nodes: Iterable[str], leaders: Mapping[str, Iterable[str]], forward: Neighbours, backward: Neighbours
) -> dict[str, Objects]:
    """The objects that each node reaches.

    `leaders` says which entities lead straight to each object, and `nodes` holds all that reach one.
    """
    names = sorted(leaders)
    numbers = {name: number for number, name in enumerate(names)}
    bits = dict.fromkeys(nodes, 0)
    for name, number in numbers.items():
        for leader in leaders[name]:
            bits[leader] |= 1 << number
    groups = strong_components(bits, lambda node: filter(bits.__contains__, forward(node)), backward)
    reached: dict[str, Objects] = {}
    for group in reversed(groups):
        together = 0
        for node in group:
            together |= bits[node]
            for following in forward(node):
                if following in reached:
                    together |= reached[following].bits
        reached.update(dict.fromkeys(group, Objects(names, numbers, together)))
    return reached
