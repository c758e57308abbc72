"""From a correction to a rule: a graph rule where an import or a call was swapped, else a text rule."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from kg.checkout.text import Unreadable, read_text
from kg.claims.notes import add_note
from kg.ledgers.capture import difference
from kg.ledgers.capture.reports import file_name, put
from kg.model import limits, names
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.records import Record
from kg.model.redaction import scrubbed
from kg.model.words import words
from kg.rules import book, in_force
from kg.rules.inputs import Model
from kg.rules.kinds import KINDS
from kg.rules.patterns import path_test
from kg.rules.rule import Rule
from kg.rules.tables import checked_table
from kg.scan import registry
from kg.scan.cache import ScanCache
from kg.scan.comments import without_comments
from kg.scan.overlay import Overlay
from kg.scan.project import folders_above
from kg.scan.snapshot import Snapshot
from kg.store.workspace import Workspace

_VERBS = ("depends_on", "imports", "includes", "uses", "calls")  # the widest swap first
_MOST_EXEMPT = 5
_EXAMPLE_CHARS = 200


class Lesson(NamedTuple):
    """A rule that still needs a name and a scope."""

    table: Json
    label: str
    scopes: Sequence[str]  # widest first; the file alone comes after them
    sign: str  # a regex for the line that shows it
    instead: str = ""


class Learned(NamedTuple):
    correction: Record
    lesson: Record  # a rule, or a note where no rule can tell the versions apart

    @property
    def rule_name(self) -> str:
        return str(self.lesson.data.get("name", ""))

    def to_json(self) -> Json:
        return self.correction.to_json() | {self.lesson.kind: self.lesson.to_json()}

    def next_step(self) -> str:
        if not self.rule_name:
            return "No rule can tell the two versions apart, so the correction is kept as a note."
        if in_force.is_lifted(self.lesson):
            return "The user has lifted this rule, so it stays out of force."
        if in_force.is_validated(self.lesson):
            return "This rule is already validated."
        return f"It only warns until the user writes `WM-VALIDATED: rule {self.rule_name}` in a message."


def record_correction(
    workspace: Workspace, file: str, before: str, after: str, *, session: str = "", reasoning: str = ""
) -> Learned:
    """`before` and `after` are the whole file, or the part of it that was corrected."""
    path = file_name(workspace, file)
    before, after = (text.removeprefix("\ufeff").replace("\r\n", "\n") for text in (before, after))
    if max(len(before.encode()), len(after.encode())) > limits.SOURCE_BYTES:
        raise Refused("too_large", f"Each version may have {limits.SOURCE_BYTES:,} bytes.")
    if before.split() == after.split():
        raise Refused(
            "no_difference", "The versions differ in spacing at most, so there is nothing to learn."
        )
    book.sync_config_rules(workspace)
    lesson = _graph_lesson(workspace, path, before, after) or _text_lesson(path, before, after)
    shown = difference.example(before, after, lesson.sign if lesson else "")
    incorrect, correct = (scrubbed(line[:_EXAMPLE_CHARS]) for line in shown)
    advice = scrubbed(reasoning.strip()) or _advice(lesson, incorrect, correct)
    table = lesson and _rule_table(workspace, path, lesson, advice)
    with workspace.store.write(workspace.actor):
        if table:
            learned = _standing(workspace, path, table) or book.add_rule(workspace, table)
        else:
            text = f"Corrected in {path}: {_advice(None, incorrect, correct)} {scrubbed(reasoning)}".strip()
            learned = add_note(workspace, text, [path] if workspace.name_of(path) else [])
        fields = {"session_id": session, "file_path": path, "reasoning": reasoning, "learned": learned.id}
        correction = put(
            workspace, "correction", fields | {"incorrect": incorrect, "correct": correct}, [path]
        )
    return Learned(correction, learned)


def _advice(lesson: Lesson | None, incorrect: str, correct: str) -> str:
    if lesson and lesson.instead:
        return f"Use {lesson.instead} instead."
    wrong, right = (f"`{' '.join(line.split())}`" for line in (incorrect, correct))  # quoted when shown
    if not correct:
        return f"Leave out {wrong}."
    return f"Write {right}, not {wrong}." if incorrect else f"Add {right}."


def _whole_files(workspace: Workspace, path: str, before: str, after: str) -> tuple[str, str]:
    """A fragment is put back among the file's imports, which say what its names mean."""
    try:
        saved = read_text(workspace.path_of(path), limits.SOURCE_BYTES).replace("\r\n", "\n")
    except Unreadable:
        return before, after
    for part in sorted((before, after), key=len, reverse=True):
        if part.strip() and part in saved:
            return saved.replace(part, before, 1), saved.replace(part, after, 1)
    return before, after


