"""The rules that a change newly breaks."""

from collections.abc import Collection, Iterator, Sequence

from kg.model import names
from kg.model.errors import Refused
from kg.rules import baseline, engine
from kg.rules.check import Failure
from kg.rules.findings import Finding, findings_of, ranked
from kg.rules.inputs import Model
from kg.rules.kinds import KINDS
from kg.rules.proposal import Proposal
from kg.rules.rule import Rule
from kg.rules.violations import Violation, new_among
from kg.store.workspace import Workspace


def newly_violated(
    proposal: Proposal, rules: Sequence[Rule], changed: Collection[str]
) -> tuple[list[Finding], list[Failure]]:
    """Those that the baseline does not hold. `changed` has the files and symbols whose own text differs."""
    workspace = proposal.after.snapshot.workspace
    new: list[Violation] = []
    failures = []
    for rule in rules:
        try:
            is_left_by_gate = rule.kind in ("requires", "sparql", "shacl") or "minCount" in rule.table
            new += (
                _of_changed(workspace, proposal, rule, changed)
                if is_left_by_gate
                else proposal.breaking(rule)
            )
        except Refused as error:
            failures.append(Failure(rule.name, error.detail))
    new = new_among(new, baseline.objects_by_site(baseline.read_baseline(workspace.root))) if new else []
    return ranked(findings_of(workspace.store, new, proposal.new_edges)), failures


def _of_changed(
    workspace: Workspace, proposal: Proposal, rule: Rule, changed: Collection[str]
) -> Iterator[Violation]:
    """These kinds cannot be judged on the earlier tree. A violation is new if its subject's facts are."""
    verbs = KINDS[rule.kind].predicates(rule)
    for violation in engine.judge(rule, Model(workspace, scanned_only=True)):
        subject, path = violation.subject, names.file_of(violation.subject)
        before, after = (
            {edge.sentence for edge in tree.leaving(subject, verbs)}
            for tree in (proposal.before, proposal.after)
        )
        is_new_file = path in proposal.before.contents and proposal.before.contents[path] is None
        if is_new_file or before != after or (subject in changed and not before):
            yield violation
