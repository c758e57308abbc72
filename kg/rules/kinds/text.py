"""`text`: no code matches a regex, outside comments. RE2 runs it, in linear time whatever it says."""

import re
from collections.abc import Collection, Iterator
from functools import cache, partial
from itertools import islice
from typing import Any, ClassVar

from kg.checkout.text import decode
from kg.model import names
from kg.model.words import quoted
from kg.rules.inputs import Code, Edit
from kg.rules.kinds import kind
from kg.rules.kinds.kind import Keys, Kind, Malformed, Table
from kg.rules.rule import Rule
from kg.rules.violations import Violation
from kg.scan.comments import without_comments

_MOST_MATCHES = 1_000  # in one file
# A regex made of these can match no blank, so blanking comments cannot give it a match that it lacked.
_NEVER_A_BLANK = r"""(?:[\w|)+*?=,:;'"<>/-]|\((?!\?)|\\[^\w\s]|\\[wd])*+"""

Matches = list[tuple[int, str]]  # a line, and a digest of the text matched there: code is never stored


@cache
def _compiled(regex: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(f"(?m){regex}".encode(), options)
    except re2.error as error:
        reason = error.args[0].decode("utf-8", "replace") if isinstance(error.args[0], bytes) else error
        raise Malformed(f"is not valid ({reason}). RE2 has no look-around or back-references") from None


def _regex(value: object) -> str:
    _compiled(kind.words(value))
    return str(value)


def _matches(rule: Rule, path: str, reader: str, content: bytes) -> Matches:
    regex, source = rule.table["regex"], decode(content)
    compiled = _compiled(regex)
    if re.fullmatch(_NEVER_A_BLANK, regex.replace(r"\b", "")) and not compiled.search(source.encode()):
        return []
    code = without_comments(path, reader, source).encode()
    found, line, position = [], 1, 0
    for match in islice(compiled.finditer(code), _MOST_MATCHES):
        matched = match.group().decode("utf-8", "replace")
        start = match.end() - len(match.group().lstrip())
        line, position = line + code.count(b"\n", position, start), start
        if match.group() and not rule.is_ignored(path, matched.strip()):
            found.append((line, names.digest(" ".join(matched.split()))[:8]))
    return found


class Text(Kind):
    keys: ClassVar[Keys] = {"regex": _regex}
    required = ("regex",)
    reads_more = True

    def describe(self, table: Table) -> str:
        return f"{kind.subjects_in_words(table)} never matches {quoted(table['regex'], 80)}"

    def predicates(self, rule: Rule) -> list[str]:
        return []

    def judge(self, rule: Rule, code: Code) -> Iterator[Violation]:
        for path, matches in code.read(rule, partial(_matches, rule)).items():
            for line, digest in matches:
                summary, place = f"{path} matches {quoted(rule.table['regex'], 80)}", f"{path}:{line}"
                yield Violation(rule, path, f"text {digest}", (path, digest), summary, location=place)

    def files_at_risk(self, rule: Rule, edit: Edit) -> Collection[str]:
        return list(filter(rule.scope.covers, edit.paths))
