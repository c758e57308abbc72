"""A check's report for machines in CI: SARIF 2.1.0, and GitHub's workflow commands."""

from collections.abc import Iterator
from urllib.parse import quote

from kg import __version__
from kg.checkout.git import CONFIG_FILE
from kg.code_graph.edges import split_location
from kg.model.events import Json
from kg.rules.book import meaning_of
from kg.rules.check import CheckReport
from kg.rules.findings import Finding

_SARIF_LEVELS = {"violation": "error", "warning": "warning", "info": "note"}
_GITHUB_LEVELS = {"violation": "error", "warning": "warning", "info": "notice"}


def _place(location: str) -> tuple[str, int]:
    """Both formats want a file and a line. What has none is shown at the rules."""
    path, line = split_location(location)
    return path or CONFIG_FILE, line or 1


def _explanation(found: Finding) -> str:
    return "\n".join([found.summary, *(line.strip() for line in list(found.lines())[1:])])


def _sarif_message(text: str) -> dict[str, str]:
    """In SARIF, brackets make a link."""
    return {"text": text.replace("[", "\\[").replace("]", "\\]")}


def _sarif_location(location: str) -> Json:
    path, line = _place(location)
    artifact = {"uri": quote(path), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": line}}}


def _sarif_result(found: Finding, rule_index: int) -> Json:
    result: Json = {
        "ruleId": found.rule,
        "ruleIndex": rule_index,
        "level": _SARIF_LEVELS[found.severity],
        "message": _sarif_message(_explanation(found)),
        "locations": [_sarif_location(found.location)],
        "partialFingerprints": {"kgViolation/v1": found.id},
    }
    if len(found.chain) > 2:
        steps = [
            {"location": _sarif_location(found.place_of(fact)) | {"message": _sarif_message(fact.sentence)}}
            for fact in found.members
        ]
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    return result


def sarif(report: CheckReport) -> Json:
    rules = [
        {
            "id": rule.name,
            "shortDescription": {"text": meaning_of(rule.table)},
            "fullDescription": {"text": rule.message or meaning_of(rule.table)},
            "defaultConfiguration": {"level": _SARIF_LEVELS[rule.severity]},
        }
        for rule in report.rules
    ]
    index = {rule.name: number for number, rule in enumerate(report.rules)}
    said = [("error", f"{rule} could not be judged. {detail}") for rule, detail in report.failures]
    said += [("warning", note) for note in report.notes()]
    notifications = [{"level": level, "message": _sarif_message(text)} for level, text in said]
    run = {
        "tool": {"driver": {"name": "kg", "version": __version__, "rules": rules}},
        "invocations": [
            {"executionSuccessful": not report.failures, "toolExecutionNotifications": notifications}
        ],
        "results": [_sarif_result(found, index[found.rule]) for found in report.violations],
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


def github(report: CheckReport) -> Iterator[str]:
    for found in report.violations:
        path, line = _place(found.location)
        yield _annotation(
            _GITHUB_LEVELS[found.severity], _explanation(found), file=path, line=line, title=found.rule
        )
    for rule, detail in report.failures:
        yield _annotation("error", f"It could not be judged. {detail}", file=CONFIG_FILE, title=rule)
    yield from (_annotation("warning", note, title="kg check") for note in report.notes())
    yield report.summary()
