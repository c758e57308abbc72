"""The index of the tree's words: which lines of which files hold each term. It is a cache, with no text."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import repeat
from typing import NamedTuple

from kg.answers.finding.code import Code
from kg.answers.finding.terms import Term, names_by_line, terms_in_name
from kg.answers.sources import is_left_out, text_of
from kg.model import limits
from kg.scan.cache import Source
from kg.store.caches import with_cache
from kg.store.database import Database
from kg.store.progress import in_batches
from kg.store.workspace import Workspace

_FILE = "words.db"
_SCHEMA = """
CREATE TABLE file (number INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE, hash, mark, size);
-- `lines` has two bytes for each time that the term occurs. A changed file's old rows wait for a sweep.
CREATE TABLE posting (term INT, file INT, lines BLOB, PRIMARY KEY (term, file)) WITHOUT ROWID;
CREATE TABLE progress (scan_version TEXT, unswept INT);
INSERT INTO progress VALUES ('', 0);
"""
# Besides what a reader takes: pages, templates and code in other languages.
_OTHER_TEXT = re.compile(
    r"(?i)\.(mdx?|rst|adoc|html?|jinja2?|j2|erb|hbs|twig|s?css|less|sql|proto|graphql|lua|zig|r|pl|hs|m)$"
)
_FILES_PER_WRITE = 1_000


class Indexed(NamedTuple):
    path: str
    mark: str
    size: int  # in terms


class Found(NamedTuple):
    files: list[Indexed]  # all of them
    lines: dict[Term, dict[str, memoryview]]  # by path: the number of each line, once for each occurrence


def look_up(workspace: Workspace, code: Code, terms: Iterable[Term]) -> Found:
    """Bring the index up to date with the code, and say where the terms occur."""

    def ask(index: Database) -> Found:
        _catch_up(workspace, code, index)
        with index.transaction("DEFERRED"):
            listed = index.rows("SELECT number, path, mark, size FROM file")
            files = {number: Indexed(path, mark, int(size)) for number, path, mark, size in listed}
            rows = {
                term: index.rows("SELECT file, lines FROM posting WHERE term = ?", term) for term in terms
            }
        lines = {
            term: {
                files[number].path: memoryview(packed).cast("H") for number, packed in held if number in files
            }
            for term, held in rows.items()
        }
        return Found(list(files.values()), lines)

    return with_cache(workspace.folder, _FILE, _SCHEMA, ask)


def _catch_up(workspace: Workspace, code: Code, index: Database) -> None:
    if not (changed := code.sources_since(index.value("SELECT scan_version FROM progress"))):
        return
    version, sources = changed
    wanted = {path: source for path, source in sources.items() if _is_wanted(workspace, path, source)}
    index.run("PRAGMA temp_store = MEMORY")  # a sandbox may have no folder for temporary files
    with index.transaction():
        known = {path: (hash_, mark) for path, hash_, mark in index.rows("SELECT path, hash, mark FROM file")}
        new = sorted(path for path, source in wanted.items() if known.get(path) != (source.hash, source.mark))
        outdated = known.keys() - (wanted.keys() - new)
        index.run_many("DELETE FROM file WHERE path = ?", [(path,) for path in outdated])
        index.run("UPDATE progress SET scan_version = ?, unswept = unswept + ?", version, len(outdated))
        if index.value("SELECT unswept FROM progress") > len(wanted) / 4:
            index.run("DELETE FROM posting WHERE file NOT IN (SELECT number FROM file)")
            index.run("UPDATE progress SET unswept = 0")
        for paths in in_batches("Indexing", new, _FILES_PER_WRITE):
            _add(workspace, index, {path: wanted[path] for path in paths})


def _is_wanted(workspace: Workspace, path: str, source: Source) -> bool:
    return bool(source.reader or _OTHER_TEXT.search(path)) and not is_left_out(workspace, path)


def _add(workspace: Workspace, index: Database, files: Mapping[str, Source]) -> None:
    """The rows go in sorted, which is quicker and fills the pages."""
    index.run("CREATE TEMP TABLE unsorted (term, file, lines)")
    for path, source in files.items():
        lines = _lines_by_term(text_of(workspace, path))
        size = sum(map(len, lines.values())) // 2
        insert = "INSERT INTO file VALUES (NULL, ?, ?, ?, ?) RETURNING number"
        number = index.value(insert, path, source.hash, source.mark, size)
        index.run_many("INSERT INTO unsorted VALUES (?, ?, ?)", zip(lines, repeat(number), lines.values()))
    index.run("INSERT INTO posting SELECT * FROM unsorted ORDER BY term, file")
    index.run("DROP TABLE unsorted")


def _lines_by_term(text: str) -> dict[Term, bytearray]:
    by_name: defaultdict[bytes, list[int]] = defaultdict(list)
    for number, names in zip(range(1, limits.INDEXED_LINES + 1), names_by_line(text), strict=False):
        for name in names:
            by_name[name].append(number)
    by_term: defaultdict[Term, bytearray] = defaultdict(bytearray)  # sqlite3 binds these quicker than bytes
    for name, numbers in by_name.items():
        packed = array("H", numbers)
        for term in terms_in_name(name):
            by_term[term] += packed
    return by_term
