"""`kg dead-end`: what was tried and failed."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from kg.ledgers.dead_ends import asking, integrity, recording
from kg.model import describe, limits
from kg.model.errors import Refused
from kg.model.events import Json, canonical
from kg.model.record_types.dead_ends import DRAFTS, LIFECYCLE, SELECTORS
from kg.model.words import counted, quoted
from kg.store.workspace import Workspace

from .common import LIMIT, Group, Reply, argument, command, limit_of
from .documents import flag_lines, json_reply, read_json

_ID = argument("id", metavar="ID", help="such as NEG-000001, or 1")
_FILE = argument("file", metavar="FILE", help="a JSON object, or - for stdin")
_PROOF = (
    argument(
        "--proof", metavar="FILE", help="the proof packet as JSON, or - for stdin; or use the flags below"
    ),
    argument("--reason", metavar="TEXT", help="why"),
    argument("--source", action="append", default=[], metavar="KIND:REF", help="what shows it; may repeat"),
    argument(
        "--changed",
        nargs=3,
        action="append",
        default=[],
        metavar=("CRITERION", "BEFORE", "AFTER"),
        help="a reopening criterion that has changed",
    ),
)
_HEADINGS = {
    "blocked_by": "Blocked by",
    "blocking": "Do not try again",
    "may_no_longer_apply": "The code has changed since these failed",
    "reopened": "Reopened",
    "suggestions": "Related, and not blocking",
}


def _document(path: str) -> Any:
    return read_json(path, 4 * limits.DEAD_END_CHARS)


def _written(found: Json) -> Reply:
    id_, lines = found["neg_id"], [f"{found['neg_id']} {found['status']}", *flag_lines(found)]
    if found["status"] in DRAFTS and found["missing"]:
        lines.append(
            f"  missing: {', '.join(found['missing'])}. Add them with `kg dead-end amend {id_} FILE`."
        )
    elif found["status"] in DRAFTS:
        lines.append(
            f"  complete. `kg dead-end status {id_} active --reason TEXT --source KIND:REF` makes it block."
        )
    return Reply(found, lines)


def _packet(options: Namespace) -> Any:
    if options.proof:
        if options.reason or options.source or options.changed:
            raise Refused("bad_usage", "Give --proof, or --reason and --source, but not both.")
        return _document(options.proof)
    return {
        "reason": options.reason,
        "source_refs": [
            dict(zip(("kind", "ref"), one.split(":", 1), strict=False)) for one in options.source
        ],
        "criterion_changes": [
            dict(zip(("criterion_id", "before", "after"), change, strict=True)) for change in options.changed
        ],
    }


def _summary_lines(summary: Json) -> list[str]:
    changed = ", ".join(summary["changed"][:5]) + ", …" * (len(summary["changed"]) > 5)
    return [summary["summary"], *[f"  changed since: {changed}"] * bool(changed), *flag_lines(summary)]


def _sections(found: Json) -> Iterator[str]:
    for name, heading in _HEADINGS.items():
        if found.get(name):
            yield f"{heading}:"
            yield from (f"  {line}" for summary in found[name] for line in _summary_lines(summary))


@command(_FILE)
def capture(workspace: Workspace, options: Namespace) -> Reply:
    """Record a failed route. Revert the attempt first: its paths are hashed as they are now.

    To be active, and so block, it needs all of these but `applicable_paths`:

    {"record_version": "NER-v2", "kind": "realization_route",
    "hypothesis": "…", "attempted_change": "…", "observed_outcome": "…",
    "exclusion_rule": "…", "next_search_hint": "…",
    "failure_class": "no-effect", "confidence": "high",
    "exclusion_scope": "route", "route_id": "cache-prices",
    "artifact_state_id": "HEAD", "applicable_paths": ["shop/prices.py"],
    "source_refs": [{"kind": "test", "ref": "tests/test_prices.py"}],
    "applicability_conditions": ["…"], "reopening_criteria": [{"id": "…", "condition": "…"}]}
    """
    return _written(recording.capture(workspace, _document(options.file)))


@command(_ID, _FILE)
def amend(workspace: Workspace, options: Namespace) -> Reply:
    """Add or replace fields of a record; null removes one."""
    return _written(recording.amend(workspace, options.id, _document(options.file)))


@command(_ID, argument("status", metavar="STATUS", help=", ".join(LIFECYCLE.moves)), *_PROOF)
def status(workspace: Workspace, options: Namespace) -> Reply:
    """Change a record's status, with a reason and sources."""
    return _written(recording.change_status(workspace, options.id, options.status, _packet(options)))


