"""The model in numbers."""

from collections.abc import Iterator

from kg.answers import shares
from kg.code_graph import entities, facts, records
from kg.model.confidence import STALE
from kg.model.events import Json
from kg.model.words import counted
from kg.scan.cache import rows_if_any
from kg.store import journal
from kg.store.workspace import Workspace


def stats(workspace: Workspace) -> Json:
    store = workspace.store
    by_status = store.tally()
    return {
        "entities": entities.count_by_kind(store),
        "facts": sum(by_status.values()) - by_status[STALE],
        "status": by_status,
        "verbs": facts.count_by_verb(store),
        "records": records.count_by_kind(store),
        "languages": _languages(workspace),
        "events": journal.head(store).seq,
        "bytes": store.size_in_bytes(),
        **shares.shares(store),
    }


def _languages(workspace: Workspace) -> dict[str, dict[str, int]]:
    rows = rows_if_any(
        workspace.folder,
        "SELECT reader, count(*), sum(resolved), sum(unresolved) FROM file "
        "WHERE reader != '' AND NOT dirty GROUP BY 1 ORDER BY 2 DESC",
    )
    return {
        reader: dict(zip(("files", "resolved", "unresolved"), counts, strict=True))
        for reader, *counts in rows
    }


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items()) or "none"


def lines(numbers: Json) -> Iterator[str]:
    yield f"Entities  {_listed(numbers['entities'])}"
    yield f"Facts     {_listed(numbers['status'])}"
    yield f"Verbs     {_listed(numbers['verbs'])}"
    if numbers["records"]:
        yield f"Records   {_listed(numbers['records'])}"
    yield f"Store     {counted(numbers['events'], 'event')}, {numbers['bytes'] / 1e6:.1f} MB"
    if numbers["languages"]:
        yield from ("", f"{'Reader':<18}{'files':>8}{'edges':>10}{'unresolved':>12}")
        for reader, row in numbers["languages"].items():
            yield f"{reader:<18}{row['files']:>8,}{row['resolved']:>10,}{row['unresolved']:>12,}"
    yield from shares.lines(numbers)
