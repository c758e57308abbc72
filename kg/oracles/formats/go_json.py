"""The stream of events that `go test -json` prints."""

import json
import re

from kg.checkout.text import Unreadable
from kg.oracles.report import FAILED, PASSED, SKIPPED, Case, Report, moment

_ENDINGS = {"pass": PASSED, "fail": FAILED, "skip": SKIPPED}


def recognises(text: str) -> bool:
    return bool(re.search(r'^\{.{0,500}"Action":', text[:20_000], re.MULTILINE))


def read(text: str) -> Report:
    cases: list[Case] = []
    running: dict[str, set[str]] = {}  # by package
    failed: set[str] = set()
    made_at = None
    for number, line in enumerate(text.split("\n"), 1):
        if not line.startswith("{"):
            continue  # the compiler's own messages
        event = _event(line, number)
        package, test, action = (str(event.get(key, "")) for key in ("Package", "Test", "Action"))
        made_at = made_at or moment(event.get("Time"))
        if not package:
            continue
        tests = running.setdefault(package, set())
        if action == "run":
            tests.add(test)
        elif action in _ENDINGS and test:
            tests.discard(test)
            cases.append(Case(test, _ENDINGS[action], package))
            if action == "fail":
                failed.add(package)
        elif action in _ENDINGS:
            del running[package]
            if action == "fail":  # a panic or a time-out leaves tests with no ending of their own
                unfinished = sorted(tests or ([] if package in failed else ["(the package)"]))
                cases += [Case(name, FAILED, package) for name in unfinished]
    if running:
        raise Unreadable(f"cut short: the package {min(running)} has no result")
    return Report("go test", cases, made_at=made_at)


def _event(line: str, number: int) -> dict[str, object]:
    try:
        return dict(json.loads(line))
    except (ValueError, RecursionError):
        raise Unreadable(f"cut short or damaged: line {number} is not valid JSON") from None
