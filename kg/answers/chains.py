"""How one thing depends on another, and which files depend on each other."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from kg.answers.dependencies import Edges, FileGraph, SymbolGraph, files_within
from kg.model import describe, names
from kg.model.claims import Fact
from kg.model.words import counted
from kg.rules.traversal import shortest_chain, strong_components
from kg.scan.build import refresh
from kg.store import lookup
from kg.store.state import State
from kg.store.workspace import Workspace


class Chain(NamedTuple):
    nodes: Sequence[str]
    facts: Sequence[Fact]  # one for each step

    def to_json(self) -> dict[str, Any]:
        return {"chain": list(self.nodes), "facts": [fact.to_json() for fact in self.facts]}

    def lines(self) -> Iterator[str]:
        return map(describe.fact_line, self.facts)

    def edges(self) -> Iterator[tuple[str, str, str]]:
        steps = zip(pairwise(self.nodes), self.facts, strict=True)
        return ((source, fact.predicate, target) for (source, target), fact in steps)


class Cycle(NamedTuple):
    files: Sequence[str]  # each reaches all the others
    shortest: Chain  # one shortest way round, from the first file

    def to_json(self) -> dict[str, Any]:
        return {"files": list(self.files), **self.shortest.to_json()}

    def lines(self) -> Iterator[str]:
        whole = len(self.files) == len(self.shortest.facts)
        yield f"{counted(len(self.files), 'file')} in a cycle{':' if whole else '; one way round:'}"
        yield from (f"  {line}" for line in list(self.shortest.lines())[:12])
        yield from (f"  {line}" for line in describe.omitted(len(self.shortest.facts) - 12))


def _chain(state: State, nodes: Sequence[str], dependencies: Callable[[str], Edges]) -> Chain:
    facts = [fact for source, target in pairwise(nodes) if (fact := dependencies(source)[target])]
    return Chain(nodes, state.with_evidence(facts))


def path(workspace: Workspace, start: str, goal: str) -> Chain:
    """A shortest chain: of calls where either end is a symbol, else of imports. Empty if there is none."""
    refresh(workspace)
    state = workspace.store
    ends = [lookup.resolve_scope(workspace, typed) for typed in (start, goal)]
    kinds = [entity.kind if (entity := state.entity(name)) else names.FILE for name in ends]
    starts, goals = (files_within(state, name) if name.endswith("/") else [name] for name in ends)
    dependencies: Callable[[str], Edges]
    if names.SYMBOL in kinds or (kinds[1] == names.REFERENT and not names.is_package(ends[1])):
        dependencies = SymbolGraph(state).dependencies
        starts, goals = (
            [*end, *(s.name for name in end for s in state.symbols_in(name))] for end in (starts, goals)
        )
    else:
        graph = FileGraph(state)
        for fact in state.facts("object = ? AND predicate = 'depends_on' AND observed > 0", ends[1]):
            graph.forward.setdefault(fact.subject, {})[fact.object] = fact
        dependencies = graph.dependencies
    nodes = shortest_chain(sorted(starts), set(goals) - set(starts), dependencies)
    return _chain(state, nodes or [], dependencies)


def cycles(workspace: Workspace) -> list[Cycle]:
    """Each group of files that import each other, largest first."""
    refresh(workspace)
    graph = FileGraph(workspace.store)
    nodes = sorted({*graph.forward, *graph.backward})
    groups = strong_components(nodes, graph.dependencies, lambda path: graph.backward.get(path, {}))
    tangles = sorted(
        (sorted(group) for group in groups if len(group) > 1), key=lambda group: (-len(group), group)
    )
    return [
        Cycle(group, _chain(workspace.store, _way_round(graph, group), graph.dependencies))
        for group in tangles
    ]


def _way_round(graph: FileGraph, group: Sequence[str]) -> list[str]:
    members = set(group)

    def inside(path: str) -> list[str]:
        return [target for target in graph.dependencies(path) if target in members and target != path]

    return [group[0], *(shortest_chain(inside(group[0]), {group[0]}, inside) or [])]
