"""Tools to call before a change: its rules, its reach and its risk."""

from collections.abc import Sequence
from typing import Annotated, Literal

from kg.answers import digest, gate, linters, risk, search
from kg.answers.beliefs import Held
from kg.answers.outline import keep_overview
from kg.ledgers.capture.reports import file_name, reported
from kg.mcp import wire
from kg.mcp.tool import Limit, said
from kg.model.events import Json
from kg.model.records import Record
from kg.model.words import counted, quoted
from kg.operations import foresight, history
from kg.operations.freshness import judged
from kg.operations.operation import operation, run
from kg.rules import in_force
from kg.rules.findings import Finding
from kg.store.workspace import Workspace

_MOST = 20
_FEW = 5
ConstraintType = Literal["linting", "architecture", "testing", "api_contract", "style"]


def _cut(most: int, **lists: Sequence[object]) -> Json:
    shown = {key: list(items[:most]) for key, items in lists.items()}
    return shown | {"omitted": sum(len(items[most:]) for items in lists.values())}


@operation(tool="all", needs=judged)
def get_constraints(
    workspace: Workspace, file_path: str, constraint_types: Sequence[ConstraintType] = ()
) -> Json:
    """The rules that apply to a file, validated ones first."""
    rules = in_force.rules_for_file(workspace.store, file_name(workspace, file_path))
    wanted = [
        r for r in rules if not constraint_types or wire.rule_type(in_force.table_of(r)) in constraint_types
    ]
    return {"file_path": file_path, **_cut(50, constraints=[wire.constraint(workspace, r) for r in wanted])}


@operation(tool="core", needs=judged)
def get_context_for_action(
    workspace: Workspace, file_path: str, action_type: Literal["edit", "create", "delete", "refactor"]
) -> Json:
    """Before changing a file: its rules, decisions, past fixes, companion files, facts and risk."""
    found = risk.risk(workspace, file_path)
    path, store = found.path, workspace.store
    rules, decisions = in_force.rules_for_file(store, path), reported(workspace, "decision", path)
    known = (
        search.query(workspace, touching=path, limit=_FEW)
        if store.entity(path)
        else search.Found([], [], [], 0)
    )
    related: list[Held] = [*known.notes, *known.facts]
    left_out = sum(len(items[_FEW:]) for items in (decisions, found.fixes, found.co_edits))
    return {
        "file_path": file_path,
        "action_type": action_type,
        "constraints": [wire.constraint(workspace, rule, "rule") for rule in rules[:_MOST]],
        "recent_decisions": [
            {
                "type": record.data["decision_type"],
                "timestamp": wire.local(record.at),
                "reasoning": "" if record.flagged else record.data.get("reasoning", "")[:500],
            }
            for record in decisions[:_FEW]
        ],
        "recent_bugs": [wire.bug(path, *fix) for fix in risk.located_fixes(workspace, found)],
        "co_edit_files": list(map(wire.co_edit, found.co_edits[:_FEW])),
        "related_facts": [
            {"text": fact["fact_text"]}
            | {key: fact[key] for key in ("evidence_path", "confidence", "id", "standing")}
            for fact in map(wire.fact, related)
        ],
        **found.to_json(),
        "omitted": left_out + len(rules[_MOST:]) + known.omitted,
    }


def _violation(workspace: Workspace, found: Finding, rule: Record | None) -> Json:
    known: Json = wire.constraint(workspace, rule) if rule else {"type": "architecture", "violation_count": 0}
    standing = "Validated" if known.get("validated", True) else "Unverified"
    return {
        "rule": found.rule,
        "type": known["type"],
        "severity": wire.SEVERITIES[found.severity],
        "description": f"{found.summary}." + (f" {quoted(found.message)}" if found.message else ""),
        "source": "world_model",
        "violation_count": known["violation_count"],
        "enforcement_summary": f"{standing} rule, broken by {counted(known['violation_count'], 'edit')}.",
        "location": found.location,
    }


def _lint(found: linters.Lint) -> Json:
    severity = "error" if found.is_error else "warning"
    told = {"rule": found.rule, "type": "linting", "severity": severity, "description": found.message}
    return told | {"source": "linter", "line": found.line, "column": found.column}


