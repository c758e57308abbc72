"""Reports for machines in CI: SARIF 2.1.0, and GitHub's workflow commands."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from kg.checkout.git import CONFIG_FILE
from kg.code_graph.edges import split_location
from kg.model.events import Json
from kg.model.version import __version__
from kg.rules.book import meaning_of
from kg.rules.check import CheckReport
from kg.rules.findings import Finding
from kg.rules.rule import Rule

_SARIF_LEVELS = {"violation": "error", "warning": "warning", "info": "note"}
_GITHUB_LEVELS = {"violation": "error", "warning": "warning", "info": "notice"}


class Topic(NamedTuple):
    """A rule, or another sort of thing that a report may find."""

    name: str
    severity: str
    meaning: str
    advice: str = ""


class Alert(NamedTuple):
    topic: str
    severity: str
    text: str
    location: str
    id: str  # the same while the code only moves
    steps: Sequence[tuple[str, str]] = ()  # of a chain: each one's location and text


class Report(NamedTuple):
    command: str
    topics: Sequence[Topic]
    alerts: Sequence[Alert]
    failures: Sequence[tuple[str, str]]  # the rules that could not be judged, and why
    notes: Sequence[str]
    summary: str


def topic_of(rule: Rule) -> Topic:
    return Topic(rule.name, rule.severity, meaning_of(rule.table), rule.message)


def alert_of(found: Finding) -> Alert:
    text = "\n".join([found.summary, *(line.strip() for line in list(found.lines())[1:])])
    steps = [(found.place_of(fact), fact.sentence) for fact in found.members] if len(found.chain) > 2 else []
    return Alert(found.rule, found.severity, text, found.location, found.id, steps)


def of_check(report: CheckReport) -> Report:
    topics, alerts = list(map(topic_of, report.rules)), list(map(alert_of, report.violations))
    return Report("kg check", topics, alerts, report.failures, list(report.notes()), report.summary())


def _place(location: str) -> tuple[str, int]:
    """Both formats want a file and a line. What has none is shown at the rules."""
    path, line = split_location(location)
    return path or CONFIG_FILE, line or 1


def _sarif_message(text: str) -> dict[str, str]:
    """In SARIF, brackets make a link and braces a placeholder."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}


def _sarif_location(location: str) -> Json:
    path, line = _place(location)
    artifact = {"uri": quote(path), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": line}}}


def _sarif_result(alert: Alert, rule_index: int) -> Json:
    result: Json = {
        "ruleId": alert.topic,
        "ruleIndex": rule_index,
        "level": _SARIF_LEVELS[alert.severity],
        "message": _sarif_message(alert.text),
        "locations": [_sarif_location(alert.location)],
        "partialFingerprints": {"kgViolation/v1": alert.id},
    }
    if alert.steps:
        steps = [
            {"location": _sarif_location(location) | {"message": _sarif_message(text)}}
            for location, text in alert.steps
        ]
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    return result


def sarif(report: Report) -> Json:
    rules = [
        {
            "id": topic.name,
            "shortDescription": _sarif_message(topic.meaning),
            "fullDescription": _sarif_message(topic.advice or topic.meaning),
            "help": _sarif_message("\n".join(filter(None, [topic.meaning, topic.advice]))),
            "defaultConfiguration": {"level": _SARIF_LEVELS[topic.severity]},
        }
        for topic in report.topics
    ]
    index = {topic.name: number for number, topic in enumerate(report.topics)}
    said = [("error", f"{rule} could not be judged. {detail}") for rule, detail in report.failures]
    said += [("warning", note) for note in report.notes]
    notifications = [{"level": level, "message": _sarif_message(text)} for level, text in said]
    run = {
        "tool": {"driver": {"name": "kg", "version": __version__, "rules": rules}},
        "invocations": [
            {"executionSuccessful": not report.failures, "toolExecutionNotifications": notifications}
        ],
        "results": [_sarif_result(alert, index[alert.topic]) for alert in report.alerts],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _annotation(level: str, text: str, **properties: object) -> str:
    shown = (
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
    )
    return f"::{level} {','.join(shown)}::{_escaped(text)}"


def github(report: Report) -> Iterator[str]:
    for alert in report.alerts:
        path, line = _place(alert.location)
        yield _annotation(_GITHUB_LEVELS[alert.severity], alert.text, file=path, line=line, title=alert.topic)
    for rule, detail in report.failures:
        yield _annotation("error", f"It could not be judged. {detail}", file=CONFIG_FILE, title=rule)
    yield from (_annotation("warning", note, title=report.command) for note in report.notes)
    yield report.summary
