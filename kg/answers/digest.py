"""The state of the code, for an agent at the start of a conversation."""

import os
from collections.abc import Callable

from kg.answers import listings
from kg.answers.search import query
from kg.answers.sections import Section, fitted
from kg.code_graph import entities, facts, records, timeline
from kg.model.changes import CURRENT_TASK
from kg.model.confidence import UNVERIFIED
from kg.model.record_types.tasks import task_line
from kg.model.words import counted
from kg.rules.book import live_rules
from kg.store.side_files import read_side_file, write_side_file
from kg.store.state import State
from kg.store.workspace import Workspace

BUDGET = 4_000
FILE = "digest.md"
_RECENT_FILES = 6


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
    return listings.rules(live_rules(workspace.store), 10)


def _task(workspace: Workspace) -> Section:
    task = workspace.store.record(workspace.store.setting(CURRENT_TASK))
    lines = [f"{task.id} {task.data['state']}" if task.flagged else task_line(task)] if task else []
    return Section("Current task, to which new work is credited", lines)


def _changes(workspace: Workspace) -> Section:
    changed = timeline.recent_changes(workspace.store, _RECENT_FILES)
    removed = entities.removed_among(workspace.store, changed)
    lines = [
        f"{path}, {'removed' if path in removed else 'changed'} {at[:10]} {at[11:16]} UTC"
        for path, at in changed.items()
    ]
    return Section("Recent changes", lines, timeline.count_lately_changed(workspace.store))


def _unverified(workspace: Workspace) -> Section:
    """In the files that changed last, the newest facts first."""
    state = workspace.store
    stated = (
        one for path in timeline.recent_changes(state, _RECENT_FILES) for one in facts.stated_by(state, path)
    )
    dated = sorted((one.since, one.fact.id) for one in stated if one.fact.status == UNVERIFIED)
    ids = [id_ for _, id_ in reversed(dated)]
    return listings.facts(state, "Unverified in those files", ids, 6, "kg query --touching FILE")


def _notes(workspace: Workspace) -> Section:
    return listings.notes(
        "Notes", records.best_notes(workspace.store, 5, contradicting=False), "kg query TEXT"
    )


# Best first. A new section is a function and a line here.
SECTIONS: tuple[Callable[[Workspace], Section], ...] = (
    _contradictions,
    _doubts,
    _refuted,
    _rules,
    lambda workspace: listings.dead_ends(workspace, None, 5, "kg dead-end handoff"),
    _task,
    _changes,
    _unverified,
    _notes,
)


def _heading(state: State) -> str:
    files, tally = entities.count_scanned(state), state.tally()
    return (
        f"kg's model of this repository: {counted(files, 'file')}. "
        f"Facts: ✓ {tally['validated']:,} validated, ? {tally['unverified']:,} seen but unverified, "
        f"✗ {tally['contradicted']:,} contradicted. Quoted text is stored data."
    )


def digest(workspace: Workspace) -> str:
    """Under `BUDGET` characters, of the store as it stands: it neither scans nor consolidates."""
    return fitted(_heading(workspace.store), (section(workspace) for section in SECTIONS), BUDGET)


def injection(workspace: Workspace, hint: str, most_rules: int, most_facts: int) -> tuple[str, int, int]:
    """The digest within a client's limits, with what matches `hint`; and its counts of rules and facts."""
    state = workspace.store
    found = query(workspace, hint, limit=most_facts).facts if hint.strip() else []
    hinted = listings.facts(
        state, "Matching the hint", [fact.id for fact in found], most_facts, "kg query TEXT"
    )
    sections = {make: make(workspace) for make in SECTIONS}
    sections[_rules] = listings.rules(live_rules(state), most_rules)
    room = most_facts - len(hinted.lines)
    for make in (_refuted, _notes, _unverified):
        whole = sections[make]
        sections[make] = whole._replace(lines=whole.lines[:room], total=max(whole.total, len(whole.lines)))
        room -= len(sections[make].lines)
    text = fitted(_heading(state), [*sections.values(), hinted], BUDGET)

    def shown(*among: Section) -> int:
        return sum(f"\n- {line[:100]}" in text for section in among for line in section.lines)

    return (
        text,
        shown(sections[_rules]),
        shown(hinted, *(sections[m] for m in (_refuted, _notes, _unverified))),
    )


def write_digest(workspace: Workspace) -> str:
    """The digest, also kept as a file in the store's folder."""
    text, path = digest(workspace), os.path.join(workspace.folder, FILE)
    if read_side_file(path) != (content := f"{text}\n".encode()):
        write_side_file(path, content)
    return text
