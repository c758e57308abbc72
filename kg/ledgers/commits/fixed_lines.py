"""Which past fixes wrote the lines that someone is reading. Hooks ask, and have no time for `git blame`.

Mining keeps a checksum of each line that a fix added. A line is that fix's if the file has it just once.
"""

import os
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kg.checkout.git import run_git
from kg.ledgers.commits.asking import PREFIX, Change
from kg.ledgers.commits.log import OFFLINE
from kg.store.caches import with_cache
from kg.store.database import LIST, Database, listed
from kg.store.workspace import Workspace

_FILE = "fixes.db"
_SCHEMA = "CREATE TABLE added (id TEXT, path TEXT, sums TEXT, PRIMARY KEY (id, path)) WITHOUT ROWID;"
_MOST_FIXES = 300
_MOST_LINES = 100  # a commit that adds more to one file is no mere fix
_SHORTEST_LINE = 5
_DIFFS = (
    *("log", "--no-walk", "--stdin", "--no-show-signature", "--no-ext-diff", "--no-textconv", "--no-color"),
    *("--no-renames", "--no-prefix", "--patch", "--unified=0", "--format=%x00%H"),
)


class Fixed(NamedTuple):
    fix: Change
    first: int
    last: int

    def line(self) -> str:
        lines = f"line {self.first}" if self.first == self.last else f"lines {self.first}-{self.last}"
        return f"{lines}: {self.fix.fix_line()}"


def keep_fixed_lines(workspace: Workspace) -> None:
    """Read the diffs of the latest stored fixes that have not been read yet."""
    fixes = [one for one in workspace.store.records("commit") if "fix" in one.data and one.data.get("paths")]
    fixes.sort(key=lambda record: record.data["committed_at"])
    wanted = {record.id.removeprefix(PREFIX) for record in fixes[-_MOST_FIXES:]}

    def keep(cache: Database) -> None:
        new = [id_ for id_ in wanted - set(cache.column("SELECT id FROM added")) if id_.isalnum()]
        diffs = run_git(workspace.root, *OFFLINE, *_DIFFS, given="\n".join(new).encode()) if new else None
        with cache.transaction():
            cache.run(f"DELETE FROM added WHERE id NOT IN {LIST}", listed(wanted))
            cache.run_many("REPLACE INTO added VALUES (?, ?, ?)", _added(diffs or b""))

    if wanted:
        with_cache(workspace.folder, _FILE, _SCHEMA, keep)


def _added(diffs: bytes) -> Iterator[tuple[str, str, str]]:
    for commit in diffs.decode("utf-8", "replace").split("\0")[1:]:
        if re.match("[0-9a-f]{40}", commit):
            for patch in commit.split("\ndiff --git ")[1:]:
                path, *lines = re.findall(r"(?m)^\+(.*)", patch) or [""]
                sums = map(_checksum, lines if len(lines) <= _MOST_LINES else ())
                yield commit[:16], path.removeprefix("++ ").rstrip("\t"), " ".join(sums)


def _checksum(line: str) -> str:
    return f"{zlib.crc32(line.strip().encode()):x}"


def fixes_among(
    workspace: Workspace, path: str, text: Sequence[str], shown: Sequence[int], fixes: Sequence[Change]
) -> list[Fixed]:
    """The fixes that wrote some of the lines numbered `shown` in a file's `text`. The newest come first."""
    if not (fixes and shown and os.path.exists(os.path.join(workspace.folder, _FILE))):
        return []
    query, ids = f"SELECT id, path, sums FROM added WHERE id IN {LIST}", listed(fix.commit for fix in fixes)
    added: dict[str, dict[str, str]] = {}
    for id_, then, sums in with_cache(workspace.folder, _FILE, _SCHEMA, lambda cache: cache.rows(query, ids)):
        added.setdefault(id_, {})[then] = sums
    times = Counter(map(str.strip, text))
    lines = {number: text[number - 1].strip() for number in shown}
    unique = {
        _checksum(line): n for n, line in lines.items() if times[line] == 1 and len(line) >= _SHORTEST_LINE
    }
    found = []
    for fix in fixes:
        by_path = added.get(fix.commit, {})
        sums = by_path.get(path, " ".join(by_path.values()))  # the file may have had another name then
        if numbers := [unique.pop(one) for one in sums.split() if one in unique]:
            found.append(Fixed(fix, min(numbers), max(numbers)))
    return found
