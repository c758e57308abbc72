"""The table of operations, under the headings of `kg --help`. Each is a command, and a tool if it says so."""

from kg.operations import (
    audit,
    code,
    dead_ends,
    decisions,
    facts,
    finding,
    foresight,
    graph,
    history,
    lineage,
    reviewing,
    rules,
    sharing,
    tasks,
    upkeep,
)
from kg.operations.operation import Entry

TABLE: dict[str, list[Entry]] = {
    "Every day": [
        upkeep.build,
        finding.context,
        finding.outline,
        code.refs,
        code.callers,
        code.impact,
        reviewing.review,
        rules.check,
        facts.query,
        facts.note,
    ],
    "Ask": [facts.show, code.path, code.cycles, history.co_edits, history.risk, upkeep.stats],
    "Say what is so": [
        facts.observe,
        facts.validate,
        facts.refute,
        facts.retract,
        facts.map_,
        upkeep.results,
    ],
    "Rules": [
        rules.rules,
        rules.adopt,
        rules.constraint,
        rules.contradictions,
        rules.resolve,
        rules.consolidate,
    ],
    "Agents": [foresight.digest],
    "Ledgers": [
        decisions.DECISION,
        decisions.CORRECTION,
        dead_ends.GROUP,
        tasks.GROUP,
        tasks.skills,
        lineage.GROUP,
        audit.GROUP,
    ],
    "RDF and sharing": [sharing.share, graph.sparql, graph.ontology, graph.import_, graph.push],
    "Upkeep": [upkeep.doctor, upkeep.backup, upkeep.restore],
}
