import itertools
import random

import networkx
import pytest

from kg.code_graph.traversal import neighbours_of, reach, shortest_chain, strong_components


@pytest.mark.parametrize("seed", range(20))
def test_it_agrees_with_networkx(seed):
    chance = random.Random(seed)
    nodes = [str(number) for number in range(25)]
    pairs = {(chance.choice(nodes), chance.choice(nodes)) for _ in range(40)}
    graph = networkx.DiGraph(pairs)
    graph.add_nodes_from(nodes)
    forward, backward = neighbours_of(pairs), neighbours_of((b, a) for a, b in pairs)
    starts = chance.sample(nodes, 2)

    found = reach(starts, forward)

    assert found.distance == networkx.multi_source_dijkstra_path_length(graph, starts)
    for node in nodes:
        chain = shortest_chain(starts, {node}, forward)
        if node not in found:
            assert chain is None
            continue
        assert chain == found.chain(node)
        assert len(chain) == found.distance[node] + 1
        assert set(itertools.pairwise(chain)) <= pairs
    assert {frozenset(group) for group in strong_components(nodes, forward, backward)} == {
        frozenset(group) for group in networkx.strongly_connected_components(graph)
    }


def test_a_long_ring_needs_no_recursion():
    nodes = [str(number) for number in range(20_000)]
    pairs = list(itertools.pairwise([*nodes, "0"]))
    forward, backward = neighbours_of(pairs), neighbours_of((b, a) for a, b in pairs)

    assert shortest_chain(["0"], {nodes[-1]}, forward) == nodes
    assert len(strong_components(nodes, forward, backward)) == 1
    assert list(reach(["0"], forward, max_distance=2).distance) == ["0", "1", "2"]
