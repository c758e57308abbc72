"""Judging again only what may have changed, so that one edit costs little in a large tree."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from kg.code_graph.timeline import Changes, changes_since
from kg.model import names
from kg.model.errors import Refused
from kg.model.records import Record
from kg.rules import axes, engine, in_force
from kg.rules.findings import Finding, findings_of
from kg.rules.inputs import Model
from kg.rules.kinds import KINDS
from kg.rules.patterns import path_test
from kg.rules.rule import Rule
from kg.rules.tables import checked_table
from kg.store.workspace import Workspace

_MOST_IN_PART = 200  # past this many changed subjects, one pass over all is quicker


class Judged(NamedTuple):
    findings: list[tuple[Finding, Record | None]]  # each with its rule, unless a built-in check found it
    whole: set[str]  # the ids of the rules that were judged everywhere
    in_part: dict[str, set[str]]  # by rule id: the files in which it was
    settled: dict[str, list[str]]  # the rules that are now up to date, each with what else they rest on
    failures: list[str]

    def covers(self, rule_id: str, path: str = "") -> bool:
        return rule_id in self.whole or path in self.in_part.get(rule_id, ())


def judge_changes(
    workspace: Workspace, rules: Iterable[Record], settled: Mapping[str, list[str]], after: int
) -> Judged:
    """Judge each rule wherever the events after `after` may have changed its verdict.

    `settled` is what an earlier call returned, when the journal ended at `after`.
    """
    store, model = workspace.store, Model(workspace, scanned_only=False)
    judged = Judged([], set(), {}, {}, [])
    changes, is_path = changes_since(store, after) if settled else None, path_test(store)
    for record in rules:
        try:
            table = checked_table(in_force.table_of(record), store.verbs())
            rule = Rule(table, is_path, validated=in_force.is_validated(record))
            grounds = [*rule.paths_named(), *engine.outside_inputs(rule, model)]
            grounds += [names.digest(added)] if (added := rule.ontology.extension.to_text()) else []
            is_same = settled.get(record.id) == grounds
            files = _files_to_judge(record.id, rule, model, changes) if changes and is_same else None
            violations = engine.judge(rule, model.narrowed_to(files)) if files != set() else ()
            judged.findings.extend((found, record) for found in findings_of(store, violations))
        except Refused as error:
            judged.failures.append(f"rule {record.data['name']!r}: {error.detail}")
            continue
        judged.settled[record.id] = grounds
        if files is None:
            judged.whole.add(record.id)
        else:
            judged.in_part[record.id] = files
    judged.findings.extend((found, None) for found in axes.disagreements(store, after))
    return judged


def _files_to_judge(rule_id: str, rule: Rule, model: Model, changes: Changes) -> set[str] | None:
    """None for all of them."""
    kind, contradicted = KINDS[rule.kind], changes.contradicted.get(rule_id, set())
    subjects = {name for verb in kind.predicates(rule) for name in changes.subjects.get(verb, ())}
    if rule_id in changes.beliefs or "" in contradicted:
        return None
    if kind.affected(rule, model.graph, set()) is None:  # it is always judged whole
        return None if subjects or contradicted or (kind.reads_more and changes.is_any) else set()
    if kind.reads_more:
        subjects |= changes.files
    affected = kind.affected(rule, model.graph, subjects) if len(subjects) <= _MOST_IN_PART else None
    return None if affected is None else contradicted | set(map(names.file_of, affected))
