"""How often landed edits have broken a rule. Code that was there before the rule does not count."""

from collections.abc import Sequence
from typing import NamedTuple

from kg.code_graph import timeline
from kg.code_graph.edges import Edge
from kg.model import names
from kg.model.patterns import Test
from kg.rules.findings import Finding
from kg.rules.inputs import Tree
from kg.rules.kinds import KINDS
from kg.rules.rule import Rule
from kg.scan.overlay import Overlay
from kg.store.state import State


def edit_behind(state: State, found: Finding, rule_id: str) -> list[int]:
    """The scan that brought a violation in, if an edit did."""
    if found.members:
        seq = timeline.last_sighted(state, (fact.id for fact in found.members))
    else:
        seq = timeline.entity_changed_at(state, names.file_of(found.subject))
    return [seq] if seq > timeline.record_changed_at(state, rule_id) and timeline.is_edit(state, seq) else []


class _Landed(NamedTuple):
    """The edits made since an event, as one `Edit`."""

    state: State
    since: int
    paths: Sequence[str]
    after: Tree
    new_edges: set[Edge]

    def added(self, predicates: Sequence[str], within: Test) -> list[Edge]:
        for path in filter(within, self.paths):
            old = timeline.sighted_by(self.state, path, self.since)
            self.new_edges.update(
                edge for edge in self.after.graph.edges_in(path, predicates) if edge.id not in old
            )
        return sorted(self.new_edges)


def times_broken(state: State, rule_id: str) -> int:
    """How many edits have broken a rule. By the edits that its contradictions tell of."""
    contradictions = state.records_about("contradiction", rule_id)
    return len({seq for record in contradictions for seq in record.data.get("edits", ())})


def is_broken_often(rule: Rule, tree: Overlay, times: int) -> bool:
    """Contradictions tell of earlier edits. Those of a turn that is still going on are read from the tree."""
    state = tree.snapshot.workspace.store
    contradictions = state.records_about("contradiction", rule.id)
    if (counted := times_broken(state, rule.id)) >= times:
        return True
    since = timeline.record_changed_at(state, rule.id)
    paths = {*tree.snapshot.changed, *timeline.files_edited_since(state, since)}
    landed = _Landed(state, since, sorted(paths), tree, set())
    judge = KINDS[rule.kind].foresee(rule, landed)
    known = {record.id for record in contradictions if record.data.get("resolution") != "fixed_code"}
    files: set[str] = set()
    for violation in judge(landed.after) if judge else ():
        if violation.id not in known:
            edges = violation.edges()
            blamed = (
                [edge.file for edge in edges if edge in landed.new_edges] if edges else [violation.subject]
            )
            files.update(blamed[:1])
    return counted + len(files) >= times
