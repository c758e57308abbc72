"""Suspects: changed code that a failing test ran. They are pointed out, and never refuted."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from kg.model import changes, names
from kg.model.events import Change
from kg.model.records import Record
from kg.model.words import counted, quoted
from kg.store.state import State

_TESTS_NAMED = 20


def changes_for(
    state: State, failed_by_code: Mapping[str, Sequence[str]], red: Container[str]
) -> Iterator[Change]:
    """Open a record for each suspect, and close those of today's code whose tests all pass again."""
    hashes = state.text_hashes(failed_by_code)
    failing = {name: list(ids) for name, ids in failed_by_code.items() if name in hashes}
    for record in current(state):
        name = record.data["about"]
        still = [test for test in record.data["failing_tests"] if test in red]
        hashes[name] = record.data["text_hash"]
        failing[name] = [*failing.get(name, ()), *still]
    for name, ids in failing.items():
        fields = {"about": name, "text_hash": hashes[name], "failing_tests": sorted(set(ids))[:_TESTS_NAMED]}
        id_ = f"suspect-{names.digest(name, hashes[name])[:10]}"
        yield changes.put_record("suspect", "marked" if ids else "cleared", id_, fields)


def current(state: State, within: str = "") -> list[Record]:
    """Those whose code is still as it was when its tests failed."""
    records = state.records_about("suspect", within) if within else state.records("suspect")
    hashes = state.text_hashes(record.data["about"] for record in records)
    return [
        record
        for record in records
        if record.data.get("failing_tests") and hashes.get(record.data["about"]) == record.data["text_hash"]
    ]


def lines_about(state: State, entity_names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(_line(record) for name in entity_names for record in current(state, name)))


def _line(record: Record) -> str:
    first, *others = record.data["failing_tests"]
    more = f" and {counted(len(others), 'other')}" if others else ""
    more += " or more" if len(others) + 1 == _TESTS_NAMED else ""
    return f"suspect: {record.data['about']} changed, and {quoted(first)}{more} failed on it"
