"""From a task in plain words to the code that it is about, with all that the model knows of that code."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from kg.answers import listings
from kg.answers.finding.code import Code
from kg.answers.finding.excerpts import Wanted, lines_to_show, wanted_in
from kg.answers.finding.ranking import Ranking
from kg.answers.finding.terms import FILLER
from kg.answers.sections import LONGEST_LINE
from kg.answers.sources import numbered, text_of
from kg.code_graph import facts, records, standing, text_index
from kg.code_graph.graph import CodeGraph
from kg.code_graph.stored import StoredEdges
from kg.ledgers.dead_ends import standing as dead_ends
from kg.model import limits, names
from kg.model.confidence import STALE
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.injection import injection_sign
from kg.model.records import Record
from kg.model.words import clipped, one_line, quoted, some_of, words
from kg.oracles.runners import is_test_file
from kg.rules.in_force import is_general, rules_for_file
from kg.scan.signatures import describe
from kg.store.workspace import Workspace

BUDGET = 8_000
_FILES = 10
_LEADING_FILES = 5
_LEADING_SHARE = 0.6
_MOST_SYMBOLS = 8
_EXCERPT_LINES = (40, 16, 7)  # each is tried if the one before does not fit
_MOST_CALLERS = 3
_MOST_TESTS = 4
_MOST_RECORDS = 3
_MOST_WORDS = 32
_SCANNING = (
    "The first scan is still running, so users, routes and most tests are missing. `refs` waits for it."
)


class Item(NamedTuple):
    """A file with why it is there, a test with its basis, or a record with its line."""

    name: str
    text: str


class Topic(NamedTuple):
    key: str
    title: str
    fields: tuple[str, str] = ("id", "text")  # of an item, in JSON


RULES = Topic("rules", "Rules", ("name", "text"))
NOTES = Topic("notes", "Notes")
DEAD_ENDS = Topic("dead_ends", "Dead ends")
TESTS = Topic("tests", "Tests", ("name", "basis"))
FIXES = Topic("fixes", "Similar past fixes", ("commit", "text"))


class Excerpt(NamedTuple):
    name: str
    location: str
    signature: str
    source: str
    callers: Sequence[Item]  # each with its location
    caller_count: int

    def to_json(self) -> Json:
        callers = [{"name": name, "location": location} for name, location in self.callers]
        return self._asdict() | {"callers": callers}

    def lines(self) -> Iterator[str]:
        yield ""
        yield one_line(f"{self.location} {self.name.partition('::')[2]}".rstrip())
        yield from self.source.split("\n")
        if self.callers:
            shown = ", ".join(f"{name.partition('::')[2]} {place}".lstrip() for name, place in self.callers)
            more = self.caller_count - len(self.callers)
            yield one_line(f"Used by: {shown}" + (f" and {more:,} more" if more else ""))


class Context(NamedTuple):
    notice: str  # said when little matches, or the scan is not done
    files: Sequence[Item]
    listed: int  # how many of the files the text has room for
    omitted: int  # other files that match
    symbols: Sequence[Excerpt] = ()
    known: Mapping[Topic, Sequence[Item]] = {}
    scanning: bool = False

    def to_json(self) -> Json:
        known = {
            topic.key: [dict(zip(topic.fields, item, strict=True)) for item in self.known.get(topic, ())]
            for topic in (TESTS, RULES, NOTES, DEAD_ENDS, FIXES)
        }
        files = [{"name": name, "why": why} for name, why in self.files]
        symbols = [excerpt.to_json() for excerpt in self.symbols]
        found = {"notice": self.notice, "files": files, "symbols": symbols, **known}
        return found | {"omitted": self.omitted, "scanning": self.scanning}

    def lines(self) -> Iterator[str]:
        if self.notice:
            yield self.notice
        yield from (one_line(f"{name}: {why}") for name, why in self.files[: self.listed])
        if self.listed and (others := self.omitted + len(self.files) - self.listed):
            yield f"… and {others:,} weaker"
        for topic, items in self.known.items():
            if topic == TESTS:
                yield one_line(f"{topic.title}: {', '.join(test.name for test in items)}")
            else:
                yield f"{topic.title}:"
                yield from (f"- {clipped(one_line(item.text), LONGEST_LINE)}" for item in items)
        for excerpt in self.symbols:
            yield from excerpt.lines()


def size_as_text(answer: Context) -> int:
    return sum(len(line.encode("utf-8", "replace")) + 1 for line in answer.lines())


class _Gatherer:
    """Finds the parts of an answer, for the files that lead the ranking."""

    def __init__(self, workspace: Workspace, text: str, ranking: Ranking) -> None:
        self._workspace, self._state, self._ranking = workspace, workspace.store, ranking
        self._graph = CodeGraph(StoredEdges(self._state))
        self._has_edges = ranking.code.is_scanned  # those of half a scan would mislead
        top = ranking.files[: 1 if ranking.is_weak else _LEADING_FILES]
        leading = [
            one for one in top if one.score >= _LEADING_SHARE * top[0].score or ranking.clues_in(one.name)
        ]
        self.paths = [file.name for file in leading]
        self.wanted = wanted_in(ranking, leading)[: 1 if ranking.is_weak else _MOST_SYMBOLS]
        self._texts = {path: text_of(workspace, path).split("\n") for path in self.paths}
        self._symbols = {
            path: {one.name: one for one in ranking.code.symbols_of(path)} for path in self.paths
        }
        self._alike = self._records_like(text)

    def _records_like(self, text: str) -> list[Record]:
        """Those that share half of the task's words, or three."""
        asked = [word for word in dict.fromkeys(words(text)) if word not in FILLER][:_MOST_WORDS]
        hits = text_index.hits(self._state, asked, with_entities=False).records
        close = [id_ for id_, hit in hits.items() if len(hit.words) >= min(3, len(asked) / 2)]
        found = (one for one in records.by_id(self._state, close) if one.status != STALE and not one.flagged)
        return sorted(found, key=lambda record: -hits[record.id].score)

    def _joined(self, kind: str, about_files: Sequence[Record]) -> list[Record]:
        alike = [record for record in self._alike if record.kind == kind]
        return list({record.id: record for record in (*alike, *about_files)}.values())[:_MOST_RECORDS]

    def known(self) -> dict[Topic, list[Item]]:
        """What matters most comes first."""
        said = {RULES: self._rules(), NOTES: self._notes(), DEAD_ENDS: self._dead_ends()}
        return said | {TESTS: [] if self._ranking.is_weak else self._tests(), FIXES: self._fixes()}

    def _rules(self) -> list[Item]:
        covering = {rule.id: rule for path in self.paths for rule in rules_for_file(self._state, path)}
        found = sorted(covering.values(), key=is_general)[:_MOST_RECORDS]
        lines = listings.rules(self._workspace, found, _MOST_RECORDS).lines
        return [Item(rule.data["name"], line) for rule, line in zip(found, lines, strict=True)]

    def _notes(self) -> list[Item]:
        about = [*(one.span.name for one in self.wanted), *self.paths]
        best = (records.best_notes(self._state, _MOST_RECORDS, about=name).records for name in about)
        found = self._joined("note", [note for notes in best for note in notes])
        return [Item(note.id, self._note_line(note)) for note in found]

    def _note_line(self, note: Record) -> str:
        """Only a whole scan tells whether a note's code has changed, moved or gone."""
        if self._ranking.code.is_scanned or not note.data.get("about"):
            return listings.note_line(note)
        return f"{listings.note_line(note._replace(drift=''))}  (not yet checked against the code)"

    def _dead_ends(self) -> list[Item]:
        present, active = dead_ends.Present(self._workspace), dead_ends.active(self._state)
        about = [one for path in self.paths for one in dead_ends.active(self._state, path) if not one.flagged]
        return [Item(one.id, present.line(one)) for one in self._joined("dead_end", about) if one in active]

    def _fixes(self) -> list[Item]:
        found = [fix for fix in self._ranking.fixes_alike(self.paths) if not injection_sign(fix.fix)]
        return [Item(fix.commit, fix.fix_line()) for fix in found[:2]]

    def _tests(self) -> list[Item]:
        """Those seen to run the best symbols, a file that has the task's words, callers, the files' own."""
        found: dict[str, str] = {}
        for name in (one.span.name for one in self.wanted[:2] if self._has_edges):
            ran = sorted(fact.subject for fact in facts.matching(self._state, None, ["tests"], [name]))
            calling = [user for user in self._graph.callers(name) if is_test_file(names.file_of(user))]
            for tests, basis in ((ran, "coverage"), (calling, "graph")):
                for test in tests if len(tests) <= 2 else _most_common_files(tests):
                    found.setdefault(test, basis)
        leading = [file.name for file in self._ranking.files[:_LEADING_FILES]]
        if (matching := next(filter(is_test_file, leading), "")) and matching not in map(
            names.file_of, found
        ):
            found[matching] = "words"
        for path in self.paths[:2] if self._has_edges else ():
            for test in listings.tests_among(standing.users_of(self._state, path), path)[:1]:
                found.setdefault(test, "graph")
        single = (test for test in found if "::" not in test or names.file_of(test) not in found)
        best = sorted(single, key=lambda test: (found[test] != "coverage", names.file_of(test) != matching))
        return [Item(test, found[test]) for test in best[:_MOST_TESTS]]

    def lines_of(self, wanted: Wanted, most: int) -> set[int]:
        path = names.file_of(wanted.span.name)
        return lines_to_show(wanted, self._texts[path], self._ranking.worth_of_lines(path), most)

    def excerpt(self, wanted: Wanted, numbers: set[int]) -> Excerpt:
        name, line, _ = wanted.span
        path, _, qualified = name.partition("::")
        text, symbol = self._texts[path], self._symbols[path].get(qualified)
        ties = self._graph.dependents(name) if qualified and self._has_edges else {}
        users = [
            Item(user, edge.location)
            for user, edge in ties.items()
            if user != name and not is_test_file(names.file_of(user))
        ]
        users.sort(
            key=lambda user: (listings.is_aside(file := names.file_of(user.name)), file not in self.paths)
        )
        signature = describe(symbol, text).signature if symbol else ""
        location = f"{path}:{line if qualified else min(numbers)}"
        return Excerpt(name, location, signature, numbered(text, numbers), users[:_MOST_CALLERS], len(users))


