"""Creating tasks, moving them, thinking aloud in them, and sealing them."""

import os
from collections.abc import Mapping

from kg.ledgers.tasks import trail
from kg.ledgers.tasks.trail import TASKS
from kg.model import changes, names
from kg.model.actors import Actor
from kg.model.changes import CURRENT_TASK
from kg.model.errors import Refused
from kg.model.events import Json, timestamp
from kg.model.record_types.tasks import LIFECYCLE, is_open, thought_hash
from kg.model.records import Record
from kg.scan.build import refresh
from kg.store import versions
from kg.store.workspace import Workspace

DETAILS = ("title", "description", "priority", "assignee", "project")


def create(
    workspace: Workspace,
    title: str,
    details: Mapping[str, str | None] | None = None,
    *,
    current: bool = True,
    actor: str = "",
    role: str | None = None,
) -> Json:
    """Create a task, and by default make it the current one.

    `actor` names who acts within the door's channel, and `role` is the role that they declare.
    """
    store, who = workspace.create_store(), _actor(workspace, actor)
    fields = _details({**(details or {}), "title": title})
    if current:
        _settle_changes(workspace)
    with store.write(who) as writer:
        id_ = TASKS.next_id(store)
        fields |= {"state": "INIT", "history": [_step(who, role, "INIT", 0)]}
        writer.append(changes.put_record("task", "created", id_, fields))
        if current:
            writer.append(changes.change_setting(CURRENT_TASK, id_))
        return _brief(TASKS.find(store, id_))


def update(workspace: Workspace, id_: str, details: Mapping[str, str | None]) -> Json:
    """Change a task's details. None leaves a detail as it is, and "" removes it."""
    store, id_ = workspace.store, TASKS.find(workspace.store, id_).id
    store.submit(workspace.actor, changes.put_record("task", "updated", id_, _details(details)))
    return _brief(TASKS.find(store, id_))


def move(
    workspace: Workspace, id_: str, state: str, reason: str = "", *, actor: str = "", role: str | None = None
) -> Json:
    """The task becomes the current one, or on ending ceases to be."""
    store, who, state = workspace.store, _actor(workspace, actor), LIFECYCLE.state_named(state)
    task = TASKS.find(store, id_)
    if (store.setting(CURRENT_TASK) == task.id) != bool(LIFECYCLE.moves[state]):
        _settle_changes(workspace)
    with store.write(who) as writer:
        task = TASKS.find(store, id_)
        given = {"reason": reason.strip()} if reason.strip() else {}
        step = _step(who, role, state, trail.next_position(store, task)) | given
        fields = {"state": state, "history": [*task.data["history"], step], **given}
        writer.append(changes.put_record("task", "moved", task.id, fields | _files(workspace, task)))
        return _follow(workspace, who, task.id)


def think(
    workspace: Workspace, id_: str, type_: str, text: str, *, actor: str = "", role: str | None = None
) -> Json:
    store, who = workspace.store, _actor(workspace, actor)
    with store.write(who) as writer:
        task = TASKS.find(store, id_)
        fields = {"task": task.id, "type": type_.lower(), "text": text, "author": str(who), **_declared(role)}
        fields = fields | {"stated_at": timestamp(), "position": trail.next_position(store, task)}
        thought_id = "thought-" + names.digest(task.id, *map(str, fields.values()))
        writer.append(changes.put_record("thought", "added", thought_id, fields))
        thought = store.record(thought_id)
    flag = {"flagged": thought.flagged} if thought and thought.flagged else {}
    return {"id": task.id, "state": task.data["state"], "thought": thought_id, **flag}


def seal(workspace: Workspace, id_: str) -> Json:
    store = workspace.store
    if store.setting(CURRENT_TASK) == TASKS.find(store, id_).id:
        _settle_changes(workspace)
    with store.write(workspace.actor) as writer:
        task = TASKS.find(store, id_)
        if "root" in task.data:
            raise Refused("task_sealed", f"{task.id} is already sealed under {task.data['root']}.")
        thoughts = trail.thoughts_of(store, task)
        if not thoughts and task.data["state"] != "CANCELLED":
            raise Refused("empty_trail", f"{task.id} has no thought to seal. Add one with `kg task think`.")
        root, hashes = trail.root_of(store, task), [thought_hash(thought.data) for thought in thoughts]
        fields = {"root": root, "sealed_thoughts": hashes} | _files(workspace, task)
        writer.append(changes.put_record("task", "sealed", task.id, fields))
        if is_open(task.data):
            workspace.warn(f"{task.id} was sealed in {task.data['state']}, and can no longer move.")
        return _follow(workspace, workspace.actor, task.id) | {"root": root}


def use(workspace: Workspace, id_: str | None) -> Json:
    """Make a task the current one; None leaves none current."""
    store = workspace.store
    _settle_changes(workspace)
    with store.write(workspace.actor) as writer:
        task = None if id_ is None else TASKS.find(store, id_)
        if task and not is_open(task.data):
            raise Refused("task_closed", f"{task.id} has ended or is sealed. Create a new task.")
        writer.append(changes.change_setting(CURRENT_TASK, task.id if task else ""))
    return _brief(task) if task else {"id": None, "state": None}


def _follow(workspace: Workspace, who: Actor, id_: str) -> Json:
    store, task = workspace.store, TASKS.find(workspace.store, id_)
    if is_open(task.data) or store.setting(CURRENT_TASK) == id_:
        store.submit(who, changes.change_setting(CURRENT_TASK, id_ if is_open(task.data) else ""))
    return _brief(task)


def _files(workspace: Workspace, task: Record) -> Json:
    return {"files": trail.files_of(workspace.store, task) or None}


def _settle_changes(workspace: Workspace) -> None:
    """Scan before the current task changes, so that each edit goes to the task under which it was made.

    A first scan under a task would credit it with every file. But a folder with no git may be anything.
    """
    if versions.has_scans(workspace.store) or os.path.exists(workspace.path_of(".git")):
        try:
            refresh(workspace)
        except Refused as error:
            workspace.warn(f"Recent edits may be credited to the wrong task: {error.detail}")


def _actor(workspace: Workspace, name: str) -> Actor:
    if name:
        names.check(name)
    return workspace.actor._replace(name=name or workspace.actor.name)


def _declared(role: str | None) -> Json:
    return {"role": role.lower()} if role else {}


def _step(who: Actor, role: str | None, state: str, position: int) -> Json:
    return {"state": state, "actor": str(who), "at": timestamp(), "position": position, **_declared(role)}


def _details(given: Mapping[str, str | None]) -> Json:
    if unknown := set(given) - set(DETAILS):
        raise Refused("bad_value", f"A task has no {min(unknown)!r}. It has: {', '.join(DETAILS)}.")
    details = {name: value.strip() for name, value in given.items() if value is not None}
    return {name: value if name == "title" else value or None for name, value in details.items()}


def _brief(task: Record) -> Json:
    return {"id": task.id, "state": task.data["state"]} | ({"flagged": task.flagged} if task.flagged else {})
