"""The groups of files that import each other. It loads networkx, so no hook may call it."""

from typing import NamedTuple

from kg.code_graph.graph import CodeGraph


class Tangle(NamedTuple):
    files: list[str]  # each reaches all the others
    way_round: list[str]  # a shortest one, from the first file back to it


def tangles(graph: CodeGraph) -> list[Tangle]:
    """The sets of files that import each other, largest first."""
    import networkx

    subjects = sorted({edge.subject for edge in graph.edges(graph.import_verbs)})
    imports: networkx.DiGraph[str] = networkx.DiGraph()
    imports.add_edges_from((path, target) for path in subjects for target in graph.imports_of(path))
    found = []
    for group in networkx.strongly_connected_components(imports):
        if len(group) > 1:
            first = min(group)
            inside = imports.subgraph(group)
            distance = networkx.single_source_shortest_path_length(inside, first)
            last = min(set(inside.predecessors(first)) - {first}, key=lambda path: (distance[path], path))
            found.append(Tangle(sorted(group), [*networkx.shortest_path(imports, first, last), first]))
    return sorted(found, key=lambda tangle: (-len(tangle.files), tangle.files))
