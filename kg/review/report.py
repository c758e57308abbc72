"""`kg review`: the working tree against a commit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kg.answers import impact, listings
from kg.answers.affected_tests import AffectedTest
from kg.checkout.git import git_text, head_commit, is_checkout
from kg.code_graph import records
from kg.ledgers.commits import asking as commits
from kg.ledgers.dead_ends import standing
from kg.model import names
from kg.model.events import Json
from kg.model.words import counted, some_of
from kg.oracles.due import standing_of
from kg.oracles.footprints import has_footprints, reading_footprints
from kg.oracles.measuring import RUNNERS
from kg.review import rulings, structure
from kg.review.broken import broken_in
from kg.review.comparison import Break, Comparison
from kg.review.disarming import Disarmed, disarmed_by
from kg.review.structure import NewCycle, NewPackage, NewTie
from kg.review.surfaces import as_scanned, is_code, owner_of, surface_of
from kg.review.untested import Untested, untested_among
from kg.rules.check import Failure, config_rules
from kg.rules.findings import Finding
from kg.rules.proposal import Proposal
from kg.rules.rule import VIOLATION, Rule
from kg.scan import registry
from kg.scan.build import with_snapshot
from kg.scan.diff import Difference, commit_for, difference
from kg.scan.overlay import Overlay
from kg.scan.snapshot import Snapshot
from kg.scan.unread import unread_using
from kg.store.locks import LONG_WAIT
from kg.store.workspace import Workspace

_MOST_FILES_ASKED = 50  # for their history, notes and dead ends
_LEAST_TOGETHER, _LEAST_SHARE = 3, 0.6


class Forgotten(NamedTuple):
    """A file that usually changes with a changed one, and did not."""

    name: str
    changes_with: str
    together: int
    out_of: int


class Review(NamedTuple):
    ref: str
    changed: Sequence[str]  # paths
    rules: Sequence[Rule]
    broken: Sequence[Break]
    violations: Sequence[Finding]
    disarmed: Sequence[Disarmed]
    packages_added: Sequence[NewPackage]
    cycles: Sequence[NewCycle]
    ties: Sequence[NewTie]
    untested: Sequence[Untested] | None  # None with nothing measured
    forgotten: Sequence[Forgotten]
    notes: Sequence[str]
    dead_ends: Sequence[str]
    tests: Sequence[AffectedTest]
    failures: Sequence[Failure]  # rules that could not be judged
    caveats: Sequence[str]  # what may make a clean review mean less than it seems to

    @property
    def exit_code(self) -> int:
        if self.broken or any(found.severity == VIOLATION for found in self.violations):
            return 1
        return 3 if self.failures else 0

    def to_json(self, limit: int | None = None) -> Json:
        rows = ("broken", "disarmed", "packages_added", "cycles", "ties", "untested", "forgotten", "tests")
        lists = {key: [row._asdict() for row in getattr(self, key) or ()] for key in (*rows, "failures")}
        lists |= {key: list(getattr(self, key)) for key in ("changed", "notes", "dead_ends", "caveats")}
        lists["violations"] = [found.to_json() for found in self.violations]
        omitted = sum(len(items) - len(items[:limit]) for items in lists.values())
        shown: Json = {key: items[:limit] for key, items in lists.items()}
        return shown | {"measured": self.untested is not None, "omitted": omitted}


def review(workspace: Workspace, ref: str) -> Review:
    """The store must have been brought up to date."""
    rules = config_rules(workspace)
    workspace.adopt_config_verbs()
    found = difference(workspace, _base(workspace.root, ref))
    tests = impact.of_difference(workspace, found, _settled(workspace) if found.files else ()).tests
    settings = workspace.config.get("scan", {})
    return with_snapshot(workspace, settings, lambda now: _review(now, ref, found, rules, tests), LONG_WAIT)


def _settled(workspace: Workspace) -> set[str]:
    """The tests that have passed on the code as it is."""
    if not has_footprints(workspace.folder):
        return set()
    with reading_footprints(workspace) as footprints:
        used = footprints.runners()
    runners = (runner for runner in RUNNERS if runner.name in used)
    return {test for runner in runners for test in standing_of(workspace, runner).settled}


def _base(root: str, ref: str) -> str:
    if ref == "HEAD" and is_checkout(root) and not head_commit(root):  # the first commit is being made
        return git_text(root, "hash-object", "-t", "tree", "--stdin")
    return commit_for(root, ref)


def _review(
    snapshot: Snapshot, ref: str, found: Difference, rules: list[Rule], tests: Sequence[AffectedTest]
) -> Review:
    workspace, settings = snapshot.workspace, snapshot.settings
    paths, symbols = [diff.path for diff in found.files], [s for diff in found.files for s in diff.symbols]
    code = list(filter(is_code, paths))
    comparison = Comparison(
        snapshot,
        {path: surface_of(path, found.old[path], settings) for path in code},
        as_scanned(workspace, snapshot.cache, code),
    )
    broken = broken_in(comparison)
    proposal = Proposal(Overlay(snapshot, found.old), comparison.after)
    changed = {*symbols, *(diff.path for diff in found.files if diff.beyond_symbols)}
    violations, failures = rulings.newly_violated(proposal, rules, changed)
    imports = structure.new_imports(proposal, comparison.fates.successors)
    failed_lines = {one.location for one in broken}  # a module that is gone looks like a package
    asked = paths[:_MOST_FILES_ASKED]
    return Review(
        ref,
        paths,
        rules,
        broken,
        violations,
        disarmed_by(workspace, rules, [*comparison.deleted, *comparison.fates.gone]),
        [package for package in structure.new_packages(proposal) if package.location not in failed_lines],
        structure.new_cycles(proposal, imports),
        structure.new_ties(proposal, imports),
        untested_among(workspace, symbols),
        _forgotten(workspace, asked, set(found.old)),
        _notes(workspace, asked, changed),
        _dead_ends(workspace, asked),
        tests,
        failures,
        list(_caveats(comparison, proposal, paths)),
    )


def _forgotten(workspace: Workspace, asked: list[str], changed: set[str]) -> list[Forgotten]:
    history = commits.changes_to(workspace.store, asked)
    found = [
        Forgotten(other.name, path, other.together, other.out_of)
        for path in asked
        for other in commits.co_edits(workspace, [one for one in history if path in one.paths], changed)
        if other.together >= max(_LEAST_TOGETHER, _LEAST_SHARE * other.out_of)
    ]
    found.sort(key=lambda one: (one.together / one.out_of, one.together))
    return list({one.name: one for one in found}.values())[::-1]


def _notes(workspace: Workspace, asked: list[str], changed: set[str]) -> list[str]:
    """Those about a changed file as a whole, a changed symbol, or the class of one."""
    notes = {n.id: n for path in asked for n in records.best_notes(workspace.store, 20, about=path).records}
    near = {*changed, *map(names.file_of, changed), *(name.rpartition(".")[0] for name in changed)}
    return [listings.note_line(note) for note in notes.values() if not near.isdisjoint(note.data["about"])]


def _dead_ends(workspace: Workspace, asked: list[str]) -> list[str]:
    if not standing.active(workspace.store):
        return []
    return list(dict.fromkeys(line for p in asked for line in listings.dead_ends(workspace, p, 3, "").lines))


def _caveats(comparison: Comparison, proposal: Proposal, changed: list[str]) -> Iterator[str]:
    if comparison.unparsed:
        yield f"Could not parse {some_of(comparison.unparsed)}, so what broke there is not known."
    skipped = comparison.snapshot.skipped
    for path in sorted(skipped.keys() & set(changed)):
        if registry.is_code(path):
            yield f"{path} changed, but was skipped: {skipped[path]}."
    gone = [*comparison.deleted, *(name for name in comparison.fates.gone if not owner_of(name))]
    unread = unread_using(comparison.snapshot.workspace, gone) if gone else []
    if paths := [file.path for file in unread if file.path not in (*comparison.unparsed, *gone)]:
        yield f"What is gone is named in code that was not read in full: {some_of(paths)}."
    if proposal.unchecked:
        others = counted(len(proposal.unchecked), "more file")
        yield f"The change may alter what {others} refer to. `kg check` judges those."
