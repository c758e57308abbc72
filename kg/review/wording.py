"""A review in words: as text, as Markdown for a pull request, and as alerts for CI."""

import re
from collections import Counter
from collections.abc import Iterator

from kg.answers import diagrams
from kg.answers.sections import Section, fitted
from kg.checkout.git import CONFIG_FILE
from kg.code_graph.edges import split_location
from kg.model import names
from kg.model.words import clipped, counted, one_line, quoted
from kg.review.broken import break_lines
from kg.review.report import Review
from kg.review.structure import NewCycle, NewPackage, NewTie
from kg.rules import ci_formats
from kg.rules.ci_formats import Alert, Topic
from kg.rules.findings import Finding

TEXT_BYTES = 4_000
_MOST_TESTS = 8
_MOST_IN_MARKDOWN = 15  # lines of a section; a comment may have 65,536 characters
_MOST_ARROWS = 12
_UNMEASURED = "No run of the tests has been measured here, so what is untested is not known."
_TOPICS = BROKEN, DISARMED, UNDECLARED, CYCLE, UNTESTED = (
    Topic("kg/broken", "violation", "A use of what was removed, renamed, moved or given other parameters."),
    Topic("kg/disarmed-rule", "warning", "A rule names code that is no longer there."),
    Topic("kg/undeclared-package", "warning", "A new package that no manifest declares."),
    Topic("kg/new-cycle", "warning", "Files that now import each other."),
    Topic("kg/untested", "info", "A changed function that no test runs or checks."),
)


def summary(review: Review) -> str:
    if not review.changed:
        return f"Nothing differs from {review.ref}."
    found = [counted(len(review.broken), "broken use")] if review.broken else []
    found += [counted(len(review.violations), "new violation")] if review.violations else []
    verdict = ", ".join(found) or "found nothing broken"
    return f"{counted(len(review.changed), 'file')} changed since {review.ref}: {verdict}."


def _violation_line(found: Finding) -> str:
    return f"{found.headline()}. {quoted(found.message) if found.message else found.fix}"


def _package_line(package: NewPackage) -> str:
    return f"{package.name} at {package.location}" + ("" if package.declared else ": no manifest declares it")


def _cycle_line(cycle: NewCycle) -> str:
    return f"{cycle.location} closes {' -> '.join(cycle.files)}"


def _tie_line(tie: NewTie) -> str:
    both_ways = ", which imports it too" if tie.is_mutual else ""
    return f"{tie.importer} now imports {tie.imported}{both_ways} ({tie.location})"


def _caveats(review: Review) -> list[str]:
    failures = [f"[{rule}] could not be judged. {detail}" for rule, detail in review.failures]
    return [*failures, *review.caveats]


def _test_lines(tests: list[str]) -> list[str]:
    """Too many to name are counted by file, the file with most first."""
    if len(tests) <= _MOST_TESTS:
        return tests
    counts = Counter(map(names.file_of, tests))
    whole = counts.keys() & set(tests)
    return [path if path in whole else f"{path} ({counted(n, 'test')})" for path, n in counts.most_common()]


def sections_of(review: Review) -> list[Section]:
    """The parts of a review's text, gravest first."""
    untested = [
        f"{one.location} {one.name.partition('::')[2]}: {one.reason}" for one in review.untested or ()
    ]
    forgotten = [
        f"{one.name} ({one.together} of {one.out_of} commits to {one.changes_with})"
        for one in review.forgotten
    ]
    packages = sorted(review.packages_added, key=lambda package: package.declared)
    tests = _test_lines([test.name for test in review.tests])
    listed = [
        Section("Broken", list(break_lines(review.broken))),
        Section("New violations", list(map(_violation_line, review.violations))),
        Section(f"Rules to mend in {CONFIG_FILE}", [one.line() for one in review.disarmed]),
        Section("Not judged", _caveats(review)),
        Section("New packages", list(map(_package_line, packages))),
        Section("New cycles", list(map(_cycle_line, review.cycles))),
        Section("New ties between folders", list(map(_tie_line, review.ties))),
        Section("Untested", untested),
        Section("Usually changed too", forgotten),
        Section("Notes", review.notes),
        Section("Dead ends", review.dead_ends),
        Section("Tests to run", tests[:_MOST_TESTS], len(tests)),
    ]
    return [section._replace(more="kg review --json") for section in listed if section.lines]


def text(review: Review, limit: int | None) -> list[str]:
    sections = [
        one._replace(lines=one.lines[: limit or 1], total=max(one.total, len(one.lines)))
        if limit is not None
        else one
        for one in sections_of(review)
    ]
    last = [f"{_UNMEASURED} `kg run --coverage -- COMMAND` measures one."] if review.untested is None else []
    budget = TEXT_BYTES - 200
    while len((shown := fitted(summary(review), sections, budget)).encode()) > TEXT_BYTES - 200:
        budget = budget * 3 // 4  # it counts characters
    return [*shown.split("\n"), *last]


def _as_code(line: str) -> str:
    """In a code span nothing is markup, a link or a mention."""
    line = clipped(one_line(line), 300)
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}"


def markdown(review: Review) -> Iterator[str]:
    yield from ("### kg review", "", summary(review._replace(ref=_as_code(review.ref))))
    for section in sections_of(review):
        yield from ("", f"**{section.title}**", "")
        yield from (f"- {_as_code(line)}" for line in section.lines[:_MOST_IN_MARKDOWN])
        if (rest := max(section.total, len(section.lines)) - len(section.lines[:_MOST_IN_MARKDOWN])) > 0:
            yield f"- and {rest:,} more"
    arrows = [(tie.importer, "new", tie.imported) for tie in review.ties]
    arrows += [(tie.imported, "imports", tie.importer) for tie in review.ties if tie.is_mutual]
    for files in (cycle.files for cycle in review.cycles):
        arrows += [(a, "imports" if n else "new", files[n + 1]) for n, a in enumerate(files[:-1])]
    new = {(start, end) for start, verb, end in arrows if verb == "new"}
    arrows = [(a, verb, b) for a, verb, b in dict.fromkeys(arrows) if verb == "new" or (a, b) not in new]
    if arrows:
        yield from ("", "```mermaid", *diagrams.mermaid(arrows[:_MOST_ARROWS]), "```")
    if review.untested is None:
        yield from ("", _UNMEASURED)


def _alert(topic: Topic, name: str, said: str, location: str) -> Alert:
    id_ = names.digest(topic.name, name, split_location(location)[0])
    return Alert(topic.name, topic.severity, said, location, id_)


def for_ci(review: Review) -> ci_formats.Report:
    alerts = [
        *(_alert(BROKEN, name, f"{name} {reason}.", location) for name, reason, location in review.broken),
        *map(ci_formats.alert_of, review.violations),
        *(_alert(DISARMED, one.line(), one.line(), CONFIG_FILE) for one in review.disarmed),
        *(
            _alert(UNDECLARED, p.name, _package_line(p), p.location)
            for p in review.packages_added
            if not p.declared
        ),
        *(_alert(CYCLE, one.files[1], _cycle_line(one), one.location) for one in review.cycles),
        *(
            _alert(UNTESTED, one.name, f"{one.name}: {one.reason}.", one.location)
            for one in review.untested or ()
        ),
    ]
    topics = [*_TOPICS, *map(ci_formats.topic_of, review.rules)]
    return ci_formats.Report(
        "kg review", topics, alerts, review.failures, review.caveats, one_line(summary(review))
    )