@operation(tool="core")
def validate_change(
    workspace: Workspace,
    change_type: Literal["edit", "create", "delete"],
    file_path: str,
    proposed_content: Annotated[str, said("The whole file, a diff, or the text that replaces old_string")],
    old_string: str = "",
) -> Json:
    """Check a proposed change to a file against the rules: deny, defer, warn or proceed."""
    proposed = None if change_type == "delete" else proposed_content
    trial = run(
        foresight.try_change, workspace, file_path, proposed, is_whole=change_type == "create", old=old_string
    )
    verdict = trial.verdict
    broken = [_violation(workspace, found, trial.rules.get(found.rule)) for found in verdict.violations]
    advice = [*verdict.lines()[: len(verdict.guarded)], *(found.fix for found in verdict.violations[:_MOST])]
    return {
        "safe": trial.decision == gate.PROCEED,
        **_cut(_MOST, violations=[*broken, *map(_lint, trial.lints)]),
        "suggestions": list(dict.fromkeys(advice)),
        "confidence": trial.confidence,
        "enforcement_history": {found["rule"]: found["violation_count"] for found in broken[:_MOST]},
        "enforcement_decision": trial.decision,
        "read_as": trial.draft.read_as,
        "not_checked": [*trial.draft.caveats, *verdict.caveats()],
    }


@operation(tool="all")
def simulate_change(workspace: Workspace, file_path: str, change_description: str) -> Json:
    """What a change is likely to reach, by dependency and by history, and its tests' past failures."""
    forecast, partners = (
        run(foresight.forecast, workspace, [file_path]),
        run(history.co_edits, workspace, file_path),
    )
    radius = [{"file_path": p.name, "kind": "co_edit", "weight": str(p.together)} for p in partners.found]
    dependents = [
        {"file_path": file.name, "kind": "dependent", "weight": f"{1 / file.distance:.2f}"}
        for file in (forecast.reach.files if forecast.reach else ())
    ]
    outcomes = [
        {
            "file": partners.file,
            "test_name": test.name,
            "passed": False,
            "timestamp": wire.local(test.last_failure),
            "witnessed": test.witnessed,
        }
        for test in forecast.tests
        if test.failures  # the time of a pass is not kept
    ]
    return {
        "file_path": file_path,
        "change_description": change_description,
        **_cut(
            _MOST, blast_radius=[*radius[:_FEW], *dependents, *radius[_FEW:]], historical_outcomes=outcomes
        ),
        "confidence": forecast.confidence,
    }


@operation(tool="all", needs=judged)
def get_injection_context(
    workspace: Workspace,
    event_type: Literal["PostCompact", "UserPromptSubmit", "SessionStart"],
    project_hint: str = "",
    max_constraints: Limit = 10,
    max_facts: Limit = 10,
) -> Json:
    """The digest, as Markdown for a hook to inject. `project_hint` adds the facts that match it."""
    keep_overview(workspace)
    text, rules, facts = digest.injection(workspace, project_hint, max_constraints, max_facts)
    counts = {"rules_count": rules, "facts_count": facts, "constraints_count": rules}
    return {"event_type": event_type, "injection": text, **counts}


@operation(tool="all", needs=judged)
def predict_regression(workspace: Workspace, file_path: str, change_description: str = "") -> Json:
    """A file's risk from 0 to 1, with its factors."""
    found = risk.risk(workspace, file_path)
    return {"file_path": file_path, "change_description": change_description, **found.to_json()}


@operation(tool="all")
def predict_test_failures(workspace: Workspace, file_paths: Sequence[str]) -> Json:
    """The tests that reach these files and failed in over 30% of their recent runs."""
    likely = [
        {
            "test_name": test.name.partition("::")[2] or test.name,
            "test_file": test.name.partition("::")[0] if "::" in test.name else None,
            "failure_rate": test.failure_rate,
            "sample_size": test.passes + test.failures,
            "last_failure": wire.local(test.last_failure),
            "witnessed": test.witnessed,
        }
        for test in run(foresight.forecast, workspace, file_paths).likely_failures
    ]
    return {"file_paths": list(file_paths), **_cut(_MOST, likely_failing_tests=likely)}


@operation(tool="all", needs=judged)
def get_related_bugs(workspace: Workspace, file_path: str, change_description: str = "") -> Json:
    """Past fixes to a file, from git, with the lines of each that are still there."""
    found = risk.risk(workspace, file_path)
    fixes = risk.located_fixes(workspace, found, change_description)
    return {
        "file_path": file_path,
        "bugs": [wire.bug(found.path, *fix) for fix in fixes],
        "risk_score": found.score,
        "warnings": [
            f"{found.path}:{', '.join(lines)} came from {fix.fix_line()}" for fix, lines in fixes if lines
        ],
        "omitted": len(found.fixes) - len(fixes),
    }


@operation(tool="all")
def get_co_edit_suggestions(workspace: Workspace, file_path: str, limit: Limit = 5) -> Json:
    """Files that are often committed together with this one, likeliest first."""
    partners = run(history.co_edits, workspace, file_path)
    files, commits = counted(len(partners.found), "file"), counted(partners.commit_count, "commit")
    shown = _cut(limit, suggestions=list(map(wire.co_edit, partners.found)))
    return {
        "file_path": file_path,
        **shown,
        "message": f"{files} changed with it at least twice in {commits}.",
    }
