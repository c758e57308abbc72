"""What `forbids`, `value_set`, `layers` and `independent` share: an edge or a chain between two places.

The kind's query says which places may not be joined. For a transitive rule the traversal first finds each
chain that runs between two places through entities of neither, and the query judges it as one edge.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

from kg.model import names
from kg.model.vocabulary import BUILT_IN
from kg.rules import violations
from kg.rules.edges import Edge
from kg.rules.patterns import Patterns
from kg.rules.rule import Rule
from kg.rules.scenes import Edit, Graph, Judgement, Model, Tree, edges_ahead
from kg.rules.selection import Marks, select_edges
from kg.rules.traversal import Neighbours, Reach, neighbours_of, reach
from kg.rules.violations import Violation

# A subject that reaches more objects of one place than this has one key for them all. Keys for every pair
# would grow with the square of a tangle.
MOST_OBJECTS = 16


class Crossing(NamedTuple):
    rule: Rule
    verbs: Sequence[str]  # of a direct edge, and of a chain's last
    carriers: Sequence[str]  # of a chain's other edges; none unless the rule is transitive
    place_of: Callable[[str], int | None]
    labels: Sequence[str]  # by place
    passable: Callable[[str], bool]
    sources: Patterns  # covers every subject that can break the rule

    @property
    def predicates(self) -> list[str]:
        return list(dict.fromkeys([*self.verbs, *self.carriers]))

    def is_source(self, name: str) -> bool:
        return self.rule.scope.covers(name) and not self.passable(name)

    def _broken(self, edges: Iterable[Edge]) -> list[Edge]:
        marks_of = cache(lambda name: Marks(self.rule.scope.covers(name), self.place_of(name)))
        return select_edges(self.rule.kind, edges, marks_of)

    def judge_model(self, model: Model) -> Iterator[Violation]:
        leaving, roots = model.by_subject(self.predicates), tuple(self.sources.roots())
        sources = filter(self.is_source, (name for name in leaving if name.startswith(roots)))
        first = self.rule.counted(edge for name in sources for edge in leaving[name])
        return self.judge(self._ahead(model, first) if self.carriers else first)

    def judge(self, edges: Iterable[Edge]) -> Iterator[Violation]:
        edges = self.rule.counted(edges)
        is_source = cache(self.is_source)
        direct = [edge for edge in edges if edge.predicate in self.verbs and is_source(edge.subject)]
        keys = set()
        for edge in violations.by_line(self._broken(direct)):
            violation = violations.of_edge(self.rule, edge)
            keys.add(violation.key)
            yield violation
        if self.carriers:
            yield from (found for found in self._chains(edges) if found.key not in keys)

    def _chains(self, edges: list[Edge]) -> Iterator[Violation]:
        passable = cache(self.passable)
        steps: dict[tuple[str, str], Edge] = {}
        entries: dict[
            int, dict[str, dict[str, Edge]]
        ] = {}  # by place, object and subject: a chain's last edge
        for edge in edges:
            is_last = edge.predicate in self.verbs and passable(edge.subject)
            if is_last and (place := self.place_of(edge.object)) is not None:
                entries.setdefault(place, {}).setdefault(edge.object, {})[edge.subject] = edge
            if passable(edge.object) and (
                edge.predicate in self.carriers or edge.predicate not in self.verbs
            ):
                steps[edge.subject, edge.object] = edge
        backward = neighbours_of((object_, subject) for subject, object_ in steps)
        nearest = {}
        for place, objects in sorted(entries.items()):
            last: dict[str, Edge] = {}
            for object_ in sorted(objects, reverse=True):
                last |= objects[object_]
            nearest[place] = _Routes(reach(sorted(last), backward), steps, last)
        whole = [
            Edge(name, self.verbs[0], min(entries[place]))
            for place, routes in nearest.items()
            for name in routes.found.parent
            if not passable(name) and self.is_source(name)
        ]
        offenders: dict[int | None, list[str]] = {}
        for edge in self._broken(whole):
            offenders.setdefault(self.place_of(edge.object), []).append(edge.subject)
        for place, routes in nearest.items():
            if place in offenders:
                reached = _routes_to_each(entries[place], steps, backward)
                for subject in sorted(offenders[place]):
                    yield from self._reaching(subject, self.labels[place], reached[subject], routes)

    def _reaching(
        self, subject: str, label: str, reached: dict[str, _Routes], nearest: _Routes
    ) -> Iterator[Violation]:
        wide = f"{label} (indirectly)"
        if len(reached) > MOST_OBJECTS:
            reached = {wide: nearest}
        for object_, routes in sorted(reached.items(), key=lambda item: item[1].found.distance[subject]):
            if object_ != subject:
                summary = f"{subject} reaches {label if object_ == wide else object_}"
                family, chain = (names.file_of(subject), wide), partial(routes.chain, subject)
                yield Violation(self.rule, subject, object_, family, summary, chain, True, wider_object=wide)

    def foresee(self, edit: Edit) -> Judgement | None:
        """Only the subjects whose chains could run over a new edge are judged."""
        within = (lambda path: True) if self.carriers else self.rule.may_speak_of
        added = self.rule.counted(edit.added(self.predicates, within))
        own = [edge for edge in added if self.is_source(edge.subject)]
        if not self.carriers:
            return self._judgement_of({edge.file for edge in own}) if own else None
        files = {edge.file for edge in own} if self._is_broken_by(edit.after, own) else set()
        if self._leads_to_a_place(edit.after, [edge for edge in added if self.passable(edge.subject)]):
            files.update(self._files_of_sources(edit.after))
        return self._judgement_of(files) if files else None

    def _files_of_sources(self, tree: Tree) -> Iterator[str]:
        of_symbols = names.SYMBOL in BUILT_IN.get(self.carriers[0], BUILT_IN["calls"]).domain
        covers = self.sources.may_cover_part_of if of_symbols else self.sources.covers
        return (path for root in self.sources.roots() for path in tree.files_under(root) if covers(path))

    def _ahead(self, tree: Graph, first: Sequence[Edge]) -> list[Edge]:
        return edges_ahead(self.rule, tree, first, self.predicates, self.passable)

    def _is_broken_by(self, tree: Tree, first: Sequence[Edge]) -> bool:
        return bool(first) and any(self.judge(self._ahead(tree, first)))

    def _leads_to_a_place(self, tree: Tree, first: Sequence[Edge]) -> bool:
        ahead = self._ahead(tree, first)
        return any(edge.predicate in self.verbs and self.place_of(edge.object) is not None for edge in ahead)

    def _judgement_of(self, files: set[str]) -> Judgement:
        def judge(tree: Tree) -> Iterator[Violation]:
            edges = [edge for path in sorted(files) for edge in tree.edges_in(path, self.predicates)]
            first = self.rule.counted(edge for edge in edges if self.is_source(edge.subject))
            return self.judge(self._ahead(tree, first) if self.carriers else first)

        return judge


class _Routes(NamedTuple):
    """A walk backwards from the subjects of some last edges."""

    found: Reach
    steps: dict[tuple[str, str], Edge]
    last: dict[str, Edge]

    def chain(self, subject: str) -> list[Edge]:
        nodes = self.found.chain(subject)[::-1]
        return [*(self.steps[pair] for pair in pairwise(nodes)), self.last[nodes[-1]]]


def _routes_to_each(
    objects: dict[str, dict[str, Edge]], steps: dict[tuple[str, str], Edge], backward: Neighbours
) -> dict[str, dict[str, _Routes]]:
    """By entity, the objects that it reaches. Counting stops just past the most, so the work stays linear."""
    reached: dict[str, dict[str, _Routes]] = {}

    def with_room(nodes: Iterable[str]) -> list[str]:
        return [node for node in nodes if len(reached.get(node, ())) <= MOST_OBJECTS]

    for object_, last in sorted(objects.items()):
        found = reach(with_room(sorted(last)), lambda node: with_room(backward(node)))
        for node in found.distance:
            reached.setdefault(node, {})[object_] = _Routes(found, steps, last)
    return reached
