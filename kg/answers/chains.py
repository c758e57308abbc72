"""How one thing depends on another, and which files depend on each other."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from kg.answers.naming import scope_meant
from kg.code_graph import entities, facts
from kg.code_graph.cycles import tangles
from kg.code_graph.edges import Edge
from kg.code_graph.graph import CodeGraph, Ties
from kg.code_graph.stored import StoredEdges
from kg.code_graph.traversal import reach, shortest_chain
from kg.model import describe, names
from kg.model.claims import Fact
from kg.model.events import Json
from kg.model.words import counted
from kg.scan.report import Skipped
from kg.scan.unread import not_scanned, unread_files
from kg.store.extension import ontology_of
from kg.store.state import State
from kg.store.workspace import Workspace


class Step(NamedTuple):
    source: str
    target: str
    edge: Edge
    fact: Fact | None  # two files of one Go package need none

    def line(self) -> str:
        if self.fact is None:
            return f"  {self.edge.sentence}"
        lands_elsewhere = "::" in self.target and self.target != self.edge.object
        return describe.fact_line(self.fact) + (f", and so {self.target}" if lands_elsewhere else "")


class Chain(NamedTuple):
    nodes: Sequence[str]
    steps: Sequence[Step]

    @property
    def facts(self) -> list[Fact]:
        return [step.fact for step in self.steps if step.fact]

    def to_json(self) -> Json:
        return {"chain": list(self.nodes), "facts": [fact.to_json() for fact in self.facts]}

    def lines(self) -> Iterator[str]:
        return (step.line() for step in self.steps)

    def edges(self) -> Iterator[tuple[str, str, str]]:
        return ((step.source, step.edge.predicate, step.target) for step in self.steps)


class Cycle(NamedTuple):
    files: Sequence[str]  # each reaches all the others
    shortest: Chain  # one shortest way round, from the first file

    def to_json(self) -> Json:
        return {"files": list(self.files), **self.shortest.to_json()}

    def lines(self) -> Iterator[str]:
        whole = len(self.files) == len(self.shortest.facts)
        yield f"{counted(len(self.files), 'file')} in a cycle{':' if whole else '; one way round:'}"
        yield from (f"  {line}" for line in list(self.shortest.lines())[:12])
        yield from (f"  {line}" for line in describe.omitted(len(self.shortest.facts) - 12))


def _chain(state: State, nodes: Sequence[str], dependencies: Callable[[str], Ties]) -> Chain:
    edges = {(source, target): dependencies(source)[target] for source, target in pairwise(nodes)}
    told = facts.by_id(state, (edge.id for edge in edges.values()))
    return Chain(nodes, [Step(*ends, edge, told.get(edge.id)) for ends, edge in edges.items()])


def path(workspace: Workspace, start: str, goal: str) -> Chain:
    """A shortest chain: of calls where either end is a symbol, else of imports. Empty if there is none."""
    state = workspace.store
    graph = CodeGraph(StoredEdges(state), ontology_of(state))
    ends = [scope_meant(workspace, typed) for typed in (start, goal)]
    kinds = [entity.kind if (entity := state.entity(name)) else names.FILE for name in ends]
    starts, goals = (entities.files_within(state, name) if name.endswith("/") else [name] for name in ends)
    by_symbol = names.SYMBOL in kinds or (kinds[1] == names.REFERENT and not names.is_package(ends[1]))
    if by_symbol:
        starts, goals = (
            [*end, *(s for name in end for s in graph.symbols_in(name))] for end in (starts, goals)
        )
    importers = graph.dependents(ends[1], ["depends_on"])

    @cache
    def dependencies(name: str) -> Ties:
        if by_symbol:
            return graph.dependencies(name)
        return graph.file_dependencies(name) | ({ends[1]: importers[name]} if name in importers else {})

    nodes = shortest_chain(sorted(starts), set(goals) - set(starts), dependencies)
    return _chain(state, nodes or [], dependencies)


def unread_between(workspace: Workspace, start: str, goal: str) -> list[Skipped]:
    """The unread files through which a chain that kg does not know could run."""
    state, ends = workspace.store, [scope_meant(workspace, typed) for typed in (start, goal)]
    found = {item.path: item for item in not_scanned(workspace, ends)}
    if unread := unread_files(workspace):
        starts = entities.files_within(state, ends[0]) if ends[0].endswith("/") else [names.file_of(ends[0])]
        reached = reach(starts, CodeGraph(StoredEdges(state), ontology_of(state)).file_dependencies).distance
        found |= {item.path: item for item in unread if item.path in reached}
    return list(found.values())


def unread_and_imported(workspace: Workspace) -> list[Skipped]:
    """The unread files that could close a cycle."""
    graph = CodeGraph(StoredEdges(workspace.store), ontology_of(workspace.store))
    return [item for item in unread_files(workspace) if graph.file_dependents(item.path)]


def cycles(workspace: Workspace) -> list[Cycle]:
    """Each group of files that import each other, largest first."""
    graph = CodeGraph(StoredEdges(workspace.store), ontology_of(workspace.store))
    return [
        Cycle(files, _chain(workspace.store, way_round, graph.imports_of))
        for files, way_round in tangles(graph)
    ]
