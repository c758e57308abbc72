"""The rows of the state that changed after an event, a page at a time, for a view that follows it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from kg.model.records import Record
from kg.store.database import LIST, listed
from kg.store.state import State

PAGE = 1_000


class EntityRow(NamedTuple):
    name: str
    kind: str
    merged_into: str | None
    scanned_in: int  # the event that last changed a file which shows any fact; else 0
    form_or_reader: str
    mark: str
    line: int
    stub: bool
    gone: bool


class FactRow(NamedTuple):
    id: str
    subject: str
    predicate: str
    object: str
    status: str
    observed: float
    normative: float
    merged_into: str | None
    # If one live sighting is all its evidence, as for most: that one's line, detail and file, a line each.
    only_sighting: str | None


class FileChange(NamedTuple):
    id: str
    file: str
    at: str
    task: str


class ChangedRows(NamedTuple):
    state: State
    after: int = 0

    def entities(self) -> Iterator[list[EntityRow]]:
        scanned = "kind = 'file' AND EXISTS (SELECT 1 FROM sighting WHERE file = name AND live)"
        columns = f"name, kind, merged_into, iif({scanned}, seq, 0), form, mark, line, stub, gone"
        for rows in self._paged("entity", "number", columns):
            yield [EntityRow(*row) for _, *row in rows]

    def facts(self) -> Iterator[list[FactRow]]:
        columns = (
            "subject, predicate, object, status, observed, normative, merged_into, "
            "(SELECT iif(count(*) = 1 AND live, CAST(lines AS INTEGER) || char(10) || detail || "
            "char(10) || file, NULL) FROM sighting WHERE sighting.claim = claim.id "
            "AND NOT EXISTS (SELECT 1 FROM evidence WHERE evidence.claim = claim.id))"
        )
        for rows in self._paged("claim", "id", columns, "predicate IS NOT NULL"):
            yield list(map(FactRow._make, rows))

    def count_claims(self) -> int:
        return int(self.state.value("SELECT count(*) FROM claim WHERE seq > ?", self.after))

    def records(self) -> Iterator[list[Record]]:
        """The records whose fields or whose belief changed."""
        believed = "SELECT id FROM claim WHERE seq > ?1 AND predicate IS NULL"
        query = f"SELECT id FROM record WHERE seq > ?1 UNION {believed}"
        for ids in _in_pages(self.state.column(query, self.after)):
            yield self.state.records_where(f"id IN {LIST}", ids)

    def file_changes(self) -> Iterator[list[FileChange]]:
        query = f"SELECT id, file, at, task FROM file_change WHERE seq IN {LIST}"
        for seqs in _in_pages(
            self.state.column("SELECT DISTINCT seq FROM file_change WHERE seq > ?", self.after)
        ):
            yield list(map(FileChange._make, self.state.rows(query, seqs)))

    def verb_names(self) -> list[str]:
        return self.state.column("SELECT name FROM verb WHERE seq > ?", self.after)

    def _paged(self, table: str, key: str, columns: str, where: str = "1") -> Iterator[list[Any]]:
        """Rows that begin with their key. No cursor stays open between pages."""
        select = f"SELECT {key}, {columns} FROM {table} WHERE {where} AND"
        if self.after:
            for keys in _in_pages(self.state.column(f"SELECT {key} FROM {table} WHERE seq > ?", self.after)):
                yield self.state.rows(f"{select} {key} IN {LIST}", keys)
            return
        last = -1  # SQLite sorts every number before all text
        while rows := self.state.rows(f"{select} {key} > ? ORDER BY {key} LIMIT {PAGE}", last):
            yield rows
            last = rows[-1][0]


def _in_pages(keys: list[object]) -> Iterator[str]:
    return (listed(keys[start : start + PAGE]) for start in range(0, len(keys), PAGE))
