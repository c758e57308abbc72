"""Commands that enter rules, and that list and settle contradictions."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import Any

from kg.checkout.formats import load_json
from kg.checkout.text import Unreadable
from kg.claims.notes import contradicting
from kg.model import describe
from kg.model.errors import Refused
from kg.model.words import counted
from kg.rules import book, resolving
from kg.rules import contradictions as ledger
from kg.rules.findings import Finding
from kg.rules.kinds import KINDS
from kg.rules.rule import SEVERITIES
from kg.store import lookup
from kg.store.workspace import Workspace

from .common import LIMIT, Reply, argument, command, flag, limit_of


def _params(text: str) -> dict[str, Any]:
    try:
        params = load_json(text)
    except Unreadable as error:
        raise Refused("bad_rule", f"--params is {error.reason}.") from None
    if not isinstance(params, dict):
        raise Refused("bad_rule", '--params is a JSON object, such as {"patterns": ["md5"]}.')
    return params


@command(
    argument("name", metavar="NAME", help="what to call the rule"),
    argument("--kind", required=True, metavar="K", help=", ".join(KINDS)),
    argument("--predicate", metavar="P", help="the verb that it judges"),
    argument("--params", default="{}", metavar="JSON", help="its other keys, as in a [[rule]] of kg.toml"),
    argument("--message", metavar="M", help="what to tell someone who breaks it"),
    argument("--severity", metavar="S", help=f"{', '.join(SEVERITIES)} (default: the first)"),
    flag("--assert-valid", help="record that you believe it is right; it stays unverified"),
)
def constraint(workspace: Workspace, options: Namespace) -> Reply:
    """Propose a rule. It warns until a person validates it or it is put in kg.toml."""
    from kg.rules.unmatched import warn_of_unmatched
    from kg.scan.build import refresh

    given = {key: getattr(options, key) for key in ("name", "kind", "predicate", "message", "severity")}
    table = _params(options.params) | {key: value for key, value in given.items() if value is not None}
    refresh(workspace)  # what the code does now is older than the rule
    record = book.add_rule(workspace, table)
    warn_of_unmatched(workspace, book.table_of(record))
    lines = [book.describe_rule(record)]
    if not book.is_validated(record):
        lines.append(
            f"  Unverified. A person validates it with `WM-VALIDATED: rule {options.name}`, or in kg.toml."
        )
    return Reply(record.to_json(), lines)


@command(
    argument("--withdraw", metavar="NAME", help="withdraw a rule that was proposed with `kg constraint`"),
    flag("--starter", help="add the starter pack to kg.toml"),
)
def rules(workspace: Workspace, options: Namespace) -> Reply:
    """List the rules in force, withdraw one, or add the starter pack."""
    if options.withdraw is not None:
        if options.starter:
            raise Refused("bad_usage", "Give --withdraw or --starter, not both.")
        record = book.withdraw_rule(workspace, options.withdraw)
        ledger.consolidate(workspace)
        return Reply(record.to_json(), [f"Withdrew {options.withdraw}."])
    if options.starter:
        workspace.warn(f"Added {counted(len(book.enable_starter_pack(workspace)), 'rule')} to kg.toml.")
    book.sync_config_rules(workspace)
    records = book.live_rules(workspace.store) if workspace.has_store else []
    lines = [f"{book.describe_rule(record)}  (from {book.origin_of(record)})" for record in records]
    nothing = "No rules. Write them in kg.toml, or start with `kg rules --starter` or `kg adopt FILE`."
    return Reply({"rules": [record.to_json() for record in records]}, lines or [nothing])


@command()
def consolidate(workspace: Workspace, options: Namespace) -> Reply:
    """Judge the rules on what changed: open contradictions, and close those that are fixed."""
    done = ledger.current(workspace)
    return Reply(done.to_json(), done.lines(), 3 if done.failures else 0)


def _lines(findings: Sequence[Finding]) -> Iterator[str]:
    for found in findings:
        if found.open:
            headline, *rest = found.lines()
            yield from (f"✗ {found.id} {headline}{'  (deferred)' * bool(found.resolution)}", *rest)
        else:
            yield f"- {found.id} {found.headline()}  (closed: {found.resolution})"


@command(
    flag("--open", help="leave out the closed ones"),
    argument("--touching", metavar="NAME", help="only those that involve this entity or folder"),
    LIMIT,
)
def contradictions(workspace: Workspace, options: Namespace) -> Reply:
    """List what breaks a rule, as the code stands now."""
    failures = ledger.current(workspace).failures
    for failure in failures:
        workspace.warn(f"Not judged: {failure}")
    is_part = options.touching and not lookup.is_root(workspace, options.touching)
    touching = lookup.resolve_scope(workspace, options.touching) if is_part else ""
    found = ledger.list_contradictions(workspace.store, open_only=options.open, touching=touching)
    shown = found[: limit_of(options)]
    notes = [] if touching else contradicting(workspace)
    lines = [*_lines(shown), *describe.omitted(len(found) - len(shown), "--limit shows more")]
    lines += map(describe.record_line, notes[: limit_of(options)])
    data = {
        "contradictions": [item.to_json() for item in shown],
        "notes": [note.to_json() for note in notes],
        "failures": list(failures),
    }
    return Reply(data, lines or [f"No {'open ' * options.open}contradictions."])


@command(
    argument("id", metavar="ID", help="from `kg contradictions`"),
    argument("--as", dest="resolution", required=True, metavar="HOW", help=", ".join(ledger.RESOLUTIONS)),
)
def resolve(workspace: Workspace, options: Namespace) -> Reply:
    """Settle a contradiction.

    fixed_code   the code no longer breaks the rule
    retract      withdraw the least entrenched fact, which must be only asserted
    supersede    the newest fact wins over the older ones, or over an unverified rule
    accept_both  close it and live with it; `kg check` and the gate still judge as before
    defer        keep it open, and out of the digest
    """
    found = resolving.resolve(workspace, options.id, options.resolution)
    return Reply(found.to_json(), _lines([found]))
