"""Reading commits from git: which files each changed, under the names that they have now."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kg.checkout.git import run_git
from kg.model import names

MOST_FILES = 30  # a commit with more is a sweep, and says nothing about any pair of them
_FIX = r"\b(fix(e[sd]|ing)?|bug|bugfix|hotfix|regression|crash(es)?|reverts?)\b"
_COSMETIC = (
    r"^(docs?|style|chore|ci|build|tests?|feat|refactor)\b[^:]{0,30}:"
    r"|\b(typos?|spelling|grammar|whitespace|indentation|lint(er|ing)?|docs|docstrings?|readme|changelog)\b"
    r"|\b(style|formatting|typing|type (errors?|hints?|annotations?))\b"
)
# Nothing is fetched for a partial clone, and no program that the settings name is run.
OFFLINE = ("-c", "protocol.allow=never", "--literal-pathspecs")
_LOG = (
    *("log", "--no-merges", "--date-order", "--no-show-signature", "--no-ext-diff", "--no-textconv"),
    *("--no-color", "--encoding=UTF-8", "--name-status", "-z", "-l200", "--format=%x00%H %ct %P%x00%s"),
)


class Commit(NamedTuple):
    id: str
    seconds: int
    subject: str
    paths: Sequence[str]  # empty for a sweep, and for a commit with no parent


class Log(NamedTuple):
    commits: Sequence[Commit]  # newest first
    renamed: dict[str, str]  # the present name, by a name from before these commits


def is_fix(subject: str) -> bool:
    return bool(re.search(_FIX, subject, re.IGNORECASE)) and not re.search(_COSMETIC, subject, re.IGNORECASE)


def read_log(root: str, revisions: str, most: int) -> Log | None:
    """The commits, or None if git cannot tell. Without the files' contents, only exact renames show."""
    for renames in ("-M", "-M100%"):
        output = run_git(root, *OFFLINE, *_LOG, renames, f"--max-count={most}", revisions, "--")
        if output is not None:
            return _parsed(output)
    return None


def _parsed(output: bytes) -> Log:
    commits, renamed = [], dict[str, str]()
    for header, subject, changed in _entries(output):
        id_, seconds, *parents = header.split()
        paths = {renamed.get(path, path) for _, path in changed}
        renamed |= {old: renamed.get(new, new) for old, new in changed if old != new}
        is_telling = parents and len(changed) <= MOST_FILES
        kept = sorted(filter(names.is_storable, paths)) if is_telling else []
        commits.append(Commit(id_, int(seconds), subject, kept))
    return Log(commits, renamed)


def _entries(output: bytes) -> Iterator[tuple[str, str, list[tuple[str, str]]]]:
    """Each commit's header and subject, and the old and new path of each file. An empty field parts them."""
    fields = iter(output.split(b"\0")[1:])
    for header in fields:
        subject, changed = next(fields, b""), []
        while status := next(fields, b"").strip():
            old = os.fsdecode(next(fields))
            changed.append((old, os.fsdecode(next(fields)) if status.startswith(b"R") else old))
        yield header.decode(), subject.decode("utf-8", "replace"), changed
