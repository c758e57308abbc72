"""Test runs, what their proof rests on, the code that their failures cast suspicion on, and mutations."""

from kg.model import premises
from kg.model.records import Field, RecordType

RUN = RecordType(
    "run",
    "TestRun",
    (
        Field("runner", required=True),
        Field("green", "boolean", required=True),
        Field("tree_hash", required=True),
        Field("tested_commit"),
        *(Field(f"tests_{verdict}", "integer") for verdict in ("passed", "failed", "flaky", "skipped")),
    ),
)
SUSPECT = RecordType(
    "suspect",
    "Suspect",
    (
        Field("about", "entity", required=True),
        Field("text_hash", required=True),
        Field("failing_tests", many=True, term="failingTest"),
    ),
)
PREMISES = RecordType(
    premises.KIND,
    "Premises",
    (
        Field("texts", "json", required=True, term="premiseTexts"),
        Field("premise_sets", "json", required=True),
    ),
    guard=premises.guard,
    is_bookkeeping=True,
)
MUTATION = RecordType(
    "mutation",
    "Mutation",
    (
        Field("about", "entity", required=True),
        Field("noticed", "boolean", required=True, term="wasNoticed"),
        Field("rests_on"),
    ),
)
OF_RUNS = tuple(one.kind for one in (RUN, SUSPECT, PREMISES, MUTATION))
