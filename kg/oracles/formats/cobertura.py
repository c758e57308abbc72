"""Cobertura XML, as coverage.py, Istanbul, gcovr and Coverlet write it."""

from xml.etree.ElementTree import Element

from kg.checkout.text import Unreadable
from kg.oracles.report import Lines, Report, add_lines, line_number, was_hit


def read(root: Element) -> Report:
    if root.find("packages") is None:
        raise Unreadable("its <coverage> has no <packages>, so it is not Cobertura XML")
    ran: Lines = {}
    statements: Lines = {}
    entered: Lines = {}
    for class_ in root.iter("class"):
        path = class_.get("filename", "")
        for line in class_.iterfind("lines/line"):
            bit = 1 << line_number(line.get("number"))
            add_lines(statements, {path: bit})
            add_lines(ran, {path: bit if was_hit(line.get("hits")) else 0})
        for method in class_.iterfind("methods/method[@hits]"):
            start = method.find("lines/line")
            if start is not None and was_hit(method.get("hits")):
                add_lines(entered, {path: 1 << line_number(start.get("number"))})
    roots = [source.text.strip() for source in root.iter("source") if source.text]
    return Report("", (), {"": ran}, statements, entered, roots, _time(root.get("timestamp", "")))


def _time(stamp: str) -> float | None:
    """Some tools count milliseconds and some seconds. Either is rounded up."""
    if not (stamp.isascii() and stamp.isdigit()):
        return None
    return {13: (float(stamp) + 1) / 1000, 10: float(stamp) + 1}.get(len(stamp))
