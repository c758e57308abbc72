"""Which tests have proof that stands, and which would earn some by running."""

from dataclasses import dataclass, field

from kg.model import names
from kg.model.bits import union
from kg.oracles.code import Code
from kg.oracles.footprints import has_footprints, reading_footprints
from kg.oracles.measuring.interface import Runner
from kg.store.workspace import Workspace


@dataclass
class Standing:
    settled: dict[str, int] = field(default_factory=dict)  # tests that passed on today's code: their premises
    skipped: set[str] = field(default_factory=set)  # those that were skipped on it
    due: set[str] = field(default_factory=set)  # the others; also each file that may hold a new test or case
    has_lapsed: bool = False  # some test's premises have changed
    texts: dict[int, str] = field(default_factory=dict)  # the name of each bit of the premises


def standing_of(workspace: Workspace, runner: Runner) -> Standing:
    """Sort a runner's tests into settled, skipped and due. As of the last scan."""
    code = Code(workspace.store, workspace.root)
    found, holders = Standing(), set()
    scanned = set(runner.tests_in(workspace.root, code))
    if has_footprints(workspace.folder):
        with reading_footprints(workspace) as footprints:
            changed = footprints.differing_from(code.hashes)
            rested = footprints.premises(workspace.store, runner.name)
            for test in footprints.tests().values():
                earlier = rested.get(test.id)
                if test.holder not in code.hashes or not (earlier or test.holder in scanned):
                    continue  # it is gone, or another runner's
                holders.add(test.holder)
                if earlier is None or earlier.texts & changed or test.is_red:
                    found.due.add(test.id)
                    found.has_lapsed |= earlier is not None or test.is_red
                elif earlier.passed:
                    found.settled[test.id] = earlier.texts
                else:
                    found.skipped.add(test.id)
            used = union(found.settled.values())
            found.texts = {bit: name for (name, _), bit in footprints.numbers.items() if used >> bit & 1}
    found.due.update({names.file_of(name) for name in found.due | (scanned - holders)})
    return found
