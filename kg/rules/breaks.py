"""How often landed edits have broken a rule. Code that was there before the rule does not count."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from kg.code_graph.edges import Edge
from kg.model import names
from kg.rules.inputs import Tree
from kg.rules.kinds import KINDS
from kg.rules.patterns import Test
from kg.rules.rule import Rule
from kg.scan.overlay import Overlay
from kg.store.database import LIST, listed
from kg.store.state import State

if TYPE_CHECKING:
    from kg.rules.findings import Finding


def _made_at(state: State, rule_id: str) -> int:
    return int(state.value("SELECT seq FROM record WHERE id = ?", rule_id) or 0)


def _is_edit(state: State, seq: int) -> bool:
    """Whether a file's scan is no part of the first one, which a rule may be older than."""
    first_scan = state.value("SELECT seq FROM event WHERE type = 'file.scanned' LIMIT 1")
    between = "SELECT 1 FROM event WHERE seq > ? AND seq < ? AND actor != 'scanner' LIMIT 1"
    return bool(
        state.row("SELECT 1 FROM file_change WHERE seq = ?", seq) or state.row(between, first_scan, seq)
    )


def edit_behind(state: State, found: Finding, rule_id: str) -> list[int]:
    """The scan that brought a violation in, if an edit did."""
    if found.members:
        query = f"SELECT max(seq) FROM sighting WHERE claim IN {LIST} AND live"
        seq = state.value(query, listed(fact.id for fact in found.members))
    else:
        seq = state.value("SELECT seq FROM entity WHERE name = ?", names.file_of(found.subject))
    return [seq] if seq and seq > _made_at(state, rule_id) and _is_edit(state, seq) else []


class _Landed(NamedTuple):
    """The edits made since an event, as one `Edit`."""

    state: State
    since: int
    paths: Sequence[str]
    after: Tree
    new_edges: set[Edge]

    def added(self, predicates: Sequence[str], within: Test) -> list[Edge]:
        for path in filter(within, self.paths):
            seen = "SELECT claim FROM sighting WHERE file = ? AND live AND seq <= ?"
            old = set(self.state.column(seen, path, self.since))
            self.new_edges.update(
                edge for edge in self.after.graph.edges_in(path, predicates) if edge.id not in old
            )
        return sorted(self.new_edges)


def times_broken(state: State, rule_id: str) -> int:
    """By the edits that its contradictions tell of."""
    contradictions = state.records_about("contradiction", rule_id)
    return len({seq for record in contradictions for seq in record.data.get("edits", ())})


def is_broken_often(rule: Rule, tree: Overlay, times: int) -> bool:
    """Contradictions tell of earlier edits. Those of a turn that is still going on are read from the tree."""
    state = tree.snapshot.workspace.store
    contradictions = state.records_about("contradiction", rule.id)
    if (counted := times_broken(state, rule.id)) >= times:
        return True
    since = _made_at(state, rule.id)
    scanned = state.rows("SELECT name, seq FROM entity WHERE seq > ? AND kind = 'file' AND form != ''", since)
    paths = {*tree.snapshot.changed, *(path for path, seq in scanned if _is_edit(state, seq))}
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
