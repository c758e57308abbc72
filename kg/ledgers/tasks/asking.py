"""Showing tasks, what to do next, and why a file was changed."""

from kg.ledgers.tasks import trail
from kg.ledgers.tasks.trail import TASKS
from kg.model import names
from kg.model.changes import CURRENT_TASK
from kg.model.events import Json
from kg.model.record_types.tasks import LIFECYCLE, PRIORITIES, STAGES, is_open
from kg.model.records import Record
from kg.store import lookup, task_work
from kg.store.state import State
from kg.store.workspace import Workspace

_BOOKKEEPING = ("task", "thought", "lineage_source", "lineage_hashes")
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
    kinds = task_work.record_kinds(store, task.id)
    return _summary(store, task) | {
        "description": task.data.get("description"),
        "history": task.data["history"],
        "thoughts": _thoughts(store, task),
        "seal_holds": trail.root_of(store, task) == task.data["root"] if "root" in task.data else None,
        "files": trail.files_of(store, task),
        "facts": [fact.to_json() for fact in task_work.facts(store, task.id)],
        "records": [
            {"kind": kind, "id": record_id} for record_id, kind in kinds.items() if kind not in _BOOKKEEPING
        ],
    }


def list_tasks(
    workspace: Workspace, *, state: str | None = None, project: str | None = None, limit: int | None = None
) -> Json:
    """The tasks, newest first."""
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
    store = workspace.store
    path = names.file_of(lookup.resolve_scope(workspace, name))
    work = task_work.on(store, path)
    tasks = [
        _summary(store, task) | {"changes": count, "last_change": at, "thoughts": _thoughts(store, task)}
        for id_, count, at in work
        if (task := store.record(id_))
    ]
    return {
        "name": path,
        "tasks": tasks,
        "changes_without_task": sum(one.changes for one in work if not one.task),
    }
