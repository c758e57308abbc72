"""Notes: free text about entities."""

from typing import NamedTuple

from kg.model.errors import Refused
from kg.model.records import AUTHOR, Field, Fields, RecordType
from kg.model.sketches import Sketch


class Seen(NamedTuple):
    """A note's subject as it was when the note was made."""

    hash: str  # of a file's text, or of a symbol's without its name and spacing
    sketch: Sketch


def seen_by(note: Fields) -> dict[str, Seen]:
    return {
        name: Seen(hash_, Sketch(size, sample))
        for name, (hash_, size, sample) in note.get("seen", {}).items()
    }


def _guard(before: Fields | None, after: Fields) -> None:
    seen = after.get("seen", {})
    if not isinstance(seen, dict) or not all(
        isinstance(one, list) and list(map(type, one)) == [str, int, str] for one in seen.values()
    ):
        raise Refused("bad_value", "A note's `seen` gives a hash, a count and a sample for each name.")


NOTE = RecordType(
    "note",
    "Note",
    (
        Field("text", required=True, searched=True),
        Field("about", "entity", many=True, searched=True),
        Field("contradicts", "boolean"),  # shown beside the contradictions
        Field("local", "boolean", term="isLocal"),  # never shared
        Field("seen", "json", term="seenAs"),
        AUTHOR,
    ),
    is_claim=True,
    guard=_guard,
)
