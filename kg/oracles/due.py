"""Which tests have proof that stands, and which would earn some by running."""

from contextlib import closing
from functools import cache
from typing import NamedTuple

from kg.model import names
from kg.oracles.code import Code
from kg.oracles.footprints import has_footprints, open_footprints
from kg.oracles.measuring.interface import Runner
from kg.store.workspace import Workspace


class Standing(NamedTuple):
    settled: dict[str, frozenset[str]]  # tests that passed on today's code, with the files that they rest on
    skipped: set[str]  # those that were skipped on it
    due: set[str]  # the other tests; also their files, which may hold new cases, and those with a new test


def standing_of(workspace: Workspace, runner: Runner) -> Standing:
    """As of the last scan."""
    code = Code(workspace.store, workspace.root)
    found, holders = Standing({}, set(), set()), set()
    scanned = set(runner.tests_in(workspace.root, code))
    if has_footprints(workspace.folder):
        with closing(open_footprints(workspace)) as footprints, footprints.transaction("DEFERRED"):
            changed = footprints.differing_from(code.hashes)
            rested = footprints.premises(workspace.store, runner.name)
            files_in = cache(footprints.files_in)
            for test in footprints.tests().values():
                earlier = rested.get(test.id)
                if test.holder not in code.hashes or not (earlier or test.holder in scanned):
                    continue  # it is gone, or another runner's
                holders.add(test.holder)
                if earlier is None or earlier.texts & changed or test.is_red:
                    found.due.add(test.id)
                elif earlier.passed:
                    found.settled[test.id] = files_in(earlier.texts)
                else:
                    found.skipped.add(test.id)
    found.due.update({names.file_of(name) for name in found.due | (scanned - holders)})
    return found
