"""What was recorded while each task was current."""

from typing import NamedTuple

from kg.model.claims import Fact
from kg.store.state import State, within


class Work(NamedTuple):
    task: str  # "" for changes under no task
    changes: int
    last_at: str


def facts(state: State, task: str) -> list[Fact]:
    return state.with_evidence(state.facts("id IN (SELECT claim FROM evidence WHERE task = ?)", task))


def record_kinds(state: State, task: str) -> dict[str, str]:
    """The kind of each record made under the task, by id and oldest first."""
    return dict(state.rows("SELECT id, kind FROM record WHERE task = ? ORDER BY number", task))


def files(state: State, task: str) -> list[str]:
    return state.column("SELECT file FROM file_change WHERE task = ?", task)


def on(state: State, path: str) -> list[Work]:
    """The work on a file or in a folder, latest first. An imported task brings its own list of files."""
    condition, parameters = within("file", path)
    seen = (
        f"SELECT task, count(*), max(at) FROM file_change WHERE {condition} GROUP BY 1 ORDER BY max(seq) DESC"
    )
    listed = (
        "SELECT id, count(*), changed_at FROM (SELECT record.id, changed_at, value AS file "
        f"FROM record, json_each(data, '$.files') WHERE kind = 'task') WHERE {condition} GROUP BY id"
    )
    found: dict[str, Work] = {}
    for work in map(Work._make, state.rows(seen, *parameters) + state.rows(listed, *parameters)):
        found.setdefault(work.task, work)
    return sorted(found.values(), key=lambda work: work.last_at, reverse=True)
