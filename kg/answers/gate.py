"""The gate: what a proposed edit would newly break, and what to do about it.

It journals nothing and never opens the graph. Each step is taken only if a rule needs it, so most edits
cost one parse.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from kg.checkout.config import config_text
from kg.checkout.git import BASELINE_FILE, CONFIG_FILE, relative_to
from kg.model import names
from kg.model.errors import Refused, StoreError
from kg.model.words import clipped, counted, one_line
from kg.rules import book
from kg.rules.committed import committed_config, committed_text, remembered_config
from kg.rules.kinds import kind_named
from kg.rules.patterns import path_test
from kg.rules.rule import VIOLATION, Rule, id_of
from kg.rules.tables import checked_table, config_tables
from kg.rules.violations import by_site, families, new_among, objects_of
from kg.store.workspace import Workspace

if TYPE_CHECKING:
    from kg.rules.findings import Finding
    from kg.rules.kinds.kind import Table
    from kg.rules.proposal import Proposal
    from kg.rules.violations import Site, Violation

DECISIONS = DENY, DEFER, WARN, PROCEED = "deny", "defer", "warn", "proceed"
BREAKS_BEFORE_ASKING = 3
_SCAN_WAIT = 5.0
_MOST_SHOWN = 5


class Verdict(NamedTuple):
    decision: str
    violations: Sequence[Finding] = ()  # new ones only, those that decide first
    guarded: Sequence[str] = ()  # `kg.toml` or the baseline, if the edit changes them
    unchecked: int = 0  # other files that it may give new edges, past those that the gate takes up

    def to_json(self) -> dict[str, Any]:
        violations = [found.to_json() for found in self.violations]
        told = {"decision": self.decision, "violations": violations, "guarded": list(self.guarded)}
        return told | {"unchecked": self.unchecked}

    def caveats(self) -> list[str]:
        others = counted(self.unchecked, "more file")
        said = f"The edit may change what {others} refer to, and those were not checked. `kg check` does so."
        return [said] if self.unchecked else []

    def lines(self) -> list[str]:
        """Nothing for `proceed`."""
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
    scan_settings: Mapping[str, Any]


def check_edit(workspace: Workspace, contents: Mapping[str, bytes | None]) -> Verdict:
    """`contents` holds each file's proposed bytes, or None to delete it, by name or by absolute path."""
    contents = dict(_named(workspace, contents))
    guarded = _guarded(workspace, contents)
    rulebook = _rules_in_force(workspace) if contents else None
    decided, unchecked = _judge(workspace, rulebook, contents) if rulebook and rulebook.tables else _Judged()
    decisions = [decision for decision, _ in decided] + [DEFER if guarded else PROCEED]
    return Verdict(min(decisions, key=DECISIONS.index), [found for _, found in decided], guarded, unchecked)


def _named(workspace: Workspace, contents: Mapping[str, bytes | None]) -> Iterator[tuple[str, bytes | None]]:
    """A write through a link lands on its target. What lies outside the tree is not kg's to judge."""
    for path, content in contents.items():
        if names.is_storable(path):
            full = workspace.path_of(path)
            name = relative_to(workspace.root, full if content is None else os.path.realpath(full))
            if name and "::" not in name:
                yield name, content


def _guarded(workspace: Workspace, contents: Mapping[str, bytes | None]) -> list[str]:
    found = []
    for guarded in (CONFIG_FILE, BASELINE_FILE):
        target = relative_to(workspace.root, os.path.realpath(workspace.path_of(guarded))) or guarded
        for name, content in contents.items():
            if name.lower() in (guarded, target.lower()):  # some file systems ignore letter case
                from kg.rules.proposal import content_on_disk

                if content is None or content != content_on_disk(workspace, name):
                    found.append(guarded)
    return list(dict.fromkeys(found))


def _rules_in_force(workspace: Workspace) -> _Book:
    """Those of HEAD, of the working copy and of the store. A mistake in one leaves the others standing."""
    is_unreadable = False
    try:
        source = config_text(workspace.root)
        working = remembered_config(workspace, source)
    except Refused:
        source, working, is_unreadable = "", {}, True
    committed = committed_config(workspace, source, working)
    of_working = config_tables(working)[0]
    of_head = of_working if committed is working else config_tables(committed)[0]
    tables = {id_of(table): (table, True) for table in (*of_head, *of_working)}
    for record in book.standing_rules(workspace.store) if workspace.has_store else ():
        kinds = {item.kind for item in record.evidence if item.live}
        if book.is_lifted(record):
            tables.pop(record.id, None)
        elif record.id not in tables and (is_unreadable or kinds != {"doc"}):
            # What the journal has from kg.toml may be out of date, and counts only while that is unreadable.
            is_validated = "human" in kinds or (is_unreadable and "doc" in kinds)
            with suppress(Refused):
                tables[record.id] = (
                    checked_table(book.table_of(record), workspace.store.verbs()),
                    is_validated,
                )
    settings = (working or committed).get("scan", {})
    return _Book(list(tables.values()), {table["name"] for table in of_head}, settings)


