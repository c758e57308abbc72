"""Notes: free text about entities."""

from kg.model.records import Field, RecordType

NOTE = RecordType(
    "note",
    "Note",
    (
        Field("text", required=True, searched=True),
        Field("about", "entity", many=True, searched=True),
        Field("contradicts", "boolean"),  # shown beside the contradictions
    ),
    is_claim=True,
)
