"""CODEOWNERS, as GitHub and GitLab read it: in each section, the last pattern that matches a file wins."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from kg.model import names
from kg.model.globs import matches_levels
from kg.scan.project import Project, folders_above
from kg.scan.reader import Parsed, Sighting

# Only the first of these that exists is in force.
_PATHS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_SECTION = re.compile(r"\^?\[([^\]]+)\](?:\[\d+\])?(?!\S)")
_WORD = re.compile(r"(?:\\.|\S)+")


class _Rule(NamedTuple):
    line: int
    section: str
    parts: Sequence[str]  # globs, one for each level; `**` is any number of levels
    owners: Sequence[str]


def parse(path: str, text: str) -> Parsed:
    rules: list[_Rule] = []
    section, default = "", list[str]()
    for number, line in enumerate(text.split("\n"), 1):
        line = re.split(r"(?<!\S)#", line, maxsplit=1)[0].strip()
        if header := _SECTION.match(line):
            section, default = header[1].lower(), _owners(line[header.end() :].split())
        elif line:
            pattern, *words = _WORD.findall(line)
            owners = [] if pattern.startswith("!") else _owners(words) or default
            rules.append(_Rule(number, section, _parts(pattern.removeprefix("!")), owners))
    return Parsed(references=rules)


def _owners(words: list[str]) -> list[str]:
    return [word for word in words if "@" in word]


def _parts(pattern: str) -> list[str]:
    """As in .gitignore, except that `docs/*` stops at one level and brackets are plain text."""
    parts = [part for part in re.sub(r"\\(.)", r"\1", pattern).replace("[", "[[]").split("/") if part]
    if "/" not in pattern.rstrip("/"):
        parts.insert(0, "**")
    if pattern.endswith("/"):
        return [*parts, "*", "**"]
    return parts if pattern.endswith("/*") else [*parts, "**"]


def link(path: str, references: Any, project: Project) -> Iterator[Sighting]:
    if path != next((one for one in _PATHS if project.has_file(one)), None):
        return
    by_prefix: dict[str, list[_Rule]] = {}  # so that a file meets only the rules that could match it
    for rule in (_Rule(*row) for row in references):
        fixed = next((i for i, part in enumerate(rule.parts) if re.search(r"[*?[]", part)), len(rule.parts))
        by_prefix.setdefault("/".join(rule.parts[:fixed]), []).append(rule)
    for file in project.all_files():
        levels = file.split("/")
        winners: dict[str, _Rule] = {}
        near = (rule for prefix in (file, *folders_above(file)) for rule in by_prefix.get(prefix, ()))
        for rule in sorted(near, reverse=True):
            if rule.section not in winners and matches_levels(levels, rule.parts):
                winners[rule.section] = rule
        for rule in winners.values():
            for owner in rule.owners:
                yield Sighting(names.file(file), "owned_by", names.referent(owner), rule.line)