def _judge(workspace: Workspace, rulebook: _Book, contents: Mapping[str, bytes | None]) -> _Judged:
    from kg.scan.cache import has_cache
    from kg.scan.unscanned import MOST_CHANGED, TooMuchChanged

    if workspace.has_store and has_cache(workspace.folder):
        try:
            return _judge_on_last_scan(workspace, rulebook, contents, MOST_CHANGED)
        except TooMuchChanged:
            pass
        except StoreError as error:
            if error.code != "store_damaged":  # a scan mends its own cache
                raise
    from kg.scan.build import refresh

    workspace.config = {"scan": rulebook.scan_settings} if rulebook.scan_settings else {}
    try:
        refresh(workspace, _SCAN_WAIT)
    finally:
        del workspace.config
    return _judge_on_last_scan(workspace, rulebook, contents, None)


def _judge_on_last_scan(
    workspace: Workspace, rulebook: _Book, contents: Mapping[str, bytes | None], most_changed: int | None
) -> _Judged:
    from kg.rules.proposal import Proposal
    from kg.scan.cache import ScanCache
    from kg.scan.unscanned import TooMuchChanged

    is_path = path_test(workspace.store)
    rules = [Rule(table, is_path, validated=validated) for table, validated in rulebook.tables]
    with closing(ScanCache(workspace.folder)) as cache:
        if most_changed and not cache.row("SELECT 1 FROM file LIMIT 1"):  # the first scan is under way
            raise TooMuchChanged
        proposal = Proposal(workspace, contents, cache, rulebook.scan_settings, most_changed)
        while True:
            new = [violation for rule in rules for violation in _new_violations(rule, proposal)]
            if not proposal.learned_more(_files_of(new)):
                break
        if not new:
            return _Judged((), len(proposal.unchecked))
        from kg.rules.findings import findings_of, ranked

        new = new_among(new, _baselined(workspace, rulebook.committed_names))
        decided: dict[str, tuple[str, Finding]] = {}
        for rule in rules:
            if found := findings_of(workspace.store, (v for v in new if v.rule is rule), proposal.new_edges):
                decision = _decision(rule, proposal)
                for finding in ranked(found):  # HEAD's and the working copy's rule may share a name
                    decided[finding.id] = min(
                        decided.get(finding.id, (WARN, finding)), (decision, finding), key=_gravity
                    )
        return _Judged(sorted(decided.values(), key=_gravity), len(proposal.unchecked))


def _gravity(decided: tuple[str, Finding]) -> int:
    return DECISIONS.index(decided[0])


def _new_violations(rule: Rule, proposal: Proposal) -> list[Violation]:
    judge = kind_named(rule.kind).foresee(rule, proposal)
    if judge is None or not (after := list(judge(proposal.after))):
        return []
    before = by_site(judge(proposal.before))
    return new_among(after, {site: objects_of(old) for site, old in before.items()})


def _files_of(violations: Sequence[Violation]) -> set[str]:
    shown = [family[0] for family in families(violations)]
    ends = (name for violation in shown for edge in violation.edges() for name in (edge.file, edge.object))
    return set(map(names.file_of, (*ends, *(violation.subject for violation in shown))))


def _baselined(workspace: Workspace, committed_rules: set[str]) -> dict[Site, set[str]]:
    """An entry for a committed rule counts once it is committed too: loosening takes a commit."""
    if not os.path.exists(workspace.path_of(BASELINE_FILE)):
        return {}
    from kg.rules.baseline import objects_by_site, parse_baseline, read_baseline

    try:
        working = read_baseline(workspace.root)
        committed = (
            parse_baseline(committed_text(workspace.root, BASELINE_FILE)) if committed_rules else set()
        )
    except Refused:
        return {}
    return objects_by_site(key for key in working if key in committed or key[0] not in committed_rules)


def _decision(rule: Rule, proposal: Proposal) -> str:
    if rule.severity != VIOLATION:
        return WARN
    if rule.validated:
        return DENY
    from kg.rules.breaks import is_broken_often

    return DEFER if is_broken_often(rule, proposal, BREAKS_BEFORE_ASKING) else WARN
