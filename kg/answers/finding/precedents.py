"""What earlier commits suggest for a task: which files like messages changed, and which words mislead."""

import heapq
import math
from collections import defaultdict
from collections.abc import Container, Mapping

from kg.answers.finding import commit_index
from kg.answers.finding.terms import Asked, Term
from kg.store.workspace import Workspace

_NEAREST = 25
_USUAL_SIZE = 10
_SIZE_MATTERS = 0.3
_SAMPLE = 60


class Precedents:
    def __init__(self, workspace: Workspace, asked: Mapping[Term, Asked]) -> None:
        self._commits, self._saying = commit_index.look_up(workspace, asked)
        sums: dict[int, float] = defaultdict(float)
        for term, numbers in self._saying.items():
            worth = asked[term].weight * math.log((len(self._commits) + 1) / (len(numbers) + 0.5))
            for number in numbers:
                sums[number] += worth
        for number in sums:
            sums[number] /= 1 - _SIZE_MATTERS + _SIZE_MATTERS * self._commits[number].size / _USUAL_SIZE
        nearest = heapq.nlargest(_NEAREST, sums, key=lambda number: (sums[number], number))
        self.alike = {self._commits[number]: sums[number] for number in nearest}
        best = max(self.alike.values(), default=0) / (
            math.hypot(*(one.weight for one in asked.values())) or 1
        )
        self.nearness = 0.5 + min(
            best / 10, 1
        )  # of the nearest message: about 1 where it is as near as usual

    def votes(self) -> dict[str, float]:
        """The commits with the nearest messages vote for their files."""
        votes: dict[str, float] = defaultdict(float)
        for commit, score in self.alike.items():
            for path in (paths := commit.paths):
                votes[path] += score**2 / math.sqrt(len(paths))
        return votes

    def trust_in(self, term: Term, holding: Container[str], code: set[str]) -> float:
        """How often a commit that said a term changed code that has it. `avoid` and `ensure` seldom did."""
        changed = [code.intersection(self._commits[n].paths) for n in self._saying[term][-_SAMPLE:]]
        hits = sum(any(path in holding for path in paths) for paths in changed)
        return (hits + 1.5) / (sum(map(bool, changed)) + 2)
