"""coverage.py's data file, a SQLite database, with its contexts if it has any."""

import sqlite3
from contextlib import closing
from pathlib import Path

from kg.checkout.text import Unreadable
from kg.oracles.report import Lines, Report, add_lines, line_number

MAGIC = b"SQLite format 3\0"
_SCHEMA = 7
_TABLES = {"coverage_schema", "file", "context", "line_bits", "arc"}
_NAMED = "JOIN file ON file.id = file_id JOIN context ON context.id = context_id"


def read(path: str) -> Report:
    try:
        with closing(sqlite3.connect(f"{Path(path).resolve().as_uri()}?immutable=1", uri=True)) as database:
            return Report(contexts=_contexts(database))
    except (sqlite3.Error, TypeError) as error:
        raise Unreadable(f"cut short or damaged ({error})") from None


def _contexts(database: sqlite3.Connection) -> dict[str, Lines]:
    # Tables only: a view of the same name could run a query that never ends.
    if not {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE rootpage")} >= _TABLES:
        raise Unreadable("a SQLite database, but not coverage.py's")
    if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
        raise Unreadable("cut short or damaged")
    if database.execute("SELECT version FROM coverage_schema").fetchone() != (_SCHEMA,):
        raise Unreadable(f"not in coverage.py's schema {_SCHEMA}; write it as lcov with `coverage lcov`")
    contexts: dict[str, Lines] = {}
    for context, file, bits in database.execute(f"SELECT context, path, numbits FROM line_bits {_NAMED}"):
        add_lines(contexts.setdefault(str(context), {}), {str(file): int.from_bytes(bits, "little")})
    for context, file, line in database.execute(
        f"SELECT context, path, tono FROM arc {_NAMED} WHERE tono > 0"
    ):
        add_lines(contexts.setdefault(str(context), {}), {str(file): 1 << line_number(line)})
    return contexts
