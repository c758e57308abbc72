"""Pinning evidence to the text that it is about, as that text is now."""

import os
from collections.abc import Iterable

from kg.code_graph.facts import has_sightings
from kg.model import changes, names
from kg.model.names import FILE, SYMBOL, Ref
from kg.scan.build import Options, scan
from kg.scan.tree import changed_texts
from kg.store.workspace import Workspace


def bring_texts_up_to_date(workspace: Workspace, refs: Iterable[Ref]) -> None:
    """Make the store's hashes true for these entities, so that proof is not pinned to older text."""
    paths = {names.file_of(ref.name) for ref in refs if ref.kind in (FILE, SYMBOL)}
    differing = {path: text for path, text in changed_texts(workspace, paths).items() if text}
    if differing and has_sightings(workspace.store):
        scan(workspace, Options())
    if differing:
        workspace.store.submit(workspace.actor, changes.see_entities(map(names.file, differing), differing))


def pin_for(workspace: Workspace, refs: Iterable[Ref]) -> dict[str, str]:
    """The hashes of the entities' texts, by name.

    A symbol that no scan has found is pinned to its whole file. A referent has no text.
    """
    wanted = [ref.name for ref in refs if ref.kind in (FILE, SYMBOL)]
    pin = workspace.store.text_hashes(wanted)
    return pin | workspace.store.text_hashes(names.file_of(name) for name in wanted if name not in pin)


def entity_of_test(workspace: Workspace, ref: str) -> Ref | None:
    """The test that a ref such as `tests/test_pay.py::TestPay::test_refund[eur]` names, or its file."""
    path, _, test = ref.partition("::")
    if not os.path.isfile(workspace.path_of(path)):
        path = path.partition(":")[0].partition("#")[0]
    if workspace.name_of(path) != path or not os.path.isfile(workspace.path_of(path)):
        return None
    return names.symbol_or_file(path, test.partition("[")[0].replace("::", "."))
