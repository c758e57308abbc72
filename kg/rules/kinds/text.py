"""`text`: no code matches a regex, outside comments. RE2 runs it, in linear time whatever it says."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

from kg.checkout.text import Unreadable, decode, read_bytes
from kg.code_graph import entities
from kg.model import limits, names
from kg.model.words import quoted
from kg.rules import memo
from kg.rules.inputs import Edit, Judgement, Model, Tree
from kg.rules.kinds import kind
from kg.rules.kinds.kind import Kind, Malformed
from kg.rules.rule import Rule
from kg.rules.violations import Violation
from kg.scan import registry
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


def _violations(rule: Rule, path: str, matches: Matches) -> Iterator[Violation]:
    summary = f"{path} matches {quoted(rule.table['regex'], 80)}"
    for line, digest in matches:
        yield Violation(rule, path, f"text {digest}", (path, digest), summary, location=f"{path}:{line}")


def _judge(rule: Rule, model: Model) -> Iterator[Violation]:
    workspace = model.workspace
    is_whole = model.files is None
    known = (is_whole and memo.recall(workspace.folder, rule.id)) or {}
    found = {}
    for file in entities.scanned_files(workspace.store, model.files):
        path = file.name
        if not rule.scope.covers(path):
            continue
        if path in known and known[path][0] == file.hash:
            found[path] = known[path]
        else:
            content = read_bytes(workspace.path_of(path), limits.SOURCE_BYTES)
            found[path] = [names.text_hash(content), _matches(rule, path, file.reader, content)]
    if is_whole and found != known:
        memo.keep(workspace.folder, rule.id, found)
    for path, (_, matches) in found.items():
        yield from _violations(rule, path, matches)


def _foresee(rule: Rule, edit: Edit) -> Judgement | None:
    paths = list(filter(rule.scope.covers, edit.paths))

    def judge(tree: Tree) -> Iterator[Violation]:
        for path in paths:
            content = tree.content(path) or b""
            if content and (reader := registry.reader_for(path, content[:200].partition(b"\n")[0])):
                try:
                    yield from _violations(rule, path, _matches(rule, path, reader, content))
                except Unreadable:
                    continue  # a scan would skip it too

    return judge if paths else None


TEXT = Kind(
    keys={"regex": _regex},
    required=("regex",),
    describe=lambda table: f"{kind.subjects_in_words(table)} never matches {quoted(table['regex'], 80)}",
    predicates=lambda table: (),
    judge=_judge,
    foresee=_foresee,
    reads_more=True,
    affected=kind.themselves,
)
