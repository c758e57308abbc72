"""The model in numbers: its size, and how much of it is proved, by folder and over time."""

from collections.abc import Iterator
from itertools import islice

from kg.code_graph import entities, facts, records, timeline
from kg.model import describe, names
from kg.model.actors import parse_actor
from kg.model.claims import Fact
from kg.model.confidence import LIVE_STATUSES, STALE, VALIDATED
from kg.model.events import Json
from kg.model.evidence import REFUTES, Evidence
from kg.model.record_types.dead_ends import REOPENED, SUPERSEDED
from kg.model.records import Record
from kg.model.words import counted, one_line
from kg.oracles import suspects
from kg.oracles.runners import is_test_file
from kg.scan.cache import counts_by_reader
from kg.store import journal
from kg.store.state import State
from kg.store.workspace import Workspace

_FOLDERS_SHOWN = 12
_POINTS_SHOWN = 8
_HOT_SPOTS = 10
_FATES = ("validated", "refuted", "withdrawn")


def stats(workspace: Workspace) -> Json:
    store = workspace.store
    by_status = store.tally()
    return {
        "entities": entities.count_by_kind(store),
        "facts": sum(by_status.values()) - by_status[STALE],
        "status": by_status,
        "verbs": facts.count_by_verb(store),
        "records": records.count_by_kind(store),
        "languages": counts_by_reader(workspace.folder),
        "events": journal.head(store).seq,
        "bytes": store.size_in_bytes(),
        "folders": _by_folder(store),
        "history": [tally._asdict() for tally in timeline.telling_tallies(store)],
        "unproved": _unproved(store),
        "suspects": [
            {"name": record.data["about"], "tests": record.data["failing_tests"]}
            for record in suspects.current(store)
        ],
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
    yield from _share_lines(numbers)


def _by_folder(state: State) -> dict[str, dict[str, int]]:
    """Each fact counts in the folder of its subject's file, and not in those above."""
    folders: dict[str, dict[str, int]] = {}
    for subject, status, count in facts.count_by_subject(state):
        folder = names.module(names.file_of(subject).rpartition("/")[0]).name
        folders.setdefault(folder, dict.fromkeys(LIVE_STATUSES, 0))[status] += count
    return dict(sorted(folders.items(), key=lambda pair: (-sum(pair[1].values()), pair[0])))


def _unproved(state: State) -> list[Json]:
    """The symbols with the most callers, among those that no validated fact leads to."""
    marked = state.marked_files()
    own = (
        (name, line, dependents)
        for name, line, dependents in facts.unproved_symbols(state)
        if (path := names.file_of(name)) not in marked and not is_test_file(path)
        # A class with no method has no body that a test could run.
        if any(symbol.form in ("function", "method") for symbol in state.symbols_in(name))
    )
    return [
        {"name": name, "location": f"{names.file_of(name)}:{line}", "dependents": dependents}
        for name, line, dependents in islice(own, _HOT_SPOTS)
    ]


def _table(title: str, rows: list[tuple[str, Json]]) -> Iterator[str]:
    width = max(len(label) for label in (title, *(label for label, _ in rows))) + 2
    yield from ("", f"{title:<{width}}{'facts':>8}" + "".join(f"{status:>14}" for status in LIVE_STATUSES))
    for label, counts in rows:
        total = sum(counts[status] for status in LIVE_STATUSES)
        yield f"{label:<{width}}{total:>8,}" + "".join(
            f"{counts[s] / (total or 1):>14.1%}" for s in LIVE_STATUSES
        )


def _share_lines(numbers: Json) -> Iterator[str]:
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


def by_actor(state: State) -> list[Json]:
    """For each git user and agent program: what they claimed, and what became of it."""
    fates: dict[tuple[str, str], dict[str, str]] = {}
    claims: list[Fact | Record] = [*state.learned_facts(), *state.records("note"), *state.records("rule")]
    for claim in claims:
        for item in sorted(
            claim.evidence, key=lambda item: not item.withdrawn
        ):  # what stands has the last word
            actor = parse_actor(item.actor.removeprefix("import:"))
            if item.witnessed or item.polarity == REFUTES or actor.channel in ("hook", "config", "scanner"):
                continue
            maker = str(item.detail.get("author", "")), "" if actor.is_user else actor.name
            fates.setdefault(maker, {})[claim.id] = _fate(claim, item)
    for record in (*state.records("dead_end"), *state.records("decision")):
        maker = record.data.get("author", ""), parse_actor(record.actor).name
        is_lifted = record.data.get("status") in (REOPENED, SUPERSEDED)
        fates.setdefault(maker, {})[record.id] = "withdrawn" if is_lifted else ""
    rows: list[Json] = [
        {"user": user, "agent": agent, "claims": len(made)}
        | {fate: list(made.values()).count(fate) for fate in _FATES}
        for (user, agent), made in sorted(fates.items())
    ]
    return sorted(rows, key=lambda row: -row["claims"])


def _fate(claim: Fact | Record, item: Evidence) -> str:
    if any(one.live and one.polarity == REFUTES for one in claim.evidence):
        return "refuted"
    return "withdrawn" if item.withdrawn else "validated" if claim.status == VALIDATED else ""


def actor_lines(actors: list[Json]) -> list[str]:
    if not actors:
        return ["Nobody has claimed anything yet."]
    labels = [
        one_line(" with ".join(filter(None, (row["user"], row["agent"]))))[:60] or "unnamed" for row in actors
    ]
    width, columns = max(map(len, ["Actor", *labels])) + 2, ("claims", *_FATES)
    rows = (
        f"{label:<{width}}" + "".join(f"{row[name]:>11,}" for name in columns)
        for label, row in zip(labels, actors, strict=True)
    )
    return [f"{'Actor':<{width}}" + "".join(f"{name:>11}" for name in columns), *rows]
