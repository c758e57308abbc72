"""The sections that a brief and the digest share. Each reads only the few rows that it can show."""

from kg.answers.sections import LONGEST_LINE, Section
from kg.code_graph.facts import by_id
from kg.code_graph.records import Best
from kg.ledgers.dead_ends.standing import lines_for_agent
from kg.model import describe
from kg.model.claims import Fact
from kg.model.records import Record
from kg.model.words import quoted
from kg.rules.book import describe_rule
from kg.store.state import State
from kg.store.workspace import Workspace


def contradictions(best: Best, more: str) -> Section:
    return Section("Open contradictions", list(map(_contradiction_line, best.records)), best.total, more)


def _contradiction_line(record: Record) -> str:
    data = record.data
    place = f"{data['location']}: " if data.get("location") else ""
    fix = data.get("fix", "").replace(f"`{data['summary']}` at {data.get('location')}", "it")
    return f"✗ {place}{data['severity']} [{data['rule']}] {data['summary']} ({record.id}). {fix}"


def rules(records: list[Record], most: int) -> Section:
    return Section("Rules", list(map(describe_rule, records[:most])), len(records), "kg rules")


def dead_ends(workspace: Workspace, path: str | None, most: int, more: str) -> Section:
    return Section("Dead ends", *lines_for_agent(workspace, path, most, LONGEST_LINE), more)


def notes(title: str, best: Best, more: str) -> Section:
    return Section(title, list(map(_note_line, best.records)), best.total, more)


def _note_line(note: Record) -> str:
    about = f" (about {', '.join(note.data['about'][:2])})" if note.data.get("about") else ""
    return f"{describe.GLYPHS[note.status]} {quoted(note.data['text'])}{about}"


def _fact_line(fact: Fact) -> str:
    files = next((item.detail["files"] for item in fact.evidence if item.live and "files" in item.detail), 0)
    if isinstance(files, int) and files > 1:
        return (
            f"{describe.fact_line(fact)}  (one run of {files} files failed; the fault may be in any of them)"
        )
    return describe.fact_line(fact)


def facts(state: State, title: str, ids: list[str], most: int, more: str, *, own: str = "") -> Section:
    """`ids` come best first. Names within the file `own` are shown without its path."""
    shown = by_id(state, ids[:most])
    lines = [_fact_line(shown[id_]) for id_ in ids[:most] if id_ in shown]
    return Section(title, [line.replace(f" {own}::", " ") if own else line for line in lines], len(ids), more)
