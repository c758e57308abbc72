"""Lineage: each version of an agent's instructions, and the sources that it drew on. No text is held."""

from kg.model.errors import Refused
from kg.model.lifecycle import check_choice
from kg.model.records import Field, Fields, RecordType

STRENGTHS = ("strong", "anchor", "context")
SOURCE_CLASSES = ("user", "url", "file", "instructions")


def _guard_unchanged(before: Fields | None, after: Fields) -> None:
    if before:
        raise Refused("immutable_record", "Recorded lineage cannot be changed. Record another version.")


def _guard_source(before: Fields | None, after: Fields) -> None:
    _guard_unchanged(before, after)
    check_choice("class", after["class"], SOURCE_CLASSES)


SOURCE = RecordType(
    "lineage_source",
    "InstructionSource",
    (
        Field("name", required=True, term="sourceName"),
        Field("class", required=True, term="sourceClass"),
        Field("fingerprint"),
        Field("version", "record", term="isVersion"),
    ),
    guard=_guard_source,
)

VERSION = RecordType(
    "lineage_version",
    "InstructionVersion",
    (
        Field("name", required=True, term="instructionName"),
        Field("path", term="instructionPath"),
        Field("fingerprint", required=True),
        Field("before", term="fingerprintBefore"),
        Field("key_id", required=True),
        Field("previous", "record", term="previousVersion"),
        *(Field(strength, "record", many=True, term=f"{strength}Source") for strength in STRENGTHS),
        Field("context_omitted", "integer"),
        Field("unexplained", many=True, term="unexplainedAnchor"),  # each is LINE:KIND:HASH
    ),
    guard=_guard_unchanged,
)

# Packed keyed hashes: a source's shingles and anchors, or a version's lines. They mean nothing without
# this store's key, so they stay out of the graph, of exports and of other checkouts.
HASHES = RecordType(
    "lineage_hashes",
    "",
    (Field("key_id", required=True), Field("family"), Field("packed", "json", required=True)),
    learned=False,
)
