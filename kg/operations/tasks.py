"""`kg task` and `kg skills`."""

from collections.abc import Iterator
from typing import Annotated

from kg.ledgers.skills import list_skills
from kg.ledgers.tasks import asking, recording
from kg.model import describe
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.record_types.tasks import LIFECYCLE, PRIORITIES, ROLES, THOUGHT_TYPES
from kg.model.words import counted, quoted
from kg.operations.freshness import current, rescanned
from kg.operations.operation import TEXT_LIMIT, Group, Help, Limit, Reply, listing, operation
from kg.store.workspace import Workspace

Id = Annotated[str, Help("such as T-1, or 1", "ID")]
Who = Annotated[str, Help("who acts (default: $KG_ACTOR)", "NAME")]
Role = Annotated[str | None, Help(f"the role that they declare: {', '.join(ROLES)}", "ROLE")]
Description = Annotated[str | None, Help("more than the title says", "TEXT")]
Priority = Annotated[str | None, Help(", ".join(PRIORITIES), "P")]
Assignee = Annotated[str | None, Help("who is to do it", "NAME")]
Project = Annotated[str | None, Help("a label to list by", "NAME")]
_THOUGHT_CHARS = 600


def flag_lines(found: Json) -> list[str]:
    """The warning under a record whose text looks like an instruction."""
    sign = found.get("flagged")
    return [f"  ! flagged, and kept out of briefs: the text {sign}"] if sign else []


def _details(*values: str | None) -> dict[str, str | None]:
    details = dict(zip(recording.DETAILS, values, strict=True))
    return details | {"priority": details["priority"] and details["priority"].lower()}


def _written(found: Json) -> Reply:
    sealed = f", sealed under {found['root']}" if "root" in found else ""
    noted = f", recorded {found['thought']}" if "thought" in found else ""
    return Reply(found, [f"{found['id']} {found['state']}{sealed}{noted}", *flag_lines(found)])


def _task_line(task: Json) -> str:
    remarks = [
        task["current"] and "current",
        task["priority"] != "normal" and task["priority"],
        task["assignee"],
        task["root"] and "sealed",
        task["flagged"] and "flagged",
    ]
    remark = ", ".join(filter(None, remarks))
    return f"{task['id']} {task['state']} {quoted(task['title'])}" + (f"  ({remark})" if remark else "")


def _trail_lines(steps: list[Json]) -> Iterator[str]:
    for step in sorted(steps, key=lambda step: step["position"]):
        who = (step.get("author") or step["actor"]) + (f" as {step['role']}" if step.get("role") else "")
        said = step.get("text", step.get("reason"))
        what = f"→ {step['state']}" if "state" in step else step["type"]
        at = (step.get("stated_at") or step["at"])[:16]
        yield f"  {at}Z {what}{f' {quoted(said, _THOUGHT_CHARS)}' if said else ''}  ({who})"
        yield from (f"  {line}" for line in flag_lines(step))


def _some(heading: str, items: list[str]) -> list[str]:
    lines = [*items[:TEXT_LIMIT], *describe.omitted(len(items) - TEXT_LIMIT, "see --json")]
    return [f"{heading}:", *(f"  {line}" for line in lines)] if items else []


@operation(writes=True)
def create(
    workspace: Workspace,
    title: Annotated[str, Help("what is to be done", "TITLE")],
    *,
    description: Description = None,
    priority: Priority = None,
    assignee: Assignee = None,
    project: Project = None,
    later: Annotated[bool, Help("do not make it the current task")] = False,
    actor: Who = "",
    role: Role = None,
) -> Reply:
    """Create a task. It becomes the current one: what is recorded from now on links to it."""
    details = _details(title, description, priority, assignee, project)
    return _written(recording.create(workspace, title, details, current=not later, actor=actor, role=role))


@operation(writes=True)
def update(
    workspace: Workspace,
    id: Id,
    *,
    title: Annotated[str | None, Help("a new title", "TEXT")] = None,
    description: Description = None,
    priority: Priority = None,
    assignee: Assignee = None,
    project: Project = None,
) -> Reply:
    """Change a task's details. An empty value removes one."""
    return _written(
        recording.update(workspace, id, _details(title, description, priority, assignee, project))
    )


