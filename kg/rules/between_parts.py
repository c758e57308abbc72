"""What `forbids`, `value_set`, `layers` and `independent` share: an edge or a chain between two parts.

A chain runs between two parts through entities of neither.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import islice, pairwise
from typing import NamedTuple

from kg.code_graph.edges import Edge
from kg.code_graph.graph import CodeGraph
from kg.code_graph.traversal import Neighbours, Reach, neighbours_of, reach
from kg.model import names
from kg.model.patterns import Patterns
from kg.model.vocabulary import BUILT_IN
from kg.rules import violations
from kg.rules.inputs import Code, Edit, Tree, edges_ahead
from kg.rules.reached import Objects, objects_reached
from kg.rules.rule import Rule
from kg.rules.violations import Violation

_MOST_UPSTREAM = 100  # past this, walking forward from the sources is likely to be shorter
_Entries = dict[str, dict[str, Edge]]  # a chain's last edge, by its object and its subject


class Boundary(NamedTuple):
    """The parts into which a rule divides the code, and the verbs that may not join some of them."""

    rule: Rule
    verbs: Sequence[str]  # of a direct edge, and of a chain's last
    carriers: Sequence[str]  # of a chain's other edges; none unless the rule is transitive
    part_of: Callable[[str], str | None]  # by its label
    is_broken: Callable[[str, str | None], bool]  # whether a subject may not lead into a part, or into none
    passable: Callable[[str], bool]
    sources: Patterns  # covers every subject that can break the rule

    @property
    def predicates(self) -> list[str]:
        return list(dict.fromkeys([*self.verbs, *self.carriers]))

    def is_source(self, name: str) -> bool:
        return self.rule.scope.covers(name) and not self.passable(name)

    def judge(self, code: Code) -> Iterator[Violation]:
        edges, is_source = code.edges(self.predicates, tuple(self.sources.roots())), cache(self.is_source)
        first = self.rule.counted(edge for edge in edges if is_source(edge.subject))
        return self._violations(self._ahead(code, first) if self.carriers else first)

    def affected(self, graph: CodeGraph, subjects: set[str]) -> Iterable[str] | None:
        """The sources among the subjects, and those whose chains run through one. None if that is far."""

        def backward(name: str) -> list[str]:
            return graph.leading_to(name, self.carriers) if self.carriers and self.passable(name) else []

        most = len(subjects) + _MOST_UPSTREAM
        upstream = list(islice(Reach().walk(subjects, backward), most + 1))
        return filter(self.is_source, upstream) if len(upstream) <= most else None

    def _violations(self, edges: list[Edge]) -> Iterator[Violation]:
        is_source = cache(self.is_source)
        direct = [edge for edge in edges if edge.predicate in self.verbs and is_source(edge.subject)]
        broken = violations.by_line(e for e in direct if self.is_broken(e.subject, self.part_of(e.object)))
        yield from (violations.of_edge(self.rule, edge) for edge in broken)
        if self.carriers:
            told: dict[str, list[str]] = {}
            for edge in broken:
                told.setdefault(names.file_of(edge.subject), []).append(edge.object)
            for reaching in self._chains(edges):
                own = told.get(names.file_of(reaching.subject), [])
                if violation := reaching.without([reaching.subject, *own]):
                    yield violation

    def _chains(self, edges: list[Edge]) -> Iterator[_Reaching]:
        passable = cache(self.passable)
        steps: dict[tuple[str, str], Edge] = {}
        entries: dict[str, _Entries] = {}

        def ends_in(part: str, name: str) -> bool:
            """A chain may run through one part to another, and stops where it enters its own."""
            return passable(name) and self.verbs[0] in self.carriers and self.part_of(name) == part

        for edge in edges:
            is_last = edge.predicate in self.verbs and passable(edge.subject)
            part = self.part_of(edge.object) if is_last else None
            if part is not None and not ends_in(part, edge.subject):
                entries.setdefault(part, {}).setdefault(edge.object, {})[edge.subject] = edge
            if passable(edge.object) and (
                edge.predicate in self.carriers or edge.predicate not in self.verbs
            ):
                steps[edge.subject, edge.object] = edge
        backward = neighbours_of((object_, subject) for subject, object_ in steps)

        def outside(part: str) -> Neighbours:
            return lambda node: (name for name in backward(node) if not ends_in(part, name))

        forward = neighbours_of(steps if entries else ())
        for part in sorted(entries):
            ways = _Ways(entries[part], steps, outside(part))
            leading = (name for name in ways.nearest.found.parent if not passable(name))
            if offenders := [name for name in leading if self.is_source(name) and self.is_broken(name, part)]:
                reached = objects_reached(ways.nearest.found.distance, entries[part], forward, outside(part))
                for subject in sorted(offenders):
                    yield _Reaching(self.rule, subject, reached[subject], f"{part} (indirectly)", ways)

    def files_at_risk(self, edit: Edit) -> set[str]:
        """Those of the subjects whose chains could run over a new edge."""
        within = (lambda path: True) if self.carriers else self.rule.may_speak_of
        added = self.rule.counted(edit.added(self.predicates, within))
        own = [edge for edge in added if self.is_source(edge.subject)]
        if not self.carriers:
            return {edge.file for edge in own}
        files = {edge.file for edge in own} if self._is_broken_by(edit.after, own) else set()
        if self._leads_to_a_part(edit.after, [edge for edge in added if self.passable(edge.subject)]):
            files.update(self._files_of_sources(edit.after))
        return files

    def _files_of_sources(self, tree: Tree) -> Iterator[str]:
        of_symbols = names.SYMBOL in BUILT_IN.get(self.carriers[0], BUILT_IN["calls"]).domain
        covers = self.sources.may_cover_part_of if of_symbols else self.sources.covers
        return (
            path for root in self.sources.roots() for path in tree.graph.files_under(root) if covers(path)
        )

    def _ahead(self, tree: Tree | Code, first: Sequence[Edge]) -> list[Edge]:
        return edges_ahead(self.rule, tree.graph, first, self.predicates, self.passable)

    def _is_broken_by(self, tree: Tree, first: Sequence[Edge]) -> bool:
        return bool(first) and any(self._violations(self._ahead(tree, first)))

    def _leads_to_a_part(self, tree: Tree, first: Sequence[Edge]) -> bool:
        ahead = self._ahead(tree, first)
        return any(edge.predicate in self.verbs and self.part_of(edge.object) is not None for edge in ahead)


class _Routes(NamedTuple):
    """A walk backwards from the subjects of some last edges."""

    found: Reach
    steps: dict[tuple[str, str], Edge]
    last: dict[str, Edge]
    origin: dict[str, str]  # the subject of the last edge on each entity's chain

    def chain(self, subject: str) -> list[Edge]:
        nodes = self.found.chain(subject)[::-1]
        return [*(self.steps[pair] for pair in pairwise(nodes)), self.last[nodes[-1]]]

    def end(self, subject: str) -> str:
        return self.last[self.origin[subject]].object


class _Ways:
    """The shortest chains into one part."""

    def __init__(self, entries: _Entries, steps: dict[tuple[str, str], Edge], backward: Neighbours) -> None:
        self._entries, self._steps, self._backward = entries, steps, backward
        self.nearest = self._routes(tuple(sorted(entries)))
        self._recent = lru_cache(16)(self._routes)  # one new edge leaves many subjects the same objects

    def _routes(self, objects: tuple[str, ...]) -> _Routes:
        last: dict[str, Edge] = {}
        for object_ in reversed(objects):
            last |= self._entries[object_]
        found = reach(sorted(last), self._backward)
        origin: dict[str, str] = {}
        for node in found.distance:
            origin[node] = origin[found.parent[node]] if node in found.parent else node
        return _Routes(found, self._steps, last, origin)

    def to_any(self, subject: str, objects: Objects) -> _Routes:
        return self.nearest if self.nearest.end(subject) in objects else self._recent(tuple(objects))


class _Reaching(NamedTuple):
    """All that one subject reaches in one part through other code, from which known objects can be taken."""

    rule: Rule
    subject: str
    objects: Objects
    wide_object: str
    ways: _Ways

    def without(self, objects: Iterable[str]) -> Violation | None:
        if not (rest := self.objects.without(objects)):
            return None
        subject, routes = self.subject, self.ways.to_any(self.subject, rest)
        end, family = routes.end(subject), (names.file_of(subject), self.wide_object)
        summary, chain = f"{subject} reaches {end}", partial(routes.chain, subject)
        indirect = self._replace(objects=rest)
        return Violation(self.rule, subject, end, family, summary, chain, True, indirect=indirect)
