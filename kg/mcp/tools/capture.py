"""Tools that record what an agent reports."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, Field

from kg.answers import corrections
from kg.ledgers.capture import reports
from kg.mcp import wire
from kg.mcp.tool import Limit, said
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.record_types.capture import DECISION_TYPES, EVENT_TYPES
from kg.operations.freshness import scanned
from kg.operations.operation import operation
from kg.rules.in_force import table_of
from kg.store.workspace import Workspace

DecisionType = Annotated[str, Field(json_schema_extra={"enum": list(DECISION_TYPES)})]
EventType = Annotated[str, Field(json_schema_extra={"enum": list(EVENT_TYPES)})]


class TestResult(BaseModel):
    name: str
    passed: bool
    file: str | None = None
    error: str | None = None


@operation(tool="all", needs=scanned, writes=True)
def record_event(
    workspace: Workspace,
    event_type: EventType,
    session_id: str,
    description: str,
    entities: Sequence[str] = (),
    reasoning: str = "",
    evidence: Json | None = None,
    success: bool = True,
) -> Json:
    """Log an action, with the files or symbols that it touched."""
    record = reports.record_action(
        workspace,
        event_type,
        description,
        session=session_id,
        entities=entities,
        reasoning=reasoning,
        evidence=evidence,
        success=success,
    )
    return {"event_id": record.id, "status": "recorded"}


@operation(tool="core", needs=scanned, writes=True)
def record_correction(
    workspace: Workspace,
    session_id: str,
    claude_action: Annotated[Json, said("{file_path, content}: what you wrote")],
    user_correction: Annotated[Json, said("{content}: what the user wanted")],
    reasoning: str = "",
) -> Json:
    """When the user corrects your code, learn a rule from the difference."""
    path = claude_action.get("file_path") or user_correction.get("file_path")
    before, after = claude_action.get("content"), user_correction.get("content")
    if not (isinstance(path, str) and isinstance(before, str) and isinstance(after, str)):
        needed = "`claude_action.file_path`, `claude_action.content` and `user_correction.content`"
        raise Refused("bad_arguments", f"Give {needed} as text.")
    learned = corrections.record_correction(
        workspace, path, before, after, session=session_id, reasoning=reasoning
    )
    pattern = {
        "rule": learned.rule_name,
        "type": wire.rule_type(table_of(learned.lesson)) if learned.rule_name else "style",
        "description": wire.text(learned.lesson),
    }
    return {"constraint_id": learned.lesson.id, "learned_pattern": pattern, "next": learned.next_step()}


@operation(tool="core", needs=scanned, writes=True)
def record_decision(
    workspace: Workspace,
    session_id: str,
    decision_type: DecisionType,
    tool_name: str = "",
    agent_proposal: Json | None = None,
    human_correction: Json | None = None,
    file_path: str = "",
    reasoning: str = "",
) -> Json:
    """Log that the user approved, rejected or corrected a proposal."""
    record = reports.record_decision(
        workspace,
        decision_type,
        session=session_id,
        file=file_path,
        reasoning=reasoning,
        tool=tool_name,
        proposal=agent_proposal,
        correction=human_correction,
    )
    return {"decision_id": record.id, "decision_type": decision_type}


@operation(tool="all")
def get_decision_log(
    workspace: Workspace,
    session_id: str = "",
    file_path: str = "",
    decision_type: DecisionType = "",
    limit: Limit = 50,
) -> Json:
    """Logged decisions, newest first."""
    found = reports.reported(
        workspace, "decision", file_path, session_id=session_id, decision_type=decision_type
    )
    absent = {"session_id": "", "tool_name": None, "file_path": None, "reasoning": None}
    shown = [
        {"timestamp": wire.local(record.at), "agent_proposal": {}, "human_correction": {}}
        | absent
        | record.to_json()
        for record in found[:limit]
    ]
    return {"decisions": shown, "count": len(shown), "omitted": len(found) - len(shown)}


@operation(tool="all", writes=True)
def record_test_outcome(workspace: Workspace, session_id: str, test_results: Sequence[TestResult]) -> Json:
    """Tie test results to the session's last 10 edits. They validate nothing: `kg run` does that."""
    results = [reports.TestResult(r.name, r.passed, r.file or "", r.error or "") for r in test_results]
    data = reports.record_outcome(workspace, session_id, results).data
    linked = len(data.get("failing", ())) if data.get("edited") else 0
    return {"outcomes_recorded": len(results), "failures_linked": linked}
