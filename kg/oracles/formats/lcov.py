"""lcov's trace files, as Istanbul, c8, gcov and coverage.py write them."""

import re

from kg.checkout.text import Unreadable
from kg.oracles.report import Lines, Report, add_lines, line_number, was_hit


def recognises(text: str) -> bool:
    return bool(re.search(r"^(TN|SF):", text[:2_000], re.MULTILINE))


def read(text: str) -> Report:
    contexts: dict[str, Lines] = {}
    statements: Lines = {}
    entered: Lines = {}
    functions: dict[str, int] = {}
    named: dict[str, dict[int, str]] = {}
    test = path = ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        key, colon, value = line.partition(":")
        first, _, rest = value.partition(",")
        if key == "TN":
            test = value
        elif key == "SF" and not path:
            path, functions = value, {}
            add_lines(contexts.setdefault(test, {}), {path: 0})
        elif line == "end_of_record":
            path = ""
        elif not line or line.startswith("#"):
            continue
        elif not (colon and path) or key == "SF":
            raise Unreadable(f"cut short or damaged: line {number} does not belong in an lcov record")
        elif key == "DA":
            bit = 1 << line_number(first)
            add_lines(statements, {path: bit})
            add_lines(contexts.setdefault(test, {}), {path: bit if was_hit(rest.partition(",")[0]) else 0})
        elif key == "FN":
            name = re.sub(r"^\d+,", "", rest)
            functions[name] = line_number(first)
            named.setdefault(path, {})[functions[name]] = name
        elif key == "FNDA" and rest in functions and was_hit(first):
            add_lines(entered, {path: 1 << functions[rest]})
    if path:
        raise Unreadable(f"cut short: the record of {path} has no end_of_record")
    return Report(contexts=contexts, statements=statements, entered=entered, functions=named)
