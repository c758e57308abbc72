"""Rules, and the contradictions that breaking them opens."""

from kg.model.records import Field, RecordType

# A rule's id is a digest of what it says, so nobody can change a rule under those who vouched for it.
RULE = RecordType(
    "rule",
    "Rule",
    (
        Field("name", required=True, searched=True, term="ruleName"),
        Field("kind", required=True, term="ruleKind"),
        Field("predicate", term="rulePredicate"),
        Field("params", "json", term="ruleParams"),
        Field("message", searched=True),
        Field("severity", required=True),
    ),
    is_claim=True,
)

CONTRADICTION = RecordType(
    "contradiction",
    "Contradiction",
    (
        Field("rule", required=True, term="ruleName"),
        Field("rule_id", "record", term="brokenRule"),  # none for a built-in check
        Field("severity", required=True),
        Field("summary", required=True, term="text"),
        Field("about", "entity", many=True),
        Field("members", "claim", many=True, term="member"),
        Field("location"),
        Field("chain", "json"),
        Field("fix"),
        Field("open", "boolean", required=True),
        Field("resolution"),
        Field("edits", "integer", many=True, term="brokenAtEvent"),
    ),
    learned=False,
)
