"""A task's trail: its moves and thoughts in order, and their Merkle root."""

from kg.ledgers.numbering import Series
from kg.model.events import Json, canonical
from kg.model.record_types.tasks import thought_entry
from kg.model.records import Record
from kg.store import proofs, task_work
from kg.store.state import State

TASKS = Series("task", "T-", 1, "kg task list")


def thoughts_of(state: State, task: Record) -> list[Record]:
    """A task's thoughts in order of position, never of time, which may tie."""
    thoughts = state.records_about("thought", task.id)
    return sorted(
        thoughts, key=lambda thought: (thought.data["position"], canonical(thought_entry(thought.data)))
    )


def files_of(state: State, task: Record) -> list[str]:
    """The files that changed under a task, here or in a checkout that it came from."""
    return sorted({*task_work.files(state, task.id), *task.data.get("files", ())})


def entries(state: State, task: Record) -> list[Json]:
    """The leaves of the seal: what the task is, and then all that happened to it."""
    heading = {"title": task.data["title"], "description": task.data.get("description", "")}
    steps = [*task.data["history"], *(thought_entry(thought.data) for thought in thoughts_of(state, task))]
    return [heading, *sorted(steps, key=lambda step: step["position"])]


def next_position(state: State, task: Record) -> int:
    return int(entries(state, task)[-1]["position"]) + 1


def root_of(state: State, task: Record) -> str:
    return proofs.root([proofs.leaf_hash(canonical(entry).encode()) for entry in entries(state, task)]).hex()
