"""Entering and checking rules, and listing and settling what breaks them."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, Literal

from kg.answers.suggesting import choosing
from kg.checkout.formats import load_json
from kg.checkout.git import BASELINE_FILE
from kg.checkout.text import Unreadable
from kg.claims.notes import contradicting
from kg.model import describe
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.words import counted
from kg.operations.freshness import rescanned, scanned
from kg.operations.operation import Help, Limit, Reply, Result, limit, operation, run
from kg.rules import book, ci_formats, in_force, resolving
from kg.rules import check as checking
from kg.rules import contradictions as ledger
from kg.rules.endpoint import check_pushed
from kg.rules.engine import Engine
from kg.rules.findings import Finding
from kg.rules.kinds import KINDS
from kg.rules.printing import printed_query
from kg.rules.proposing import propose_rule
from kg.rules.rule import SEVERITIES
from kg.rules.unmatched import warn_of_unmatched
from kg.store import lookup
from kg.store.workspace import Workspace

_VIOLATIONS_SHOWN = 50


@operation()
def report(
    workspace: Workspace, *, write_baseline: bool = False, by: Engine = "auto"
) -> checking.CheckReport:
    """Judge the working tree. It scans by itself, since what a scan cannot read is part of the verdict."""
    return checking.check(workspace, write_baseline=write_baseline, by=by)


@operation()
def check(
    workspace: Workspace,
    *,
    format: Annotated[Literal["text", "json", "sarif", "github"], Help("how to print it")] = "text",
    write_baseline: Annotated[
        bool, Help(f"accept today's violations, in {BASELINE_FILE}", writes=True)
    ] = False,
    engine: Annotated[Engine, Help("`sparql` judges every rule about edges by its query")] = "auto",
    endpoint: Annotated[
        str | None, Help("judge every repository that was pushed to this store", "URL", writes=True)
    ] = None,
    strict: Annotated[
        bool, Help("exit 3 if a file that could hide a violation was not read in full")
    ] = False,
    limit: Annotated[int | None, limit(None)] = None,
    as_json: bool = False,
) -> Reply:
    """Judge the working tree against the rules in kg.toml.

    Exit 0: no new violation. 1: a new one. 2: kg.toml has a mistake. 3: a rule could not be judged.
    """
    if as_json and format in ("sarif", "github"):
        raise Refused("bad_usage", f"Give --json or --format {format}, not both.")
    if endpoint is None:
        found = run(report, workspace, write_baseline=write_baseline, by=engine)
    elif write_baseline or engine == "native" or format in ("sarif", "github"):
        raise Refused("bad_usage", "--endpoint runs queries, with no baseline, and prints text or JSON.")
    else:
        found = check_pushed(workspace, endpoint)
    if write_baseline:
        workspace.warn(
            f"{BASELINE_FILE} was not written." if found.failures else f"Wrote {BASELINE_FILE}. Commit it."
        )
    data = found._replace(violations=found.violations[:limit]).to_json()
    texts: dict[str, Callable[[], Iterable[str]]] = {
        "text": lambda: found.lines(_VIOLATIONS_SHOWN if limit is None else limit),
        "json": lambda: [json.dumps(data)],
        "sarif": lambda: json.dumps(ci_formats.sarif(ci_formats.of_check(found)), indent=1).split("\n"),
        "github": lambda: ci_formats.github(ci_formats.of_check(found)),
    }
    return Reply(data, texts[format](), 3 if strict and found.skipped else found.exit_code)


@operation(writes=True)
def adopt(
    workspace: Workspace,
    file: Annotated[str, Help(".importlinter, setup.cfg, a .toml, or dependency-cruiser's .json", "FILE")],
) -> Result:
    """Convert the config of import-linter or dependency-cruiser to rules in kg.toml."""
    from kg.rules import adopt as adopting  # with the Python reader, which few commands need

    return adopting.adopt(workspace, file)


def _params(text: str) -> Json:
    try:
        params = load_json(text)
    except Unreadable as error:
        raise Refused("bad_rule", f"--params is {error.reason}.") from None
    if not isinstance(params, dict):
        raise Refused("bad_rule", '--params is a JSON object, such as {"patterns": ["md5"]}.')
    return params


@operation(needs=scanned, writes=True)  # what the code does now is older than the rule
def constraint(
    workspace: Workspace,
    name: Annotated[str, Help("what to call the rule", "NAME")],
    *,
    kind: Annotated[str, Help(", ".join(KINDS), "K")],
    predicate: Annotated[str | None, Help("the verb that it judges", "P")] = None,
    params: Annotated[str, Help("its other keys, as in a [[rule]] of kg.toml", "JSON")] = "{}",
    message: Annotated[str | None, Help("what to tell someone who breaks it", "M")] = None,
    severity: Annotated[str | None, Help(f"{', '.join(SEVERITIES)} (default: the first)", "S")] = None,
    assert_valid: Annotated[bool, Help("record that you believe it is right; it stays unverified")] = False,
) -> Reply:
    """Propose a rule. It warns until a person validates it or it is put in kg.toml."""
    given = {"name": name, "kind": kind, "predicate": predicate, "message": message, "severity": severity}
    table = _params(params) | {key: value for key, value in given.items() if value is not None}
    record = propose_rule(workspace, table)
    warn_of_unmatched(workspace, in_force.table_of(record))
    lines = [book.describe_rule(record)]
    if not in_force.is_validated(record):
        lines.append(f"  Unverified. A person validates it with `WM-VALIDATED: rule {name}`, or in kg.toml.")
    return Reply(record.to_json(), lines)


@operation(needs=scanned)  # the scan says which patterns are paths
def _query(workspace: Workspace, name: str) -> str:
    return printed_query(workspace, name)


@operation()
def rules(
    workspace: Workspace,
    *,
    withdraw: Annotated[
        str | None, Help("withdraw a rule that was proposed with `kg constraint`", "NAME", writes=True)
    ] = None,
    starter: Annotated[bool, Help("add the starter pack to kg.toml", writes=True)] = False,
    sparql: Annotated[str | None, Help("print a rule as a query that runs on any export", "NAME")] = None,
    suggest: Annotated[bool, Help("print rules that the code keeps today, as TOML for kg.toml")] = False,
) -> Reply:
    """List the rules in force, suggest some, withdraw one, or add the starter pack."""
    if sparql is not None:
        if starter or suggest or withdraw is not None:
            raise Refused("bad_usage", "--sparql goes with no other flag.")
        query = run(_query, workspace, sparql)
        return Reply({"rule": sparql, "query": query}, query.split("\n"))
    if suggest:
        if starter or withdraw is not None:
            raise Refused("bad_usage", "--suggest goes with no other flag.")
        scanned(workspace)
        if not (tables := choosing.suggested(workspace)):
            workspace.warn("The code keeps no rule that is worth suggesting, beyond those in kg.toml.")
        return Reply({"rules": tables}, choosing.as_toml(tables).splitlines())
    if withdraw is not None:
        if starter:
            raise Refused("bad_usage", "Give --withdraw or --starter, not both.")
        record = book.withdraw_rule(workspace, withdraw)
        ledger.consolidate(workspace)
        return Reply(record.to_json(), [f"Withdrew {withdraw}."])
    if starter:
        workspace.warn(f"Added {counted(len(book.enable_starter_pack(workspace)), 'rule')} to kg.toml.")
    book.sync_config_rules(workspace)
    records = in_force.live_rules(workspace.store) if workspace.has_store else []
    lines = [f"{book.describe_rule(record)}  (from {book.origin_of(record)})" for record in records]
    nothing = "No rules. Write them in kg.toml, or start with `kg rules --suggest` or `kg adopt FILE`."
    return Reply({"rules": [record.to_json() for record in records]}, lines or [nothing])


@operation(needs=scanned, writes=True)
def consolidate(workspace: Workspace) -> Reply:
    """Judge the rules on what changed: open contradictions, and close those that are fixed."""
    done = ledger.consolidate(workspace)
    return Reply(done.to_json(), done.lines(), 3 if done.failures else 0)


def _lines(findings: Sequence[Finding]) -> Iterator[str]:
    for found in findings:
        if found.open:
            headline, *rest = found.lines()
            yield from (f"✗ {found.id} {headline}{'  (deferred)' if found.resolution else ''}", *rest)
        else:
            yield f"- {found.id} {found.headline()}  (closed: {found.resolution})"


@operation(needs=scanned)
def contradictions(
    workspace: Workspace,
    *,
    open: Annotated[bool, Help("leave out the closed ones")] = False,
    touching: Annotated[str, Help("only those that involve this entity or folder", "NAME")] = "",
    limit: Limit = None,
) -> Reply:
    """List what breaks a rule, as the code stands now."""
    failures = ledger.consolidate(workspace).failures
    for failure in failures:
        workspace.warn(f"Not judged: {failure}")
    is_part = touching and not lookup.is_root(workspace, touching)
    scope = lookup.resolve_scope(workspace, touching) if is_part else ""
    found = ledger.list_contradictions(workspace.store, open_only=open, touching=scope)
    shown, notes = found[:limit], [] if scope else contradicting(workspace)
    lines = [*_lines(shown), *describe.omitted(len(found) - len(shown), "--limit shows more")]
    lines += map(describe.record_line, notes[:limit])
    data = {
        "contradictions": [item.to_json() for item in shown],
        "notes": [note.to_json() for note in notes],
        "failures": list(failures),
    }
    return Reply(data, lines or ["No open contradictions." if open else "No contradictions."])


@operation(needs=rescanned, writes=True)
def resolve(
    workspace: Workspace,
    id: Annotated[str, Help("from `kg contradictions`", "ID")],
    *,
    as_: Annotated[str, Help(", ".join(ledger.RESOLUTIONS), "HOW")],
) -> Reply:
    """Settle a contradiction.

    fixed_code   the code no longer breaks the rule
    retract      withdraw the least entrenched fact, which must be only asserted
    supersede    the newest fact wins over the older ones, or over an unverified rule
    accept_both  close it and live with it; `kg check` and the gate still judge as before
    defer        keep it open, and out of the digest
    """
    found = resolving.resolve(workspace, id, as_)
    return Reply(found.to_json(), _lines([found]))
