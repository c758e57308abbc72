"""How current a model an operation can ask for, by naming one of these functions as its `needs`."""

from kg.rules.contradictions import consolidate
from kg.scan.build import refresh
from kg.store.workspace import Workspace


def scanned(workspace: Workspace) -> None:
    """The facts match the working tree. A missing store is made."""
    refresh(workspace)


def judged(workspace: Workspace) -> None:
    """As `scanned`, and the rules and contradictions match too."""
    scanned(workspace)
    for failure in consolidate(workspace).failures:
        workspace.warn(f"Not judged: {failure}")
