"""`acyclic`: no chain of one verb comes back to where it began.

Each edge on a cycle has its own key, so a new edge into an old tangle is a new violation.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise

from kg.code_graph.edges import HOLDS, Edge
from kg.code_graph.graph import with_packages_opened
from kg.code_graph.traversal import neighbours_of, shortest_chain, strong_components
from kg.code_graph.verbs import FILE_VERBS
from kg.rules import violations
from kg.rules.inputs import Edit, Judgement, Tree, edges_ahead
from kg.rules.kinds import kind
from kg.rules.kinds.kind import Kind, Table
from kg.rules.rule import Rule
from kg.rules.selection import Role, select_edges
from kg.rules.violations import Violation


def _verbs(table: Table) -> list[str]:
    """An include is C's import, as it is for `kg cycles`."""
    return [verb] if (verb := table.get("predicate", "imports")) != "imports" else list(FILE_VERBS)


def _judge(rule: Rule, edges: Iterable[Edge]) -> Iterator[Violation]:
    by_ends = {(edge.subject, edge.object): edge for edge in with_packages_opened(rule.counted(edges))}
    if not by_ends:
        return
    forward, backward = neighbours_of(by_ends), neighbours_of((b, a) for a, b in by_ends)
    groups = strong_components(sorted({subject for subject, _ in by_ends}), forward, backward)
    tangles = sorted(sorted(group) for group in groups if len(group) > 1 or (group[0], group[0]) in by_ends)
    roles = {
        name: Role(rule.scope.covers(name), part) for part, tangle in enumerate(tangles) for name in tangle
    }
    tangle_of = {name: tangle[0] for tangle in tangles for name in tangle}
    between = (edge for edge in by_ends.values() if edge.subject in roles and edge.object in roles)
    tangled = select_edges("acyclic", between, roles.__getitem__)

    def within(name: str) -> list[str]:
        return [other for other in forward(name) if tangle_of.get(other) == tangle_of[name]]

    def cycle(edge: Edge) -> list[Edge]:
        way_back = shortest_chain([edge.object], {edge.subject}, within) or []
        return [edge, *(by_ends[pair] for pair in pairwise(way_back))]

    for edge in violations.by_line(tangled):
        if edge.predicate != HOLDS:
            family, summary = (tangle_of[edge.subject],), f"{edge.sentence}, which closes a cycle"
            yield Violation(rule, edge.subject, edge.object, family, summary, partial(cycle, edge), True)


def _anywhere(name: str) -> bool:
    """A cycle may leave what `from` covers, and come back."""
    return True


def _foresee(rule: Rule, edit: Edit) -> Judgement | None:
    verbs = _verbs(rule.table)
    added = rule.counted(edit.added(verbs, _anywhere))
    ahead = edges_ahead(rule, edit.after.graph, added, verbs, _anywhere)
    if {edge.subject for edge in added}.isdisjoint(edge.object for edge in ahead):
        return None
    files = sorted({edge.file for edge in ahead if edge.file})

    def judge(tree: Tree) -> Iterator[Violation]:
        first = rule.counted(edge for path in files for edge in tree.graph.edges_in(path, verbs))
        return _judge(rule, edges_ahead(rule, tree.graph, first, verbs, _anywhere))

    return judge


ACYCLIC = Kind(
    keys={"predicate": kind.verb},
    required=(),
    describe=lambda table: f"no cycle of {_verbs(table)[0]} in {kind.subjects_in_words(table)}",
    predicates=_verbs,
    judge=lambda rule, model: _judge(rule, model.graph.edges(_verbs(rule.table))),
    foresee=_foresee,
)