@operation(writes=True)
def move(
    workspace: Workspace,
    id: Id,
    state: Annotated[str, Help(", ".join(LIFECYCLE.moves), "STATE")],
    *,
    reason: Annotated[str, Help("why; CANCELLED needs one", "TEXT")] = "",
    actor: Who = "",
    role: Role = None,
) -> Reply:
    """Move a task to its next state. DONE needs a reflection."""
    return _written(recording.move(workspace, id, state, reason, actor=actor, role=role))


@operation(writes=True)
def think(
    workspace: Workspace,
    id: Id,
    text: Annotated[str, Help("the thought", "TEXT")],
    *,
    type: Annotated[str, Help(", ".join(THOUGHT_TYPES), "T")],
    actor: Who = "",
    role: Role = None,
) -> Reply:
    """Add a thought to a task's trail."""
    return _written(recording.think(workspace, id, type, text, actor=actor, role=role))


@operation(writes=True)
def seal(workspace: Workspace, id: Id) -> Reply:
    """Close a task's trail under a Merkle root. Nothing can be added after, not even a move."""
    return _written(recording.seal(workspace, id))


@operation(writes=True)
def use(
    workspace: Workspace,
    id: Annotated[str | None, Help("an open task", "ID")] = None,
    *,
    none: Annotated[bool, Help("leave no task current")] = False,
) -> Reply:
    """Choose the current task."""
    if (id is None) != none:
        raise Refused("bad_usage", "Give a task's id, or --none.")
    found = recording.use(workspace, id)
    return Reply(found, [f"{found['id'] or 'No task'} is current."])


@operation(needs=current)
def show(workspace: Workspace, id: Id) -> Reply:
    """Show a task, its trail, and what was recorded under it. Exit 1 if its seal is broken."""
    found = asking.show(workspace, id)
    lines = [_task_line(found), *flag_lines(found)]
    lines += [f"  {quoted(found['description'], _THOUGHT_CHARS)}"] if found["description"] else []
    lines += _trail_lines([*found["history"], *found["thoughts"]])
    if found["root"]:
        verdict = "✓ The trail has" if found["seal_holds"] else "✗ The trail lacks"
        lines.append(f"{verdict} its root {found['root']}.")
    lines += _some("Files changed", found["files"])
    lines += _some("Facts", ["{subject} {predicate} {object}".format_map(one) for one in found["facts"]])
    lines += _some("Records", [f"{one['kind'].replace('_', ' ')} {one['id']}" for one in found["records"]])
    return Reply(found, lines, 1 if found["seal_holds"] is False else 0)


@operation()
def list_(
    workspace: Workspace,
    *,
    state: Annotated[str | None, Help("only tasks in this state", "STATE")] = None,
    project: Annotated[str | None, Help("only tasks of this project", "NAME")] = None,
    limit: Limit = None,
) -> Reply:
    """List tasks, newest first."""
    found = asking.list_tasks(workspace, state=state, project=project, limit=limit)
    return listing(found, map(_task_line, found["tasks"]), "No task matches.")


@operation()
def next_(workspace: Workspace, *, limit: Limit = None) -> Reply:
    """List open tasks by urgency, each with its next action."""
    found = asking.next_actions(workspace, limit=limit)
    return listing(
        found, (f"{_task_line(task)}: {task['next']}" for task in found["tasks"]), "No task is open."
    )


@operation(needs=rescanned)
def why(
    workspace: Workspace, name: Annotated[str, Help("a file, a symbol's file, or a folder", "NAME")]
) -> Reply:
    """Say why a file was changed: the tasks that were current, and their thoughts."""
    found = asking.why(workspace, name)
    lines = [line for task in found["tasks"] for line in (_task_line(task), *_trail_lines(task["thoughts"]))]
    if found["changes_without_task"]:
        lines.append(f"{counted(found['changes_without_task'], 'change')} with no current task.")
    return Reply(found, lines or [f"No change to {found['name']} has been seen."])


GROUP = Group(
    "task",
    "Track work, and the decisions behind it.",
    (create, move, think, seal, show, list_, next_, update, use, why),
)


@operation()
def skills(
    workspace: Workspace, text: Annotated[str, Help("a part of a name or a description", "TEXT")] = ""
) -> Reply:
    """List the project's skills and the user's."""
    found, lines = list_skills(workspace, text), []
    for skill in found["skills"]:
        lines.append(f"{skill['name']} {quoted(skill['description'], 120)}  ({skill['path']})")
        lines += [f"  ! its text {skill['flagged']}"] if skill["flagged"] else []
    lines += [f"Skipped {one['path']}: {one['reason']}" for one in found["skipped"]]
    return Reply(found, lines or ["No skill was found."])
