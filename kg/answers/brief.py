"""What matters about one file, for an agent that has just opened it."""

import re
from collections.abc import Callable
from functools import cached_property

from kg.answers import listings
from kg.answers.sections import Section, fitted
from kg.ledgers.commits import asking as commits
from kg.model import describe, names
from kg.model.confidence import CONTRADICTED, UNVERIFIED, VALIDATED
from kg.model.evidence import SUPPORTS
from kg.oracles import suspects
from kg.store.database import LIST, listed
from kg.store.state import within
from kg.store.workspace import Workspace

BUDGET = 1_500
# What reaches outside the repository says most about a file, and a plain call least.
_TELLING_FIRST = (
    "realizes",
    "owned_by",
    "writes",
    "reads",
    "depends_on",
    "implements",
    "imports",
    "includes",
)
_MOST_RANKED = 300
_FEW_GENERAL_RULES = 2
_SHOWN_VALIDATED = 4
_MOST_PINNED_FILES = 20


class Subject:
    """The file, and what several sections need to know of it."""

    def __init__(self, workspace: Workspace, path: str) -> None:
        self.workspace = workspace
        self.state = workspace.store
        self.path = path

    @cached_property
    def history(self) -> list[commits.Change]:
        return commits.changes_to(self.state, [self.path])

    def command(self, words: str) -> str:
        is_plain = all(char.isalnum() or char in "/._-" for char in self.path)
        return f"kg {words} {self.path if is_plain else 'FILE'}"

    @cached_property
    def claims(self) -> list[tuple[str, str]]:
        """The id and the status of its own facts, best first, then of the judged facts that point at it."""
        (own, inside), (pointing, _) = within("subject", self.path), within("object", self.path)
        rows = self.state.rows(
            f"SELECT id, status, predicate, object, EXISTS (SELECT 1 FROM sighting WHERE claim = claim.id) "
            f"FROM claim WHERE {own} AND merged_into IS NULL "
            "AND status != 'stale' AND (predicate != 'provides' OR status != 'unverified')",
            *inside,
        )
        order = {verb: rank for rank, verb in enumerate(_TELLING_FIRST)}
        rows.sort(key=lambda row: (row[4], order.get(row[2], len(order)), row[3], row[0]))
        judged = self.state.rows(
            f"SELECT id, status FROM claim WHERE {pointing} AND merged_into IS NULL "
            "AND status IN ('validated', 'contradicted') ORDER BY normative DESC, subject",
            *inside,
        )
        return list(dict.fromkeys((row[0], row[1]) for row in (*rows, *judged)))

    def ids_of(self, status: str) -> list[str]:
        return [id_ for id_, has in self.claims if has == status]

    def facts(self, title: str, ids: list[str], most: int) -> Section:
        return listings.facts(self.state, title, ids, most, self.command("query --touching"), own=self.path)


def _contradictions(file: Subject) -> Section:
    named, inside = within("target", file.path)
    own = within("subject", file.path)[0]
    members = f"SELECT id FROM claim WHERE {own} AND status = 'contradicted'"
    links = "SELECT record FROM link WHERE"
    linked = f"id IN ({links} {named} UNION {links} target IN ({members}))"
    more = file.command("contradictions --open --touching")
    return listings.contradictions(file.state, linked, *inside, *inside, most=3, more=more)


def _contradicted(file: Subject) -> Section:
    """Those that no open contradiction explains, such as a red run."""
    explained = (
        "SELECT 1 FROM link JOIN record ON record.id = link.record "
        "WHERE target = ? AND link.kind = 'contradiction' AND json_extract(data, '$.open')"
    )
    ids = [id_ for id_ in file.ids_of(CONTRADICTED) if not file.state.row(explained, id_)]
    return file.facts("Contradicted", ids, 3)


def _rules(file: Subject) -> Section:
    has_rules = file.state.row("SELECT 1 FROM record WHERE kind = 'rule' LIMIT 1")
    entity = file.state.entity(file.path) if has_rules else None
    if not (entity and entity.reader):  # no rule is about a file that no reader takes
        return Section("Rules", [])
    from kg.rules.book import is_general, rules_for_file

    rules = sorted(rules_for_file(file.state, file.path), key=is_general)
    general = list(filter(is_general, rules))
    if len(general) <= _FEW_GENERAL_RULES:
        return listings.rules(file.state, rules, 5)
    # They are the same for every file, and the digest words them.
    own = listings.rules(file.state, rules[: -len(general)], 4)
    marked = ", ".join(f"{describe.GLYPHS[rule.status]} {rule.data['name']}" for rule in general)
    line = f"{len(general)} for all code, which `kg rules` explains: {marked}"
    return own._replace(lines=[*own.lines, line], total=own.total + 1)


def _notes(file: Subject) -> Section:
    named, inside = within("target", file.path)
    linked = f"id IN (SELECT record FROM link WHERE {named})"
    return listings.notes(file.state, "Notes", linked, *inside, most=4, more=file.command("query --touching"))


