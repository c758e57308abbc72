"""What matters about one file, for an agent that has just opened it."""

import re
from collections.abc import Callable
from functools import cached_property

from kg.answers import listings
from kg.answers.sections import Section, fitted
from kg.claims.pins import changed_texts
from kg.code_graph import facts, records
from kg.code_graph.verbs import FILE_VERBS
from kg.ledgers.commits import asking as commits
from kg.model import describe, names
from kg.model.claims import Fact
from kg.model.confidence import CONTRADICTED, UNVERIFIED, VALIDATED
from kg.model.evidence import SUPPORTS
from kg.oracles import suspects
from kg.rules.book import is_general, rules_for_file
from kg.store.workspace import Workspace

BUDGET = 1_500
# What reaches outside the repository says most about a file, and a plain call least.
_TELLING_FIRST = ("realizes", "owned_by", "writes", "reads", "depends_on", "implements", *FILE_VERBS)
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
    def standing(self) -> list[Fact]:
        """Its own facts, best first, then the judged facts that point at it."""
        order = {verb: rank for rank, verb in enumerate(_TELLING_FIRST)}
        own = sorted(
            facts.stated_by(self.state, self.path),
            key=lambda one: (
                one.is_sighted,
                order.get(one.fact.predicate, len(order)),
                one.fact.object,
                one.fact.id,
            ),
        )
        return [*(one.fact for one in own), *facts.judged_about(self.state, self.path)]

    def ids_of(self, status: str) -> list[str]:
        return list(dict.fromkeys(fact.id for fact in self.standing if fact.status == status))

    def facts(self, title: str, ids: list[str], most: int) -> Section:
        return listings.facts(self.state, title, ids, most, self.command("query --touching"), own=self.path)


def _contradictions(file: Subject) -> Section:
    gravest = records.gravest_contradictions(file.state, 3, file.path)
    return listings.contradictions(gravest, file.command("contradictions --open --touching"))


def _contradicted(file: Subject) -> Section:
    """Those that no open contradiction explains, such as a red run."""
    ids = [
        id_
        for id_ in file.ids_of(CONTRADICTED)
        if not any(record.data["open"] for record in file.state.records_about("contradiction", id_))
    ]
    return file.facts("Contradicted", ids, 3)


def _rules(file: Subject) -> Section:
    entity = file.state.entity(file.path)
    if not (entity and entity.reader):  # no rule is about a file that no reader takes
        return Section("Rules", [])
    rules = sorted(rules_for_file(file.state, file.path), key=is_general)
    general = list(filter(is_general, rules))
    if len(general) <= _FEW_GENERAL_RULES:
        return listings.rules(rules, 5)
    # They are the same for every file, and the digest words them.
    own = listings.rules(rules[: -len(general)], 4)
    named = ", ".join(f"{describe.GLYPHS[rule.status]} {rule.data['name']}" for rule in general)
    line = f"{len(general)} for all code, which `kg rules` explains: {named}"
    return own._replace(lines=[*own.lines, line], total=own.total + 1)


def _notes(file: Subject) -> Section:
    best = records.best_notes(file.state, 4, about=file.path)
    return listings.notes("Notes", best, file.command("query --touching"))


def _dependents(file: Subject) -> Section:
    """Those on which most other files depend come first."""
    targets = (file.path, names.module(file.path.rpartition("/")[0]).name)
    return Section("Dependents", *facts.chief_dependents(file.state, targets, 4), file.command("impact"))


def _suspects(file: Subject) -> Section:
    return Section("Failing tests", suspects.lines_about(file.state, [file.path]), more="kg stats")


def _lapsed(file: Subject) -> Section:
    """Facts that were proved until the code changed, each with its latest proof."""
    found, lines = facts.with_lapsed_proof(file.state, file.path), []
    for fact in file.state.with_evidence(found[:3]):
        lapsed = (item for item in reversed(fact.evidence) if not (item.live or item.withdrawn))
        proof = next(item for item in lapsed if item.kind in ("test", "ci") and item.polarity == SUPPORTS)
        lines.append(f"{fact.sentence.replace(f'{file.path}::', '')}: {describe.evidence_line(proof)}")
    return Section("Proof lapsed", lines, len(found), file.command("impact"))


def _validated(file: Subject) -> Section:
    """Only a scan can tell which proof an edit takes back, and a hook has no time for one."""
    ids = file.ids_of(VALIDATED)
    edited = _edited_since_proved(file, ids[:_SHOWN_VALIDATED])
    caveat = f", but {edited} has changed since, so proof may have lapsed" if edited else ""
    return file.facts(f"Validated{caveat}", ids, _SHOWN_VALIDATED)


def _edited_since_proved(file: Subject, ids: list[str]) -> str:
    """A file that these facts' proof is pinned to, and that is no longer as scanned; else ""."""
    evidence = (item for items in file.state.evidence_for(ids).values() for item in items)
    proofs = (item for item in evidence if item.kind in ("test", "ci") and item.live and not item.withdrawn)
    # A run that is pinned to the whole tree may be newer than the scan, and only a walk could tell.
    pinned = {name for item in proofs for name in item.pin} - {names.WHOLE_TREE}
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
