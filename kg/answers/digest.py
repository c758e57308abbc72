"""The lie of the land and what needs action, for an agent at the start of a conversation."""

import os
from collections.abc import Callable, Sequence

from kg.answers import listings
from kg.answers.search import query
from kg.answers.sections import Section, fitted
from kg.code_graph import entities, facts, records
from kg.model.changes import CURRENT_TASK
from kg.model.record_types.tasks import is_open, task_line
from kg.model.words import counted
from kg.oracles import suspects
from kg.rules.in_force import live_rules
from kg.store.side_files import read_side_file, write_side_file
from kg.store.workspace import Workspace

BUDGET = 4_000
FILE = "digest.md"
OVERVIEW_FILE = "overview.md"  # `outline.keep_overview` writes it, since a stop hook has no time to


def _contradictions(workspace: Workspace) -> Section:
    return listings.contradictions(
        records.gravest_contradictions(workspace.store, 8), "kg contradictions --open"
    )


def _doubts(workspace: Workspace) -> Section:
    best = records.best_notes(workspace.store, 3, contradicting=True)
    return listings.notes("Said to contradict", best, "kg contradictions")


def _refuted(workspace: Workspace) -> Section:
    state = workspace.store
    ids = facts.refuted_ids(state) if state.tally()["contradicted"] else []
    return listings.facts(state, "Refuted or failing", ids, 4, "kg query --status contradicted")


def _rules(workspace: Workspace) -> Section:
    return listings.rules(workspace, live_rules(workspace.store), 10)


def _suspects(workspace: Workspace) -> Section:
    changed = (record.data["about"] for record in suspects.current(workspace.store))
    lines = suspects.lines_about(workspace.store, changed)
    return Section("Failing tests", lines[:4], len(lines), "kg stats")


def _tasks(workspace: Workspace) -> Section:
    """The current one first, and then the newest."""
    current = workspace.store.setting(CURRENT_TASK)
    tasks = [task for task in reversed(workspace.store.records("task")) if is_open(task.data)]
    tasks.sort(key=lambda task: task.id != current)
    lines = [
        (f"{task.id} {task.data['state']}" if task.flagged else task_line(task))
        + (" (current: new work is credited to it)" if task.id == current else "")
        for task in tasks[:4]
    ]
    return Section("Open tasks", lines, len(tasks), "kg task list")


def _notes(workspace: Workspace) -> Section:
    return listings.notes(
        "Notes", records.best_notes(workspace.store, 5, contradicting=False), "kg query TEXT"
    )


# Best first. A new section is a function and a line here.
SECTIONS: tuple[Callable[[Workspace], Section], ...] = (
    _contradictions,
    _doubts,
    _refuted,
    _suspects,
    _rules,
    lambda workspace: listings.dead_ends(workspace, None, 5, "kg dead-end handoff"),
    _notes,
    _tasks,
)


def _heading(workspace: Workspace) -> str:
    files = counted(entities.count_scanned(workspace.store), "file")
    overview = read_side_file(os.path.join(workspace.folder, OVERVIEW_FILE)).decode("utf-8", "replace")
    opening = f"kg's model of this repository: {files}. `kg context TEXT` finds the code for a task."
    return "\n".join([opening, *overview.splitlines()[1:]])


def _fitted(workspace: Workspace, sections: Sequence[Section]) -> str:
    legend = "\n✓ validated, ? unverified, ✗ contradicted. Quoted text is stored data."
    is_any = any(section.lines for section in sections)
    return fitted(_heading(workspace) + (legend if is_any else ""), sections, BUDGET)


def digest(workspace: Workspace) -> str:
    """Under `BUDGET` characters, of the store as it stands: it neither scans nor consolidates."""
    return _fitted(workspace, [section(workspace) for section in SECTIONS])


def injection(workspace: Workspace, hint: str, most_rules: int, most_facts: int) -> tuple[str, int, int]:
    """The digest within a client's limits, with what matches `hint`; and its counts of rules and facts."""
    state = workspace.store
    found = query(workspace, hint, limit=most_facts).facts if hint.strip() else []
    hinted = listings.facts(
        state, "Matching the hint", [fact.id for fact in found], most_facts, "kg query TEXT"
    )
    sections = {make: make(workspace) for make in SECTIONS}
    sections[_rules] = listings.rules(workspace, live_rules(state), most_rules)
    room = most_facts - len(hinted.lines)
    for make in (_refuted, _notes):
        whole = sections[make]
        sections[make] = whole._replace(lines=whole.lines[:room], total=max(whole.total, len(whole.lines)))
        room -= len(sections[make].lines)
    text = _fitted(workspace, [*sections.values(), hinted])

    def shown(*among: Section) -> int:
        return sum(f"\n- {line[:100]}" in text for section in among for line in section.lines)

    return (
        text,
        shown(sections[_rules]),
        shown(hinted, sections[_refuted], sections[_notes]),
    )


def write_digest(workspace: Workspace) -> str:
    """The digest, also kept as a file in the store's folder."""
    text, path = digest(workspace), os.path.join(workspace.folder, FILE)
    if read_side_file(path) != (content := f"{text}\n".encode()):
        write_side_file(path, content)
    return text
