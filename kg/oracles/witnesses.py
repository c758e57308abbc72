"""Turning what tests exercised into evidence: a few witnesses for each fact, and their suspension."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from kg.model import changes, names
from kg.model.claims import Triple
from kg.model.events import Change
from kg.model.payloads import EvidenceItem
from kg.oracles.code import Code
from kg.oracles.proof import Exercised
from kg.oracles.runners import is_test_support
from kg.store.state import loaded

WITNESSES = 2  # for each fact; enough that one test's failure seldom leaves it bare
SUITE = "suite"  # the witness of coverage with no per-test detail
_PER_EVENT = 1_000  # a longer transaction would stall hooks
_PAGE = 20_000


class Given(NamedTuple):
    """Support that a test gave in an earlier run."""

    claim: str
    id: str
    kind: str
    ref: str
    pin: Mapping[str, str]
    detail: Mapping[str, str]


class Witnesses:
    def __init__(self, code: Code, facts: Mapping[str, Exercised], ci: str, commit: str) -> None:
        self._code, self._facts, self._ci, self._commit = code, facts, ci, commit
        self._full: set[str] = set()  # facts that need no more witnesses
        self._kind = "ci" if ci else "test"
        self.live: dict[str, list[Given]] = {}  # by test
        self._holders: dict[str, list[str]] = {}  # by fact: what holds the text of each witness of this kind
        self._added: list[EvidenceItem] = []
        self._withdrawn: list[tuple[str, str]] = []
        self.supported: set[str] = set()
        for given in self._given("live"):
            self.live.setdefault(_test_of(given), []).append(given)

    def _given(self, condition: str) -> Iterator[Given]:
        after = ("", "")
        while rows := self._code.state.rows(
            "SELECT claim, id, kind, ref, pin, detail FROM evidence WHERE (claim, id) > (?, ?) "
            f"AND kind IN ('test', 'ci') AND witnessed AND polarity = 'supports' AND {condition} "
            f"ORDER BY claim, id LIMIT {_PAGE}",
            *after,
        ):
            yield from (Given._make((*row[:4], loaded(row[4]), loaded(row[5]))) for row in rows)
            after = rows[-1][:2]

    def suspend(self, test: str, passed_with: Iterable[Mapping[str, str]]) -> None:
        """Support is pinned anew, to the code with which the test passed, and so returns with that code."""
        given = self.live.pop(test, [])
        self._withdrawn += [(item.claim, item.id) for item in given]
        for texts in passed_with:
            for item in given:
                if all(item.pin.get(name, text) == text for name, text in texts.items()):
                    self._give_again(item, {**item.pin, **texts})

    def restore(self, tests: set[str]) -> None:
        """Give back the withdrawn support of tests that pass again, with code that has not changed."""
        for item in self._given("withdrawn") if tests else ():
            if _test_of(item) in tests and item.pin.items() <= self._code.hashes.items():
                self._give_again(item, item.pin)

    def _give_again(self, item: Given, pin: Mapping[str, str]) -> None:
        self._added.append(
            changes.evidence(item.claim, item.kind, item.ref, pin=pin, witnessed=True, detail=item.detail)
        )

    def count_standing(self, passed: Container[str]) -> None:
        """Call after the suspensions and before any support."""
        for test, given in self.live.items():
            for item in given:
                if test in passed:
                    self.supported.add(item.claim)
                if item.kind == self._kind:
                    self._holders.setdefault(item.claim, []).append(test.partition("[")[0])

    def _wants(self, fact: str, test: str, most: int = WITNESSES) -> bool:
        """The cases of one parametrised test are one witness."""
        self.supported.add(fact)
        holders = self._holders.setdefault(fact, [])
        if len(holders) >= (1 if self._ci else most):
            self._full.add(fact)
            return False
        if (function := test.partition("[")[0]) in holders:
            return False
        holders.append(function)
        return True

    def _add(self, about: Triple | str, test: str, pin: Mapping[str, str]) -> None:
        known = {"commit": self._commit, "test": test if self._ci else ""}
        detail = {key: value for key, value in known.items() if value}
        self._added.append(
            changes.evidence(about, self._kind, self._ci or test, pin=pin, witnessed=True, detail=detail)
        )

    def support(self, test: str, holders: Sequence[str], ids: Set[str]) -> None:
        for id_ in sorted(ids - self._full):
            if self._wants(id_, test):
                fact = self._facts[id_]
                about = id_ if fact.is_scanned else _triple(fact.subject, "calls", fact.object)
                self._add(about, test, self._code.pin(fact.subject, fact.object, *holders))

    def observe(self, ids: Iterable[str]) -> None:
        """A call that ran and that the scan lacks is a fact for as long as both ends stay as they are."""
        for fact in sorted(self._facts[id_] for id_ in ids if not self._facts[id_].is_scanned):
            triple, pin = (
                _triple(fact.subject, "calls", fact.object),
                self._code.pin(fact.subject, fact.object),
            )
            self._added.append(changes.evidence(triple, "runtime", "test run", pin=pin, witnessed=True))

    def add_tests_edges(self, tests: Sequence[tuple[str, str, frozenset[str]]]) -> None:
        """For each (test, its holder, the functions that it ran), most focused first.

        Every pair of files gets an edge. A function gets a few, and every test at least one.
        """
        runners: dict[str, dict[str, str]] = {}  # by function: a test for each holder
        for test, holder, functions in tests:
            for function in functions:
                runners.setdefault(function, {}).setdefault(holder, test)
        edges: dict[tuple[str, str], str] = {}
        placed: set[str] = set()
        for function in sorted(runners, key=lambda name: (len(runners[name]), name)):
            path = names.file_of(function)
            if is_test_support(path):
                continue
            direct = self._direct_callers(function)
            ranked = sorted(runners[function], key=lambda holder: holder not in direct)
            for rank, holder in enumerate(ranked):
                if rank < WITNESSES or holder not in placed:
                    placed.add(holder)
                    edges[holder, function] = runners[function][holder]
                edges.setdefault((names.file_of(holder), path), runners[function][holder])
        for (subject, object_), test in edges.items():
            self._add_edge(subject, object_, test)

    def _direct_callers(self, function: str) -> set[str]:
        query = "SELECT subject FROM claim WHERE object = ? AND predicate = 'calls' AND observed > 0"
        return set(self._code.state.column(query, function))

    def _add_edge(self, subject: str, object_: str, test: str) -> None:
        if subject != object_ and self._wants(names.fact_id(subject, "tests", object_), test, most=1):
            triple, pin = _triple(subject, "tests", object_), self._code.pin(subject, object_)
            self._added.append(changes.evidence(triple, "runtime", "coverage", pin=pin, witnessed=True))
            self._add(triple, test, pin)

    @property
    def suspended(self) -> int:
        return len({claim for claim, _ in self._withdrawn})

    def changes(self) -> Iterator[Change]:
        for start in range(0, len(self._withdrawn), _PER_EVENT):
            yield changes.withdraw_evidence(self._withdrawn[start : start + _PER_EVENT], "suspended")
        self._added.sort(key=lambda item: item["claim"])  # so that each fact is derived once
        for start in range(0, len(self._added), _PER_EVENT):
            yield changes.add_evidence(self._added[start : start + _PER_EVENT])


def _triple(subject: str, verb: str, object_: str) -> Triple:
    start, end = (
        names.Ref(names.SYMBOL if "::" in name else names.FILE, name) for name in (subject, object_)
    )
    return Triple(start, verb, end)


def _test_of(given: Given) -> str:
    return given.detail.get("test") or given.ref
