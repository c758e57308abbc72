"""Questions to ask before a change: whether it breaks a rule, and what it is likely to reach."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kg.answers import drafts, linters, risk
from kg.answers.beliefs import sureness
from kg.answers.gate import PROCEED, WARN, Verdict
from kg.answers.impact import Impact
from kg.answers.outline import keep_overview
from kg.ledgers.capture.reports import file_name
from kg.model.evidence import EVIDENCE_KINDS
from kg.model.records import Record
from kg.operations import briefing
from kg.operations.freshness import current, judged, scanned
from kg.operations.gate import gate
from kg.operations.operation import Reply, operation, run
from kg.rules import in_force
from kg.rules.contradictions import consolidate
from kg.store.workspace import Workspace

_SEEN = EVIDENCE_KINDS["static"].weight


@operation(needs=current, writes=True)
def digest(workspace: Workspace) -> Reply:
    """Show what an agent is told at the start of a conversation."""
    for failure in consolidate(workspace).failures:
        workspace.warn(f"Not judged: {failure}")
    keep_overview(workspace)
    told = run(briefing.digest, workspace)
    return Reply(told.to_json(), told.lines())


class Trial(NamedTuple):
    """What the gate and the linters say of a proposed change."""

    draft: drafts.Draft
    verdict: Verdict
    lints: Sequence[linters.Lint]
    rules: Mapping[str, Record]  # by name; it lacks one that only HEAD's kg.toml still holds

    @property
    def decision(self) -> str:
        return WARN if self.lints and self.verdict.decision == PROCEED else self.verdict.decision

    @property
    def confidence(self) -> float:
        """A break is no surer than its rule. Finding none is as sure as a scan."""
        broken = [self.rules.get(found.rule) for found in self.verdict.violations]
        return max(
            (sureness(rule) if rule else EVIDENCE_KINDS["doc"].weight for rule in broken), default=_SEEN
        )


@operation(needs=judged)
def try_change(workspace: Workspace, file: str, proposed: str | None, *, is_whole: bool, old: str) -> Trial:
    """Judge a file's whole text, a diff, or a snippet that replaces `old`. None deletes the file."""
    path, draft = file_name(workspace, file), drafts.Draft(None)
    if proposed is not None:
        draft = drafts.draft_of(workspace, path, proposed, is_whole=is_whole, old=old)
    verdict, lints = run(gate, workspace, {path: draft.content}), []
    if draft.content is not None and draft.read_as != drafts.SNIPPET:  # a guessed place gives false findings
        lints = list(linters.lint(workspace, path, draft.content))
    return Trial(
        draft, verdict, lints, {rule.data["name"]: rule for rule in in_force.live_rules(workspace.store)}
    )


class Forecast(NamedTuple):
    reach: Impact | None  # None if none of the files exists yet
    tests: Sequence[risk.TestRecord]

    @property
    def likely_failures(self) -> list[risk.TestRecord]:
        return [test for test in self.tests if test.failure_rate > risk.LIKELY_TO_FAIL]

    @property
    def confidence(self) -> float:
        """A scan's weight, times the share that it could trace of the files that may be reached."""
        traced = len(self.reach.files) + 1 if self.reach else 0
        return round(_SEEN * traced / (traced + self.reach.unresolved), 2) if self.reach else 0.0


@operation(needs=scanned)
def forecast(workspace: Workspace, files: Sequence[str]) -> Forecast:
    """What a change to some files reaches, and how the tests near them have fared."""
    paths = [file_name(workspace, file) for file in files]
    reach = risk.reach_of(workspace, paths)
    return Forecast(reach, risk.tests_near(workspace, paths, reach))
