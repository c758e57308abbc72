"""Tools that scan, report on the store, and write the rules out."""

import os
import time

from kg.answers import clashes, health
from kg.mcp import wire
from kg.mcp.tool import Limit, capped
from kg.model import describe
from kg.model.errors import Refused
from kg.model.events import Json
from kg.operations import upkeep
from kg.operations.freshness import judged, scanned
from kg.operations.operation import operation, run
from kg.rules import book, in_force
from kg.store.workspace import Workspace

_MOST = 20


@operation(tool="all", writes=True)
def seed_project(workspace: Workspace, project_dir: str = "", force: bool = False) -> Json:
    """Scan the repository and mine its commits. Only what changed is redone, unless `force`."""
    if project_dir and workspace.name_of(project_dir) is None:
        raise Refused(
            "no_such_path", f"This server's repository is {workspace.root}. Start another with `kg mcp PATH`."
        )
    started = time.monotonic()
    report = run(upkeep.seed, workspace, afresh=force)
    return {
        "files_scanned": report.files,
        "files_seeded": len(report.changed),
        "entities_created": report.entities_added,
        "relationships_created": report.interactions_added,
        "skipped_files": len(report.skipped),
        "duration_seconds": round(time.monotonic() - started, 2),
    }


@operation(tool="all", needs=judged)
def get_health_report(workspace: Workspace) -> Json:
    """Loose ends: names that no scan found, lapsed facts, contradictions and idle rules."""
    pairs, found = clashes.clashes(workspace), health.loose_ends(workspace.store)
    lists = {
        "orphaned_entities": [{"name": stub.name, "entity_type": stub.kind} for stub in found.stubs],
        "stale_facts": [{"id": fact.id, "fact_text": fact.sentence} for fact in found.stale],
        "conflicting_facts": [{"fact_a_id": c.a.id, "fact_b_id": c.b.id, "reason": c.reason} for c in pairs],
        "constraint_decay_candidates": [{"id": r.id, "rule_name": r.data["name"]} for r in found.idle_rules],
    }
    journal, total = os.path.getsize(workspace.store.path), workspace.store.size_in_bytes()
    return {
        **{key: items[:_MOST] for key, items in lists.items()},
        "db_sizes": {"journal": journal, "derived": max(total - journal, 0)},
        "generated_at": wire.local(),
        "summary": {key: len(items) for key, items in lists.items()} | workspace.store.tally(),
    }


@operation(tool="all", needs=scanned)
def export_claude_md(workspace: Workspace, max_constraints: Limit = 20) -> str:
    """The rules in force, as Markdown for CLAUDE.md or AGENTS.md."""
    book.sync_config_rules(workspace)
    rules = [rule for rule in in_force.live_rules(workspace.store) if not rule.flagged]
    lines = [f"- {book.describe_rule(rule)}" for rule in rules[: capped(max_constraints)]]
    legend = "✓ marks a rule that a person or kg.toml confirmed, and ? one that nobody has yet."
    more = describe.omitted(len(rules) - len(lines), "`kg rules` lists them")
    return "\n".join(
        ["# Rules of this repository", "", legend if rules else "There are none yet.", "", *lines, *more, ""]
    )
