"""`acyclic`: no chain of one verb comes back to where it began.

Each edge on a cycle has its own key, so a new edge into an old tangle is a new violation.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise

from kg.rules import violations
from kg.rules.edges import HOLDS, Edge, with_modules_opened
from kg.rules.kinds import kind
from kg.rules.kinds.kind import Kind, Table
from kg.rules.rule import Rule
from kg.rules.scenes import Edit, Judgement, Tree, edges_ahead
from kg.rules.selection import select
from kg.rules.traversal import neighbours_of, shortest_chain, strong_components
from kg.rules.violations import Violation


def _verbs(table: Table) -> list[str]:
    return [table.get("predicate", "imports")]


def _judge(rule: Rule, edges: Iterable[Edge]) -> Iterator[Violation]:
    by_ends = {(edge.subject, edge.object): edge for edge in with_modules_opened(rule.in_scope(edges))}
    if not by_ends:
        return
    verb = _verbs(rule.table)[0]
    rows = select(
        "acyclic", (Edge(subject, verb, object_) for subject, object_ in by_ends), {}, predicate=verb
    )
    pairs = sorted((subject, object_) for subject, object_ in rows)
    forward, backward = neighbours_of(pairs), neighbours_of((b, a) for a, b in pairs)
    groups = strong_components(sorted({name for pair in pairs for name in pair}), forward, backward)
    tangle_of = {name: first for group in groups for first in [min(group)] for name in group}
    tangled = [pair for pair in pairs if tangle_of[pair[0]] == tangle_of[pair[1]]]
    within = neighbours_of(tangled)

    def cycle(edge: Edge) -> list[Edge]:
        way_back = shortest_chain([edge.object], {edge.subject}, within) or []
        return [edge, *(by_ends[pair] for pair in pairwise(way_back))]

    for edge in violations.by_line(by_ends[pair] for pair in tangled):
        if edge.predicate != HOLDS:
            family, summary = (tangle_of[edge.subject],), f"{edge.sentence}, which closes a cycle"
            yield Violation(rule, edge.subject, edge.object, family, summary, partial(cycle, edge), True)


def _foresee(rule: Rule, edit: Edit) -> Judgement | None:
    verbs = _verbs(rule.table)
    added = rule.in_scope(edit.added(verbs, rule.may_speak_of))
    ahead = edges_ahead(rule, edit.after, added, verbs, rule.scope.covers)
    if {edge.subject for edge in added}.isdisjoint(edge.object for edge in ahead):
        return None
    files = sorted({edge.file for edge in ahead if edge.file})

    def judge(tree: Tree) -> Iterator[Violation]:
        first = rule.in_scope(edge for path in files for edge in tree.edges_in(path, verbs))
        return _judge(rule, edges_ahead(rule, tree, first, verbs, rule.scope.covers))

    return judge


ACYCLIC = Kind(
    keys={"predicate": kind.verb},
    required=(),
    describe=lambda table: f"no cycle of {_verbs(table)[0]} in {kind.subjects_in_words(table)}",
    predicates=_verbs,
    judge=lambda rule, model: _judge(rule, model.edges(_verbs(rule.table))),
    foresee=_foresee,
)
