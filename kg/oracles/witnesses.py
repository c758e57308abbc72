"""Turning what tests exercised into evidence: a few witnesses for each fact, their renewal and suspension."""

from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence, Set
from functools import cache

from kg.code_graph import facts
from kg.code_graph.facts import Given
from kg.model import changes, names, premises
from kg.model.claims import Triple
from kg.model.events import Change
from kg.model.payloads import EvidenceItem
from kg.model.premises import PremiseSet
from kg.oracles.code import Code
from kg.oracles.proof import Exercised, Shown
from kg.oracles.runners import is_test_support

WITNESSES = 2  # for each fact; enough that one test's failure seldom leaves it bare
SUITE = "suite"  # the witness of coverage with no per-test detail
_PER_EVENT = 1_000  # a longer transaction would stall hooks
_SETS_PER_EVENT = 500


class Witnesses:
    """Plans the evidence that one run adds and withdraws.

    Call `suspend`, `restore` and `renew` first, then `count_standing`, and then give support.
    """

    def __init__(self, code: Code, exercised: Mapping[str, Exercised], ci: str, commit: str) -> None:
        self._code, self._exercised, self._ci, self._commit = code, exercised, ci, commit
        self._kind = "ci" if ci else "test"
        self._live: dict[str, list[Given]] = {}  # by test
        self._lapsed: dict[str, dict[str, list[Given]]] = {}  # by test, and by the name of their premises
        self._holders: dict[str, list[str]] = {}  # by fact: what holds the text of each witness of this kind
        self._full: set[str] = set()  # facts that need no more witnesses
        self._rests_on: dict[str, Callable[[], Mapping[str, str]]] = {}  # by each test that has just passed
        self._premises: dict[str, set[str]] = {}  # by test: the names that its texts are to make hold
        self._new_premises = cache(self._name_premises)
        self._added: list[EvidenceItem] = []
        self._withdrawn: list[tuple[str, str]] = []
        self.supported: set[str] = set()
        for given in facts.given_by_tests(code.state, withdrawn=False):
            if given.live:
                self._live.setdefault(given.test, []).append(given)
            elif name := _premises_of(given):
                self._lapsed.setdefault(given.test, {}).setdefault(name, []).append(given)

    def suspend(self, test: str, passed_with: Iterable[Mapping[str, str]]) -> None:
        """Support is pinned anew, to the code with which the test passed, and so returns with that code."""
        given = self._live.pop(test, [])
        self._withdrawn += [(item.claim, item.id) for item in given]
        for texts in passed_with:
            for item in given:
                if all(item.pin.get(name, text) == text for name, text in texts.items()):
                    self._give_again(item, {**item.pin, **texts})

    def restore(self, tests: set[str]) -> None:
        """Give back the withdrawn support of tests that pass again, with code that has not changed."""
        state = self._code.state
        for item in facts.given_by_tests(state, withdrawn=True) if tests else ():
            if item.test in tests and item.pin.items() <= state.text_hashes(item.pin).items():
                self._give_again(item, item.pin)

    def _give_again(self, item: Given, pin: Mapping[str, str]) -> None:
        self._added.append(
            changes.evidence(item.claim, item.kind, item.ref, pin=pin, witnessed=True, detail=item.detail)
        )

    def _differing(self, item: Given) -> set[str]:
        hashes = self._code.hashes
        return {
            name for name, text in item.pin.items() if hashes.get(name) != text and text != premises.HOLDS
        }

    def renew(self, test: str, shown: Shown, rests_on: Callable[[], Mapping[str, str]]) -> None:
        """A test passed on these texts. Its lapsed evidence holds for them too, if it shows all that again.

        This spares the journal thousands of items for each edit of code that most tests run.
        """
        self._rests_on[test] = rests_on
        ran = {*shown.functions, *map(names.file_of, shown.functions)}

        def can_stand(item: Given) -> bool:
            is_shown = item.object in ran if item.predicate == "tests" else item.claim in shown.facts
            return is_shown or not shown.functions.isdisjoint(self._differing(item))

        for name, given in {} if self._ci else self._lapsed.get(test, {}).items():
            revived = [item for item in given if not self._differing(item)]
            if revived and all(item.kind == self._kind and can_stand(item) for item in given):
                self._premises.setdefault(test, set()).add(name)
                self._live.setdefault(test, []).extend(revived)

    def count_standing(self, passed: Container[str], red: Container[str]) -> None:
        for test, given in self._live.items():
            for item in given:
                if test in passed:
                    self.supported.add(item.claim)
                if item.kind == self._kind:
                    self._holders.setdefault(item.claim, []).append(test.partition("[")[0])
        self._carry_over([test for test in self._lapsed if test not in red])

    def _carry_over(self, tests: list[str]) -> None:
        """A fact about a whole file or class lapses with any edit of it, though its premises may hold."""
        by_name = {name: given for test in tests for name, given in self._lapsed[test].items()}
        renewed = set().union(*self._premises.values())
        for name in sorted(renewed.union(self._code.state.text_hashes(by_name))):
            for item in reversed(by_name[name]):
                ends = self._code.pin(item.subject, item.object)
                differing = self._differing(item)
                if not (differing and differing <= ends.keys() and item.kind == self._kind == "test"):
                    continue
                most = 1 if item.predicate == "tests" else WITNESSES
                if (item.is_sighted or most == 1) and self._wants(item.claim, item.test, most):
                    if most == 1:
                        self._observe(item.claim, "coverage", ends)
                    self._give_again(item, {**item.pin, **ends})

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
        if test in self._rests_on:
            pin = {**pin, self._new_premises(test): premises.HOLDS}
        self._added.append(
            changes.evidence(about, self._kind, self._ci or test, pin=pin, witnessed=True, detail=detail)
        )

    def _name_premises(self, test: str) -> str:
        """New evidence needs a name of its own: the test may not have shown it under its earlier texts."""
        name = premises.PREFIX + names.digest(test, *sorted(self._rests_on[test]().values()))
        self._premises.setdefault(test, set()).add(name)
        return name

    def _observe(self, about: Triple | str, ref: str, pin: Mapping[str, str]) -> None:
        self._added.append(changes.evidence(about, "runtime", ref, pin=pin, witnessed=True))

    def support(
        self,
        test: str,
        ids: Set[str],
        holders: Sequence[str],
        values_behind: Callable[[str], Iterable[str]] = lambda function: (),
    ) -> None:
        """Where no premises are known, the values that the two ends read are pinned in their place."""
        for id_ in sorted(ids - self._full):
            if self._wants(id_, test):
                fact = self._exercised[id_]
                about = id_ if fact.is_scanned else _triple(fact.subject, "calls", fact.object)
                values = [*values_behind(fact.subject), *values_behind(fact.object)]
                self._add(about, test, self._code.pin(fact.subject, fact.object, *holders, *values))

    def observe(self, ids: Iterable[str]) -> None:
        """A call that ran and that the scan lacks is a fact for as long as both ends stay as they are."""
        for subject, object_, is_scanned in sorted(self._exercised[id_] for id_ in ids):
            if not is_scanned:
                self._observe(
                    _triple(subject, "calls", object_), "test run", self._code.pin(subject, object_)
                )

    def add_tests_edges(self, tests: Sequence[tuple[str, str, Collection[str]]]) -> None:
        """For each (test, its holder, the functions that it ran), most focused first.

        Every pair of files gets an edge. A function gets a few, and every test at least one.
        """
        runners: dict[str, dict[str, str]] = {}  # by function: a test for each holder
        for test, holder, functions in tests:
            for function in functions:
                runners.setdefault(function, {}).setdefault(holder, test)
        calls = facts.matching(self._code.state, verbs=["calls"], objects=runners) if runners else []
        direct = {(fact.subject, fact.object) for fact in calls}
        edges: dict[tuple[str, str], str] = {}
        placed: set[str] = set()
        for function in sorted(runners, key=lambda name: (len(runners[name]), name)):
            path = names.file_of(function)
            if is_test_support(path):
                continue
            ranked = sorted(runners[function], key=lambda holder: (holder, function) not in direct)
            for rank, holder in enumerate(ranked):
                if rank < WITNESSES or holder not in placed:
                    placed.add(holder)
                    edges[holder, function] = runners[function][holder]
                edges.setdefault((names.file_of(holder), path), runners[function][holder])
        for (subject, object_), test in edges.items():
            if subject != object_ and self._wants(names.fact_id(subject, "tests", object_), test, most=1):
                triple, pin = _triple(subject, "tests", object_), self._code.pin(subject, object_)
                self._observe(triple, "coverage", pin)
                self._add(triple, test, pin)

    def left_bare(self, tests: Iterable[str]) -> set[tuple[str, str]]:
        """The ends of each scanned fact that these tests once proved, and that now has no witness."""
        given = (item for test in tests for some in self._lapsed.get(test, {}).values() for item in some)
        return {
            (one.subject, one.object) for one in given if one.is_sighted and not self._holders.get(one.claim)
        }

    @property
    def suspended(self) -> int:
        return len({claim for claim, _ in self._withdrawn})

    def changes(self) -> Iterator[Change]:
        for start in range(0, len(self._withdrawn), _PER_EVENT):
            yield changes.withdraw_evidence(self._withdrawn[start : start + _PER_EVENT], "suspended")
        sets = [
            PremiseSet(sorted(own), self._rests_on[test]().items()) for test, own in self._premises.items()
        ]
        for start in range(0, len(sets), _SETS_PER_EVENT):
            yield premises.record_of(sets[start : start + _SETS_PER_EVENT])
        self._added.sort(key=lambda item: item["claim"])  # so that each fact is derived once
        for start in range(0, len(self._added), _PER_EVENT):
            yield changes.add_evidence(self._added[start : start + _PER_EVENT])


def _premises_of(given: Given) -> str:
    return next((name for name in given.pin if name.startswith(premises.PREFIX)), "")


def _triple(subject: str, verb: str, object_: str) -> Triple:
    start, end = (
        names.Ref(names.SYMBOL if "::" in name else names.FILE, name) for name in (subject, object_)
    )
    return Triple(start, verb, end)
