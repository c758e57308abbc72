"""Which files and symbols a task is about. Each signal scores the files, and `WEIGHTS` adds them up."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from heapq import nlargest
from posixpath import basename
from typing import NamedTuple

from kg.answers.finding import clues, source_index
from kg.answers.finding.clues import Clue
from kg.answers.finding.code import Code
from kg.answers.finding.precedents import Precedents
from kg.answers.finding.terms import Term, abbreviations_of, asked_in, pairs_in, term_of, terms_in
from kg.answers.listings import is_aside
from kg.code_graph import facts
from kg.code_graph.entities import Span
from kg.ledgers.commits.asking import Change
from kg.model import names
from kg.model.words import counted
from kg.oracles.runners import is_test_support
from kg.store.workspace import Workspace

# Fitted to commits of three repositories, as docs/figures.md tells; `places` and `routes` are set by hand.
WEIGHTS = {
    "body": 1.5,
    "lines": 0.8,
    "line": 0.7,
    "symbols": 0.5,
    "name": 0.2,
    "path": 0.7,
    "history": 0.55,
    "defines": 0.5,
    "used": 0.1,
    "tested": 0.1,
    "neighbour": 0.2,
    "abbreviated": 1.2,
    "phrases": 0.3,
    "module": 1.2,
    "places": 6.0,
    "routes": 4.0,
}
_DATA = re.compile(r"\.(json|ya?ml|toml|xml|ini|cfg|txt|mod|lock|d\.ts|pyi|html?|s?css)$")
_LOCK_FILE = re.compile(r"[.-]lock(\.json|\.yaml)?$")
_ASIDE_SHARE = 0.5
_DATA_SHARE = 0.7
_WANTED_TEST_SHARE = 0.85
_OPENING_TERMS = 8
_SIZE_MATTERS = 0.6
_BEST_LINES = 4
_BEST_SYMBOLS = 3
_LEADERS = 3
_TELLING = 0.4
_COMMENT_LINES = 4
_CANDIDATES = 30
_TEST_CANDIDATES = 4
_LENDERS = 6
_MOST_TERMS = 48
_USUAL_LINES = 25
_NAME_COUNTS = 3
_TIES = ("calls", "mentions", "implements")

Scores = dict[str, float]


class Match(NamedTuple):
    """A symbol that holds some of the task's words. A file's code outside all symbols has the file's name."""

    span: Span
    score: float
    by_name: float
    terms: Sequence[Term]


class RankedFile(NamedTuple):
    name: str
    score: float


@lru_cache(maxsize=50_000)
def _share_of(path: str, mark: str, asks_for_tests: bool) -> float:
    """How much of its score a file keeps. Tests and pages speak of everything, and are seldom meant."""
    if is_test_support(path):
        return _WANTED_TEST_SHARE if asks_for_tests else _ASIDE_SHARE
    if mark or is_aside(path) or _LOCK_FILE.search(path):
        return _ASIDE_SHARE
    return _DATA_SHARE if _DATA.search(path) else 1


@lru_cache(maxsize=50_000)
def _terms_of(name: str) -> frozenset[Term]:
    return frozenset(terms_in(name))


def _saturated(count: float) -> float:
    """BM25's weight of a term's count, once that is relative to the size of what holds it."""
    return count * 2.2 / (count + 1.2)


def _best_by_file(scored: Iterable[tuple[str, float]]) -> Scores:
    best: Scores = {}
    for name, score in scored:
        path = names.file_of(name)
        best[path] = max(best.get(path, 0), score)
    return best


