"""The failed tests that the explorer names. A refuted fact names only their file, and lapses at any edit."""

from kg.answers.pages import Page
from kg.oracles import suspects
from kg.oracles.footprints import has_footprints, reading_footprints
from kg.store.state import State
from kg.store.workspace import Workspace


def failures_page(workspace: Workspace, state: State) -> Page:
    """The tests that failed when they last ran, and the changed code that they ran."""
    red = []
    if has_footprints(workspace.folder):
        with reading_footprints(workspace) as footprints:
            red = sorted(test for test in footprints.tests().values() if test.is_red)
    present = state.text_hashes(test.holder for test in red)
    return {
        "tests": [
            {"id": test.id, "name": test.holder, "at": test.last_failure}
            for test in red
            if test.holder in present
        ],
        "suspects": [
            {"name": record.data["about"], "tests": record.data["failing_tests"]}
            for record in suspects.current(state)
        ],
    }
