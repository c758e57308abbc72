"""`acyclic`: no chain of one verb comes back to where it began, among entities or among groups.

Each edge on a cycle has its own key, so a new edge into an old tangle is a new violation.
"""

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import ClassVar

from kg.code_graph.edges import HOLDS, Edge
from kg.code_graph.traversal import neighbours_of, shortest_chain, strong_components
from kg.model.vocabulary import FILE_VERBS
from kg.model.words import counted
from kg.rules import violations
from kg.rules.inputs import Code, Edit, edges_ahead
from kg.rules.kinds import kind
from kg.rules.kinds.kind import Keys, Kind, Table
from kg.rules.parts import label_of, parts_of
from kg.rules.rule import Rule
from kg.rules.violations import Violation

_Pair = tuple[str, str]


class Acyclic(Kind):
    keys: ClassVar[Keys] = {"predicate": kind.verb, "groups": kind.groups}

    def describe(self, table: Table) -> str:
        verb, subjects = table.get("predicate", "imports"), kind.subjects_in_words(table)
        if "groups" in table:
            return f"no cycle of {verb} between {kind.patterns_in_words(map(label_of, table['groups']))}"
        return f"no cycle of {verb} in {subjects}"

    def predicates(self, rule: Rule) -> list[str]:
        """An include is C's import, as it is for `kg cycles`."""
        verb = rule.table.get("predicate", "imports")
        return rule.stated(*FILE_VERBS) if verb == "imports" else rule.stated(verb)

    def has_chains(self, rule: Rule) -> bool:
        return True

    def judge(self, rule: Rule, code: Code) -> Iterator[Violation]:
        verbs = self.predicates(rule)
        if "groups" in rule.table:
            return _between_groups(rule, code.graph.edges(verbs))
        first = rule.counted(code.edges(verbs))
        return _between_entities(rule, edges_ahead(rule, code.graph, first, verbs, _anywhere))

    def files_at_risk(self, rule: Rule, edit: Edit) -> Collection[str]:
        verbs = self.predicates(rule)
        added = rule.counted(edit.added(verbs, _anywhere))
        if "groups" in rule.table:
            return {edge.file for edges in _ties(rule, added).values() for edge in edges}
        ahead = edges_ahead(rule, edit.after.graph, added, verbs, _anywhere)
        if {edge.subject for edge in added}.isdisjoint(edge.object for edge in ahead):
            return ()
        return {edge.file for edge in ahead if edge.file}


def _anywhere(name: str) -> bool:
    """A cycle may leave what `from` covers, and come back."""
    return True


class _Tangles:
    """The parts of a graph within which all nodes reach each other."""

    def __init__(self, pairs: Collection[_Pair]) -> None:
        self._forward = neighbours_of(pairs)
        nodes, backward = sorted({start for start, _ in pairs}), neighbours_of((b, a) for a, b in pairs)
        self.name_of: dict[str, str] = {}  # a tangle is called after its first node
        for group in strong_components(nodes, self._forward, backward):
            self.name_of.update(dict.fromkeys(group, min(group)))

    def is_on_cycle(self, start: str, end: str) -> bool:
        return self.name_of[start] == self.name_of.get(end)

    def cycle(self, start: str, end: str) -> list[str]:
        """A shortest one that begins with this step. Its first node is also its last."""

        def within(node: str) -> list[str]:
            return [other for other in self._forward(node) if self.is_on_cycle(node, other)]

        return [start, *(shortest_chain([end], {start}, within) or ())]


def _between_entities(rule: Rule, edges: Iterable[Edge]) -> Iterator[Violation]:
    by_ends = {(edge.subject, edge.object): edge for edge in edges}
    tangles = _Tangles(by_ends)

    def cycle(edge: Edge) -> list[Edge]:
        return [by_ends[pair] for pair in pairwise(tangles.cycle(edge.subject, edge.object))]

    for edge in violations.by_line(edge for pair, edge in by_ends.items() if tangles.is_on_cycle(*pair)):
        if edge.predicate != HOLDS and rule.scope.covers(edge.subject):
            family, summary = (tangles.name_of[edge.subject],), f"{edge.sentence}, which closes a cycle"
            yield Violation(rule, edge.subject, edge.object, family, summary, partial(cycle, edge), True)


def _ties(rule: Rule, edges: Iterable[Edge]) -> dict[_Pair, list[Edge]]:
    """The counted edges that lead from one group to another."""
    part_of = parts_of(rule).part_of
    found: dict[_Pair, list[Edge]] = {}
    for edge in rule.counted(edges):
        start, end = part_of(edge.subject), part_of(edge.object)
        if start and end and start != end:
            found.setdefault((start, end), []).append(edge)
    return {pair: violations.by_line(edges) for pair, edges in found.items()}


def _between_groups(rule: Rule, edges: Iterable[Edge]) -> Iterator[Violation]:
    """The thinnest tie comes first, since it is the easiest to cut."""
    ties = _ties(rule, edges)
    tangles = _Tangles(ties)
    for pair in sorted(ties, key=lambda pair: (len(ties[pair]), pair)):
        if tangles.is_on_cycle(*pair):
            cycle, family = tangles.cycle(*pair), (tangles.name_of[pair[0]],)
            way_back = [ties[step][0] for step in pairwise(cycle[1:])]
            summary = f"{' -> '.join(cycle)} is a cycle; its first step is {counted(len(ties[pair]), 'edge')}"
            for edge in rule.in_scope(ties[pair]):
                yield Violation(
                    rule, edge.subject, edge.object, family, summary, partial(list, [edge, *way_back])
                )
