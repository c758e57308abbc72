"""`kg task` and `kg skills`."""

from argparse import Namespace
from collections.abc import Iterator

from kg.ledgers.tasks import asking, recording
from kg.model import describe
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.record_types.tasks import LIFECYCLE, PRIORITIES, ROLES, THOUGHT_TYPES
from kg.model.words import counted, quoted
from kg.store.workspace import Workspace

from .common import LIMIT, TEXT_LIMIT, Group, Reply, argument, command, flag, limit_of
from .documents import flag_lines

_ID = argument("id", metavar="ID", help="such as T-1, or 1")
_WHO = (
    argument("--actor", default="", metavar="NAME", help="who acts (default: $KG_ACTOR)"),
    argument("--role", metavar="ROLE", help=f"the role that they declare: {', '.join(ROLES)}"),
)
_DETAILS = (
    argument("--description", metavar="TEXT", help="more than the title says"),
    argument("--priority", type=str.lower, metavar="P", help=", ".join(PRIORITIES)),
    argument("--assignee", metavar="NAME", help="who is to do it"),
    argument("--project", metavar="NAME", help="a label to list by"),
)
_THOUGHT_CHARS = 600


def _details(options: Namespace) -> dict[str, str | None]:
    return {name: getattr(options, name) for name in recording.DETAILS}


def _written(found: Json) -> Reply:
    sealed = f", sealed under {found['root']}" if "root" in found else ""
    noted = f", recorded {found['thought']}" if "thought" in found else ""
    return Reply(found, [f"{found['id']} {found['state']}{sealed}{noted}", *flag_lines(found)])


def _task_line(task: Json) -> str:
    remarks = [
        "current" * task["current"],
        task["priority"] * (task["priority"] != "normal"),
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


@command(
    argument("title", metavar="TITLE", help="what is to be done"),
    *_DETAILS,
    flag("--later", help="do not make it the current task"),
    *_WHO,
)
def create(workspace: Workspace, options: Namespace) -> Reply:
    """Create a task. It becomes the current one: what is recorded from now on links to it."""
    who = {"actor": options.actor, "role": options.role}
    return _written(
        recording.create(workspace, options.title, _details(options), current=not options.later, **who)
    )


@command(_ID, argument("--title", metavar="TEXT", help="a new title"), *_DETAILS)
def update(workspace: Workspace, options: Namespace) -> Reply:
    """Change a task's details. An empty value removes one."""
    return _written(recording.update(workspace, options.id, _details(options)))


@command(
    _ID,
    argument("state", metavar="STATE", help=", ".join(LIFECYCLE.moves)),
    argument("--reason", default="", metavar="TEXT", help="why; CANCELLED needs one"),
    *_WHO,
)
def move(workspace: Workspace, options: Namespace) -> Reply:
    """Move a task to its next state. DONE needs a reflection."""
    who = {"actor": options.actor, "role": options.role}
    return _written(recording.move(workspace, options.id, options.state, options.reason, **who))


@command(
    _ID,
    argument("text", metavar="TEXT", help="the thought"),
    argument("--type", required=True, metavar="T", help=", ".join(THOUGHT_TYPES)),
    *_WHO,
)
def think(workspace: Workspace, options: Namespace) -> Reply:
    """Add a thought to a task's trail."""
    who = {"actor": options.actor, "role": options.role}
    return _written(recording.think(workspace, options.id, options.type, options.text, **who))


@command(_ID)
def seal(workspace: Workspace, options: Namespace) -> Reply:
    """Close a task's trail under a Merkle root. Nothing can be added after, not even a move."""
    return _written(recording.seal(workspace, options.id))


@command(
    argument("id", nargs="?", metavar="ID", help="an open task"), flag("--none", help="leave no task current")
)
def use(workspace: Workspace, options: Namespace) -> Reply:
    """Choose the current task."""
    if (options.id is None) != options.none:
        raise Refused("bad_usage", "Give a task's id, or --none.")
    found = recording.use(workspace, options.id)
    return Reply(found, [f"{found['id'] or 'No task'} is current."])


@command(_ID)
def show(workspace: Workspace, options: Namespace) -> Reply:
    """Show a task, its trail, and what was recorded under it. Exit 1 if its seal is broken."""
    found = asking.show(workspace, options.id)
    lines = [_task_line(found), *flag_lines(found)]
    lines += [f"  {quoted(found['description'], _THOUGHT_CHARS)}"] if found["description"] else []
    lines += _trail_lines([*found["history"], *found["thoughts"]])
    if found["root"]:
        lines.append(
            f"{'✓ The trail has' if found['seal_holds'] else '✗ The trail lacks'} its root {found['root']}."
        )
    lines += _some("Files changed", found["files"])
    lines += _some(
        "Facts", [f"{one['subject']} {one['predicate']} {one['object']}" for one in found["facts"]]
    )
    lines += _some("Records", [f"{one['kind'].replace('_', ' ')} {one['id']}" for one in found["records"]])
    return Reply(found, lines, 1 if found["seal_holds"] is False else 0)


@command(
    argument("--state", metavar="STATE", help="only tasks in this state"),
    argument("--project", metavar="NAME", help="only tasks of this project"),
    LIMIT,
)
def list_(workspace: Workspace, options: Namespace) -> Reply:
    """List tasks, newest first."""
    found = asking.list_tasks(
        workspace, state=options.state, project=options.project, limit=limit_of(options)
    )
    lines = [*map(_task_line, found["tasks"]), *describe.omitted(found["omitted"], "raise --limit")]
    return Reply(found, lines or ["No task matches."])


@command(LIMIT)
def next_(workspace: Workspace, options: Namespace) -> Reply:
    """List open tasks by urgency, each with its next action."""
    found = asking.next_actions(workspace, limit=limit_of(options))
    lines = [f"{_task_line(task)}: {task['next']}" for task in found["tasks"]]
    return Reply(found, lines + describe.omitted(found["omitted"], "raise --limit") or ["No task is open."])


@command(argument("name", metavar="NAME", help="a file, a symbol's file, or a folder"))
def why(workspace: Workspace, options: Namespace) -> Reply:
    """Say why a file was changed: the tasks that were current, and their thoughts."""
    found = asking.why(workspace, options.name)
    lines = [line for task in found["tasks"] for line in (_task_line(task), *_trail_lines(task["thoughts"]))]
    if found["changes_without_task"]:
        lines.append(f"{counted(found['changes_without_task'], 'change')} with no current task.")
    return Reply(found, lines or [f"No change to {found['name']} has been seen."])


task = Group(
    "Track work, and the decisions behind it.",
    {
        "create": create,
        "move": move,
        "think": think,
        "seal": seal,
        "show": show,
        "list": list_,
        "next": next_,
        "update": update,
        "use": use,
        "why": why,
    },
)


@command(argument("text", nargs="?", default="", metavar="TEXT", help="a part of a name or a description"))
def skills(workspace: Workspace, options: Namespace) -> Reply:
    """List the project's skills and the user's."""
    from kg.ledgers.skills import list_skills

    found, lines = list_skills(workspace, options.text), []
    for skill in found["skills"]:
        lines.append(f"{skill['name']} {quoted(skill['description'], 120)}  ({skill['path']})")
        lines += [f"  ! its text {skill['flagged']}"] if skill["flagged"] else []
    lines += [f"Skipped {one['path']}: {one['reason']}" for one in found["skipped"]]
    return Reply(found, lines or ["No skill was found."])
