"""`kg check`: the working tree against `kg.toml`, and nothing that only this machine knows."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from kg.checkout.git import BASELINE_FILE, CONFIG_FILE
from kg.model import describe
from kg.model.errors import Refused
from kg.model.events import Json, sha256
from kg.model.words import counted, some_of
from kg.rules import baseline, engine, memo
from kg.rules.findings import Finding, findings_of, ranked
from kg.rules.hidden import could_hide_violations
from kg.rules.inputs import Model
from kg.rules.kinds import KINDS
from kg.rules.patterns import path_test
from kg.rules.rule import SEVERITIES, VIOLATION, Rule
from kg.rules.tables import config_tables
from kg.rules.unmatched import Inert, Unmatched, inert_in, unmatched_in, unmatched_lines
from kg.rules.violations import Key, Violation, families, new_among
from kg.scan.build import refresh
from kg.scan.report import Skipped
from kg.store import journal
from kg.store.workspace import Workspace

_MOST_NOTES = 10


class Failure(NamedTuple):
    rule: str
    detail: str


class CheckReport(NamedTuple):
    rules: Sequence[Rule]
    violations: Sequence[Finding]  # those that the baseline does not hold
    baselined: int
    obsolete: Sequence[Key]  # baseline entries that no longer apply
    unmatched: Sequence[Unmatched]
    failures: Sequence[Failure]  # rules that could not be judged
    skipped: Sequence[Skipped]  # unread files that could hide a violation
    inert: Sequence[Inert] = ()  # rules that can never fire
    repositories: Sequence[str] = ()  # those judged at an endpoint

    @property
    def exit_code(self) -> int:
        return 3 if self.failures else int(any(found.severity == VIOLATION for found in self.violations))

    def to_json(self) -> Json:
        return {
            "rules": len(self.rules),
            "violations": [found.to_json() for found in self.violations],
            "baselined": self.baselined,
            "obsolete": [dict(zip(baseline.FIELDS, key, strict=True)) for key in self.obsolete],
            "unmatched": [item._asdict() for item in self.unmatched],
            "inert": [item._asdict() for item in self.inert],
            "failures": [item._asdict() for item in self.failures],
            "skipped": [item._asdict() for item in self.skipped],
        }

    def notes(self) -> Iterator[str]:
        """What may make a pass mean less than it seems to."""
        yield from unmatched_lines(self.unmatched, self.inert)
        for path, reason, is_partial in self.skipped[:_MOST_NOTES]:
            how = "was read only in part" if is_partial else "could not be read"
            yield f"{path} {how} ({reason}), and could hide a violation."
        if len(self.skipped) > _MOST_NOTES:
            yield f"So could {len(self.skipped) - _MOST_NOTES:,} more files; --json lists them."
        for rule, path, object_ in self.obsolete[:_MOST_NOTES]:
            yield f"[{rule}] obsolete in {BASELINE_FILE}: {path} -> {object_}"
        if self.obsolete:
            entries = counted(len(self.obsolete), "obsolete entry", "obsolete entries")
            yield f"`kg check --write-baseline` drops the {entries}."

    def summary(self) -> str:
        if not self.rules:
            return f"{CONFIG_FILE} has no rules, so nothing was checked. Try `kg rules --suggest`."
        counts = Counter(found.severity for found in self.violations)
        found = [
            counted(counts[name], name, "info" if name == "info" else "")
            for name in SEVERITIES
            if counts[name]
        ]
        broken = len({found.rule for found in self.violations})
        parts = [f"{', '.join(found)} of {counted(broken, 'rule')}" if found else "no new violation"]
        others = {"in the baseline": self.baselined, "could not be judged": len(self.failures)}
        parts += [f"{count:,} {what}" for what, count in others.items() if count]
        where = (
            f" in {counted(len(self.repositories), 'repository', 'repositories')}"
            if self.repositories
            else ""
        )
        return f"Checked {counted(len(self.rules), 'rule')}{where}: {'; '.join(parts)}."

    def lines(self, limit: int | None) -> Iterator[str]:
        shown = self.violations[:limit]
        for repository, findings in groupby(shown, key=lambda found: found.repository):
            yield from [f"In {repository}:"] if repository else []
            yield from (line for found in findings for line in found.lines())
        yield from describe.omitted(len(self.violations) - len(shown), "--limit shows more")
        if len(shown) < len(self.violations):
            counts = Counter(found.rule for found in self.violations).most_common()
            yield f"By rule: {some_of((f'{rule} {number:,}' for rule, number in counts), _MOST_NOTES)}."
        yield from (f"Note: {note}" for note in self.notes())
        yield from (f"Error: [{rule}] could not be judged. {detail}" for rule, detail in self.failures)
        yield self.summary()


def config_rules(workspace: Workspace) -> list[Rule]:
    tables, faults = config_tables(workspace.config)
    if faults:
        raise Refused("bad_config", "\n".join(fault.detail for fault in faults))
    is_path = path_test(workspace.create_store())
    return [Rule(table, is_path) for table in tables]


def check(workspace: Workspace, *, write_baseline: bool = False, by: engine.Engine = "auto") -> CheckReport:
    """Scan, with pruning, and judge. A baseline is written only if every rule could be judged."""
    rules = config_rules(workspace)
    known = set() if write_baseline else baseline.read_baseline(workspace.root)
    refresh(workspace)
    skipped = could_hide_violations(workspace, rules)
    workspace.adopt_config_verbs()
    model = Model(workspace, scanned_only=True)
    inert = inert_in(rules, model)
    # The journal's head stands for every fact, and for the text of every scanned file.
    asked = [[rule.id, *engine.outside_inputs(rule, model)] for rule in rules]
    key = sha256(json.dumps([journal.head(workspace.store).hash, asked, sorted(known), by]))
    if not write_baseline and (kept := memo.recall(workspace.folder, "check", key)):
        findings, baselined, obsolete, unmatched = kept
        findings, unmatched = list(map(Finding.from_lists, findings)), list(map(Unmatched._make, unmatched))
        obsolete = list(map(tuple, obsolete))
        return CheckReport(rules, findings, baselined, obsolete, unmatched, [], skipped, inert)
    report = _judge(model, rules, None if write_baseline else known, by)._replace(
        skipped=skipped, inert=inert
    )
    if not write_baseline and not report.failures:
        kept = [report.violations, report.baselined, report.obsolete, report.unmatched]
        memo.keep(workspace.folder, "check", kept, key)
    return report


def _judge(model: Model, rules: Sequence[Rule], known: set[Key] | None, by: engine.Engine) -> CheckReport:
    """With no `known` keys, those found become the baseline."""
    workspace = model.workspace
    model.graph.edges([verb for rule in rules for verb in KINDS[rule.kind].predicates(rule)])
    violations: list[Violation] = []
    failures = []
    for rule in rules:
        try:
            violations += list(engine.judge(rule, model, by))
        except Refused as error:
            failures.append(Failure(rule.name, error.detail))
    if known is None:
        known = set() if failures else set(baseline.keys_for(violations))
        if not failures:
            baseline.write_baseline(workspace.root, known)
    new = findings_of(workspace.store, new_among(violations, baseline.objects_by_site(known)))
    failed = {failure.rule for failure in failures}
    obsolete = baseline.obsolete_keys(known, violations)
    return CheckReport(
        rules,
        ranked(new),
        len(families(violations)) - len(new),
        sorted(key for key in obsolete if key[0] not in failed),
        unmatched_in(rules, model),
        failures,
        [],
    )
