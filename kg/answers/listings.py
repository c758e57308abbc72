"""The sections that a brief and the digest share. Each reads only the few rows that it can show."""

import json

from kg.answers.sections import LONGEST_LINE, Section
from kg.model import describe
from kg.model.claims import Fact
from kg.model.records import Record
from kg.model.words import quoted
from kg.store.database import LIST, listed
from kg.store.state import State
from kg.store.store import Store
from kg.store.workspace import Workspace

_MOST_KEPT_LINES = 500
_OPEN = "kind = 'contradiction' AND json_extract(data, '$.open')"
_GRAVEST_FIRST = (
    "CASE json_extract(data, '$.severity') WHEN 'violation' THEN 0 WHEN 'warning' THEN 1 ELSE 2 END, "
    "json_array_length(data, '$.chain') > 2, number DESC"
)


def contradictions(state: State, where: str, *parameters: object, most: int, more: str) -> Section:
    rows = state.rows(
        f"SELECT id, data, count(*) OVER () FROM record WHERE {_OPEN} AND ({where}) "
        f"ORDER BY {_GRAVEST_FIRST} LIMIT {most}",
        *parameters,
    )
    lines = [_contradiction_line(id_, json.loads(data)) for id_, data, _ in rows]
    return Section("Open contradictions", lines, rows[0][2] if rows else 0, more)


def _contradiction_line(id_: str, data: dict[str, str]) -> str:
    place = f"{data['location']}: " if data.get("location") else ""
    fix = data.get("fix", "").replace(f"`{data['summary']}` at {data.get('location')}", "it")
    return f"✗ {place}{data['severity']} [{data['rule']}] {data['summary']} ({id_}). {fix}"


def rules(store: Store, records: list[Record], most: int) -> Section:
    """Wording a rule loads the code of its kind, which a brief would feel, so the lines are kept."""
    if not records:
        return Section("Rules", [])
    from kg.rules import book, memo

    shown = {f"{record.id} {record.status} {record.normative}": record for record in records[:most]}
    lines = memo.recall(store.folder, "lines") or {}
    if missing := shown.keys() - lines.keys():
        lines |= {key: book.describe_rule(shown[key]) for key in missing}
        memo.keep(store.folder, "lines", lines if len(lines) <= _MOST_KEPT_LINES else {})
    return Section("Rules", [lines[key] for key in shown], len(records), "kg rules")


def dead_ends(workspace: Workspace, path: str | None, most: int, more: str) -> Section:
    if not workspace.store.row("SELECT 1 FROM record WHERE kind = 'dead_end' LIMIT 1"):
        return Section("Dead ends", [])
    from kg.ledgers.dead_ends.standing import lines_for_agent

    return Section("Dead ends", *lines_for_agent(workspace, path, most, LONGEST_LINE), more)


def notes(state: State, title: str, where: str, *parameters: object, most: int, more: str) -> Section:
    """Validated ones first, then the newest. Flagged text is kept out."""
    rows = state.rows(
        "SELECT status, data, count(*) OVER () FROM record JOIN claim USING (id) "
        f"WHERE kind = 'note' AND status != 'stale' AND ({where}) "
        "AND json_extract(data, '$.flagged') IS NULL "
        f"ORDER BY normative DESC, number DESC LIMIT {most}",
        *parameters,
    )
    lines = [_note_line(status, json.loads(data)) for status, data, _ in rows]
    return Section(title, lines, rows[0][2] if rows else 0, more)


def _note_line(status: str, data: dict[str, str]) -> str:
    about = f" (about {', '.join(data['about'][:2])})" if data.get("about") else ""
    return f"{describe.GLYPHS[status]} {quoted(data['text'])}{about}"


def _fact_line(fact: Fact) -> str:
    files = next((item.detail["files"] for item in fact.evidence if item.live and "files" in item.detail), 0)
    note = f"  (one run of {files} files failed; the fault may be in any of them)"
    return describe.fact_line(fact) + note * (isinstance(files, int) and files > 1)


def facts(state: State, title: str, ids: list[str], most: int, more: str, *, own: str = "") -> Section:
    """`ids` come best first. Names within the file `own` are shown without its path."""
    shown = (
        {f.id: f for f in state.with_evidence(state.facts(f"id IN {LIST}", listed(ids[:most])))}
        if ids
        else {}
    )
    lines = [_fact_line(shown[id_]) for id_ in ids[:most] if id_ in shown]
    return Section(title, [line.replace(f" {own}::", " ") if own else line for line in lines], len(ids), more)
