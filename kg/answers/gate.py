"""The gate: what a proposed edit would newly break, and what to do about it.

It journals nothing and never opens the graph. Each step is taken only if a rule needs it, so most edits
cost one parse.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from kg.checkout.config import committed_config
from kg.checkout.git import BASELINE_FILE, CONFIG_FILE, committed_bytes, relative_to
from kg.checkout.terms import Declared
from kg.checkout.text import decode
from kg.model import names
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.ontology import Extension
from kg.model.words import clipped, counted, one_line
from kg.rules import in_force
from kg.rules.baseline import objects_by_site, parse_baseline, read_baseline
from kg.rules.breaks import is_broken_often
from kg.rules.findings import Finding, findings_of, ranked
from kg.rules.kinds.kind import Table
from kg.rules.patterns import path_test
from kg.rules.proposal import Proposal
from kg.rules.rule import VIOLATION, Rule, id_of
from kg.rules.tables import checked_table, config_tables
from kg.rules.violations import Site, new_among
from kg.scan.build import with_snapshot
from kg.scan.marks import Settings
from kg.scan.overlay import Contents, Overlay, content_on_disk
from kg.scan.snapshot import Snapshot
from kg.store.workspace import Workspace

DECISIONS = DENY, DEFER, WARN, PROCEED = "deny", "defer", "warn", "proceed"
BREAKS_BEFORE_ASKING = 3
_SCAN_WAIT = 20.0  # seconds, within what a host gives a hook
_MOST_SHOWN = 5


class Verdict(NamedTuple):
    decision: str
    violations: Sequence[Finding] = ()  # new ones only, those that decide first
    guarded: Sequence[str] = ()  # `kg.toml` or the baseline, if the edit changes them
    unchecked: int = 0  # other files that it may give new edges, past those that the gate takes up

    def to_json(self) -> Json:
        violations = [found.to_json() for found in self.violations]
        told = {"decision": self.decision, "violations": violations, "guarded": list(self.guarded)}
        return told | {"unchecked": self.unchecked}

    def caveats(self) -> list[str]:
        others = counted(self.unchecked, "more file")
        said = f"The edit may change what {others} refer to, and those were not checked. `kg check` does so."
        return [said] if self.unchecked else []

    def lines(self) -> list[str]:
        """Why the edit is stopped or warned of; nothing for `proceed`."""
        lines = [
            f"{name} says what kg enforces, so a person must agree to a change." for name in self.guarded
        ]
        if self.violations:
            broken = counted(len({found.rule for found in self.violations}), "rule")
            outcome = {DENY: "kg denies this edit: it", DEFER: "A person must agree to this edit: it"}
            lines.append(f"{outcome.get(self.decision, 'This edit')} would break {broken}.")
        lines += (line for found in self.violations[:_MOST_SHOWN] for line in found.lines())
        if len(self.violations) > _MOST_SHOWN:
            lines.append(f"… and {len(self.violations) - _MOST_SHOWN:,} more.")
        return [line if len(line) <= 500 else one_line(clipped(line, 500)) for line in lines]


class _Judged(NamedTuple):
    decided: Sequence[tuple[str, Finding]] = ()
    unchecked: int = 0


class _Book(NamedTuple):
    tables: list[tuple[Table, bool]]  # each with whether it is validated
    committed_names: set[str]
    scan_settings: Settings
    extensions: Sequence[Extension | None]  # what the working copy's classes hold, and HEAD's if they differ


def check_edit(workspace: Workspace, contents: Contents) -> Verdict:
    """`contents` holds each file's proposed bytes, or None to delete it, by name or by absolute path."""
    contents = dict(_named(workspace, contents))
    guarded = _guarded(workspace, contents)
    decided, unchecked = _Judged()
    if contents and (rules := _rules_in_force(workspace)).tables:
        decided, unchecked = with_snapshot(
            workspace, rules.scan_settings, lambda snapshot: _judge(snapshot, rules, contents), _SCAN_WAIT
        )
    decisions = [decision for decision, _ in decided] + [DEFER if guarded else PROCEED]
    return Verdict(min(decisions, key=DECISIONS.index), [found for _, found in decided], guarded, unchecked)


def _named(workspace: Workspace, contents: Contents) -> Iterator[tuple[str, bytes | None]]:
    """A write through a link lands on its target. What lies outside the tree is not kg's to judge."""
    for path, content in contents.items():
        if names.is_storable(path):
            full = workspace.path_of(path)
            name = relative_to(workspace.root, full if content is None else os.path.realpath(full))
            if name and "::" not in name:
                yield name, content


