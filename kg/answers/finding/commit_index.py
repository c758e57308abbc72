"""The index of earlier commits: the terms of each message, and the files that it changed. It is a cache."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kg.answers.finding.terms import Term, terms_in
from kg.checkout.git import head_commit, run_git
from kg.ledgers.commits.gaps import warn_of_gaps, where_cut_off
from kg.ledgers.commits.log import MOST_FILES, OFFLINE, is_fix
from kg.model.events import timestamp
from kg.model.redaction import scrubbed
from kg.store.caches import with_cache
from kg.store.database import Database
from kg.store.workspace import Workspace

_FILE = "commits.db"
_SCHEMA = """
CREATE TABLE change (number INTEGER PRIMARY KEY, at TEXT, id TEXT, paths TEXT, fix TEXT, size INT);
CREATE TABLE said (term INT, change INT, PRIMARY KEY (term, change)) WITHOUT ROWID;
CREATE TABLE progress (head TEXT, cut TEXT);
INSERT INTO progress VALUES ('', NULL);
"""
_LOG = (
    *("log", "--no-merges", "--no-renames", "--no-show-signature", "--no-color", "--encoding=UTF-8"),
    *("--name-only", "-z", "--format=%x00%x00%H %ct %P%n%B"),
)
_NOT_WORDS = re.compile(r"(?im)^[\w-]+-by:.*|https?://\S+|\b[0-9a-f]{7,40}\b|\b\d+\b")
_MOST_COMMITS = 2_000
_MESSAGE_CHARS = 400
_SUBJECT_CHARS = 120
_LAST_SECOND = 2**33


class Commit(NamedTuple):
    at: str
    id: str
    joined_paths: str
    fix: str
    size: int  # of its message, in terms

    @property
    def paths(self) -> list[str]:
        return self.joined_paths.split("\n")


class History(NamedTuple):
    commits: list[Commit]  # oldest first
    saying: dict[Term, list[int]]  # the positions of those whose message has the term


def look_up(workspace: Workspace, terms: Iterable[Term]) -> History:
    """Bring the index up to date with HEAD, and say which commits' messages have the terms."""

    def ask(index: Database) -> History:
        head, cut = workspace.from_git(head_commit), where_cut_off(workspace.root)
        if (head, cut) != index.row("SELECT head, cut FROM progress"):
            warn_of_gaps(workspace, head)  # only now, since history is a small part of the ranking
            _catch_up(workspace.root, index, head, cut)
        with index.transaction("DEFERRED"):
            commits = index.rows("SELECT at, id, paths, fix, size FROM change ORDER BY number")
            saying = {term: index.column("SELECT change FROM said WHERE term = ?", term) for term in terms}
        return History(list(map(Commit._make, commits)), saying)

    return with_cache(workspace.folder, _FILE, _SCHEMA, ask)


def _catch_up(root: str, index: Database, head: str, cut: str) -> None:
    with index.transaction():
        last, last_cut, count = index.row("SELECT head, cut, (SELECT count(*) FROM change) FROM progress")
        is_short = last.isalnum() and last_cut == cut and count < 1.5 * _MOST_COMMITS
        if is_short and run_git(root, "merge-base", "--is-ancestor", last, head) is not None:
            revisions = f"{last}..{head}"
        else:
            revisions, count = head, 0
            index.run_script("DELETE FROM change;\nDELETE FROM said;")
        log = run_git(root, *OFFLINE, *_LOG, f"--max-count={_MOST_COMMITS}", revisions, "--") if head else b""
        new = list(enumerate(reversed(list(_commits(log or b""))), count))
        index.run_many(
            "INSERT INTO change VALUES (?, ?, ?, ?, ?, ?)", [(n, *commit) for n, (commit, _) in new]
        )
        index.run_many(
            "INSERT INTO said VALUES (?, ?)", sorted((t, n) for n, (_, terms) in new for t in terms)
        )
        index.run("UPDATE progress SET head = ?, cut = ?", head, cut)


def _commits(log: bytes) -> Iterator[tuple[Commit, set[Term]]]:
    """Newest first. A sweep, and a commit with no parent, say nothing of any one file."""
    for entry in re.split("\0\0+", log.decode("utf-8", "replace"))[1:]:
        text, *changed = entry.rstrip("\0").split("\0")
        header, _, message = text.partition("\n")
        id_, seconds, *parents = header.split()
        if parents and 0 < len(changed) <= MOST_FILES:
            subject = message.partition("\n")[0]
            terms = set(terms_in(_NOT_WORDS.sub("", message[:_MESSAGE_CHARS])))
            at, paths = timestamp(min(max(int(seconds), 1), _LAST_SECOND)), "\n".join(changed).lstrip("\n")
            fix = scrubbed(subject[:_SUBJECT_CHARS]) if is_fix(subject) else ""
            yield Commit(at, id_[:16], paths, fix, len(terms)), terms
