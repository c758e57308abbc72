"""What hooks tell an agent unasked. A hook cannot wait for a scan, so these read the store as it stands."""

from kg.answers import brief as briefs
from kg.answers.digest import write_digest
from kg.operations.operation import Document, operation
from kg.store.workspace import Workspace


@operation()
def brief(workspace: Workspace, file: str, lines: range | None = None) -> briefs.Brief:
    """What to know about a file, given by its name in the tree, when these lines of it are read, or all."""
    return briefs.brief_on(workspace, file, lines)


@operation(writes=True)
def digest(workspace: Workspace) -> Document:
    """What to know at the start of a conversation. It is also kept as a file in the store's folder."""
    return Document(write_digest(workspace), "digest")
