"""What hooks tell an agent unasked. A hook cannot wait for a scan, so these read the store as it stands."""

from typing import NamedTuple

from kg.answers import brief as briefs
from kg.answers.digest import write_digest
from kg.model.events import Json
from kg.operations.operation import operation
from kg.store.workspace import Workspace


class Told(NamedTuple):
    key: str
    text: str

    def to_json(self) -> Json:
        return {self.key: self.text}

    def lines(self) -> list[str]:
        return self.text.splitlines()


@operation()
def brief(workspace: Workspace, file: str) -> Told:
    """What to know about a file, given by its name in the tree. The text is empty if there is nothing."""
    return Told("brief", briefs.brief(workspace, file))


@operation(writes=True)
def digest(workspace: Workspace) -> Told:
    """What to know at the start of a conversation. It is also kept as a file in the store's folder."""
    return Told("digest", write_digest(workspace))
