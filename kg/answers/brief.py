"""What matters about one file, for an agent that has just opened it. A hook loads this, so it stays light."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from kg.answers import listings
from kg.answers.sections import Section, fitted
from kg.checkout.text import Unreadable, read_text
from kg.code_graph import records, standing
from kg.ledgers.commits import asking as commits
from kg.ledgers.commits.fixed_lines import fixes_among
from kg.model import describe, limits, names
from kg.model.events import Json
from kg.model.premises import PREFIX
from kg.model.words import counted, some_of
from kg.oracles import assurance, suspects
from kg.oracles.runners import is_test_support
from kg.rules.in_force import is_general, rules_for_file
from kg.scan.tree import changed_texts
from kg.store import premises
from kg.store.workspace import Workspace

BUDGET = 1_500
_FEW_GENERAL_RULES = 2
_SHOWN_VALIDATED = 3
_MOST_PINNED_FILES = 20
_LATEST_COMMITS = 40  # of the file; an older fix has long been settled
_MOST_LINES_IN_VIEW = 300  # of more, nobody can tell which the reader is after


class Brief(NamedTuple):
    path: str
    sections: Sequence[Section]

    @property
    def text(self) -> str:
        """Under `BUDGET` characters, and empty when there is nothing to say."""
        return fitted(f"kg on {self.path}", self.sections, BUDGET) if self.sections else ""

    def to_json(self) -> Json:
        return {"brief": self.text}

    def lines(self) -> list[str]:
        return self.text.splitlines()


class Subject:
    """The file, and what several sections need to know of it."""

    def __init__(self, workspace: Workspace, path: str, lines: range | None) -> None:
        self.workspace, self.state = workspace, workspace.store
        self.path, self.lines = path, lines

    @cached_property
    def is_code(self) -> bool:
        entity = self.state.entity(self.path)
        return bool(entity and entity.reader)

    @cached_property
    def history(self) -> list[commits.Change]:
        return commits.changes_to(self.state, [self.path])

    def command(self, words: str) -> str:
        is_plain = all(char.isalnum() or char in "/._-" for char in self.path)
        return f"kg {words} {self.path if is_plain else 'FILE'}"

    def facts(self, title: str, ids: list[str], most: int) -> Section:
        return listings.facts(self.state, title, ids, most, self.command("query --touching"), own=self.path)

    def short(self, symbols: Sequence[str]) -> str:
        return some_of((name.removeprefix(f"{self.path}::") for name in symbols), 3)


def _contradictions(file: Subject) -> Section:
    gravest = records.gravest_contradictions(file.state, 3, file.path)
    return listings.contradictions(gravest, file.command("contradictions --open --touching"))


def _contradicted(file: Subject) -> Section:
    """Those that no open contradiction explains, such as a red run."""
    found = standing.contradicted(file.state, file.path) if file.state.tally()["contradicted"] else []
    ids = [
        fact.id
        for fact in found
        if not any(record.data["open"] for record in file.state.records_about("contradiction", fact.id))
    ]
    return file.facts("Contradicted", ids, 3)


def _suspects(file: Subject) -> Section:
    return Section("Failing tests", suspects.lines_about(file.state, [file.path]), more="kg stats")


def _rules(file: Subject) -> Section:
    if not file.is_code:  # no rule is about a file that no reader takes
        return Section("Rules", [])
    rules = sorted(rules_for_file(file.state, file.path), key=is_general)
    general = list(filter(is_general, rules))
    if len(general) <= _FEW_GENERAL_RULES:
        return listings.rules(file.workspace, rules, 5)
    # They are the same for every file, and the digest words them.
    own = listings.rules(file.workspace, rules[: -len(general)], 4)
    named = ", ".join(f"{describe.GLYPHS[rule.status]} {rule.data['name']}" for rule in general)
    line = f"{len(general)} for all code, which `kg rules` explains: {named}"
    return own._replace(lines=[*own.lines, line], total=own.total + 1, data=[*own.gists, named])


def _dead_ends(file: Subject) -> Section:
    return listings.dead_ends(file.workspace, file.path, 3, file.command("dead-end query --touching"))


def _notes(file: Subject) -> Section:
    best = records.best_notes(file.state, 4, about=file.path)
    return listings.notes("Notes", best, file.command("query --touching"))


def _validated(file: Subject) -> Section:
    """Only a scan can tell which proof an edit takes back, and a hook has no time for one."""
    found = standing.vouched_for(file.state, file.path) if file.state.tally()["validated"] else []
    ids = [fact.id for fact in found]
    if not (edited := _edited_since_proved(file, ids[:_SHOWN_VALIDATED]) if ids else ""):
        return file.facts("Validated", ids, _SHOWN_VALIDATED)
    title = f"Validated, but {edited} has changed since, so proof may have lapsed"
    return file.facts(title, ids, _SHOWN_VALIDATED)._replace(follows_edits=True)


def _edited_since_proved(file: Subject, ids: list[str]) -> str:
    """A file that these facts' proof is pinned to, and that is no longer as scanned; else ""."""
    evidence = (item for items in file.state.evidence_for(ids).values() for item in items)
    proofs = (item for item in evidence if item.kind in ("test", "ci") and item.live and not item.withdrawn)
    # A run that is pinned to the whole tree may be newer than the scan, and only a walk could tell.
    pinned = {name for item in proofs for name in item.pin}
    sets = {name for name in pinned if name.startswith(PREFIX)}
    pinned = (pinned - sets | premises.files_under(file.state, sets)) - {names.WHOLE_TREE}
    own_first = sorted(set(map(names.file_of, pinned)), key=lambda path: (path != file.path, path))
    return next(iter(changed_texts(file.workspace, own_first[:_MOST_PINNED_FILES])), "")


