"""Building and querying the graph with the rules of `kg.toml` in it. Scans and the graph know no rules."""

from collections.abc import Mapping, Sequence

from kg.graph import query_text, sparql, view
from kg.model import limits
from kg.model.errors import Refused
from kg.rules import book, in_force
from kg.rules.contradictions import consolidate
from kg.scan.build import Options, refresh, scan
from kg.scan.report import BuildReport
from kg.store import lookup
from kg.store.locks import LONG_WAIT
from kg.store.workspace import Workspace

_RULES_OF_FILE = "rulesOfFile"


def take_in_rules(workspace: Workspace) -> None:
    """The store must exist. After a mistake in `kg.toml`, the rules that were last read stay."""
    workspace.store  # noqa: B018 (reading makes no store)
    try:
        book.sync_config_rules(workspace)
    except Refused as error:
        workspace.warn(f"The rules were not read: {error.detail}")


def make_current(workspace: Workspace, wait: float = LONG_WAIT) -> BuildReport:
    """Bring the facts, the rules and their contradictions up to date with the tree."""
    report = refresh(workspace, wait)
    _judge(workspace)
    return report


def _judge(workspace: Workspace) -> None:
    take_in_rules(workspace)
    consolidate(workspace)


def build(workspace: Workspace, options: Options) -> BuildReport:
    """Scan, and bring the rules, their contradictions and the graph up to date."""
    report = scan(workspace, options)
    workspace.adopt_config_verbs()
    _judge(workspace)
    view.keep_up(workspace)
    return report


def ask(
    workspace: Workspace,
    query: str,
    bindings: Mapping[str, str] | None,
    formats: Sequence[str],
    timeout: float = limits.QUERY_SECONDS,
) -> sparql.Result:
    """Where `name` is bound, `?rulesOfFile` holds the ids of the rules that cover that file."""
    bindings = {key.lstrip("?$"): text for key, text in (bindings or {}).items()}
    if workspace.has_store:
        take_in_rules(workspace)
    if "name" in bindings and any(token.variable == _RULES_OF_FILE for token in query_text.tokens(query)):
        covering = in_force.rules_for_file(workspace.store, lookup.resolve(workspace, bindings["name"]).name)
        bindings[_RULES_OF_FILE] = " ".join(rule.id for rule in covering)
    return sparql.run(workspace, query, bindings, formats, timeout)
