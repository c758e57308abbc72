"""The sections that a brief, the digest and a task's context share. Each reads only what it can show."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from kg.answers.sections import LONGEST_LINE, Section
from kg.code_graph.facts import by_id
from kg.code_graph.records import Best
from kg.ledgers.dead_ends.standing import active, lines_for_agent
from kg.model import describe, names
from kg.model.claims import Fact
from kg.model.records import Record
from kg.model.words import as_name, quoted, words
from kg.oracles.runners import is_test_file, is_test_support
from kg.rules import memo
from kg.store.state import State
from kg.store.workspace import Workspace

# Within a Python package, `test/` is mostly a part of the product, such as its test client.
_ASIDE = r"^test/|/test/(?![^/]*\.py$)"
_ASIDE += r"|(^|/)(tests|__tests?\w*__|testdata|fixtures?|examples?|samples?|playground|docs?)/"
_PROSE = (
    r"(?i)\.(md|mdx|rst|adoc)$|(^|/)(docs?/.*\.txt|(change(s|log)|news|history|readme|licen[cs]e)(\.txt)?)$"
)


def is_prose(path: str) -> bool:
    return re.search(_PROSE, path) is not None


@lru_cache(maxsize=50_000)
def is_aside(path: str) -> bool:
    """Whether a path is of tests, examples or pages, rather than of the project's own code."""
    return bool(re.search(_ASIDE, path)) or is_test_support(path) or is_prose(path)


def contradictions(best: Best, more: str) -> Section:
    lines, ids = list(map(_contradiction_line, best.records)), [record.id for record in best.records]
    return Section("Open contradictions", lines, best.total, more, ids)


def _contradiction_line(record: Record) -> str:
    data = record.data
    place = f"{data['location']}: " if data.get("location") else ""
    fix = data.get("fix", "").replace(f"`{data['summary']}` at {data.get('location')}", "it")
    return f"✗ {place}{data['severity']} [{data['rule']}] {data['summary']} ({record.id}). {fix}"


def rules(workspace: Workspace, records: Sequence[Record], most: int) -> Section:
    """Their wording is kept, since only the kinds of rule can give it, and they load the whole graph."""
    keys = [names.digest(record.id, record.status, repr(record.data)) for record in records]
    worded = (memo.recall(workspace.folder, "wording") if keys else None) or {}
    if not worded.keys() >= set(keys):
        from kg.rules.book import describe_rule

        worded |= dict(zip(keys, map(describe_rule, records), strict=True))
        memo.keep(workspace.folder, "wording", worded)
    return Section("Rules", [worded[key] for key in keys[:most]], len(records), "kg rules", keys[:most])


def dead_ends(workspace: Workspace, path: str | None, most: int, more: str) -> Section:
    lines, total = lines_for_agent(workspace, path, most, LONGEST_LINE)
    return Section(
        "Dead ends", lines, total, more, [record.data for record in active(workspace.store, path)[:most]]
    )


def notes(title: str, best: Best, more: str) -> Section:
    data = [(note.data["text"], note.status) for note in best.records]
    return Section(title, list(map(note_line, best.records)), best.total, more, data)


def note_line(note: Record) -> str:
    subjects = ", ".join(map(as_name, note.data.get("about", [])[:2]))
    about = f" (about {subjects})" if subjects else ""
    return f"{describe.GLYPHS[note.status]} {quoted(note.data['text'])}{about}{describe.drift_remark(note)}"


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
    lines = [line.replace(f" {own}::", " ") if own else line for line in lines]
    return Section(title, lines, len(ids), more, ids[:most])


def tests_among(users: Counter[str], path: str) -> list[str]:
    """The test files among a file's users: those named after it, and then those that use most of it."""
    own = set(words(os.path.splitext(os.path.basename(path))[0]))
    tests = [user for user in users if user != path and is_test_file(user)]
    return sorted(tests, key=lambda test: (not own <= set(words(test)), -users[test], test))
