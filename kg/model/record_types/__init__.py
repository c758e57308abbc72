"""Every record type. A new one is a module here, a line below, and its terms in `ontology/`."""

from kg.model.record_types import capture, dead_ends, lineage, notes, rules, runs, tasks

RECORD_TYPES = {
    record_type.kind: record_type.with_flag()
    for record_type in (
        capture.ACTION,
        capture.COMMIT,
        capture.CORRECTION,
        capture.DECISION,
        capture.OUTCOME,
        dead_ends.DEAD_END,
        lineage.HASHES,
        lineage.SOURCE,
        lineage.VERSION,
        notes.NOTE,
        rules.CONTRADICTION,
        rules.RULE,
        runs.MUTATION,
        runs.PREMISES,
        runs.RUN,
        runs.SUSPECT,
        tasks.TASK,
        tasks.THOUGHT,
    )
}  # fmt: skip
