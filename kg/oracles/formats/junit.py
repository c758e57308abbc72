"""JUnit XML, as pytest, Jest, Vitest, Surefire and gotestsum write it."""

import re
from xml.etree.ElementTree import Element

from kg.oracles.report import FAILED, FLAKY, PASSED, SKIPPED, Case, Report, moment

_NODE_COUNTS = re.compile(r"<!-- (?:fail|cancelled) (\d+) -->")


def read(root: Element, source: str) -> Report:
    suites = [*root.iter("testsuites"), *root.iter("testsuite")]
    node_failures = _NODE_COUNTS.findall(source)
    titles = _nested_titles(root) if node_failures else {}
    cases = [case for suite in suites for case in _cases(suite, titles.get(suite, ""))]
    # A suite that could not be loaded, or a parent of tests, has no case of its own to fail.
    has_failed = any(map(_counts_failures, suites)) or any(count != "0" for count in node_failures)
    if has_failed and not any(case.verdict in (FAILED, FLAKY) for case in cases):
        cases.append(Case("(a suite that did not run)", FAILED))
    times = [time for suite in suites if (time := moment(suite.get("timestamp")))]
    runner = "node --test" if node_failures else _runner(root, suites)
    return Report(runner, cases, made_at=min(times, default=None))


def _nested_titles(root: Element) -> dict[Element, str]:
    """Node names a case by its own title alone, which another `describe` may use too."""
    titles = {root: ""}
    for suite in root.iter():
        for inner in suite.findall("testsuite"):
            titles[inner] = f"{titles.get(suite, '')}{inner.get('name', '').strip()} > "
    return titles


def _cases(suite: Element, outer_titles: str) -> list[Case]:
    cases = [
        Case(
            outer_titles + case.get("name", "").strip(),
            _verdict(case),
            (case.get("classname") or "").strip(),
            case.get("file") or suite.get("file") or suite.get("filepath") or "",
        )
        for case in suite.findall("testcase")
    ]
    if suite.get("name") != "pytest" or suite.get("tests", "") in ("", str(len(cases))):
        return cases
    # pytest writes a try that failed and was run again as one more bare case, which it does not count.
    last: dict[tuple[str, str, str], Case] = {}
    for case in cases:
        earlier = last.get(key := (case.file, case.group, case.name))
        if earlier is None or earlier.verdict != FAILED:
            last[key] = case._replace(verdict=FLAKY) if earlier and case.verdict == PASSED else case
    return list(last.values())


def _verdict(case: Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return FAILED
    if "skipped" in tags or case.get("status") in ("skipped", "disabled", "notrun"):
        return SKIPPED
    return FLAKY if tags & {"flakyFailure", "flakyError", "rerunFailure", "rerunError", "rerun"} else PASSED


def _counts_failures(suite: Element) -> bool:
    counted = any(suite.get(name, "0").strip() not in ("0", "") for name in ("failures", "errors"))
    return counted or suite.find("error") is not None


def _runner(root: Element, suites: list[Element]) -> str:
    titles = {suite.get("name", "") for suite in suites}
    for title, runner in (("pytest", "pytest"), ("jest tests", "jest"), ("vitest tests", "vitest")):
        if title in titles:
            return runner
    if any(setting.get("name") == "go.version" for setting in root.iter("property")):
        return "go test"
    return "mvn" if any("surefire" in value for value in root.attrib.values()) else "junit"
