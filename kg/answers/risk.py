"""How likely a change to a file is to go wrong, and why. The score orders files; it is no probability."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kg.answers.impact import Impact, impact
from kg.answers.search import telling_words
from kg.ledgers.capture.reports import file_name, reported
from kg.ledgers.commits import asking
from kg.ledgers.commits.asking import Change, CoEdit
from kg.ledgers.commits.mining import mine
from kg.ledgers.commits.regions import surviving_lines
from kg.model import describe, names
from kg.model.confidence import noisy_or
from kg.model.events import Json, timestamp
from kg.model.words import counted
from kg.oracles.history import recent_verdicts
from kg.oracles.run import without_parameters
from kg.rules.contradictions import list_contradictions
from kg.store.workspace import Workspace

LIKELY_TO_FAIL = 0.3
MOST_FIXES = 5
_DAY = 86_400


class Factor(NamedTuple):
    noun: str
    plural: str
    most: float  # what it adds to the score at most
    half_at: int  # the count that adds half of that


# No count can fill the score alone: in a real history every old file has had some fixes.
FACTORS = {
    "past_bugs": Factor("fix in the last year", "fixes in the last year", 0.7, 3),
    "recent_test_failures": Factor("test that failed in 30 days", "tests that failed in 30 days", 0.7, 1),
    "constraint_violations": Factor("open contradiction", "open contradictions", 0.5, 1),
    "co_edit_blast_radius": Factor("file often changed with it", "files often changed with it", 0.2, 5),
    "dependents": Factor("direct dependent", "direct dependents", 0.3, 20),
}


class TestRecord(NamedTuple):
    name: str
    passes: int
    failures: int
    last_failure: str
    witnessed: bool  # else an agent reported it

    @property
    def failure_rate(self) -> float:
        return round(self.failures / (self.passes + self.failures), 3)


class Risk(NamedTuple):
    path: str
    factors: dict[str, int]
    fixes: Sequence[Change]
    co_edits: Sequence[CoEdit]

    def _shares(self) -> dict[str, float]:
        return {
            key: FACTORS[key].most * n / (n + FACTORS[key].half_at) for key, n in self.factors.items() if n
        }

    @property
    def score(self) -> float:
        return round(noisy_or(self._shares()), 2)

    @property
    def level(self) -> str:
        return "low" if self.score < 0.3 else "medium" if self.score <= 0.6 else "high"

    def reasons(self) -> list[str]:
        """Why the file is risky, the weightiest reason first."""
        return [
            f"{counted(self.factors[key], *FACTORS[key][:2])} ({share:.2f})"
            for key, share in sorted(self._shares().items(), key=lambda item: -item[1])
        ]

    def to_json(self) -> Json:
        return {
            "risk_score": self.score,
            "risk_level": self.level,
            "factors": self.factors,
            "reasons": self.reasons(),
        }

    def lines(self) -> Iterator[str]:
        yield f"{self.path}: {self.level} risk, {self.score:.2f}"
        yield from (f"  {reason}" for reason in self.reasons())
        if self.fixes:
            yield "Past fixes:"
            yield from (f"  {fix.fix_line()}" for fix in self.fixes[:MOST_FIXES])
            yield from (f"  {line}" for line in describe.omitted(len(self.fixes) - MOST_FIXES))


def history_of(workspace: Workspace, path: str) -> list[Change]:
    mine(workspace)
    return asking.changes_to(workspace.store, [path]) if workspace.has_store else []


def reach_of(workspace: Workspace, paths: Sequence[str]) -> Impact | None:
    """None if none of the files exists yet."""
    known = [path for path in paths if workspace.name_of(path) or workspace.store.entity(path)]
    return impact(workspace, known) if known else None


def tests_near(workspace: Workspace, paths: Sequence[str], reach: Impact | None) -> list[TestRecord]:
    """The record of each test that reaches the files, or that was reported after an edit to one."""
    chosen = {test.name for test in reach.tests} if reach else set()

    def is_chosen(test: str) -> bool:
        return not chosen.isdisjoint((test, without_parameters(test), names.file_of(test)))

    said: dict[str, TestRecord] = {}
    for outcome in reversed(reported(workspace, "outcome")):
        follows_edit = not set(paths).isdisjoint(outcome.data.get("edited", ()))
        for key, failed in (("passing", False), ("failing", True)):
            for test in outcome.data.get(key, ()):
                if follows_edit or is_chosen(test):
                    _, passes, failures, last, _ = said.get(test, (test, 0, 0, "", False))
                    last = outcome.at if failed else last
                    said[test] = TestRecord(test, passes + (not failed), failures + failed, last, False)
    seen = {
        test: TestRecord(test, passes, failures, last_failure, True)
        for test, passes, failures, last_failure in recent_verdicts(workspace)
        if is_chosen(test) or test in said
    }
    return sorted((said | seen).values(), key=lambda test: (-test.failure_rate, -test.failures, test.name))


def risk(workspace: Workspace, file: str) -> Risk:
    path = file_name(workspace, file)
    reach, history = reach_of(workspace, [path]), history_of(workspace, path)
    fixes, co_edits = asking.fixes(history), asking.co_edits(workspace, history, [path])
    year_ago, month_ago = (timestamp(time.time() - days * _DAY) for days in (365, 30))
    factors = {
        "past_bugs": sum(fix.at > year_ago for fix in fixes),
        "recent_test_failures": sum(t.last_failure > month_ago for t in tests_near(workspace, [path], reach)),
        "constraint_violations": len(list_contradictions(workspace.store, open_only=True, touching=path)),
        "co_edit_blast_radius": len(co_edits),
        "dependents": sum(dependent.distance == 1 for dependent in reach.files) if reach else 0,
    }
    return Risk(path, factors, fixes, co_edits)


def located_fixes(workspace: Workspace, found: Risk, change: str = "") -> list[tuple[Change, list[str]]]:
    """A few fixes, each with the lines of it that are left. Those that share words with `change` lead."""
    asked = set(telling_words(change))
    ranked = sorted(found.fixes, key=lambda fix: -len(asked.intersection(telling_words(fix.fix))))[
        :MOST_FIXES
    ]
    lines = surviving_lines(workspace.root, found.path, [fix for fix in found.fixes if fix in ranked])
    return [(fix, lines.get(fix.commit, [])) for fix in ranked]
