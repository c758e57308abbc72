"""Where in the journal the graph stands.

The position is stored in the graph, with the changes. A copy beside it, written last, lets a caller
learn that there is nothing to do without opening the graph.
"""

import json
import os
from contextlib import suppress
from typing import NamedTuple

FOLDER = "graph"
GRAPH_IRI = "urn:world-model:position"
_COPY = "graph.position"


class Position(NamedTuple):
    seq: int
    hash: str
    repository: str
    version: str  # of the projection, the ontology and the record types

    def to_text(self) -> str:
        return json.dumps(self)


def from_text(text: str) -> Position | None:
    try:
        position = Position(*json.loads(text))
    except (ValueError, TypeError):
        return None
    return position if isinstance(position.seq, int) else None


def read_copy(folder: str) -> Position | None:
    try:
        with open(os.path.join(folder, _COPY), encoding="utf-8", errors="replace") as stream:
            return from_text(stream.read(65_536)) if os.path.isdir(os.path.join(folder, FOLDER)) else None
    except OSError:
        return None


def write_copy(folder: str, position: Position) -> None:
    remove_copy(folder)
    with open(os.path.join(folder, _COPY), "x", encoding="utf-8") as stream:
        stream.write(position.to_text())


def remove_copy(folder: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(os.path.join(folder, _COPY))