@command(_ID, *_PROOF)
def reopen(workspace: Workspace, options: Namespace) -> Reply:
    """Lift a block, because one of its reopening criteria has changed."""
    return _written(recording.reopen(workspace, options.id, _packet(options)))


@command(
    argument("text", nargs="?", default="", metavar="TEXT", help="words that the record must hold"),
    argument("--status", metavar="STATUS", help="only records with this status"),
    argument("--touching", metavar="PATH", help="only records about this file or folder"),
    LIMIT,
)
def query(workspace: Workspace, options: Namespace) -> Reply:
    """List dead ends, active ones first."""
    found = asking.query(
        workspace, options.text, status=options.status, path=options.touching, limit=limit_of(options)
    )
    lines = [line for summary in found["dead_ends"] for line in _summary_lines(summary)]
    return Reply(
        found, lines + describe.omitted(found["omitted"], "raise --limit") or ["No dead end matches."]
    )


@command(
    *(
        argument(
            f"--{name.replace('_', '-')}", metavar="ID", help=f"the {name.replace('_', ' ')} to be tried"
        )
        for name in SELECTORS
    ),
    argument("--artifact", metavar="REF", help="for records with no paths (default: HEAD)"),
)
def map_(workspace: Workspace, options: Namespace) -> Reply:
    """Ask whether a route is blocked. Exit 0: clear. 2: blocked. 3: unknown."""
    found = asking.map_route(
        workspace, {name: getattr(options, name) for name in SELECTORS}, options.artifact
    )
    clear = ["Clear: no dead end blocks this."] * (not found["blocked"])
    return Reply(found, [*clear, *_sections(found)], 2 if found["blocked"] else 0)


@command(_ID)
def show(workspace: Workspace, options: Namespace) -> Reply:
    """Show one record, with its history."""
    found = asking.show(workspace, options.id)
    lines = _summary_lines(found)
    for name in (*recording.GIVEN_FIELDS, "missing", "task"):
        if value := found.get(name):
            items = value if isinstance(value, list) else [value]
            shown = [
                quoted(one, limits.NOTE_CHARS) if isinstance(one, str) else canonical(one) for one in items
            ]
            lines.append(f"  {name}: {', '.join(shown)}")
    for step in found["history"]:
        reason = f": {quoted(step['reason'])}" if "reason" in step else ""
        lines.append(f"  {step['at'][:10]} {step['status']}, by {step['actor']}{reason}")
    return Reply(found, lines)


@command()
def handoff(workspace: Workspace, options: Namespace) -> Reply:
    """List what the next worker must know: blocking, lapsed and reopened records."""
    found = asking.handoff(workspace)
    flagged = [f"Flagged, so not shown: {', '.join(found['flagged'])}"] * bool(found["flagged"])
    return Reply(found, [*_sections(found), *flagged] or ["No dead end is active or reopened."])


@command()
def compact(workspace: Workspace, options: Namespace) -> Reply:
    """Propose folding repeated failures of one family into one record. It changes nothing."""
    found = asking.compact(workspace)
    lines = [
        f"Fold {', '.join(one['members'])} into one record for {one['scope']} {quoted(one['scope_id'])}."
        for one in found["proposals"]
    ]
    advice = "With --json, each proposal has a `capture` to review and give to `kg dead-end capture`."
    return Reply(found, [*lines, advice] if lines else ["No family has three routes that still fail."])


@command()
def doctor(workspace: Workspace, options: Namespace) -> Reply:
    """Replay every dead end's events and check each move. It repairs nothing."""
    found = integrity.doctor(workspace)
    lines = [f"✗ event {issue['seq'] or '?'}: {issue['message']}" for issue in found["issues"]]
    sound = f"✓ {counted(found['records'], 'dead end')}, each as its events made it."
    return Reply(found, lines or [sound], 0 if found["ok"] else 1)


@command(_ID, argument("--format", choices=integrity.FORMATS, default="full", help="default: full"))
def export(workspace: Workspace, options: Namespace) -> Reply:
    """Print a record with its fingerprints. A memory note must pass the admission gate."""
    return json_reply(integrity.export(workspace, options.id, options.format))


dead_end = Group(
    "Remember what was tried and failed, and ask before trying again.",
    {
        "capture": capture,
        "map": map_,
        "query": query,
        "show": show,
        "amend": amend,
        "status": status,
        "reopen": reopen,
        "handoff": handoff,
        "compact": compact,
        "doctor": doctor,
        "export": export,
    },
)
