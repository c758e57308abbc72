"""Showing tasks, what to do next, and why a file was changed."""

from kg.ledgers.tasks import trail
from kg.ledgers.tasks.trail import TASKS
from kg.model import names
from kg.model.changes import CURRENT_TASK
from kg.model.events import Json
from kg.model.record_types.tasks import LIFECYCLE, PRIORITIES, STAGES, is_open
from kg.model.records import Record
from kg.store import lookup
from kg.store.state import State, within
from kg.store.workspace import Workspace

_BOOKKEEPING = "('task', 'thought', 'lineage_source', 'lineage_hashes')"
_NEXT = {
    "INIT": "start gathering context",
    "GATHER": "finish reading, then analyse",
    "ANALYZE": "record an analysis, then plan",
    "PLAN": "record the plan, then apply it",
    "APPLY": "make the change, then verify it",
    "VERIFY": "check the change, then finish or go back to GATHER",
}


def _summary(state: State, task: Record) -> Json:
    shown = {
        name: task.data.get(name) for name in ("state", "title", "assignee", "project", "root", "flagged")
    }
    return {
        "id": task.id,
        **shown,
        "priority": task.data.get("priority", "normal"),
        "current": state.setting(CURRENT_TASK) == task.id,
        "moves": list(LIFECYCLE.moves[task.data["state"]]) if is_open(task.data) else [],
    }


def _thoughts(state: State, task: Record) -> list[Json]:
    return [{"id": thought.id, "role": None, **thought.data} for thought in trail.thoughts_of(state, task)]


def show(workspace: Workspace, id_: str) -> Json:
    """The task, its trail, and all that was recorded while it was current."""
    store = workspace.store
    task = TASKS.find(store, id_)
    facts = store.facts("id IN (SELECT claim FROM evidence WHERE task = ?)", task.id)
    records = store.rows(
        f"SELECT kind, id FROM record WHERE task = ? AND kind NOT IN {_BOOKKEEPING} ORDER BY number", task.id
    )
    return _summary(store, task) | {
        "description": task.data.get("description"),
        "history": task.data["history"],
        "thoughts": _thoughts(store, task),
        "seal_holds": trail.root_of(store, task) == task.data["root"] if "root" in task.data else None,
        "files": trail.files_of(store, task),
        "facts": [fact.to_json() for fact in store.with_evidence(facts)],
        "records": [{"kind": kind, "id": record_id} for kind, record_id in records],
    }


def list_tasks(
    workspace: Workspace, *, state: str | None = None, project: str | None = None, limit: int | None = None
) -> Json:
    """Newest first."""
    wanted = state and LIFECYCLE.state_named(state)
    found = [
        task
        for task in reversed(workspace.store.records("task"))
        if (not wanted or task.data["state"] == wanted) and project in (None, task.data.get("project"))
    ]
    listed = [_summary(workspace.store, task) for task in found[:limit]]
    return {"tasks": listed, "omitted": len(found) - len(listed)}


def next_actions(workspace: Workspace, *, limit: int | None = None) -> Json:
    """Open tasks: the most urgent first, then the nearest to done, then the oldest."""
    store = workspace.store
    found = sorted(
        (task for task in store.records("task") if is_open(task.data)),
        key=lambda task: (
            PRIORITIES.index(task.data.get("priority", "normal")),
            -STAGES.index(task.data["state"]),
        ),
    )
    listed = [_summary(store, task) | {"next": _next_action(store, task)} for task in found[:limit]]
    return {"tasks": listed, "omitted": len(found) - len(listed)}


def _next_action(state: State, task: Record) -> str:
    if task.data["state"] == "VERIFY" and all(one["type"] != "reflection" for one in _thoughts(state, task)):
        return "check the change and record a reflection, which DONE needs"
    return _NEXT[task.data["state"]]


def why(workspace: Workspace, name: str) -> Json:
    """The tasks under which a file, or any in a folder, changed: the latest first, with their thoughts."""
    from kg.scan.build import refresh

    store = workspace.store
    refresh(workspace)
    path = names.file_of(lookup.resolve_scope(workspace, name))
    condition, parameters = within("file", path)
    rows = store.rows(
        f"SELECT task, count(*), max(at) FROM file_change WHERE {condition} "
        "GROUP BY task ORDER BY max(seq) DESC",
        *parameters,
    )
    seen_here = {row[0] for row in rows}
    elsewhere = store.rows(
        "SELECT id, count(*), changed_at FROM (SELECT record.id, changed_at, value AS file "
        f"FROM record, json_each(data, '$.files') WHERE kind = 'task') WHERE {condition} GROUP BY id",
        *parameters,
    )
    rows += [row for row in elsewhere if row[0] not in seen_here]
    rows.sort(key=lambda row: row[2], reverse=True)
    tasks = [
        _summary(store, task) | {"changes": count, "last_change": at, "thoughts": _thoughts(store, task)}
        for id_, count, at in rows
        if (task := store.record(id_))
    ]
    return {"name": path, "tasks": tasks, "changes_without_task": sum(row[1] for row in rows if not row[0])}