def _dependents(file: Subject) -> Section:
    """Those on which most other files depend come first."""
    targets = (file.path, names.module(file.path.rpartition("/")[0]).name)
    depending = "predicate IN ('imports', 'includes', 'references') AND observed > 0 AND merged_into IS NULL"
    rows = file.state.rows(
        "SELECT subject, total FROM (SELECT subject, count(*) OVER () AS total FROM claim "
        f"WHERE object IN (?, ?) AND {depending} GROUP BY subject LIMIT {_MOST_RANKED}) AS dependent "
        "ORDER BY (SELECT count(*) FROM claim WHERE object = dependent.subject AND predicate = 'imports') "
        "DESC, subject LIMIT 4",
        *targets,
    )
    return Section("Dependents", [row[0] for row in rows], rows[0][1] if rows else 0, file.command("impact"))


def _suspects(file: Subject) -> Section:
    return Section("Failing tests", suspects.lines_about(file.state, [file.path]), more="kg stats")


def _lapsed(file: Subject) -> Section:
    """Facts that were proved until the code changed, each with its latest proof."""
    (own, inside), (pointing, _) = within("subject", file.path), within("object", file.path)
    ids = file.state.column(
        f"SELECT id FROM claim WHERE ({own} OR {pointing}) AND status = 'unverified' AND EXISTS "
        "(SELECT 1 FROM evidence WHERE claim = claim.id AND kind IN ('test', 'ci') "
        "AND polarity = 'supports' AND NOT live AND NOT withdrawn) ORDER BY predicate, subject, object",
        *inside,
        *inside,
    )
    lines = []
    for fact in filter(None, map(file.state.fact, ids[:3])):
        lapsed = (item for item in reversed(fact.evidence) if not (item.live or item.withdrawn))
        proof = next(item for item in lapsed if item.kind in ("test", "ci") and item.polarity == SUPPORTS)
        lines.append(f"{fact.sentence.replace(f'{file.path}::', '')}: {describe.evidence_line(proof)}")
    return Section("Proof lapsed", lines, len(ids), file.command("impact"))


def _validated(file: Subject) -> Section:
    """Only a scan can tell which proof an edit takes back, and a hook has no time for one."""
    ids = file.ids_of(VALIDATED)
    edited = _edited_since_proved(file, ids[:_SHOWN_VALIDATED])
    caveat = f", but {edited} has changed since, so proof may have lapsed" if edited else ""
    return file.facts(f"Validated{caveat}", ids, _SHOWN_VALIDATED)


def _edited_since_proved(file: Subject, ids: list[str]) -> str:
    """A file that these facts' proof is pinned to, and that is no longer as scanned; else ""."""
    pinned = file.state.column(
        f"SELECT DISTINCT text.key FROM evidence, json_each(nullif(pin, '')) AS text WHERE claim IN {LIST} "
        "AND kind IN ('test', 'ci') AND live AND NOT withdrawn AND text.key != ?",
        listed(ids),
        names.WHOLE_TREE,  # such a run may be newer than the scan, and only a walk of the tree could tell
    )
    if not pinned:
        return ""
    from kg.claims.pins import changed_texts

    own_first = sorted(set(map(names.file_of, pinned)), key=lambda path: (path != file.path, path))
    return next(iter(changed_texts(file.workspace, own_first[:_MOST_PINNED_FILES])), "")


def _co_edits(file: Subject) -> Section:
    found = commits.co_edits(file.workspace, file.history, [file.path])
    return Section(
        "Often changed with", [one.line() for one in found[:3]], len(found), file.command("co-edits")
    )


def _past_fixes(file: Subject) -> Section:
    found = commits.fixes(file.history)
    return Section("Past fixes", [fix.fix_line() for fix in found[:2]], len(found), file.command("risk"))


# Best first. A new section is a function and a line here.
SECTIONS: tuple[Callable[[Subject], Section], ...] = (
    _contradictions,
    _contradicted,
    _suspects,
    _rules,
    lambda file: listings.dead_ends(file.workspace, file.path, 3, file.command("dead-end query --touching")),
    _notes,
    _lapsed,
    _validated,
    _dependents,
    _co_edits,
    _past_fixes,
    lambda file: file.facts("Seen, but unverified", file.ids_of(UNVERIFIED), 3),
)


def brief(workspace: Workspace, path: str) -> str:
    """Under `BUDGET` characters, and empty when there is nothing to say. `path` is a name in the tree."""
    if not workspace.has_store:
        return ""
    file = Subject(workspace, path)
    sections = [section(file) for section in SECTIONS]
    return fitted(f"kg on {path}", sections, BUDGET) if any(section.lines for section in sections) else ""


def gist_and_doubt(text: str) -> tuple[str, str]:
    """A brief without its line numbers and counts, which are no news; and its doubt of proof, if any."""
    doubt = re.search(r"(?<=\nValidated), but .*(?=:)", text)
    rest = text[: doubt.start()] + text[doubt.end() :] if doubt else text
    gist = re.sub(r"(?m)(?<=line )\d+|:\d+\b|\b[\d,]+ more|\([\d,]+\):", "", rest)
    return gist, doubt[0] if doubt else ""
