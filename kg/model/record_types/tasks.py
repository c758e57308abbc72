"""Tasks, and the thoughts that make up their decision trail."""

from itertools import pairwise

from kg.model.errors import Refused
from kg.model.events import Json, canonical, sha256
from kg.model.lifecycle import Lifecycle, check_choice, has_text
from kg.model.records import FLAGGED, Field, Fields, Record, RecordType, Surroundings
from kg.model.words import quoted

DONE, CANCELLED = "DONE", "CANCELLED"
STAGES = ("INIT", "GATHER", "ANALYZE", "PLAN", "APPLY", "VERIFY", DONE)
LIFECYCLE = Lifecycle(
    "task",
    "state",
    ("INIT",),
    {stage: (following, CANCELLED) for stage, following in pairwise(STAGES)}
    | {"VERIFY": (DONE, "GATHER", CANCELLED), DONE: (), CANCELLED: ()},
)
THOUGHT_TYPES = ("plan", "analysis", "decision", "reflection")
ROLES = ("orchestrator", "manager", "executor", "model")
PRIORITIES = ("urgent", "high", "normal", "low")


def is_open(task: Fields) -> bool:
    return bool(LIFECYCLE.moves[task["state"]]) and "root" not in task


def thought_entry(thought: Fields) -> Json:
    """What a seal covers. The task's id is left out, since an import may have to change it."""
    return {name: value for name, value in thought.items() if name not in ("task", FLAGGED.name)}


def thought_hash(thought: Fields) -> str:
    return sha256(canonical(thought_entry(thought)))


def _sealed() -> Refused:
    return Refused("task_sealed", "The task is sealed, and nothing can be added. Create a new task.")


def _guard_task(before: Fields | None, after: Fields) -> None:
    if before and "root" in before:
        raise _sealed()
    LIFECYCLE.check(before, after)
    check_choice("priority", after.get("priority"), PRIORITIES)
    if not has_text(after["title"]):
        raise Refused("bad_text", "A task needs a title.")
    for step in after["history"]:
        check_choice("role", step.get("role"), ROLES)
        if not isinstance(step.get("position"), int) or not isinstance(step.get("reason", ""), str):
            raise Refused("bad_value", "A task's move has a whole `position`, and text as its `reason`.")
    if after["state"] == CANCELLED and not has_text(after["history"][-1].get("reason")):
        raise Refused("reason_required", "Cancelling a task needs a reason.")


def _guard_ending(around: Surroundings, before: Fields | None, after: Fields) -> None:
    """An import brings a task before its thoughts, so it is judged by its history alone."""
    ends_now = after["state"] == DONE and not (before and before["state"] == DONE) and not around.imported
    if ends_now and not any(thought.data["type"] == "reflection" for thought in around.linking("thought")):
        raise Refused(
            "reflection_required",
            "DONE needs a reflection: what was done, and how it was checked. "
            "Add one with `kg task think ID --type reflection TEXT`.",
        )


def _guard_thought(before: Fields | None, after: Fields) -> None:
    if before:
        raise Refused("immutable_record", "A thought cannot be changed. Add another.")
    check_choice("type", after["type"], THOUGHT_TYPES)
    check_choice("role", after.get("role"), ROLES)
    if not has_text(after["text"]):
        raise Refused("bad_text", "A thought cannot be empty.")


def _guard_trail(around: Surroundings, before: Fields | None, after: Fields) -> None:
    task = around.record(after["task"])
    if task is None or task.kind != "task":
        raise Refused("unknown_task", f"No task has the id {after['task']!r}.")
    if "root" in task.data and thought_hash(after) not in task.data.get("sealed_thoughts", ()):
        raise _sealed()


def task_line(record: Record) -> str:
    return f"{record.id} {record.data['state']} {quoted(record.data['title'])}"


def _thought_line(record: Record) -> str:
    return f"{record.data['task']} {record.data['type']}: {quoted(record.data['text'])}"


TASK = RecordType(
    "task",
    "Task",
    (
        Field("title", required=True, searched=True),
        Field("description", searched=True, term="text"),
        Field("state", required=True, term="taskState"),
        Field("history", "json", required=True),
        Field("reason", searched=True, term="moveReason"),  # of the latest move that gave one
        Field("priority"),
        Field("assignee"),
        Field("project"),
        Field("files", many=True, term="taskPath"),  # at its latest move: file changes do not travel
        Field("root", term="merkleRoot"),
        Field("sealed_thoughts", many=True, term="sealedThought"),
    ),
    guard=_guard_task,
    linked_guard=_guard_ending,
    line=task_line,
)

THOUGHT = RecordType(
    "thought",
    "Thought",
    (
        Field("task", "record", required=True, term="ofTask"),
        Field("type", required=True, term="thoughtType"),
        Field("text", required=True, searched=True),
        Field("author", required=True),
        Field("role", term="declaredRole"),
        Field("stated_at", "time", required=True),
        Field("position", "integer", required=True, term="trailPosition"),
    ),
    guard=_guard_thought,
    linked_guard=_guard_trail,
    line=_thought_line,
)