class Ranking:
    """The files for a task, best first. The indexes catch up with the code here."""

    def __init__(self, workspace: Workspace, code: Code, text: str) -> None:
        self.code = code
        self._state, self._asked = workspace.store, asked_in(prose := clues.without_frames(text))
        shortened = {
            term: [short for short in abbreviations_of(one.word) if short not in self._asked]
            for term, one in list(self._asked.items())[: 2 * _MOST_TERMS]
        }
        found = source_index.look_up(workspace, code, set(self._asked).union(*shortened.values()))
        self._prose = prose
        self._shortened = {term: [found.lines[short] for short in shortened[term]] for term in shortened}
        self._files = {file.path: file for file in found.files}
        self._precedents = Precedents(workspace, self._asked)
        asks_for_tests = term_of("test") in list(self._asked)[:_OPENING_TERMS]
        self._shares = {file.path: _share_of(file.path, file.mark, asks_for_tests) for file in found.files}
        self._own = {path for path, share in self._shares.items() if share == 1} or set(self._files)
        worth = {term: self._worth_of(term, found.lines[term]) for term in self._asked}
        held = sorted((term for term in worth if found.lines[term]), key=lambda term: -worth[term])
        self._worth = {term: worth[term] for term in held[:_MOST_TERMS]}
        self._mass = math.hypot(*self._worth.values()) or 1
        self._lines = {term: found.lines[term] for term in self._worth}
        self._worth_of_words = {term: worth[term] for term, one in self._asked.items() if not one.is_guess}
        self.unknown = [self._asked[term].word for term in self._worth_of_words if not found.lines[term]]
        likely = nlargest(_CANDIDATES, self._body, key=lambda path: self._body[path] * self._shares[path])
        self._clues = {
            "places": clues.places_in(text, list(self._files))
            or list(clues.symbols_in(code, clues.sole_name(text), likely)),
            "routes": [],
            "defines": list(clues.symbols_in(code, prose, likely)),
        }
        if code.is_scanned:
            self._clues["routes"] += clues.handlers_in(self._state, prose)
            self._clues["defines"] += clues.readers_in(self._state, prose)
        self._matches: dict[str, list[Match]] = {}
        self._line_worth: dict[str, Counter[int]] = {}
        self._lent: dict[str, tuple[float, str]] = {}  # by path: the most that one match lent it, and why

    def _rarity(self, holding: Iterable[str]) -> float:
        count = len(self._own.intersection(holding))
        return math.log(1 + (len(self._own) - count + 0.5) / (count + 0.5))

    def _worth_of(self, term: Term, holding: Mapping[str, object]) -> float:
        trust = self._precedents.trust_in(term, holding, self._own)
        return self._asked[term].weight * self._rarity(holding) * trust

    # The signals

    @cached_property
    def _body(self) -> Scores:
        usual = (sum(self._files[path].size for path in self._own) + 1) / (len(self._own) + 1)
        scores: Scores = defaultdict(float)
        for term, worth in self._worth.items():
            for path, lines in self._lines[term].items():
                count = len(lines) / (1 - _SIZE_MATTERS + _SIZE_MATTERS * self._files[path].size / usual)
                scores[path] += worth * (math.log1p(count) + _saturated(count))
        return scores

    def _path(self) -> Scores:
        """A word of the file's own name counts for more than one of its folder's."""
        holding: dict[Term, Scores] = defaultdict(dict)
        for path in self._files:
            folder, _, name = path.rpartition("/")
            own = _terms_of(name.rpartition(".")[0] or name)
            for term in self._asked.keys() & (own | _terms_of(folder)):
                holding[term][path] = len(own) ** -0.25 if term in own else 0.7
        scores: Scores = defaultdict(float)
        for term, shares in holding.items():
            for path, share in shares.items():
                scores[path] += (
                    self._asked[term].weight * share * math.log(1 + len(self._files) / len(shares))
                )
        return scores

    def _abbreviated(self, paths: Iterable[str]) -> Scores:
        """For each word, the best of its abbreviations that a file has. None is worth more than the word."""
        scores = dict.fromkeys(paths, 0.0)
        for term, holdings in self._shortened.items():
            best: Scores = defaultdict(float)
            for holding in holdings:
                worth = min(self._rarity(holding), self._worth.get(term, math.inf))
                for path in scores.keys() & holding.keys():
                    best[path] = max(best[path], worth * _saturated(len(holding[path])))
            for path, worth in best.items():
                scores[path] += self._asked[term].weight * worth
        return scores

    def _phrases(self) -> Scores:
        """Neighbours in the task that share a line, by how few files have them so."""
        scores: Scores = defaultdict(float)
        for pair in pairs_in(self._prose, self._worth):
            first, second = (self._lines[term] for term in pair)
            shared = {p: len(set(first[p]).intersection(second[p])) for p in first.keys() & second.keys()}
            worth = self._rarity(filter(shared.get, shared)) * min(self._asked[term].weight for term in pair)
            for path, count in shared.items():
                scores[path] += worth * _saturated(count)
        return scores

    def _neighbours(self, leaders: Sequence[RankedFile]) -> Scores:
        """The files in the folders of the leading ones."""
        scores: Scores = defaultdict(float)
        for leader in leaders:
            folder = leader.name.rpartition("/")[0]
            beside = [path for path in self._own if path.rpartition("/")[0] == folder]
            for path in set(beside) - {leader.name}:
                scores[path] += leader.score**2 / math.sqrt(len(beside))
        return scores

    def _named(self, kind: str) -> Scores:
        scores: Scores = defaultdict(float)
        for clue in self._clues[kind]:
            scores[names.file_of(clue.name)] += clue.strength
        return {path: min(score, 1) for path, score in scores.items() if path in self._files}

    def _lend(self, lenders: Iterable[Match], verbs: Sequence[str], why: str) -> Scores:
        """What a matching symbol calls, mentions or tests may be what it is about."""
        best = {match.span.name: match.score for match in sorted(lenders, key=lambda m: -m.score)[:_LENDERS]}
        targets = defaultdict(set)
        for fact in facts.matching(self._state, best, verbs) if self.code.is_scanned else ():
            if (path := names.file_of(fact.object)) != names.file_of(fact.subject) and path in self._files:
                targets[fact.subject].add(path)
        scores: Scores = defaultdict(float)
        for name, paths in sorted(targets.items()):
            for path in paths:
                scores[path] += (share := best[name] / math.sqrt(len(paths)))
                self._lent[path] = max(
                    self._lent.get(path, (0, "")),
                    (share, why.format(name.partition("::")[2] or basename(name))),
                )
        return scores

    def _scaled(self, scores: Mapping[str, float]) -> Scores:
        """The best of the project's own code gets 1, so that a wordy test does not flatten the rest."""
        present = {path: score for path, score in scores.items() if path in self._files and score > 0}
        own = (score for path, score in present.items() if path in self._own)
        best = max(own, default=0) or max(present.values(), default=1)
        return {path: min(score / best, 1.5) for path, score in present.items()}

    @cached_property
    def signals(self) -> dict[str, Scores]:
        """Symbols are read only for the files that the cheap signals put first."""
        sureness = self._precedents.nearness
        signals = {
            "body": self._scaled(self._body),
            "path": {path: min(score / self._mass, 2) for path, score in self._path().items()},
            "history": {
                path: sureness * score**0.7 for path, score in self._scaled(self._precedents.votes()).items()
            },
        }
        signals |= {kind: self._named(kind) for kind in self._clues}
        first = [file.name for file in self._added_up(signals)]
        tests = [path for path in first if is_test_support(path)][:_TEST_CANDIDATES]
        candidates = dict.fromkeys([*first[:_CANDIDATES], *tests])
        matches = [match for path in candidates for match in self.matches_in(path)]
        in_tests = [match for path in tests for match in self.matches_in(path)]
        in_code = [match for match in matches if names.file_of(match.span.name) in self._own]
        close: dict[str, Scores] = {
            "symbols": {
                path: sum(m.score for m in self.matches_in(path)[:_BEST_SYMBOLS]) for path in candidates
            },
            "name": _best_by_file((match.span.name, match.by_name) for match in matches),
            "lines": {
                path: sum(nlargest(_BEST_LINES, self.worth_of_lines(path).values())) for path in candidates
            },
            "used": self._lend(in_code, _TIES, "used by {}"),
            "tested": self._lend(in_tests, ["tests"], "run by {}"),
        }
        signals |= {name: self._scaled(scores) for name, scores in close.items()}
        best_lines = {path: max(self.worth_of_lines(path).values(), default=0) for path in candidates}
        worths: dict[str, Mapping[str, float]] = {
            "line": best_lines,
            "abbreviated": self._abbreviated(candidates),
            "phrases": self._phrases(),
        }
        for name, scores in worths.items():
            signals[name] = {path: worth / self._mass / 2 for path, worth in scores.items()}
        signals["module"] = dict.fromkeys(clues.modules_among(candidates, self._prose), 1)
        return signals | {"neighbour": self._scaled(self._neighbours(self._added_up(signals)[:_LEADERS]))}

    def _added_up(self, signals: Mapping[str, Scores]) -> list[RankedFile]:
        """Being often changed or used only lifts a file that matches in some other way."""
        totals = {path: 0.0 for name in ("body", "path", *self._clues) for path in signals[name]}
        totals |= {path: 0.0 for path, score in signals["history"].items() if score > _TELLING}
        for name, scores in signals.items():
            for path in scores.keys() & totals.keys():
                totals[path] += WEIGHTS[name] * scores[path]
        ranked = (RankedFile(path, total * self._shares[path]) for path, total in totals.items())
        return sorted(ranked, key=lambda file: (-file.score, file.name))

    @cached_property
    def files(self) -> list[RankedFile]:
        """All that match, best first."""
        return self._added_up(self.signals)

    # Within a file

    def worth_of_lines(self, path: str) -> Counter[int]:
        """By number, how much of the task each line holds."""
        if path not in self._line_worth:
            worth_of = self._line_worth[path] = Counter()
            for term, worth in self._worth.items():
                worth_of.update(dict.fromkeys(self._lines[term].get(path, ()), worth))
        return self._line_worth[path]

    def matches_in(self, path: str) -> list[Match]:
        """Best first. A line counts for the innermost symbol around it, or for the one just below it."""
        if path in self._matches:
            return self._matches[path]
        spans = [Span(path, 1, 1), *self.code.spans_in(path)]
        owners = [0] * (max(span.end_line for span in spans) + 2)
        for number, (_, first, last) in enumerate(spans[1:], 1):
            around, top = owners[first], max(first - _COMMENT_LINES, 1)
            while first > top and owners[first - 1] == around and first - 1 > spans[around].line:
                first -= 1
            owners[first : last + 1] = [number] * (last + 1 - first)
        sizes, last = Counter(owners), len(owners) - 1
        counts: dict[int, dict[Term, int]] = defaultdict(dict)
        for term, lines in self._lines.items():
            for number, count in Counter(owners[min(n, last)] for n in lines.get(path, ())).items():
                counts[number][term] = count
        found = [self._match(spans[number], sizes[number], held) for number, held in counts.items()]
        self._matches[path] = sorted(found, key=lambda match: (-match.score, match.span))
        return self._matches[path]

    def _match(self, span: Span, size: int, counts: Mapping[Term, int]) -> Match:
        qualified = span.name.partition("::")[2]
        own, in_name = _terms_of(qualified.rpartition(".")[2]), _terms_of(qualified) & self._worth.keys()
        relative_size = 1 - _SIZE_MATTERS + _SIZE_MATTERS * max(size / _USUAL_LINES, 0.5)
        terms = sorted({*counts, *in_name}, key=lambda term: -self._worth[term])
        times = {term: counts.get(term, 0.5) + (_NAME_COUNTS if term in own else 0) for term in terms}
        score = sum(self._worth[term] * _saturated(count / relative_size) for term, count in times.items())
        by_name = sum(self._worth[term] for term in in_name) * math.sqrt(
            len(own & in_name) / max(len(own), 1)
        )
        return Match(span, score, by_name, terms)

    # For the reader

    def clues_in(self, path: str) -> list[Clue]:
        return [clue for found in self._clues.values() for clue in found if names.file_of(clue.name) == path]

    def why(self, path: str) -> str:
        reasons = list(dict.fromkeys(clue.why for clue in self.clues_in(path)))[:2]
        matches = self.matches_in(path)[:2]  # the first may be the file's imports
        if best := min(matches, key=lambda match: match.span.name == path, default=None):
            where = best.span.name.partition("::")[2] or "it"
            held = [self._asked[term] for term in best.terms]
            said = [one.word for one in held if not one.is_guess] or [held[0].word]
            reasons.append(f"{where} has {', '.join(said[:4])}")
        if self.signals["path"].get(path, 0) > 0.6 or path in self.signals["module"]:
            reasons.append("its path fits")
        if self.signals["history"].get(path, 0) > _TELLING or not reasons:
            alike = sum(path in commit.paths for commit in self._precedents.alike)
            reasons += [f"changed by {counted(alike, 'similar commit')}"] if alike else []
        if max(self.signals[name].get(path, 0) for name in ("used", "tested")) > 0.8:
            reasons.append(self._lent[path][1])
        return "; ".join(reasons[:3]) or "its path fits"

    @cached_property
    def is_weak(self) -> bool:
        """Whether no file near the top holds even half of what the task's words are worth."""
        top = [file.name for file in self.files[:5]]
        if any(clue.strength > 0.4 for path in top for clue in self.clues_in(path)):
            return False
        words = self._worth_of_words
        held = (
            sum(worth for term, worth in words.items() if path in self._lines.get(term, ())) for path in top
        )
        return max(held, default=0) < sum(words.values()) * min(0.5, 2 / math.sqrt(len(words) + 1))

    def fixes_alike(self, paths: Sequence[str]) -> list[Change]:
        """The fixes of these files whose subjects hold much of the task, nearest first."""
        worths = self._worth_of_words.values()
        enough = min(sum(worths) / 2, 3 * max(worths, default=0))
        return [
            Change(commit.at, commit.id, commit.paths, commit.fix)
            for commit in self._precedents.alike
            if not set(paths).isdisjoint(commit.paths)
            and sum(self._worth_of_words.get(term, 0) for term in _terms_of(commit.fix)) >= enough > 0
        ]
