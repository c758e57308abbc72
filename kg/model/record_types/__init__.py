"""Every record type. A new one is a module here, a line below, and its terms in `ontology/` and `shapes/`."""

from kg.model.record_types import notes, rules, runs

RECORD_TYPES = {
    record_type.kind: record_type
    for record_type in (
        notes.NOTE,
        rules.CONTRADICTION,
        rules.RULE,
        runs.RUN,
        runs.SUSPECT,
    )
}  # fmt: skip
