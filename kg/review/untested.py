"""Which changed functions the tests do not stand behind."""

from collections.abc import Iterable
from typing import NamedTuple

from kg.answers.suggesting.layout import is_among_tests
from kg.model import names
from kg.oracles import assurance
from kg.oracles.footprints import has_footprints
from kg.oracles.runners import is_test_support
from kg.store.workspace import Workspace

_REASONS = {
    assurance.NOT_RUN: "no test runs it",
    assurance.NOT_MEASURED: "no test has run it as it is now",
    assurance.UNCHECKED: "run, but no test fails when it does nothing",
}


class Untested(NamedTuple):
    name: str
    location: str
    reason: str


def untested_among(workspace: Workspace, symbols: Iterable[str]) -> list[Untested] | None:
    """None if these hold functions, and no run of tests was ever measured here."""
    marked = workspace.store.marked_files()
    lines = {}
    for name in symbols:
        path, entity = names.file_of(name), workspace.store.entity(name)
        is_own = not (path in marked or is_test_support(path) or is_among_tests(path))
        if is_own and entity and not entity.gone and entity.form in ("function", "method"):
            lines[name] = entity.line
    if lines and not has_footprints(workspace.folder):
        return None
    return [
        Untested(name, f"{names.file_of(name)}:{lines[name]}", _REASONS[standing])
        for name, standing in assurance.assurance_of(workspace, lines).items()
        if standing in _REASONS
    ]
