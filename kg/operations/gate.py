"""The gate, for the hook before an edit."""

from collections.abc import Mapping

from kg.answers.gate import Verdict, check_edit
from kg.operations.operation import operation
from kg.store.workspace import Workspace


@operation()
def gate(workspace: Workspace, contents: Mapping[str, bytes | None]) -> Verdict:
    """Judge files as an edit would leave them, by name; None deletes one. It reads the tree by itself."""
    return check_edit(workspace, contents)