def _graph_lesson(workspace: Workspace, path: str, before: str, after: str) -> Lesson | None:
    with closing(ScanCache(workspace.folder)) as cache:
        snapshot = Snapshot(workspace, cache, workspace.config.get("scan", {}))

        def objects(text: str) -> dict[str, str]:
            """Each thing that the text reaches, with the first of `_VERBS` that does."""
            edges = Overlay(snapshot, {path: text.encode()}).edges_in(path, _VERBS)
            found: dict[str, str] = {}
            for edge in sorted(edges, key=lambda edge: (_VERBS.index(edge.predicate), edge.line)):
                if names.file_of(edge.object) != path:
                    found.setdefault(edge.object, edge.predicate)
            return found

        old, new = map(objects, _whole_files(workspace, path, before, after))
    removed = [name for name in old if name not in new]
    added = [name for name in new if name not in old]
    if not removed or not added:
        return None
    gone, verb = removed[0], old[removed[0]]
    instead = next((name for name in added if new[name] == verb), added[0])
    label = names.last_part(names.Ref(names.SYMBOL if "::" in gone else names.REFERENT, gone))
    if verb in ("imports", "includes"):
        label = os.path.splitext(os.path.basename(gone.rstrip("/")))[0]
    is_outside = verb in ("depends_on", "uses")
    folders = [f"./{folder}" for folder in folders_above(path)]
    scopes = folders[::-1] if is_outside else folders[:1]
    pattern = gone if is_outside else f"./{gone}"
    table = {"kind": "forbids", "predicate": verb, "patterns": [pattern]}
    return Lesson(table, label, scopes, re.escape(label), instead)


def _text_lesson(path: str, before: str, after: str) -> Lesson | None:
    if not (reader := registry.reader_for(path, before.encode()[:200].partition(b"\n")[0])):
        return None
    found = difference.pattern(*(without_comments(path, reader, text) for text in (before, after)))
    if not found:
        return None
    if not found.is_general and any(
        re.search(found.regex, line) and scrubbed(line) != line for line in before.splitlines()
    ):
        return None  # the rule would hold a secret
    extension = os.path.splitext(path)[1] if found.is_general else ""
    scopes = [f"./{folder}/**/*{extension}".replace("//", "/") for folder in folders_above(path) if extension]
    return Lesson({"kind": "text", "regex": found.regex}, found.label, scopes[::-1], found.regex)


def _rule_table(workspace: Workspace, path: str, lesson: Lesson, message: str) -> Json:
    name = "-".join(["no", *words(lesson.label)])[:60]
    table = {**lesson.table, "name": name, "message": message, "from": _scope(workspace, path, lesson)}
    if any(record.data["name"] == name for record in in_force.standing_rules(workspace.store)):
        table["name"] += f"-{names.digest(str(lesson.table), *table['from'])[:6]}"
    return dict(checked_table({key: value for key, value in table.items() if value}))


def _scope(workspace: Workspace, path: str, lesson: Lesson) -> list[str]:
    """The widest in which few other files do the same. Those are exempt, since nobody corrected them."""
    if not lesson.scopes:
        return [f"./{path}"]
    is_path = path_test(workspace.store)
    trial = Rule(checked_table({**lesson.table, "name": "trial", "from": lesson.scopes[:1]}), is_path)
    violations = KINDS[trial.kind].judge(trial, Model(workspace, scanned_only=True))
    others = sorted({names.file_of(violation.subject) for violation in violations} - {path})
    for scope in lesson.scopes:
        exempt = list(filter(trial.patterns([scope]).covers, others))
        if len(exempt) <= _MOST_EXEMPT:
            return ([] if scope == "./" else [scope]) + [f"!./{other}" for other in exempt]
    return [f"./{path}"]


def _standing(workspace: Workspace, path: str, table: Json) -> Record | None:
    """A rule that already forbids the very same thing in this file."""
    is_path = path_test(workspace.store)
    for record in in_force.standing_rules(workspace.store):
        other = in_force.table_of(record)
        is_same = all(other.get(key) == table.get(key) for key in ("kind", "predicate", "patterns", "regex"))
        if is_same and Rule(other, is_path).scope.covers(path):
            return record
    return None


def examples(workspace: Workspace, rule_id: str) -> list[dict[str, str]]:
    """The corrections behind a rule, newest first."""
    records = workspace.store.records_about("correction", rule_id)[::-1]
    return [{key: record.data.get(key, "") for key in ("incorrect", "correct")} for record in records]