def _most_common_files(tests: Sequence[str]) -> list[str]:
    return [path for path, _ in Counter(map(names.file_of, tests)).most_common(2)]


def _notices(ranking: Ranking) -> tuple[str, str]:
    """What the reader must know before trusting the rest: in full, and for a small budget."""
    full, brief = ([], []) if ranking.code.is_scanned else ([_SCANNING], ["Still scanning."])
    if not ranking.files or ranking.is_weak:
        full.append("Little matches, so these are guesses." if ranking.files else "Nothing matches.")
        brief.append("Little matches." if ranking.files else "Nothing matches.")
        if ranking.unknown:
            full.append(f"No file has {some_of(quoted(word, 30) for word in ranking.unknown)}.")
    return " ".join(full), " ".join(brief)


def context(
    workspace: Workspace,
    code: Code,
    text: str,
    budget: int = BUDGET,
    size_of: Callable[[Context], int] = size_as_text,
) -> Context:
    """As much as fits the budget: the first files, what is known of them, more files, and then source."""
    if not text.strip():
        raise Refused("bad_usage", "Say what the task is: a sentence, an error message or a stack trace.")
    if len(text) > limits.TASK_CHARS:
        raise Refused("too_large", f"A task's text may have {limits.TASK_CHARS:,} characters.")
    ranking = Ranking(workspace, code, text)
    parts = _Gatherer(workspace, text, ranking)
    files = [Item(file.name, ranking.why(file.name)) for file in ranking.files[:_FILES]]
    answer = Context("", files, 0, len(ranking.files) - len(files), scanning=not code.is_scanned)

    def take(larger: Context, share: float = 1) -> bool:
        nonlocal answer
        if fits := size_of(larger) <= share * budget:
            answer = larger
        return fits

    if not any(take(answer._replace(notice=notice)) for notice in _notices(ranking)):
        return answer
    for count in range(1, len(files) + 1):
        take(answer._replace(listed=count), 1 if count == 1 else 0.35)
    for topic, items in parts.known().items():
        for item in items:
            take(answer._replace(known={**answer.known, topic: [*answer.known.get(topic, ()), item]}), 0.7)
    shown: dict[str, set[int]] = defaultdict(set)
    for wanted in parts.wanted:
        already = shown[names.file_of(wanted.span.name)]
        for numbers in (parts.lines_of(wanted, most) - already for most in _EXCERPT_LINES):
            if not numbers or not (excerpt := parts.excerpt(wanted, numbers)).source:
                break
            if take(answer._replace(symbols=[*answer.symbols, excerpt])):
                already |= numbers
                break
    return answer
