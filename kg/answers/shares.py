"""How much of the model is proved: by folder, over time, and where proof is missed most."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from kg.model import describe, names
from kg.model.confidence import LIVE_STATUSES
from kg.model.words import counted
from kg.oracles import suspects
from kg.oracles.runners import is_test_file
from kg.store.state import State

_FOLDERS_SHOWN = 12
_POINTS_SHOWN = 8
_HOT_SPOTS = 10


def shares(state: State) -> dict[str, Any]:
    return {
        "folders": _by_folder(state),
        "history": _over_time(state),
        "unproved": _unproved(state),
        "suspects": [
            {"name": record.data["about"], "tests": record.data["failing_tests"]}
            for record in suspects.current(state)
        ],
    }


def _by_folder(state: State) -> dict[str, dict[str, int]]:
    """Each fact counts in the folder of its subject's file, and not in those above."""
    folders: dict[str, dict[str, int]] = {}
    for subject, status, count in state.rows(
        "SELECT subject, claim.status, count(*) FROM claim JOIN entity ON name = subject "
        "WHERE claim.status != 'stale' AND kind != 'referent' GROUP BY 1, 2"
    ):
        folder = names.module(names.file_of(subject).rpartition("/")[0]).name
        folders.setdefault(folder, dict.fromkeys(LIVE_STATUSES, 0))[status] += count
    return dict(sorted(folders.items(), key=lambda pair: (-sum(pair[1].values()), pair[0])))


def _over_time(state: State) -> list[dict[str, Any]]:
    """The counts at the end of each day, and just after each of the latest test runs."""
    rows = state.rows(
        f"SELECT seq, at, {', '.join(LIVE_STATUSES)} FROM tally WHERE seq IN "
        "(SELECT max(seq) FROM tally GROUP BY substr(at, 1, 10) UNION "
        "SELECT (SELECT max(seq) FROM tally WHERE tally.seq <= run.seq) "
        "FROM (SELECT seq FROM record WHERE kind = 'run' ORDER BY seq DESC LIMIT 20) AS run) ORDER BY seq"
    )
    return [dict(zip(("seq", "at", *LIVE_STATUSES), row, strict=True)) for row in rows]


def _unproved(state: State) -> list[dict[str, Any]]:
    """The symbols with the most callers, among those that no validated fact leads to."""
    marked = state.marked_files()
    rows = state.rows(
        "SELECT object, line, count(DISTINCT subject) FROM claim JOIN entity ON name = object "
        "WHERE kind = 'symbol' AND NOT gone AND NOT stub AND claim.status != 'stale' AND subject != object "
        "AND predicate IN ('calls', 'uses', 'tests') "
        "GROUP BY object HAVING NOT max(claim.status = 'validated') AND max(predicate != 'tests') "
        "ORDER BY 3 DESC, 1"
    )
    own = (
        (name, line, dependents)
        for name, line, dependents in rows
        if (path := names.file_of(name)) not in marked and not is_test_file(path)
        # A class with no method has no body that a test could run.
        if any(symbol.form in ("function", "method") for symbol in state.symbols_in(name))
    )
    return [
        {"name": name, "location": f"{names.file_of(name)}:{line}", "dependents": dependents}
        for name, line, dependents in islice(own, _HOT_SPOTS)
    ]


def _table(title: str, rows: list[tuple[str, dict[str, Any]]]) -> Iterator[str]:
    width = max(len(label) for label in (title, *(label for label, _ in rows))) + 2
    yield from ("", f"{title:<{width}}{'facts':>8}" + "".join(f"{status:>14}" for status in LIVE_STATUSES))
    for label, counts in rows:
        total = sum(counts[status] for status in LIVE_STATUSES)
        yield f"{label:<{width}}{total:>8,}" + "".join(
            f"{counts[s] / (total or 1):>14.1%}" for s in LIVE_STATUSES
        )


def lines(numbers: dict[str, Any]) -> Iterator[str]:
    if folders := list(numbers["folders"].items()):
        yield from _table("Folder", folders[:_FOLDERS_SHOWN])
        yield from describe.omitted(len(folders) - _FOLDERS_SHOWN, "--json lists all")
    if len(history := numbers["history"]) > 1:
        yield from _table(
            "Time (UTC)", [(p["at"][:19].replace("T", " "), p) for p in history[-_POINTS_SHOWN:]]
        )
    if numbers["unproved"]:
        yield from ("", "Most depended on, and proved by nothing:")
        for spot in numbers["unproved"]:
            symbol = spot["name"].partition("::")[2]
            yield f"  {spot['location']}  {symbol}  ({counted(spot['dependents'], 'dependent')})"
    if numbers["suspects"]:
        yield from ("", "Suspect, changed and run by a failing test:")
        yield from (f"  {item['name']}  ({item['tests'][0]})" for item in numbers["suspects"][:_HOT_SPOTS])
        yield from describe.omitted(len(numbers["suspects"]) - _HOT_SPOTS, "--json lists all")
