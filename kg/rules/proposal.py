"""An edit as rules see it: the difference between two overlays on one snapshot."""

from kg.code_graph.edges import Edge, Verbs
from kg.model import limits
from kg.model.patterns import Test
from kg.rules.kinds import KINDS
from kg.rules.rule import Rule
from kg.rules.violations import Violation, by_site, new_among, objects_of
from kg.scan.overlay import Overlay


class Proposal:
    """An edit for rules to judge. For one that is already made, `before` holds the earlier contents."""

    def __init__(self, before: Overlay, after: Overlay) -> None:
        self.before, self.after = before, after
        self.paths = sorted({*before.contents, *after.contents})
        self.new_edges: set[Edge] = set()
        self.unchecked: set[str] = set()  # other files that it may give new edges, past the limit
        self._checked: set[str] = set()

    def added(self, predicates: Verbs, within: Test) -> list[Edge]:
        """A file or a name that comes or goes can also change what other files refer to."""
        paths = list(filter(within, self.paths))
        for path in self.after.redirected_from(self.before, self.paths, predicates):
            if path in self.paths or not within(path):
                continue
            if path in self._checked or len(self._checked) < limits.GATE_RELINKS:
                self._checked.add(path)
                paths.append(path)
            else:
                self.unchecked.add(path)
        found = [edge for path in paths for edge in self._added_in(path, predicates)]
        self.new_edges.update(found)
        return found

    def breaking(self, rule: Rule) -> list[Violation]:
        """The violations that are there after the edit, and were not before."""
        judge = KINDS[rule.kind].foresee(rule, self)
        if judge is None or not (after := list(judge(self.after))):
            return []
        before = by_site(judge(self.before))
        return new_among(after, {site: objects_of(old) for site, old in before.items()})

    def _added_in(self, path: str, verbs: Verbs) -> list[Edge]:
        after = self.after.edges_in(path, verbs)
        before = self.before.edges_in(path, verbs) if after else []
        # An import is new again once it is no longer lazy, or for types alone.
        known = {edge.sentence: edge for edge in before}
        return [
            edge
            for edge in after
            if not (old := known.get(edge.sentence)) or old.type_only > edge.type_only or old.lazy > edge.lazy
        ]
