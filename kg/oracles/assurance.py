"""How well the tests stand behind a function: whether any runs it, and any notices when it is empty."""

from collections.abc import Iterable, Iterator, Mapping

from kg.model import changes, names, premises
from kg.model.bits import union
from kg.model.events import Change
from kg.model.records import Record
from kg.oracles.footprints import has_footprints, reading_footprints
from kg.store.state import State
from kg.store.workspace import Workspace

CHECKED = "checked"  # a test fails when its body is taken away
UNCHECKED = "run, but not checked"  # none does
RUN = "run"  # by a passing test; nobody has tried more
NOT_RUN = "not run"  # its file was measured as it is now, and no passing test ran it
NOT_MEASURED = "not measured"


def assurance_of(workspace: Workspace, functions: Iterable[str]) -> dict[str, str]:
    """One of the five above for each function, as of the last scan."""
    found = dict.fromkeys(functions, NOT_MEASURED)
    if has_footprints(workspace.folder):
        with reading_footprints(workspace) as footprints:
            tests, numbers = footprints.tests().values(), footprints.numbers
        passing = union(test.ran for test in tests if test.recent.endswith("P"))
        hashes = workspace.store.text_hashes(found)
        ran = {version for version, number in numbers.items() if passing >> number & 1}
        ran_once = {name for name, _ in ran}  # the tests of an earlier text may not have been run since
        for name, hash_ in hashes.items():
            if (name, hash_) in ran:
                found[name] = RUN
            elif (name, hash_) in numbers and name not in ran_once:
                found[name] = NOT_RUN
    for record in (record for name in list(found) for record in mutations(workspace.store, name)):
        if record.data["about"] in found:
            found[record.data["about"]] = CHECKED if record.data["noticed"] else UNCHECKED
    return found


def mutations(state: State, within: str = "") -> list[Record]:
    """The results that still stand: the function and the tests that were tried are as they were."""
    records = state.records_about("mutation", within) if within else state.records("mutation")
    holding = state.text_hashes(record.data["rests_on"] for record in records if "rests_on" in record.data)
    return [record for record in records if record.data.get("rests_on") in holding]


def unchecked(state: State, within: str = "") -> list[str]:
    return sorted({record.data["about"] for record in mutations(state, within) if not record.data["noticed"]})


def lines_about(state: State, entity_names: Iterable[str]) -> list[str]:
    found = dict.fromkeys(name for within in entity_names for name in unchecked(state, within))
    return [f"{UNCHECKED}: no test fails when {name} does nothing" for name in found]


def result_of(function: str, texts: Mapping[str, str], *, noticed: bool) -> list[Change]:
    """The changes that record whether emptying a function was noticed.

    `texts` are the function's, and those of the tests that decided.
    """
    digest = names.digest(function, *sorted(texts.values()))
    rests_on = premises.PREFIX + digest
    fields = {"about": function, "noticed": noticed, "rests_on": rests_on}
    return [
        premises.record_of([premises.PremiseSet([rests_on], texts.items())]),
        changes.put_record("mutation", "tried", f"mutation-{digest}", fields),
    ]


def outdating(state: State, functions: set[str]) -> Iterator[Change]:
    """The changes that take back "run, but not checked" for these functions.

    A test that was not tried now runs these functions, and may check them.
    """
    for record in mutations(state) if functions else ():
        if record.data["about"] in functions and not record.data["noticed"]:
            yield changes.put_record("mutation", "outdated", record.id, {"rests_on": None})
