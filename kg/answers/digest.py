"""The state of the code, for an agent at the start of a conversation."""

import os
from collections.abc import Callable

from kg.answers import listings
from kg.answers.sections import Section, fitted
from kg.model.changes import CURRENT_TASK
from kg.model.record_types.tasks import task_line
from kg.model.words import counted
from kg.rules.book import live_rules
from kg.store.side_files import read_side_file, write_side_file
from kg.store.state import State, within
from kg.store.workspace import Workspace

BUDGET = 4_000
FILE = "digest.md"
_RECENT_EVENTS = 200
_RECENT_FILES = 6
_DOUBT = "json_extract(data, '$.contradicts')"


def recent_changes(state: State) -> dict[str, str]:
    """When each of the files that changed last did so, newest first."""
    changed: dict[str, str] = {}
    for path, at in state.rows("SELECT file, at FROM file_change ORDER BY seq DESC LIMIT ?", _RECENT_EVENTS):
        changed.setdefault(path, at)
    return changed


def _contradictions(workspace: Workspace) -> Section:
    not_deferred = "json_extract(data, '$.resolution') IS NOT 'defer'"
    return listings.contradictions(workspace.store, not_deferred, most=8, more="kg contradictions --open")


def _doubts(workspace: Workspace) -> Section:
    return listings.notes(workspace.store, "Said to contradict", _DOUBT, most=3, more="kg contradictions")


def _refuted(workspace: Workspace) -> Section:
    state = workspace.store
    query = (
        "SELECT min(claim) FROM evidence JOIN claim ON claim.id = evidence.claim "
        "WHERE live AND polarity = 'refutes' AND predicate IS NOT NULL "
        # The files of a run that failed as a whole take one line between them.
        "GROUP BY CASE WHEN json_extract(nullif(detail, ''), '$.files') THEN subject ELSE claim END "
        "ORDER BY max(evidence.seq) DESC, 1"
    )
    ids = state.column(query) if state.tally()["contradicted"] else []
    return listings.facts(state, "Refuted or failing", ids, 4, "kg query --status contradicted")


def _rules(workspace: Workspace) -> Section:
    return listings.rules(workspace.store, live_rules(workspace.store), 10)


def _task(workspace: Workspace) -> Section:
    task = workspace.store.record(workspace.store.setting(CURRENT_TASK))
    lines = [f"{task.id} {task.data['state']}" if task.flagged else task_line(task)] if task else []
    return Section("Current task, to which new work is credited", lines)


def _changes(workspace: Workspace) -> Section:
    """What it counts as left out changed within a day of the latest change."""
    state, lines = workspace.store, []
    for path, at in list(recent_changes(state).items())[:_RECENT_FILES]:
        is_gone = state.value("SELECT gone FROM entity WHERE name = ?", path)
        lines.append(f"{path}, {'removed' if is_gone else 'changed'} {at[:10]} {at[11:16]} UTC")
    day_before = "SELECT strftime('%Y-%m-%dT%H:%M:%S', max(at), '-1 day') FROM file_change"
    total = state.value(f"SELECT count(DISTINCT file) FROM file_change WHERE at > ({day_before})")
    return Section("Recent changes", lines, total)


def _unverified(workspace: Workspace) -> Section:
    """In the files that changed last, the newest facts first."""
    state, rows = workspace.store, []
    for path in list(recent_changes(state))[:_RECENT_FILES]:
        own, inside = within("subject", path)
        rows += state.rows(
            "SELECT ifnull((SELECT max(seq) FROM sighting WHERE claim = claim.id), seq), id FROM claim "
            f"WHERE {own} AND status = 'unverified' AND predicate != 'provides' AND merged_into IS NULL",
            *inside,
        )
    ids = [id_ for _, id_ in sorted(rows, reverse=True)]
    return listings.facts(state, "Unverified in those files", ids, 6, "kg query --touching FILE")


def _notes(workspace: Workspace) -> Section:
    return listings.notes(workspace.store, "Notes", f"{_DOUBT} IS NULL", most=5, more="kg query TEXT")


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
    files = state.value("SELECT count(*) FROM entity WHERE kind = 'file' AND NOT gone AND form != ''")
    tally = state.tally()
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
    from kg.answers.search import query

    state = workspace.store
    found = query(workspace, hint, limit=most_facts).facts if hint.strip() else []
    hinted = listings.facts(
        state, "Matching the hint", [fact.id for fact in found], most_facts, "kg query TEXT"
    )
    sections = {make: make(workspace) for make in SECTIONS}
    sections[_rules] = listings.rules(state, live_rules(state), most_rules)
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
