"""The one traversal over edges, shared by the rules, the gate, `impact` and `path`.

Everything here is iterative and takes time linear in the edges that it visits. A graph is a function
from a node to its neighbours, so it may be a table in memory or a look-up made on demand.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator

Neighbours = Callable[[str], Iterable[str]]


def neighbours_of(pairs: Iterable[tuple[str, str]]) -> Neighbours:
    """The graph with these edges. Neighbours come sorted, so that every machine finds the same chain."""
    table: dict[str, list[str]] = {}
    for source, target in pairs:
        table.setdefault(source, []).append(target)
    for targets in table.values():
        targets.sort()
    return lambda node: table.get(node, ())


class Reach:
    """What a breadth-first walk found. Both tables are in order of discovery, so nearest first."""

    def __init__(self) -> None:
        self.distance: dict[str, int] = {}  # 0 for a start
        self.parent: dict[str, str] = {}  # the node from which each was found; a start has none

    def __contains__(self, node: object) -> bool:
        return node in self.distance

    def chain(self, node: str) -> list[str]:
        """A shortest chain from a start to `node`, both included."""
        nodes = [node]
        while nodes[-1] in self.parent:
            nodes.append(self.parent[nodes[-1]])
        return nodes[::-1]

    def walk(
        self, starts: Iterable[str], neighbours: Neighbours, max_distance: int | None = None
    ) -> Iterator[str]:
        """Yield each node as it is found, the starts first. The caller may stop at any point."""
        queue = list(dict.fromkeys(starts))
        self.distance.update(dict.fromkeys(queue, 0))
        yield from tuple(queue)
        for node in queue:  # the list grows as it is read
            further = self.distance[node] + 1
            if max_distance is not None and further > max_distance:
                return
            for neighbour in neighbours(node):
                if neighbour not in self.distance:
                    self.distance[neighbour] = further
                    self.parent[neighbour] = node
                    queue.append(neighbour)
                    yield neighbour


def reach(starts: Iterable[str], neighbours: Neighbours, max_distance: int | None = None) -> Reach:
    """All that can be reached from any of `starts`."""
    found = Reach()
    for _ in found.walk(starts, neighbours, max_distance):
        pass
    return found


def shortest_chain(starts: Iterable[str], goals: Container[str], neighbours: Neighbours) -> list[str] | None:
    """A shortest chain from any start to any goal, both included, or None if there is none."""
    found = Reach()
    return next((found.chain(node) for node in found.walk(starts, neighbours) if node in goals), None)


def strong_components(nodes: Iterable[str], forward: Neighbours, backward: Neighbours) -> list[list[str]]:
    """The groups whose nodes all reach each other (Kosaraju), each before those that it leads to.

    `nodes` must hold every node of the graph.
    """
    groups = []
    placed: set[str] = set()
    for root in reversed(_by_finishing_time(nodes, forward)):
        if root not in placed:
            group = list(reach([root], lambda node: (n for n in backward(node) if n not in placed)).distance)
            placed.update(group)
            groups.append(group)
    return groups


def _by_finishing_time(nodes: Iterable[str], neighbours: Neighbours) -> list[str]:
    finished = []
    seen: set[str] = set()
    for root in nodes:
        if root in seen:
            continue
        seen.add(root)
        stack = [(root, iter(neighbours(root)))]
        while stack:
            node, rest = stack[-1]
            following = next((n for n in rest if n not in seen), None)
            if following is None:
                finished.append(node)
                stack.pop()
            else:
                seen.add(following)
                stack.append((following, iter(neighbours(following))))
    return finished
