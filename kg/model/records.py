"""Records: all that the model holds besides facts, such as notes, rules, dead ends and tasks.

A record type declares its fields once. From that the store checks, links, indexes and replays its
records, and the graph projects, exports and imports them. A ledger needs no table of its own.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from kg.model import limits
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.evidence import Evidence
from kg.model.names import is_storable

# The last three hold an entity's name, a claim's id, and another record's id.
_PYTHON_TYPES: dict[str, type | tuple[type, ...]] = {
    "text": str,
    "time": str,
    "integer": int,
    "number": (int, float),
    "boolean": bool,
    "json": object,
    "entity": str,
    "claim": str,
    "record": str,
}
LINKING_TYPES = ("entity", "claim", "record")
# A record's values by name. Their types are those that its `RecordType` declares and checks.
Fields = Mapping[str, Any]


class Field(NamedTuple):
    name: str
    holds: str = "text"  # the type of its values
    many: bool = False  # a set: RDF keeps no order, so an ordered list is `json`
    required: bool = False
    searched: bool = False
    term: str = ""  # its `wm:` property, if not the name in camelCase


# Why a record's searched text looks like an injected instruction. Only the write path sets it.
FLAGGED = Field("flagged")
AUTHOR = Field("author", term="gitUser")  # git's user; the actor names the agent program
ABSENT = Field("absent", "boolean", term="isAbsent")  # its file in `kg-shared/` has left the tree


class Surroundings(NamedTuple):
    """What a guard may know besides the record itself."""

    record: Callable[[str], "Record | None"]  # by id
    linking: Callable[[str], Sequence["Record"]]  # the records of a kind that link to this one
    imported: bool


class RecordType(NamedTuple):
    kind: str
    rdf_class: str  # "" keeps it out of the graph and of exports
    fields: tuple[Field, ...]
    is_claim: bool = False  # has evidence and confidences, under its own id
    learned: bool = True  # a scan cannot make it again
    # Raises `Refused` for an illegal change, given the fields before (None when new) and after.
    # `kg import` makes a record in one step, in whatever state it has reached, and the guard sees that too.
    guard: Callable[[Fields | None, Fields], None] | None = None
    # The same, for a law that spans records.
    linked_guard: Callable[[Surroundings, Fields | None, Fields], None] | None = None
    line: Callable[["Record"], str] | None = None  # how search shows it, if not as its searched text
    is_bookkeeping: bool = False  # exported, since other things need it, but of no use to a reader

    @property
    def is_shown(self) -> bool:
        return bool(self.rdf_class) and not self.is_bookkeeping

    @property
    def prose(self) -> list[Field]:
        return [field for field in self.fields if field.searched and field.holds == "text"]

    def with_flag(self) -> "RecordType":
        return self._replace(fields=(*self.fields, FLAGGED)) if self.prose else self

    def check(self, data: Fields) -> None:
        unknown = set(data) - {field.name for field in self.fields}
        if unknown:
            raise Refused("ontology_violation", f"A {self.kind} has no field {min(unknown)!r}.")
        for field in self.fields:
            if field.name in data:
                self._check_field(field, data[field.name])
            elif field.required:
                raise Refused("ontology_violation", f"A {self.kind} needs `{field.name}`.")

    def _check_field(self, field: Field, value: object) -> None:
        where = f"A {self.kind}'s `{field.name}`"
        items = value if field.many else [value]
        if not isinstance(items, list):
            raise Refused("ontology_violation", f"{where} must be a list.")
        for item in items:
            if not isinstance(item, _PYTHON_TYPES[field.holds]):
                raise Refused(
                    "ontology_violation", f"{where} must be {field.holds}, not {type(item).__name__}."
                )
            if field.holds != "json" and isinstance(item, str) and len(item) > limits.NOTE_CHARS:
                raise Refused(
                    "too_large", f"{where} may have {limits.NOTE_CHARS:,} characters; this has {len(item):,}."
                )
            if isinstance(item, str) and not is_storable(item):
                raise Refused("bad_text", f"{where} holds a NUL or bytes that are not UTF-8.")


class Record(NamedTuple):
    kind: str
    id: str  # unique among all records and claims
    data: Fields
    actor: str  # who made it
    at: str
    changed_at: str
    task: str  # the task that was current when it was made
    status: str = ""  # this and the rest are set for claims only
    observed: float = 0.0
    normative: float = 0.0
    evidence: Sequence[Evidence] = ()
    drift: str = ""  # of a note: "changed" or "gone", if that is what became of its subject

    @property
    def is_withheld(self) -> bool:
        """Whether it stays out of the graph, and so out of what is exported or pushed."""
        has_left = bool(self.evidence) and all(item.is_shared and item.withdrawn for item in self.evidence)
        return has_left or ABSENT.name in self.data or "local" in self.data

    @property
    def flagged(self) -> str:
        """Why its text must stay out of whatever an agent is told unasked, or ""."""
        return str(self.data.get(FLAGGED.name, ""))

    def to_json(self) -> Json:
        shown = {"id": self.id, **self.data, "actor": self.actor, "at": self.at}
        if self.status:
            evidence = [item.to_json() for item in self.evidence]
            shown |= {"status": self.status, "observed": self.observed, "normative": self.normative}
            shown["evidence"] = evidence
        shown.pop("seen", None)
        return shown | ({"drift": self.drift} if self.drift else {})


def values_of(field: Field, data: Fields) -> list[Any]:
    if field.name not in data:
        return []
    return list(data[field.name]) if field.many else [data[field.name]]
