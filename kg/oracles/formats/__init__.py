"""Reading a report of any known format. Each reader raises `Unreadable` rather than read a part."""

from kg.checkout import text
from kg.checkout.formats import load_xml
from kg.checkout.text import Unreadable
from kg.model import limits
from kg.model.errors import Refused
from kg.oracles.formats import cobertura, coverage_py, go_cover, go_json, istanbul, jacoco, junit, lcov
from kg.oracles.report import Report

_XML = {"coverage": cobertura.read, "report": jacoco.read}
_TEXT = (go_cover, lcov, go_json, istanbul)
_KNOWN = (
    "JUnit XML, `go test -json`, coverage.py's data file, lcov, Cobertura XML, JaCoCo XML, "
    "Istanbul's coverage-final.json and Go cover profiles"
)


def read_report(path: str) -> Report:
    try:
        report = _read(text.read_bytes(path, limits.REPORT_BYTES), path)
        if not report.cases and not any(report.contexts.values()):
            raise Unreadable("holds no test and no measured file")
    except Unreadable as error:
        raise Refused("bad_report", f"{path}: {error.reason}. Nothing was recorded.") from None
    return report


def _read(content: bytes, path: str) -> Report:
    if content.startswith(coverage_py.MAGIC):
        return coverage_py.read(path)
    source = text.decode(content).lstrip()
    if not source:
        raise Unreadable("the file is empty")
    if source.startswith("<"):
        root = load_xml(source)
        if root.tag in ("testsuites", "testsuite"):
            return junit.read(root, source)
        if root.tag not in _XML:
            raise Unreadable(f"its root element is <{root.tag[:40]}>; kg reads {_KNOWN}")
        return _XML[root.tag](root)
    for reader in _TEXT:
        if reader.recognises(source):
            return Report(*reader.read(source))
    raise Unreadable(f"not a known kind of report; kg reads {_KNOWN}")