def _guarded(workspace: Workspace, contents: Contents) -> list[str]:
    found = []
    for guarded in (CONFIG_FILE, BASELINE_FILE):
        target = relative_to(workspace.root, os.path.realpath(workspace.path_of(guarded))) or guarded
        for name, content in contents.items():
            is_same = name.lower() in (guarded, target.lower())  # some file systems ignore letter case
            if is_same and (content is None or content != content_on_disk(workspace, name)):
                found.append(guarded)
    return list(dict.fromkeys(found))


def _rules_in_force(workspace: Workspace) -> _Book:
    """Those of HEAD, of the working copy and of the store. A mistake in one leaves the others standing."""
    is_unreadable = False
    try:
        working = workspace.config
    except Refused:
        working, is_unreadable = {}, True
    committed = workspace.from_git(committed_config)
    of_working = config_tables(working)[0]
    of_head = of_working if committed == working else config_tables(committed)[0]
    tables = {id_of(table): (table, True) for table in (*of_head, *of_working)}
    for record in in_force.standing_rules(workspace.store) if workspace.has_store else ():
        kinds = {item.kind for item in record.evidence if item.live}
        if in_force.is_lifted(record):
            tables.pop(record.id, None)
        elif record.id not in tables and (is_unreadable or kinds != {"doc"}):
            # What the journal has from kg.toml may be out of date, and counts only while that is unreadable.
            is_validated = "human" in kinds or (is_unreadable and "doc" in kinds)
            with suppress(Refused):
                tables[record.id] = (
                    checked_table(in_force.table_of(record), workspace.store.verbs()),
                    is_validated,
                )
    settings = (working or committed).get("scan", {})
    extensions = [None if is_unreadable else _extension_in(workspace, working)]
    if committed.get("class") and committed["class"] != working.get("class"):
        extensions.append(_extension_in(workspace, committed))
    return _Book(list(tables.values()), {table["name"] for table in of_head}, settings, extensions)


def _extension_in(workspace: Workspace, config: Json) -> Extension | None:
    """None stands for the store's, which is behind after a pull."""
    try:
        return Declared(config, workspace.root).extension
    except Refused:
        return None


def _judge(snapshot: Snapshot, rulebook: _Book, contents: Contents) -> _Judged:
    workspace = snapshot.workspace
    is_path, *at_head = (path_test(workspace.store, extension) for extension in rulebook.extensions)
    rules = [Rule(table, is_path, validated=validated) for table, validated in rulebook.tables]
    committed = [rule for rule in rules if rule.name in rulebook.committed_names]
    rules += [Rule(rule.table, test, validated=rule.validated) for test in at_head for rule in committed]
    proposal = Proposal(Overlay(snapshot), Overlay(snapshot, contents))
    if new := [violation for rule in rules for violation in proposal.breaking(rule)]:
        new = new_among(new, _baselined(workspace, rulebook.committed_names))
    decided: dict[str, tuple[str, Finding]] = {}
    for rule in rules:
        if found := findings_of(workspace.store, (v for v in new if v.rule is rule), proposal.new_edges):
            decision = _decision(rule, proposal)
            for finding in ranked(found):  # HEAD's and the working copy's rule may share a name
                earlier = decided.get(finding.id, (WARN, finding))
                decided[finding.id] = min(earlier, (decision, finding), key=_gravity)
    return _Judged(sorted(decided.values(), key=_gravity), len(proposal.unchecked))


def _gravity(decided: tuple[str, Finding]) -> int:
    return DECISIONS.index(decided[0])


def _baselined(workspace: Workspace, committed_rules: set[str]) -> dict[Site, set[str]]:
    """An entry for a committed rule counts once it is committed too: loosening takes a commit."""
    if not os.path.exists(workspace.path_of(BASELINE_FILE)):
        return {}
    try:
        working = read_baseline(workspace.root)
        committed = (
            parse_baseline(decode(workspace.from_git(committed_bytes, BASELINE_FILE)))
            if committed_rules
            else set()
        )
    except Refused:
        return {}
    return objects_by_site(key for key in working if key in committed or key[0] not in committed_rules)


def _decision(rule: Rule, proposal: Proposal) -> str:
    if rule.severity != VIOLATION:
        return WARN
    if rule.validated:
        return DENY
    return DEFER if is_broken_often(rule, proposal.before, BREAKS_BEFORE_ASKING) else WARN