def _co_edits(file: Subject) -> Section:
    found = commits.co_edits(file.workspace, file.history, [file.path])[:3]
    lines = [one.line() for one in found]
    return Section("Often changed with", lines, data=[bool(found)], inline=True)


def _tests(file: Subject) -> Section:
    if not file.is_code or is_test_support(file.path):
        return Section("Tests", [])
    tests = listings.tests_among(standing.users_of(file.state, file.path), file.path)
    return Section("Tests", tests[:3], len(tests), data=[bool(tests)], inline=True)


def _proof(file: Subject) -> Section:
    """Silent where no test has ever proved anything of the file: that is so of most, and tells nothing."""
    if not file.is_code or is_test_support(file.path):
        return Section("Proof", [])
    proved, lapsed, unproved = standing.proof_of(file.state, file.path)
    if lapsed:
        line = f"run the tests again for {file.short(lapsed)}"
        return Section("Proof lapsed", [line], data=[True], inline=True, follows_edits=True)
    if not proved:
        return Section("Proof", [])
    line = f"tests back {len(proved):,} of {counted(len(proved) + len(unproved), 'function')}"
    line += f"; none backs {file.short(unproved)}" if unproved else ""
    line += " (as last scanned; it has changed since)" if changed_texts(file.workspace, [file.path]) else ""
    return Section("Proof", [line], data=[True], inline=True)


def _unchecked(file: Subject) -> Section:
    found = assurance.unchecked(file.state, file.path) if file.is_code else []
    lines = [f"no test fails when {file.short(found)} does nothing"] if found else []
    return Section("Run, but not checked", lines, data=found, inline=True)


def _past_fixes(file: Subject) -> Section:
    title, fixes = "Past fixes of these lines", commits.fixes(file.history[:_LATEST_COMMITS])
    try:
        text = read_text(file.workspace.path_of(file.path), limits.SOURCE_BYTES).split("\n") if fixes else []
    except Unreadable:
        text = []
    shown = range(1, len(text) + 1)
    if file.lines is not None:
        shown = range(max(file.lines.start, 1), min(file.lines.stop, shown.stop))
    if len(shown) > _MOST_LINES_IN_VIEW:
        return Section(title, [])
    found = fixes_among(file.workspace, file.path, text, shown, fixes)[:2]
    return Section(title, [one.line() for one in found], data=[one.fix.commit for one in found])


# Best first. A new section is a function and a line here.
SECTIONS: tuple[Callable[[Subject], Section], ...] = (
    _contradictions,
    _contradicted,
    _suspects,
    _rules,
    _dead_ends,
    _notes,
    _validated,
    _co_edits,
    _tests,
    _proof,
    _unchecked,
    _past_fixes,
)
# A changelog is changed with everything, and a page has no tests.
PROSE_SECTIONS: tuple[Callable[[Subject], Section], ...] = (_contradictions, _rules, _dead_ends, _notes)


def brief_on(workspace: Workspace, path: str, lines: range | None = None) -> Brief:
    """`path` is a name in the tree, and `lines` those being read, if not all."""
    if not workspace.has_store:
        return Brief(path, [])
    file = Subject(workspace, path, lines)
    sections = (make(file) for make in (PROSE_SECTIONS if listings.is_prose(path) else SECTIONS))
    return Brief(path, [section for section in sections if section.lines])
