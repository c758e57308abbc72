"""Each test's recent verdicts."""

from typing import NamedTuple

from kg.oracles.footprints import has_footprints, reading_footprints
from kg.store.workspace import Workspace


class Verdicts(NamedTuple):
    """How a test fared in its last 20 runs. A flaky run is a failure, and a skipped one does not count."""

    test: str
    passes: int
    failures: int
    last_failure: str  # an ISO time, or ""


def recent_verdicts(workspace: Workspace) -> list[Verdicts]:
    if not has_footprints(workspace.folder):
        return []
    with reading_footprints(workspace) as footprints:
        tests = [(test, test.recent.count("P")) for test in footprints.tests().values() if test.recent]
    return [Verdicts(test.id, passes, len(test.recent) - passes, test.last_failure) for test, passes in tests]
